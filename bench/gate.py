#!/usr/bin/env python3
"""How often `diff --fail-above 5%` is right, with five runs a side.

A job of fixed work is recorded RUNS times, in turns with one that does a tenth more. Each
comparison draws ten runs at random from twelve rounds in a row, as a CI job would take them.
"""

import argparse
import random
import subprocess
import tempfile
from pathlib import Path

from measure import print_heading, print_row

SIDE, WINDOW, COMPARISONS = 5, 12, 200
GATES: list[list[str]] = [[], ["--gate-any"]]
JOB = """
#include <stdlib.h>
__attribute__((noinline)) unsigned long mix(unsigned long x, long rounds)
{ while (rounds--) x = x * 6364136223846793005 ^ x >> 29; return x; }
int main(int argc, char **argv) { return !mix(argc, atol(argv[1]) * 1000000); }
"""


def fails(tool: Path, folder: Path, before: list[str], after: list[str], flags: list[str]) -> bool:
    for side, names in (("a", before), ("b", after)):
        for number, name in enumerate(names):
            link = folder / f"{side}{number}"
            link.unlink(missing_ok=True)
            link.symlink_to(name)
    command = [str(tool), "diff", "--fail-above", "5%", *flags, "a?", "b?"]
    status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    assert status in (0, 2)
    return status == 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path)
    parser.add_argument("--runs", type=int, default=60)
    arguments = parser.parse_args()
    tool, generator = arguments.tool.resolve(), random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(
            ["cc", "-O1", "-xc", "-o", folder / "job", "-"], input=JOB.encode(), check=True
        )
        for run in range(arguments.runs):
            for kind, work in (("same", "150"), ("more", "165")):
                command = [str(tool), "record", "-q", "-o", f"{kind}{run}", "./job", work]
                subprocess.run(command, cwd=folder, check=True)
        print_heading("Gate", "False alarms", "Regressions of 10% caught")
        for flags in GATES:
            alarms = caught = 0
            for _ in range(COMPARISONS):
                first = generator.randrange(arguments.runs - WINDOW + 1)
                runs = generator.sample(range(first, first + WINDOW), 2 * SIDE)
                before = [f"same{run}" for run in runs[:SIDE]]
                alarms += fails(tool, folder, before, [f"same{run}" for run in runs[SIDE:]], flags)
                caught += fails(tool, folder, before, [f"more{run}" for run in runs[SIDE:]], flags)
            print_row(
                " ".join(flags) or "The total",
                f"{alarms} of {COMPARISONS}",
                f"{caught} of {COMPARISONS}",
            )


if __name__ == "__main__":
    main()
