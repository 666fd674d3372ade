"""Times commands, for the benchmarks."""

import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

Command = Sequence[str | Path]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_mib: int

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.peak_mib} MiB"


def once(command: Command, folder: Path, stdin: int = subprocess.DEVNULL) -> Cost:
    """Wall time and peak resident memory, with the output thrown away."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LC_ALL": "C.UTF-8"}
    nowhere = subprocess.DEVNULL
    # A child's peak starts from its parent's, so something smaller than Python must start it.
    peak = folder / "peak"
    timed: Command = ["/usr/bin/time", "-f", "%M", "-o", peak, *command]
    start = time.perf_counter()
    subprocess.run(
        timed, cwd=folder, env=environment, stdin=stdin, stdout=nowhere, stderr=nowhere, check=True
    )
    return Cost(time.perf_counter() - start, int(peak.read_text()) // 1024)


def in_turns(commands: Sequence[Command], folder: Path, rounds: int = 5) -> list[Cost]:
    """The median of each. A command that takes over three seconds runs only once."""
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, runs in zip(commands, costs, strict=True):
            if not runs or runs[0].seconds < 3:
                runs.append(once(command, folder))
    return [median_low(runs) for runs in costs]


def print_row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def resident_mib(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 2**20


def cpu_seconds(pid: int) -> float:
    """Of a running process, with the threads that have ended and without its children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
