"""Reads constructed recordings of the usual size and of ten times that, to show how cost grows.

Needs GNU time, and 5 GB of room for files.
"""

import argparse
import random
import struct
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Cost, in_turns, once, print_heading, print_row

Records = Iterator[bytes]

USER, EXEC_FLAG = 2, 1 << 13
MMAP, COMM, EXIT, FORK, SAMPLE, ATTR = 1, 3, 4, 7, 9, 64
USER_CONTEXT = 2**64 - 512
CODE = 0x400000
# cpu-clock with ip, tid, time, callchain and period; sample_id_all and comm_exec.
EVENT = struct.pack("IIQQQQQ16x", 1, 64, 0, 1, 0x127, 0, 1 << 18 | 1 << 24)

FLAT = ["report", "--stdio", "--no-children", "-g", "none"]
INCLUSIVE = ["report", "--stdio", "--children", "-g", "none"]


def record(kind: int, misc: int, body: bytes) -> bytes:
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


def of_task(kind: int, misc: int, pid: int, time: int, body: bytes, text: str = "") -> bytes:
    padded = text.encode().ljust(len(text) // 8 * 8 + 8, b"\0") if text else b""
    return record(kind, misc, body + padded + struct.pack("IIQ", pid, pid, time))


def mapping(pid: int, time: int, start: int, length: int, path: str) -> bytes:
    return of_task(MMAP, USER, pid, time, struct.pack("IIQQQ", pid, pid, start, length, 0), path)


def program(pid: int, time: int) -> Records:
    yield of_task(COMM, USER | EXEC_FLAG, pid, time, struct.pack("II", pid, pid), "program")
    for number in range(5):
        yield mapping(pid, time + 1 + number, CODE * (number + 1), CODE, f"/nowhere/{number}")


def chain(addresses: list[int]) -> bytes:
    return struct.pack(f"{len(addresses) + 2}Q", len(addresses) + 1, USER_CONTEXT, *addresses)


def sample(pid: int, time: int, stack: bytes) -> bytes:
    return record(SAMPLE, USER, stack[16:24] + struct.pack("IIQQ", pid, pid, time, 1) + stack)


def stacks(count: int) -> list[bytes]:
    chance = random.Random(1)
    return [chain([CODE + 64 * chance.randrange(5000) for _ in range(20)]) for _ in range(count)]


def many_samples(scale: int) -> Records:
    pool, chance = stacks(100_000), random.Random(2)
    yield from program(7, 1)
    for time in range(100, 100 + scale * 1_000_000):
        yield sample(7, time, chance.choice(pool))


def many_processes(scale: int) -> Records:
    pool, chance = stacks(1000), random.Random(3)
    yield from program(7, 1)
    for pid in range(100, 100 + scale * 1500):
        time = pid * 1000
        yield of_task(FORK, 0, 7, time, struct.pack("IIIIQ", pid, 7, pid, 7, time))
        yield from program(pid, time + 1)
        for moment in range(time + 10, time + 60):
            yield sample(pid, moment, chance.choice(pool))
        yield of_task(EXIT, 0, pid, time + 90, struct.pack("IIIIQ", pid, 7, pid, 7, time + 90))


def many_mappings(scale: int) -> Records:
    chance = random.Random(4)
    starts = [2**40 + 4096 * number for number in range(scale * 10_000)]
    chance.shuffle(starts)
    yield from program(7, 1)
    for number, start in enumerate(starts):
        time = 100 + number * 20
        yield mapping(7, time, start, 4096, "//anon")
        for moment in range(time + 1, time + 11):
            yield sample(7, moment, chain([starts[chance.randint(0, number)] + 16, CODE + 64]))


def write(path: Path, records: Records, as_pipe: bool) -> Path:
    if path.exists():
        return path
    with path.with_suffix(".partial").open("wb") as file:
        if as_pipe:
            file.write(b"PERFILE2" + struct.pack("Q", 16) + record(ATTR, 0, EVENT))
            file.writelines(records)
        else:
            data = file.write(bytes(104) + EVENT + bytes(16))
            file.writelines(records)
            size = file.tell() - data
            file.seek(0)
            file.write(b"PERFILE2" + struct.pack("6Q", 104, 80, 104, 80, data, size))
    return path.with_suffix(".partial").rename(path)


def through_a_pipe(command: list[str], data: Path) -> Cost:
    with subprocess.Popen(["cat", data], stdout=subprocess.PIPE) as source:
        assert source.stdout
        return once([*command, "-i", "-"], data.parent, stdin=source.stdout.fileno())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfline", type=Path)
    parser.add_argument("folder", type=Path, help="where the recordings are made and kept")
    arguments = parser.parse_args()
    perfline, folder = str(arguments.perfline.resolve()), arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    cases: list[tuple[str, Callable[[int], Records], list[str], bool]] = [
        ("1 million samples, flat report", many_samples, FLAT, False),
        ("1 million samples, inclusive report", many_samples, INCLUSIVE, False),
        ("1 million samples, `script`", many_samples, ["script"], False),
        ("1,500 processes, inclusive report", many_processes, INCLUSIVE, False),
        ("10,000 JIT mappings, inclusive report", many_mappings, INCLUSIVE, False),
        ("A pipe of 216 MB, flat report", many_samples, FLAT, True),
    ]
    print_heading("Usual size", "Cost", "At ten times the size", "Growth in time")
    for title, maker, words, as_pipe in cases:
        costs = []
        for scale in (1, 10):
            name = f"{maker.__name__}-{scale}{'-pipe' if as_pipe else ''}.data"
            data = write(folder / name, maker(scale), as_pipe)
            if as_pipe:
                costs.append(through_a_pipe([perfline, *words], data))
            else:
                costs += in_turns([[perfline, *words, "-i", data]], folder, rounds=3)
        print_row(title, *costs, f"{costs[1].seconds / costs[0].seconds:.1f}")


if __name__ == "__main__":
    main()
