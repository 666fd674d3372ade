#!/usr/bin/env python3
"""Records two copies of each job with no flags, and prints how whole and how cheap the stacks are.

whole      user stacks that reached their thread's start, completed ones included
smaller    bytes a sample of `perf record --call-graph dwarf -F 999`, over ours
recorder   its CPU time in the second half of the run, over that of the job
"""

import argparse
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
FREQUENCY = 999
RECORD_LOST, RECORD_SAMPLE = 2, 9
# As in src/types/stack_end.h
ENDS = (
    "no user stack",
    "root",
    "completed",
    "copy exhausted",
    "depth limit",
    "no rule",
    "no mapping",
    "bad frame",
    "no copy",
)


@dataclass(frozen=True)
class Job:
    tool: str
    command: str
    preparation: str = ":"


JOBS = {
    "python": Job("python3", "python3 job.py"),
    "sqlite3": Job("sqlite3", "sqlite3 <job.sql"),
    "cc1plus": Job("g++", "g++ -O2 -S -o /dev/null job.cpp"),
    "rust": Job("rustc", "./job", "rustc -O job.rs"),
    "node": Job("node", "node job.js"),
}


def twice_for(seconds: float, job: Job) -> list[str]:
    loop = f"while {job.command}; do :; done >/dev/null"
    return ["timeout", str(seconds), "sh", "-c", f"{loop} & {loop}"]


def records(path: Path) -> Iterator[tuple[int, int, bytes]]:
    data = path.read_bytes()
    at, size = struct.unpack_from("=QQ", data, 40)
    end = at + size
    while at < end:
        kind, misc, length = struct.unpack_from("=IHH", data, at)
        yield kind, misc, data[at + 8 : at + length]
        at += length


def process_clock(pid: int) -> int:
    return ~pid << 3 | 2


def record(perfline: Path, job: Job, seconds: float, folder: Path) -> float:
    """Gives the recorder's share of a core, for each busy core."""
    argv = [str(perfline), "record", "-q", "--", *twice_for(seconds, job)]
    marks = []
    with subprocess.Popen(argv, cwd=folder) as recorder:
        for share in (0.5, 0.45):
            time.sleep(seconds * share)
            marks.append((time.monotonic(), time.clock_gettime(process_clock(recorder.pid))))
    (start, cpu_at_start), (end, cpu_at_end) = marks
    script = [str(perfline), "script", "-G", "-F", "time"]
    times = subprocess.check_output(script, cwd=folder, text=True).replace(":", "").split()
    busy = sum(start <= float(moment) < end for moment in times) / FREQUENCY
    return (cpu_at_end - cpu_at_start) / busy


def perf_bytes_a_sample(job: Job, folder: Path) -> float:
    flags = ["-q", "-N", "-o", "peer.data", "-F", str(FREQUENCY), "--call-graph", "dwarf"]
    subprocess.run(["perf", "record", *flags, "--", *twice_for(2, job)], cwd=folder, check=False)
    path = folder / "peer.data"
    return path.stat().st_size / sum(kind == RECORD_SAMPLE for kind, _, _ in records(path))


def measure(perfline: Path, name: str, seconds: float, folder: Path) -> bool:
    job, path = JOBS[name], folder / "perf.data"
    subprocess.run(job.preparation, shell=True, cwd=folder, check=True)
    cost = record(perfline, job, seconds, folder)
    ends: Counter[str] = Counter()
    lost = 0
    for kind, misc, body in records(path):
        if kind == RECORD_SAMPLE:
            ends[ENDS[misc >> 8 & 15]] += 1
        elif kind == RECORD_LOST:
            lost += struct.unpack_from("=Q", body, 8)[0]
    samples = ends.total()
    smaller = perf_bytes_a_sample(job, folder) * samples / path.stat().st_size
    del ends["no user stack"]
    whole = (ends["root"] + ends["completed"]) / ends.total()
    rest = ", ".join(f"{count} {end}" for end, count in ends.most_common() if end != "root")
    print(f"{name:8} {samples:7} {whole:7.2%} {lost:5} {smaller:6.1f}x {cost:9.2%}   {rest}")
    return whole >= 0.99 and not lost and smaller >= 10 and cost <= 0.02


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=" ".join(JOBS))
    parser.add_argument("--perfline", type=Path, default=HERE.parents[1] / "build/perfline")
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"no such job: {' '.join(unknown)}")
    met = True
    print("job      samples   whole  lost smaller  recorder   other ends")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(HERE, folder, dirs_exist_ok=True)
        for name in options.jobs or JOBS:
            if shutil.which(JOBS[name].tool):
                met &= measure(options.perfline.resolve(), name, options.seconds, Path(folder))
            else:
                print(f"{name:8} skipped: needs {JOBS[name].tool}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
