"""Simulates the recorder on 2 to 256 busy cores. usage: rings.py PERFLINE FOLDER

It runs bench/rings.c, which `make bench` builds beside PERFLINE, on copies of the maze's stacks.
All figures are CPU time, so the machine needs no more cores than it has.
"""

import subprocess
import sys
from pathlib import Path

from measure import Command, print_heading, print_row
from recordings import build_maze

SAMPLES = 204_800
HZ = 999
UNWINDERS = 16
CASES = [(2, UNWINDERS), (16, UNWINDERS), (64, UNWINDERS), (256, UNWINDERS), (256, 1)]


def main() -> None:
    perfline, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    raw, output = folder / "rings-raw.data", folder / "rings.data"
    flags = ["-q", "-e", "cpu-clock:u", "-F", "4000", "--call-graph", "raw"]
    record: Command = [perfline, "record", *flags, "-o", raw, "--", build_maze(folder), "1"]
    subprocess.run(record, check=True, timeout=60)
    print("\nA simulation: recorded samples are replayed through rings in plain memory.")
    print_heading(
        *("Rings", "Threads that may unwind", "µs a sample", "Draining", "Shared out", "Serial"),
        *(f"Serial thread's load at {HZ} Hz", "MiB halfway, and at the end"),
    )
    digests: dict[int, str] = {}
    for rings, threads in CASES:
        command: Command = [perfline.with_name("bench-rings"), raw, output]
        command = [*command, str(rings), str(threads), str(SAMPLES)]
        done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300)
        *times, halfway, last, digest = done.stdout.split()
        draining, serial, shared = (float(time) / 1000 for time in times)
        costs = (f"{cost:.2f}" for cost in (draining + serial + shared, draining, shared, serial))
        print_row(rings, threads, *costs, f"{serial * rings * HZ / 1e4:.0f}%", f"{halfway}, {last}")
        if digests.setdefault(rings, digest) != digest:
            sys.exit("the output differs with the number of threads")
    for path in (raw, output, raw.with_suffix(".data.old")):
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
