#!/usr/bin/env python3
"""Runs `perfline top` over a looping build, and prints its memory and its share of a core.

Each turn of the build compiles, links and runs a new program, as a configure script does.
Usage: top.py PERFLINE [MINUTES]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCES = 8
SETTLED_MINUTES = 2
MAKEFILE = """
check: $(patsubst %.c,%.o,$(wildcard *.c))
\tcc -o program $^ && ./program && rm -f *.o program
"""


def write_project(folder: Path) -> None:
    (folder / "Makefile").write_text(MAKEFILE)
    (folder / "main.c").write_text("int main(void) { for (volatile int i = 0; i < 9999999; i++); }")
    for index in range(SOURCES):
        text = f'#include <stdio.h>\nint f{index}(int n) {{ return printf("%d", n * {index}); }}\n'
        (folder / f"f{index}.c").write_text(text)


def usage(pid: int) -> tuple[float, float]:
    """The resident megabytes and the seconds of CPU time, without those of children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20, seconds


def main() -> None:
    perfline = Path(sys.argv[1]).resolve()
    minutes = int(sys.argv[2]) if len(sys.argv) > 2 else 10
    loop = "while make -s -j1; do echo >>turns; done"
    build = ["timeout", str(60 * minutes + 30), "nice", "-n", "19", "sh", "-c", loop]
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder))
        command = [str(perfline), "top", "--stdio", "--", *build]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as top:
            memory = {}
            for minute in range(1, minutes + 1):
                time.sleep(60)
                memory[minute], seconds = usage(top.pid)
                turns = (Path(folder) / "turns").stat().st_size
                share = 100 * seconds / (60 * minute)
                figures = f"{memory[minute]:7.1f} MB {share:5.2f}% of a core"
                print(f"{minute:3} min {figures} {turns} builds", flush=True)
            top.terminate()
    if minutes > SETTLED_MINUTES:
        growth = 100 * (memory[minutes] / memory[SETTLED_MINUTES] - 1)
        print(f"memory since minute {SETTLED_MINUTES}: {growth:+.1f}%")


if __name__ == "__main__":
    main()
