"""Measures the time and the peak memory of `perfline merge` over 100 and 1,000 recordings.

It records a small compilation 20 times, and copies those recordings to make up each fleet, with
ten recordings to a host. So the distinct stacks stop growing, while the hosts do not.
"""

import argparse
import os
import struct
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ORIGINALS = 20
RECORDINGS_PER_HOST = 10


def record(perfline: Path, path: Path) -> bytes:
    source = ROOT / "src/base/text.c"
    work = ["gcc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", "-S", "-o", os.devnull, str(source)]
    flags = ["-e", "cpu-clock", "-F", "5000", "-g", "-o", str(path)]
    subprocess.run([perfline, "record", *flags, "--", *work], check=True, capture_output=True)
    return path.read_bytes()


def renamed(recording: bytes, host: str) -> bytes:
    """Points the file's HOSTNAME feature, its third bit from zero, at a new section."""
    data = bytearray(recording)
    entry = sum(struct.unpack_from("QQ", data, 40)) + 16 * (data[72] & 0b111).bit_count()
    section = struct.pack("I64s", 64, host.encode())
    struct.pack_into("QQ", data, entry, len(data), len(section))
    return bytes(data) + section


def measure(perfline: Path, folder: Path, output: Path) -> str:
    start = time.monotonic()
    # GNU time, since a child of this process would start with its size as its peak.
    argv = ["/usr/bin/time", "-f", "%U %S %M", str(perfline), "merge", "-o", str(output)]
    done = subprocess.run([*argv, folder], check=True, capture_output=True, text=True)
    wall = time.monotonic() - start
    user, system, peak = map(float, done.stderr.split()[-3:])
    size = output.stat().st_size / 2**20
    return f"{wall:.2f} s | {user + system:.2f} s | {peak / 1024:.0f} MiB | {size:.1f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100, 1000])
    parser.add_argument("--perfline", type=Path, default=ROOT / "build/perfline")
    parser.add_argument("--hosts", type=int, help="spread every fleet over this many")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="perfline-bench-") as name:
        scratch = Path(name)
        originals = [record(arguments.perfline, scratch / f"{n}.data") for n in range(ORIGINALS)]
        print(f"A recording has {sum(map(len, originals)) // ORIGINALS // 1024} KiB on average.\n")
        print("| Recordings | Hosts | Wall | CPU | Peak memory | Output |\n" + "|---" * 6 + "|")
        for count in arguments.counts:
            hosts = arguments.hosts or max(1, count // RECORDINGS_PER_HOST)
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for n in range(count):
                content = renamed(originals[n % ORIGINALS], f"host{n * hosts // count}")
                (folder / f"{n}.data").write_bytes(content)
            figures = measure(arguments.perfline, folder, scratch / "merged.pb.gz")
            print(f"| {count} | {hosts} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
