"""Measures what a traced call and a recorded context switch cost. Needs root and gcc."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import Command, print_heading, print_row

TURNS = 20000

SOURCE = r"""
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
__attribute__((noipa)) long plain(long n) { return n * 3 + 1; }
__attribute__((noipa)) long jumping(long n) { return plain(n + 1); }
static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}
int main(int argc, char **argv)
{
    long turns = atol(argv[2]), byte = 0;
    int there[2], back[2], switches = *argv[1] == 's';
    cpu_set_t one;
    alarm(100);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (pipe(there) || pipe(back) || sched_setaffinity(0, sizeof(one), &one))
        return 1;
    if (switches && !fork()) {
        while (turns-- && read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
            ;
        return 0;
    }
    double start = now();
    for (long turn = 0; turn < turns; turn++)
        if (!switches)
            jumping(turn);
        else if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;
    printf("%f\n", (now() - start) / turns / (1 + switches));
}
"""


def nanoseconds(command: Command) -> float:
    return statistics.median(float(subprocess.check_output(command)) for _ in range(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfline", type=Path)
    perfline = parser.parse_args().perfline.resolve()
    cases = [
        ("A call, probed at its return instruction", "calls", "--calls plain"),
        ("A call, with the kernel's return hook", "calls", "--calls jumping"),
        ("A context switch", "switches", "--off-cpu"),
        ("A context switch", "switches", "--off-cpu --call-graph fp"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        program, data = Path(folder, "turns"), Path(folder, "perf.data")
        compiler: Command = ["gcc", "-D_GNU_SOURCE", "-O2", "-xc", "-", "-o", program]
        subprocess.run(compiler, input=SOURCE, text=True, check=True)
        print_heading("What", "Flags", "Alone", "Recorded", "Records lost")
        for title, kind, flags in cases:
            work: Command = [program, kind, str(TURNS)]
            recorded = nanoseconds([perfline, "record", "-q", "-o", data, *flags.split(), *work])
            info = json.loads(subprocess.check_output([perfline, "info", "--json", "-i", data]))
            alone = f"{nanoseconds(work) / 1000:.2f} µs"
            print_row(title, f"`{flags}`", alone, f"{recorded / 1000:.2f} µs", info["lost_samples"])


if __name__ == "__main__":
    main()
