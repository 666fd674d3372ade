"""`perfline stacks` beside gdb's `thread apply all bt`, on a process of 1,000 blocked threads.

usage: hangs.py PERFLINE FOLDER [THREADS]
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import Command, in_turns, print_heading, print_row

SOURCE = Path(__file__).resolve().parents[1] / "tests/workloads/hangs.c"
BUILDS = {"without frame pointers": "-fomit-frame-pointer", "with them": "-fno-omit-frame-pointer"}

# A frame is its address, and its place in the source: the two tools choose differently among the
# aliases of a function.
Frame = tuple[int, str]

IN_GDB = """
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frame = gdb.newest_frame()
    while frame:
        place = frame.find_sal()
        file = place.symtab.filename.rpartition("/")[2] if place.symtab else ""
        if frame.type() != gdb.TAILCALL_FRAME:
            print("frame", thread.ptid[1], frame.pc(), f"{file}:{place.line}")
        frame = frame.older()
"""


def gdb_command(pid: int, *commands: str) -> list[str]:
    asked = [word for command in commands for word in ("-ex", command)]
    return ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p", str(pid), *asked]


def output_of(command: Command) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def frames_by_gdb(pid: int) -> dict[int, list[Frame]]:
    """By tid. It leaves out the frames that gdb makes up for tail calls, which are on no stack."""
    found: dict[int, list[Frame]] = {}
    text = output_of(gdb_command(pid, "set backtrace past-main", f"python exec({IN_GDB!r})"))
    for tid, address, place in re.findall(r"^frame (\d+) (\d+) (\S+)$", text, re.MULTILINE):
        found.setdefault(int(tid), []).append((int(address), place))
    return found


def frames_by_perfline(perfline: Path, pid: int) -> dict[int, list[Frame]]:
    found: dict[int, list[Frame]] = {}
    for stack in json.loads(output_of([perfline, "stacks", "--json", "-p", str(pid)]))["stacks"]:
        leaf = stack["frames"][0]["address"]
        frames = [
            (
                # A caller's address is that of the last byte of its call.
                int(frame["address"], 16) + (frame["address"] != leaf),
                f"{Path(frame['file'] or '').name}:{frame['line'] or 0}",
            )
            for frame in stack["frames"]
        ]
        found |= {thread["tid"]: frames for thread in stack["threads"]}
    return found


def await_sleep(pid: int) -> None:
    deadline = time.monotonic() + 30
    while any("running" in f.read_text() for f in Path(f"/proc/{pid}/task").glob("*/syscall")):
        assert time.monotonic() < deadline, "the threads do not block"
        time.sleep(0.01)


@contextmanager
def crowd(program: Path, threads: int) -> Iterator[int]:
    with subprocess.Popen([program, "crowd", str(threads - 1)], stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout and child.stdout.readline()
            await_sleep(child.pid)
            yield child.pid
        finally:
            child.kill()


def main() -> None:
    perfline, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    threads = int(sys.argv[3]) if len(sys.argv) > 3 else 1000
    program = folder / "hangs"
    folder.mkdir(parents=True, exist_ok=True)
    print_heading(f"{threads} threads", "perfline stacks", "gdb", "Ratio", "Same frames")
    for title, flag in BUILDS.items():
        output_of(["gcc", "-D_GNU_SOURCE", "-O2", "-g", flag, "-pthread", SOURCE, "-o", program])
        with crowd(program, threads) as pid:
            ours = frames_by_perfline(perfline, pid)
            same = sum(ours.get(tid) == frames for tid, frames in frames_by_gdb(pid).items())
            await_sleep(pid)
            (fast,) = in_turns([[perfline, "stacks", "-p", str(pid)]], folder)
            (slow,) = in_turns([gdb_command(pid, "thread apply all bt")], folder, rounds=3)
        print_row(title, fast, slow, f"{fast.seconds / slow.seconds:.3f}", f"{same} of {threads}")


if __name__ == "__main__":
    main()
