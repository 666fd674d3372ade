"""Reads constructed recordings of the usual size and of ten times that, to show how cost grows.

Needs GNU time, and 5 GB of room for files.
"""

import argparse
import random
import struct
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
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
GRAPHS = ["report", "--stdio", "--children"]
SUMMARY = ["report", "--stdio"]
JIT_CODE = 2**40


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


def sample(pid: int, time: int, stack: bytes, tid: int = 0) -> bytes:
    fields = struct.pack("IIQQ", pid, tid or pid, time, 1)
    return record(SAMPLE, USER, stack[16:24] + fields + stack)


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


def many_threads(scale: int) -> Records:
    pool, chance = stacks(1000), random.Random(5)
    tids = range(100, 100 + scale * 2000)
    yield from program(7, 1)
    for tid in tids:
        yield of_task(FORK, 0, 7, tid, struct.pack("IIIIQ", 7, 7, tid, 7, tid))
    for time in range(tids.stop, tids.stop + 10 * len(tids)):
        yield sample(7, time, chance.choice(pool), tid=chance.choice(tids))


def deep_stacks(scale: int) -> Records:
    chance = random.Random(6)
    yield from program(7, 1)
    for time in range(100, 140):
        addresses = [CODE + 16 * chance.randrange(3000) for _ in range(scale * 200)]
        yield sample(7, time, chain(addresses))


def many_images(scale: int) -> Records:
    """One process that execs again and again, and runs JIT code each time."""
    for time in range(100, 100 + scale * 50_000, 10):
        yield of_task(COMM, USER | EXEC_FLAG, 9, time, struct.pack("II", 9, 9), "program")
        yield mapping(9, time + 1, JIT_CODE, 4096, "//anon")
        yield sample(9, time + 2, chain([JIT_CODE + 16]))


def write(path: Path, records: Records, as_pipe: bool = False) -> None:
    with path.open("wb") as file:
        if as_pipe:
            file.write(b"PERFILE2" + struct.pack("Q", 16) + record(ATTR, 0, EVENT))
            file.writelines(records)
        else:
            data = file.write(bytes(104) + EVENT + bytes(16))
            file.writelines(records)
            size = file.tell() - data
            file.seek(0)
            file.write(b"PERFILE2" + struct.pack("6Q", 104, 80, 104, 80, data, size))


def write_events(path: Path, scale: int) -> None:
    """A pipe, whose samples have the id of their event after the time."""
    chance, events = random.Random(7), scale * 1000
    with path.open("wb") as file:
        file.write(b"PERFILE2" + struct.pack("Q", 16))
        for number in range(1, events + 1):
            attr = struct.pack("IIQQQQQ16x", 4, 64, number, 1, 0x167, 0, 1 << 18 | 1 << 24)
            file.write(record(ATTR, 0, attr + struct.pack("Q", number)))
        for each in program(7, 1):
            kind, misc = struct.unpack_from("IH", each)
            file.write(record(kind, misc, each[8:] + struct.pack("Q", 1)))
        for time in range(100, 100 + 10 * events):
            leaf = CODE + chance.randrange(CODE)
            fields = struct.pack("QIIQQQ", leaf, 7, 7, time, time % events + 1, 1)
            file.write(record(SAMPLE, USER, fields + chain([leaf, CODE + 16])))


def write_jit(path: Path, count: int, size: int) -> None:
    """A perf map beside the file, for --symfs."""
    chance = random.Random(8)
    starts = [JIT_CODE + size * number for number in range(count)]
    chance.shuffle(starts)
    lines = (f"{start:x} {size:x} function_{start:x}\n" for start in starts)
    (path.parent / "tmp").mkdir(exist_ok=True)
    (path.parent / "tmp/perf-7.map").write_text("".join(lines))
    head = [*program(7, 1), mapping(7, 50, JIT_CODE, size * count, "//anon")]
    leaves = (start + chance.randrange(size) for start in starts)
    samples = [sample(7, 100 + n, chain([leaf, CODE + 64])) for n, leaf in enumerate(leaves)]
    write(path, iter(head + samples))


