#!/usr/bin/env python3
"""usage: run.py PERFLINE [cost|pauses|agreement]

What reading Python's frames costs a job, and whether the hottest functions of two real programs
are py-spy's. Run it as root, with py-spy on the path and Debian's python3-numpy, python3-django and
gunicorn installed.
"""

import collections
import math
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
PYTHON = "/usr/bin/python3"
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
ENVIRONMENT = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
JOB = """
import sys, threading, time
def leaf(x):
    for i in range(100): x += i * i
    return x
def descend(depth): return descend(depth - 1) if depth else sum(leaf(i) for i in range(600))
for _ in range(int(sys.argv[1])):
    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
start = time.perf_counter()
for _ in range(400): descend(20)
print("took", time.perf_counter() - start)
"""
CLOCK_WATCHER = """
import sys, threading, time
def watch():
    now, gaps = time.perf_counter, []
    start = last = now() + 0.3
    while last < start + 0.7:
        if (gap := (this := now()) - last) > 3e-6 and this > start: gaps.append(gap)
        last = this
    brief = sum(gap for gap in gaps if gap < 5e-4)
    print("took", brief / (last - start - sum(gaps)))
def descend(depth): return descend(depth - 1) if depth else watch()
for _ in range(int(sys.argv[1])):
    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
descend(20)
"""


def output_of(*argv: str) -> str:
    return subprocess.run(argv, capture_output=True, text=True, env=ENVIRONMENT, timeout=600).stdout


def seconds_of(*argv: str) -> float:
    return float(re.findall(r"took (\S+)", output_of(*argv))[0])


def cost(perfline: str) -> None:
    record = [perfline, "record", "-F", "1000", "--"]
    ways: dict[str, list[str]] = {
        "alone": [],
        "BPF": record,
        "stops": [*POWERLESS, *record],
        "py-spy": ["py-spy", "record", "-r", "1000", "-f", "raw", "-o", "spy.txt", "--"],
    }
    for threads in ("0", "20"):
        # With idle threads, py-spy at this rate leaves the job next to no time.
        names = [name for name in ways if name != "py-spy" or threads == "0"]
        rounds = [
            [seconds_of(*ways[name], PYTHON, "-c", JOB, threads) for name in names]
            for _ in range(5)
        ]
        for index, name in enumerate(names[1:], 1):
            slower = median(times[index] / times[0] - 1 for times in rounds)
            print(f"{threads} idle threads, {name}: {slower:.1%} slower", flush=True)


def pauses(perfline: str) -> None:
    """The time that a job loses in pauses of 3 to 500 µs, which other load disturbs less."""
    record = [perfline, "record", "-F", "1000"]
    ways: dict[str, list[str]] = {
        "alone": [],
        "native frames only": [*record, "--no-runtime-frames", "--"],
        "BPF": [*record, "--"],
        "stops": [*POWERLESS, *record, "--"],
    }
    for threads in ("0", "20"):
        job = (PYTHON, "-c", CLOCK_WATCHER, threads)
        rounds = [[seconds_of(*way, *job) for way in ways.values()] for _ in range(5)]
        for name, shares in zip(ways, zip(*rounds, strict=True), strict=True):
            print(f"{threads} idle threads, {name}: {median(shares):.1%} lost", flush=True)


def python_leaves(perfline: str) -> collections.Counter[str]:
    text = output_of(perfline, "script", "-F", "tid,ip,sym,dso")
    found = (re.search(r"(\S+) \(\[python\]\)", sample) for sample in text.split("\n\n"))
    return collections.Counter(leaf[1].rpartition(".")[2] for leaf in found if leaf)


def spy_leaves() -> collections.Counter[str]:
    counts: collections.Counter[str] = collections.Counter()
    for line in Path("spy.txt").read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        if leaf := re.fullmatch(r"(\S+) \(.*:\d+\)", stack.rpartition(";")[2]):
            counts[leaf[1]] += int(count)
    return counts


def compare(title: str, ours: collections.Counter[str], theirs: collections.Counter[str]) -> None:
    """py-spy has no qualified names, so functions go by their last word."""
    print(f"\n{title}: {ours.total()} samples, and {theirs.total()} by py-spy")
    for name, count in ours.most_common(10):
        both = (count + theirs[name]) / (ours.total() + theirs.total())
        error = math.sqrt(both * (1 - both) * (1 / ours.total() + 1 / theirs.total()))
        our, their = count / ours.total(), theirs[name] / theirs.total()
        print(f"{our:6.1%} {their:6.1%} {(our - their) / error:+5.1f} standard errors  {name}")


def request_pages(path: str, count: int) -> None:
    for _ in range(count):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(path)
            connection.sendall(b"GET / HTTP/1.0\r\nHost: shop\r\n\r\n")
            assert b" 200 " in connection.makefile("rb").read()[:16]


def serve(*profiler: str) -> None:
    path, pid = Path("shop.socket").resolve(), Path("shop.pid")
    path.unlink(missing_ok=True)
    options = ["--pythonpath", str(HERE), "--bind", f"unix:{path}", "--pid", str(pid), "--preload"]
    argv = [*profiler, PYTHON, "-m", "gunicorn", *options, "shop:application"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(argv, env=ENVIRONMENT, stdout=quiet, stderr=quiet) as server:
        while not path.exists() and server.poll() is None:
            time.sleep(0.1)
        try:
            request_pages(str(path), 300)
        finally:
            os.kill(int(pid.read_text()), 15)


def agreement(perfline: str) -> None:
    spy = ["py-spy", "record", "-r", "200", "-s", "-f", "raw", "-o", "spy.txt", "--"]
    record = [perfline, "record", "--"]
    output_of(*record, PYTHON, str(HERE / "arrays.py"))
    output_of(*spy, PYTHON, str(HERE / "arrays.py"))
    compare("NumPy", python_leaves(perfline), spy_leaves())
    serve(*record)
    serve(*spy)
    compare("Django under gunicorn", python_leaves(perfline), spy_leaves())


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    perfline = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in (cost, pauses, agreement):
            if sys.argv[2:] in ([], [part.__name__]):
                part(perfline)


if __name__ == "__main__":
    main()
