"""Measures what wakers add to the cost of --off-cpu, and checks a busy program's waits. Needs root.

Two processes on one CPU pass a byte to and fro, so that every switch is a wait with a waker.
"""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import Command, print_heading, print_row

TURNS = 50000
ROUNDS = 5
SWITCHES_A_SECOND = 100000
PACED_SECONDS = 1

SOURCE = r"""
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static long now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}
int main(int argc, char **argv)
{
    long turns = atol(argv[1]), pace = atol(argv[2]), byte = 0, longest = 0;
    int there[2], back[2];
    struct rusage own, other;
    cpu_set_t one;
    alarm(30);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    /* A waker is then not preempted, so each switch is a wait that has a waker. */
    if (pipe(there) || pipe(back) || sched_setaffinity(0, sizeof(one), &one) ||
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }))
        return 1;
    if (!fork()) {
        close(there[1]);
        while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
            ;
        return 0;
    }
    long start = now(), last = start;
    for (long turn = 1; turn <= turns; turn++) {
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;
        long time = now();
        longest = time - last > longest ? time - last : longest;
        while ((last = now()) < start + turn * pace)
            ;
    }
    close(there[1]);
    wait4(-1, NULL, 0, &other);
    getrusage(RUSAGE_SELF, &own);
    printf("%d %ld %ld %ld %ld\n", getpid(), start, last, own.ru_nvcsw + other.ru_nvcsw, longest);
}
"""


@dataclass(frozen=True)
class Run:
    pid: int
    start: int
    end: int
    sleeps: int
    longest_turn: int
    cpu: float  # nanoseconds, with the recorder's


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def run(command: Command) -> Run:
    before = children_cpu()
    pid, start, end, sleeps, longest = map(int, subprocess.check_output(command).split())
    return Run(pid, start, end, sleeps, longest, children_cpu() - before)


def measure_cost(record: Command, program: Path, stacks: list[str]) -> None:
    recorders: list[Command] = [[], [*record, *stacks, "--no-wakers"], [*record, *stacks]]
    walls: list[list[float]] = [[], [], []]
    cpus: list[list[float]] = [[], [], []]
    for _ in range(ROUNDS):
        for recorder, wall, cpu in zip(recorders, walls, cpus, strict=True):
            done = run([*recorder, program, str(TURNS), "0"])
            wall.append((done.end - done.start) / (2 * TURNS))
            cpu.append(done.cpu / (2 * TURNS))
    for title, runs in (("The program's time", walls), ("CPU, with the recorder's", cpus)):
        alone, without, with_wakers = (statistics.median(each) for each in runs)
        added = f"{100 * (with_wakers - without) / (without - alone):.0f}%"
        times = (f"{each / 1000:.2f} µs" for each in (alone, without, with_wakers))
        print_row(title, f"`{' '.join(['--off-cpu', *stacks])}`", *times, added)


def check_waits(perfline: Path, record: Command, program: Path, data: Path, more: str) -> None:
    """A wait is invented if it is longer than any turn that the program itself timed."""
    turns, pace = PACED_SECONDS * SWITCHES_A_SECOND // 2, 2 * 10**9 // SWITCHES_A_SECOND
    done = run([*record, *more.split(), program, str(turns), str(pace)])
    info = json.loads(subprocess.check_output([perfline, "info", "--json", "-i", data]))
    listing: Command = [perfline, "waits", "--json", "-i", data]
    found = json.loads(subprocess.run(listing, check=True, capture_output=True).stdout)
    waits = [wait for wait in found["waits"] if wait["kind"] == "pipe or socket"]
    own = [w for w in waits if w["pid"] == done.pid and done.start < w["start"] < done.end]
    wakers = [wait["waker"]["pid"] not in (None, wait["pid"]) for wait in waits if wait["waker"]]
    print_row(
        f"`{f'--off-cpu {more}'.strip()}`",
        round(2 * turns / (done.end - done.start) * 1e9),
        done.sleeps,
        info["lost_samples"],
        len(waits),
        found["left_out"],
        sum(wakers),
        sum(wait["duration"] > done.longest_turn for wait in own),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfline", type=Path)
    perfline = parser.parse_args().perfline.resolve()
    with tempfile.TemporaryDirectory() as folder:
        program, data = Path(folder, "turns"), Path(folder, "perf.data")
        compiler: Command = ["gcc", "-D_GNU_SOURCE", "-O2", "-xc", "-", "-o", program]
        subprocess.run(compiler, input=SOURCE, text=True, check=True)
        record: Command = [perfline, "record", "-q", "--off-cpu", "-o", data]
        print_heading("For each switch", "Flags", "Alone", "No wakers", "Wakers", "They add")
        measure_cost(record, program, [])
        measure_cost(record, program, ["--call-graph", "fp"])
        print_heading(
            *("Flags", "Switches a second", "Sleeps", "Records lost", "Waits listed"),
            *("Left out", "With their waker", "Invented"),
        )
        for more in ("", "-m 256K"):
            check_waits(perfline, record, program, data, more)


if __name__ == "__main__":
    main()
