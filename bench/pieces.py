"""What it costs to leave the recorder running: memory, CPU, disk, and a report out of many pieces.

usage: pieces.py PERFLINE FOLDER [PROCESSES]
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

from measure import Command, cpu_seconds, in_turns, print_heading, print_row, resident_mib

WORKLOADS = Path(__file__).resolve().parents[1] / "tests/workloads"
JIT_SHARE = 500
BUSY_SECONDS = 30
PIECES = 1440


def build(source: Path, folder: Path) -> Path:
    program = folder / source.stem
    flags: Command = ["-D_GNU_SOURCE", "-O1", "-g", "-I", WORKLOADS]
    subprocess.run(["gcc", *flags, source, "-o", program], check=True)
    return program


def record(perfline: Path, kept: Path, *flags: str) -> Command:
    shutil.rmtree(kept, ignore_errors=True)
    return [perfline, "record", "-q", "-F", "49", "--keep", "200M", *flags, "-o", kept, "--"]


def memory(perfline: Path, folder: Path, processes: int) -> None:
    churn = build(Path(__file__).with_name("churn.c"), folder)
    command = [*record(perfline, folder / "churned"), churn, str(processes), str(JIT_SHARE)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout
        tenths = [resident_mib(recorder.pid) for _ in recorder.stdout]
    title = f"Memory at each tenth of {processes:,} processes, {processes // JIT_SHARE:,} with JIT"
    print_row(title, ", ".join(f"{mib:.1f}" for mib in tenths) + " MiB")


def cpu(perfline: Path, folder: Path) -> Path:
    """Gives a piece, for the folder of many."""
    burn, kept = build(WORKLOADS / "one_burn.c", folder), folder / "busy"
    two: Command = ["sh", "-c", '"$0" 100000 & "$0" 100000', burn]
    command = [*record(perfline, kept, "--switch-output=10s"), *two]
    with subprocess.Popen(command, start_new_session=True) as recorder:
        time.sleep(5)
        before = cpu_seconds(recorder.pid)
        time.sleep(BUSY_SECONDS)
        used = cpu_seconds(recorder.pid) - before
        os.killpg(recorder.pid, signal.SIGTERM)
    title = "CPU at 49 Hz on two busy cores, with a piece every 10 s"
    print_row(title, f"{100 * used / BUSY_SECONDS:.2f}% of one core")
    return sorted(kept.glob("*.data"))[1]


def one_of_many(perfline: Path, folder: Path, piece: Path) -> None:
    """Only the names of the other pieces count, so they are links to the one."""
    many = folder / "many"
    shutil.rmtree(many, ignore_errors=True)
    many.mkdir()
    start = datetime.strptime(piece.name.partition("-")[2], "%Y%m%dT%H%M%S.%fZ.data")
    for number in range(PIECES):
        when = start + timedelta(minutes=number - PIECES // 2)
        stamp = when.strftime("%Y%m%dT%H%M%S.%f")[:-3]
        os.link(piece, many / f"{number + 1:08}-{stamp}Z.data")
    since, until = (f"{start + timedelta(seconds=later)}Z" for later in (0.002, 60))
    report: Command = [perfline, "report", "-i"]
    commands = [[*report, many, "--since", since, "--until", until], [*report, piece]]
    among, alone = in_turns(commands, folder, rounds=21)
    title = f"A report of one piece out of {PIECES:,}, and of the piece alone"
    print_row(title, f"{1000 * among.seconds:.1f} ms and {1000 * alone.seconds:.1f} ms")


def main() -> None:
    perfline, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print_heading("What", "Measured")
    memory(perfline, folder, int(sys.argv[3]) if len(sys.argv) > 3 else 500_000)
    one_of_many(perfline, folder, cpu(perfline, folder))


if __name__ == "__main__":
    main()
