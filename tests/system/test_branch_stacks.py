"""Call stacks from the processor's branch records (LBR), in a constructed file that perf judges."""

import re
import struct
from itertools import pairwise
from pathlib import Path

import pytest
from harness import perf, perfline, run

MMAP, COMM, SAMPLE = 1, 3, 9
KERNEL, USER = 1, 2
KERNEL_CONTEXT, USER_CONTEXT = 2**64 - 128, 2**64 - 512
KERNEL_CODE = 0xFFFFFFFF81000000
PID = 7
# ip, tid, time, callchain, period and branch stack; the user's call stack, with no flags or cycles.
SAMPLE_TYPE, BRANCH_TYPE = 0x927, 1 | 1 << 11 | 1 << 14 | 1 << 15
EVENT = struct.pack("IIQQQQQ24xQ", 0, 80, 0, 1, SAMPLE_TYPE, 0, 0, BRANCH_TYPE)
# Leaf first, and how many samples.
STACKS = {
    ("spin_shared", "heavy_caller", "main"): 6,
    ("spin_shared", "recurse", "recurse", "main"): 3,
    ("holds_inlined", "work"): 1,
}


def record(kind, misc, body):
    body += bytes(-len(body) % 8)
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


def sample(time, starts, in_kernel):
    ip = starts[0] + 5
    chain = [KERNEL_CONTEXT, KERNEL_CODE] * in_kernel + [USER_CONTEXT, ip]
    calls = [struct.pack("3Q", caller + 9, to, 0) for to, caller in pairwise(starts)]
    body = struct.pack("QIIQQ", chain[1], PID, PID, time, 1)
    body += struct.pack(f"{len(chain) + 2}Q", len(chain), *chain, len(calls))
    return record(SAMPLE, KERNEL if in_kernel else USER, body + b"".join(calls))


@pytest.fixture
def data(workloads):
    program = workloads.build("reading", "-no-pie", "-Wl,-Ttext-segment=0x400000")
    symbols = re.findall(r"^(\w+) [tT] (\w+)$", run("nm", program).stdout, re.M)
    starts = {name: int(address, 16) for address, name in symbols}
    write_recording(program, [[starts[n] for n in stack] for stack in STACKS], STACKS.values())
    return program, starts


def write_recording(program, stacks, counts):
    task = struct.pack("II", PID, PID)
    records = [
        record(COMM, USER, task + b"reading\0"),
        record(MMAP, USER, task + struct.pack("3Q", 0x400000, 1 << 20, 0) + bytes(program) + b"\0"),
    ]
    for stack, count in zip(stacks, counts, strict=True):
        for turn in range(count):
            records.append(sample(len(records) * 1000, stack, turn == 1))
    body = b"".join(records)
    head = b"PERFILE2" + struct.pack("6Q48x", 104, 96, 104, 96, 200, len(body))
    Path("perf.data").write_bytes(head + EVENT + bytes(16) + body)


def test_script_prints_the_stacks_that_perf_does(data):
    ours, theirs = (tool("script", "-F", "tid,ip,sym,symoff").stdout for tool in (perfline, perf))
    assert len(re.findall(r" recurse\+0x9\n.* recurse\+0x9\n.* main\+0x9\n", ours)) == 3
    assert ours == theirs


def test_callers_get_the_shares_that_perf_gives_them(data):
    flags = ("report", "--stdio", "--no-inline", "--children", "-g", "none", "--sort", "sym")
    for tool in (perfline, perf):
        rows = re.findall(r"^ +([\d.]+)% +[\d.]+%  \[\.\] ([a-z_]+)\b", tool(*flags).stdout, re.M)
        assert {name: float(share) for share, name in rows} == {
            **dict.fromkeys(("main", "spin_shared"), 90),
            **dict.fromkeys(("work", "holds_inlined"), 10),
            "heavy_caller": 60,
            "recurse": 30,
        }


def test_branches_are_filtered_by_an_inlined_function_on_request(data):
    program, starts = data
    places = range(starts["holds_inlined"], starts["holds_inlined"] + 128)
    names = run("addr2line", "-fe", program, *map(hex, places)).stdout.splitlines()[::2]
    write_recording(program, [[places[names.index("inlined_sum")] - 5, starts["work"]]], [1])
    only = ("report", "-b", "--sort", "symbol_from", "-S", "inlined_sum")
    plain, inlined = perfline(*only), perfline(*only, "--inline")
    assert "] work" not in plain.stdout and "add --inline" in plain.stderr
    assert "] work" in inlined.stdout and "add --inline" not in inlined.stderr