def uleb128(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + uleb128(number >> 7)


def write_pieces(path: Path, scale: int) -> None:
    """Each follows a gap, has a process of its own, and has only what makes a file a piece."""
    pool, chance = stacks(1000), random.Random(9)
    path.mkdir(exist_ok=True)
    for number in range(1, scale * 300 + 1):
        start, pid = number * 10**9, 100 + number
        samples = (sample(pid, start + 10 + n, chance.choice(pool)) for n in range(50))
        records = b"".join([*program(pid, start), *samples])
        entry = uleb128(start) + bytes([1, 0])
        part = bytes([2, len(entry)]) + entry
        section = b"PERFLINE" + struct.pack("<4IQ", 2, 1, 6, 1, len(part)) + part.ljust(16, b"\0")
        head = struct.pack("6Q16xQ24x", 104, 80, 104, 80, 192, len(records), 1 << 3)
        host = struct.pack("QQI4s", 192 + len(records) + 16, 8, 4, b"")
        tail = host + struct.pack("Q", len(section)) + section
        date = datetime.fromtimestamp(number, timezone.utc)
        (path / f"{number:08}-{date:%Y%m%dT%H%M%S}.000Z.data").write_bytes(
            b"PERFILE2" + head + EVENT + bytes(16) + b"PLEARLY2" + records + tail
        )


@dataclass(frozen=True)
class Input:
    name: str
    write: Callable[[Path, int], None]
    is_piped: bool = False

    def made(self, folder: Path, scale: int) -> Path:
        """Each has a folder of its own, which is also the root for its symbols."""
        path = folder / f"{self.name}-{scale}" / "perf.data"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            self.write(path.with_suffix(".partial"), scale)
            path.with_suffix(".partial").rename(path)
        return path


def file_of(maker: Callable[[int], Records]) -> Input:
    return Input(maker.__name__, lambda path, scale: write(path, maker(scale)))


PIPE = Input("pipe", lambda path, scale: write(path, many_samples(scale), as_pipe=True), True)
FUNCTIONS = Input("functions", lambda path, scale: write_jit(path, scale * 20_000, 256))
LARGE = Input("large", lambda path, scale: write_jit(path, scale * 5000, 2**17))
SIZES = Input("sizes", lambda path, scale: write_jit(path, 5000, scale * 2**17))

CASES = [
    ("1 million samples, flat report", file_of(many_samples), FLAT),
    ("1 million samples, inclusive report", file_of(many_samples), INCLUSIVE),
    ("1 million samples, `script`", file_of(many_samples), ["script"]),
    ("1,500 processes, inclusive report", file_of(many_processes), INCLUSIVE),
    ("10,000 JIT mappings, inclusive report", file_of(many_mappings), INCLUSIVE),
    ("A pipe of 216 MB, flat report", PIPE, FLAT),
    ("1,000 events, summary", Input("events", write_events), SUMMARY),
    ("1,000 events, call graphs", Input("events", write_events), GRAPHS),
    ("Stacks of 200 frames, call graphs", file_of(deep_stacks), GRAPHS),
    ("5,000 images of one process, summary", file_of(many_images), SUMMARY),
    ("2,000 threads, summary", file_of(many_threads), [*SUMMARY, "--group-by", "thread"]),
    ("20,000 JIT functions, summary", FUNCTIONS, SUMMARY),
    ("5,000 large JIT functions, summary", LARGE, SUMMARY),
    ("JIT functions of 128 KiB, summary", SIZES, SUMMARY),
    ("300 pieces, summary", Input("pieces", write_pieces), SUMMARY),
]


def through_a_pipe(command: list[str], data: Path) -> Cost:
    with subprocess.Popen(["cat", data], stdout=subprocess.PIPE) as source:
        assert source.stdout
        return once([*command, "-i", "-"], data.parent, stdin=source.stdout.fileno())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfline", type=Path)
    parser.add_argument("folder", type=Path, help="where the recordings are made and kept")
    parser.add_argument("word", nargs="?", default="", help="only the cases with it in their title")
    arguments = parser.parse_args()
    perfline, folder = str(arguments.perfline.resolve()), arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print_heading("Usual size", "Cost", "At ten times the size", "Growth in time")
    for title, source, words in CASES:
        if arguments.word not in title:
            continue
        costs = []
        for scale in (1, 10):
            data = source.made(folder, scale)
            command = [perfline, *words, "--symfs", str(data.parent)]
            if source.is_piped:
                costs.append(through_a_pipe(command, data))
            else:
                costs += in_turns([[*command, "-i", data]], folder, rounds=3)
        print_row(title, *costs, f"{costs[1].seconds / costs[0].seconds:.1f}")


if __name__ == "__main__":
    main()
