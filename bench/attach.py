#!/usr/bin/env python3
"""usage: bench/attach.py [PERFLINE]

What it costs to attach to a process, beside perf: the time, the system calls, and the kernel's
memory for each thread, and the time for many mappings. Needs gcc, strace and perf. The memory is
read from /proc/meminfo, so run it on a quiet machine.
"""

import contextlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
THREADS = (100, 1000, 3900)
MAPPINGS = 30000
RUNS = 5


@contextlib.contextmanager
def herd(folder: Path, mode: str, count: int) -> Iterator[int]:
    with subprocess.Popen([folder / "herd", mode, str(count)], stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout and child.stdout.readline()
            yield child.pid
        finally:
            child.kill()


def attach(tool: str, folder: Path, pid: int, *command: str) -> list[str]:
    flags = ["--no-bpf-event", "-e", "cpu-clock", "--call-graph", "fp", "-p", str(pid)]
    return [tool, "record", *flags, "-o", str(folder / "perf.data"), "--", *command]


def output_of(argv: list[str]) -> str:
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


def milliseconds(argv: list[str]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        output_of(argv)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def system_calls(argv: list[str], folder: Path) -> int:
    """Without the waits, whose number only says how slow it is to be traced."""
    trace = folder / "trace"
    output_of(["strace", "-f", "-e", "trace=!poll,ppoll,futex", "-o", str(trace), *argv])
    return len(re.findall(r"^\d+ +\w+\(", trace.read_text(errors="replace"), re.MULTILINE))


def slab_kib(meminfo: str) -> int:
    return next(int(line.split()[1]) for line in meminfo.splitlines() if line.startswith("Slab:"))


def kernel_kib(tool: str, folder: Path, threads: int) -> int:
    """While attached, to threads whose entries in /proc nobody has made yet."""
    with herd(folder, "idle", threads) as pid:
        time.sleep(2)  # what the previous run freed goes back late
        before = slab_kib(Path("/proc/meminfo").read_text())
        return slab_kib(output_of(attach(tool, folder, pid, "cat", "/proc/meminfo"))) - before


def measure(tool: str, folder: Path) -> None:
    name = Path(tool).name
    with herd(folder, "idle", 1) as pid:
        fixed_calls = system_calls(attach(tool, folder, pid, "true"), folder)
    for threads in THREADS:
        memory = kernel_kib(tool, folder, threads) / threads
        with herd(folder, "idle", threads) as pid:
            argv = attach(tool, folder, pid, "true")
            elapsed = milliseconds(argv)
            calls = (system_calls(argv, folder) - fixed_calls) / (threads - 1)
        print(f"| {name} | {threads} threads | {elapsed:.0f} | {calls:.1f} | {memory:.1f} |")
    with herd(folder, "mapped", MAPPINGS) as pid:
        elapsed = milliseconds(attach(tool, folder, pid, "true"))
    print(f"| {name} | {MAPPINGS} mappings | {elapsed:.0f} | | |", flush=True)


def main() -> None:
    perfline = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build/perfline")
    source = ROOT / "tests/workloads/herd.c"
    with tempfile.TemporaryDirectory() as folder:
        output_of(["gcc", "-O1", "-D_GNU_SOURCE", "-pthread", str(source), "-o", f"{folder}/herd"])
        print("| Tool | Target | Time, ms | System calls a thread | Kernel KiB a thread |")
        print("|---|---|---|---|---|")
        for tool in (perfline, "perf"):
            measure(tool, Path(folder))


if __name__ == "__main__":
    main()
