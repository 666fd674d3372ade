#!/usr/bin/env python3
"""Annotates a recording's 20 hottest functions with perfline and with perf.

It compares the samples of every instruction, and the times. perf is timed both ways that it can do
the job: once for each function, and in one run with a limit on the share.
Usage: annotate.py PERFLINE RECORDING
"""

import json
import re
import subprocess
import sys
import time

FUNCTIONS = 20


def timed(*command: str) -> tuple[str, float]:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True)
    return done.stdout, time.perf_counter() - start


def counts_of_perf(text: str) -> dict[int, int]:
    found = re.findall(r"^ +([1-9]\d*) +: +([0-9a-f]+):", text, re.MULTILINE)
    return {int(address, 16): int(count) for count, address in found}


def main() -> int:
    perfline, recording = sys.argv[1:]
    ours = (perfline, "annotate", "-i", recording, "--top", str(FUNCTIONS))
    theirs = ("perf", "annotate", "--stdio", "-n", "-f", "-i", recording)
    functions = json.loads(timed(*ours, "--json")[0])["functions"]
    our_time = timed(*ours)[1]
    one_by_one, instructions, differing = 0.0, 0, 0
    for function in functions:
        text, seconds = timed(*theirs, "--dsos", function["dso"], "-s", function["symbol"])
        counts = {
            int(instruction["address"], 16): instruction["self"]["samples"]
            for instruction in function["instructions"]
            if instruction["self"]["samples"]
        }
        one_by_one += seconds
        instructions += len(counts)
        if counts != counts_of_perf(text):
            differing += 1
            print(f"differs: {function['symbol']}")
    print(f"{len(functions)} functions, {instructions} sampled instructions, {differing} differ")
    limit = functions[-1]["self"]["percent"] - 0.001
    at_once = timed(*theirs, "--percent-limit", str(limit))[1]
    print(f"perfline {our_time:.2f} s")
    print(f"perf, one by one {one_by_one:.2f} s: {one_by_one / our_time:.1f} times as long")
    print(f"perf, in one run {at_once:.2f} s: {at_once / our_time:.1f} times as long")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
