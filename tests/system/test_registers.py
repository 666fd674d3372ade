"""Stacks that need aarch64's LR and VG, in made-up samples of a program that is never run."""

import re
import struct
from pathlib import Path

import pytest
from harness import WORKLOADS, needs_tool, perfline, run

pytestmark = [pytest.mark.slow, needs_tool("clang"), needs_tool("ld.lld")]
IP_TID_TIME, CALLCHAIN, REGISTERS, STACK = 7, 0x20, 0x1000, 0x2000
CONTEXT_USER = 2**64 - 512
LR, SP, PC, VG = 30, 31, 32, 46
BASE = 0x400000


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Its path, and where its functions start."""
    path = tmp_path_factory.mktemp("aarch64") / "frames"
    flags = ("--target=aarch64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld")
    layout = f"-Wl,--image-base={BASE:#x},-z,separate-code,--eh-frame-hdr"
    run("clang", *flags, layout, WORKLOADS / "frames_aarch64.s", "-o", path)
    symbols = re.findall(r"^(\w+) T (\w+)$", run("nm", path).stdout, re.M)
    return path, {name: int(address, 16) for address, name in symbols}


def record(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def stack_of(path, ip, registers, chain=None, stack=None):
    fields = IP_TID_TIME | CALLCHAIN | REGISTERS | (STACK if stack else 0)
    mask = sum(1 << number for number in registers)
    attr = struct.pack("<II3Q48xQI4x", 0, 96, 0, 1, fields, mask, len(stack or b""))
    sample = struct.pack("<QIIQ", ip, 7, 7, 1000)
    chain = [CONTEXT_USER, ip, *chain] if chain else []
    sample += struct.pack(f"<{len(chain) + 1}Q", len(chain), *chain)
    sample += struct.pack(f"<{len(registers) + 1}Q", 2, *map(registers.get, sorted(registers)))
    if stack:
        sample += struct.pack(f"<Q{len(stack)}sQ", len(stack), stack, len(stack))
    Path("perf.data").write_bytes(
        struct.pack("<8sQ", b"PERFILE2", 16)
        + record(64, attr)
        + record(80, struct.pack("<QI64s", 6, 64, b"aarch64"))
        + record(1, struct.pack("<II3Q", 7, 7, BASE, 1 << 20, 0) + bytes(path) + b"\0")
        + record(9, sample)
    )
    return perfline("script", "-F", "ip,sym").stdout.split()[1::2]


@pytest.mark.parametrize("signature", [0, 0x2A << 48])
def test_a_leafs_caller_comes_from_the_link_register(program, signature):
    path, at = program
    stack = stack_of(path, at["leaf"], {LR: at["outer"] + 12 | signature}, [at["_start"] + 4])
    assert stack == ["leaf", "outer", "_start"]


def test_a_function_that_has_saved_it_gets_no_stale_caller(program):
    path, at = program
    stack = stack_of(path, at["outer"] + 12, {LR: at["outer"] + 12}, [at["_start"] + 4])
    assert stack == ["outer", "_start"]


@pytest.mark.parametrize("granule", [2, 8, None])
def test_a_frame_with_vectors_takes_their_length(program, granule):
    path, at = program
    ip = at["with_vectors"] + 4
    registers = {LR: at["outer"] + 16, SP: 0x7000, PC: ip} | ({VG: granule} if granule else {})
    copy = bytes(16 * (granule or 2)) + struct.pack("<QQ", 0, at["_start"] + 4)
    callers = ["outer", "_start"] if granule else []
    assert stack_of(path, ip, registers, stack=copy) == ["with_vectors", *callers]
