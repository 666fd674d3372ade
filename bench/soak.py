"""Keeps recording a PostgreSQL under pgbench, plants one burst, and finds it by its time of day.

usage: soak.py PERFLINE FOLDER [SECONDS [flat-out]]

The server is its own, on a socket in a temporary folder. FOLDER/kept stays for a look afterwards.
With "flat-out", pgbench runs as fast as it can and there is no burst: that measures the disk.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from measure import Command, cpu_seconds, print_heading, print_row, resident_mib

HZ = 49
TRANSACTIONS_A_SECOND = 40
BURST_SECONDS = 20
BURST = "SELECT max(md5(g::text)) FROM (SELECT generate_series(1, 1000000000) g) s"
NOBODY = 65534
FLAT_OUT = sys.argv[4:] == ["flat-out"]


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def clock(seconds: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(seconds))


def share_in_burst(perfline: Path, kept: Path, *span: str) -> float:
    folded = output_of([perfline, "export", "--format", "folded", "-i", kept, "-o", "-", *span])
    weights: Counter[bool] = Counter()
    for stack, _, weight in (line.rpartition(" ") for line in folded.splitlines()):
        weights["md5_text" in stack] += int(weight)
    return 100 * weights[True] / weights.total()


def soak(perfline: Path, kept: Path, seconds: int, home: Path) -> tuple[float, list[float], float]:
    """Gives the start of the burst, and the recorder's memory over time and its CPU time."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    as_owner: Command = []
    if os.geteuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        as_owner = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    client: Command = ["-h", home, "-U", "soak"]
    os.chdir(home)
    output_of([*as_owner, programs / "initdb", "-N", "-U", "soak", "-A", "trust", home / "db"])
    server: Command = [programs / "postgres", "-D", home / "db", "-k", home, "-h", "", "-F"]
    record: Command = [perfline, "record", "-F", str(HZ), "--keep", "1h", "--keep", "50M"]
    limit = ["--duration", str(seconds + 120)]
    with subprocess.Popen([*record, *limit, "-o", kept, "--", *as_owner, *server]) as recorder:
        try:
            while subprocess.run(
                [programs / "pg_isready", "-q", *client, "-d", "postgres"]
            ).returncode:
                assert recorder.poll() is None
                time.sleep(0.2)
            output_of([programs / "pgbench", *client, "-i", "-s", "2", "postgres"])
            rate = [] if FLAT_OUT else ["-R", str(TRANSACTIONS_A_SECOND)]
            load = ["-c", "4", *rate, "-T", str(seconds), "postgres"]
            with subprocess.Popen([programs / "pgbench", *client, *load]):
                start, burst, memory = time.time(), 0.0, []
                for tenth in range(1, 11):
                    time.sleep(max(0, start + seconds * tenth / 10 - time.time()))
                    memory.append(resident_mib(recorder.pid))
                    if tenth == 4 and not FLAT_OUT:
                        burst = time.time()
                        timeout = f"SET statement_timeout = {1000 * BURST_SECONDS}"
                        query = ["-c", timeout, "-c", BURST, "postgres"]
                        subprocess.run([programs / "psql", *client, *query], capture_output=True)
            return burst, memory, cpu_seconds(recorder.pid)
        finally:
            recorder.send_signal(signal.SIGINT)


def main() -> None:
    perfline, kept = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve() / "kept"
    seconds = int(sys.argv[3]) if len(sys.argv) > 3 else 1800
    shutil.rmtree(kept, ignore_errors=True)
    kept.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        burst, memory, cpu = soak(perfline, kept, seconds, Path(home))
        os.chdir(kept.parent)
    info = json.loads(output_of([perfline, "info", "-i", kept, "--json"]))
    size = sum(path.stat().st_size for path in kept.iterdir())
    start, end = clock(burst), clock(burst + BURST_SECONDS + 1)
    print_heading("What", "Measured")
    print_row("Samples, lost", f"{info['samples']}, {info['lost_samples']}")
    print_row("Folder", f"{size / 1e6:.2f} MB, {size / info['samples']:.0f} bytes a sample")
    print_row("An hour of one busy core", f"{size / info['samples'] * HZ * 3600 / 1e6:.1f} MB")
    print_row("Recorder's memory at each tenth", ", ".join(f"{mib:.1f}" for mib in memory))
    print_row("Recorder's CPU", f"{100 * cpu / seconds:.2f}% of one core")
    if FLAT_OUT:
        return
    for title, span in (
        (f"Share of md5_text before {start}", ("--until", start)),
        (f"From then to {end}", ("--since", start, "--until", end)),
        ("After", ("--since", end)),
    ):
        print_row(title, f"{share_in_burst(perfline, kept, *span):.1f}%")


if __name__ == "__main__":
    main()
