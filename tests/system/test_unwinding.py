"""The unwinder, at every instruction of a program, against the true callers and against gdb."""

import json
import os
import struct
import subprocess
import time
from pathlib import Path

import pytest
from harness import WORKLOADS, needs_tool, needs_x86_64, perfline, run

STEPPER = Path(__file__).with_name("stepper.py")
AARCH64_ROOT = "/usr/aarch64-linux-gnu"
FLAGS = ("-D_GNU_SOURCE", "-O2", "-fomit-frame-pointer", "-Wl,-z,lazy")
ONLY_DEBUG_FRAME = ("-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
# machine, the mask of sampled registers, and their ABI
MACHINES = {
    "i386:x86-64": ("x86_64", 0xFF01FF, 2),
    "i386": ("x86_64", 0x1FF, 1),
    "aarch64": ("aarch64", (1 << 33) - 1, 2),
}


def record(kind, misc, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def mappings(trace):
    """qemu runs its guest's code from mappings that the host does not execute."""
    generated = {step["truth"][0] & ~0xFFF for step in trace["steps"]}
    for line in trace["maps"].splitlines():
        span, access, offset, _, _, *path = line.split(maxsplit=5)
        start, end = (int(part, 16) for part in span.split("-"))
        if "x" in access or (trace["architecture"] == "aarch64" and (path or start in generated)):
            body = struct.pack("<IIQQQ", 1, 1, start, end - start, int(offset, 16))
            yield record(1, 2, body + (path or ["//anon"])[0].encode() + b"\0")


def samples(trace, abi):
    for step in trace["steps"]:
        stack = bytes.fromhex(step["stack"])
        stack += bytes(-len(stack) % 8)
        head = struct.pack("<QIIQQ", step["truth"][0], 1, 1, 0, abi)
        registers = struct.pack(f"<{len(step['registers'])}Q", *step["registers"])
        size = struct.pack("<Q", len(stack))
        yield record(9, 2, head + registers + size + stack + size)


def write_recording(trace):
    machine, mask, abi = MACHINES[trace["architecture"]]
    ip, tid, callchain, registers, stack = 1, 2, 1 << 5, 1 << 12, 1 << 13
    fields = ip | tid | callchain | registers | stack
    attr = struct.pack("<IIQQQ48xQI4x16x", 1, 96, 0, 1, fields, mask, 65528)
    data = b"".join([*mappings(trace), *samples(trace, abi)])
    start, has_machine = 104 + len(attr), 1 << 6
    head = struct.pack(
        "<8s6Q16xQ24x", b"PERFILE2", 104, 112, 104, 112, start, len(data), has_machine
    )
    feature = struct.pack("<QQI64s", start + len(data) + 16, 68, 64, machine.encode())
    Path("perf.data").write_bytes(head + attr + data + feature)


def step(debugger, program, **environment):
    settings = ("set debuginfod enabled off", "set debug-file-directory /nonexistent")
    if environment:
        settings += (f"set sysroot {AARCH64_ROOT}",)
    early = [word for setting in settings for word in ("-iex", setting)]
    environment = {**os.environ, **environment}
    done = run(debugger, "-nx", "-batch", *early, "-x", STEPPER, program, env=environment)
    if "ptrace: Operation not permitted" in done.stderr:
        pytest.skip("needs ptrace")
    assert Path("steps.json").exists(), done.stderr
    return json.loads(Path("steps.json").read_text())


def check(trace, agreement_of_gdb=0.8, misses=0):
    write_recording(trace)
    text = perfline("script", "-F", "ip", "--no-inline").stdout
    stacks = [[int(word, 16) for word in block.split()] for block in text.strip().split("\n\n")]
    steps = trace["steps"]
    assert len(stacks) == len(steps) > 100

    def same(ours, theirs):
        # Frames show as offsets into their files, and calls as the byte before the return address.
        return len(ours) == len(theirs) and all(
            (b - a) % 4096 <= 1 for a, b in zip(ours, theirs, strict=True)
        )

    wrong = [
        ([hex(a) for a in ours], [hex(a) for a in step["truth"]])
        for ours, step in zip(stacks, steps, strict=True)
        if not same(ours, step["truth"])
    ]
    assert len(wrong) <= misses, wrong
    agreed = sum(same(ours, step["gdb"]) for ours, step in zip(stacks, steps, strict=True))
    assert agreed >= agreement_of_gdb * len(steps)


def compile_frames(compiler, *flags):
    done = run(compiler, *FLAGS, *flags, WORKLOADS / "frames.c", "-o", "frames", check=False)
    if done.returncode and ("cannot find" in done.stderr or "No such file" in done.stderr):
        pytest.skip(f"needs a {compiler} that takes {' '.join(flags)}")
    assert done.returncode == 0, done.stderr
    return Path("frames").resolve()


def slow(*values, **options):
    return pytest.param(*values, marks=pytest.mark.slow, **options)


@needs_x86_64
@needs_tool("gdb")
@pytest.mark.parametrize(
    "flags",
    [
        pytest.param((), id="bfd"),
        slow(("-fuse-ld=lld",), id="lld"),
        slow(("-fuse-ld=lld", "-fcf-protection", "-Wl,-z,force-ibt"), id="lld-ibt"),
        slow(("-fuse-ld=mold",), id="mold"),
        slow(("-static", "-DOWN_TRAMPOLINE"), id="static"),
        slow((*ONLY_DEBUG_FRAME, "-gz", "-Wl,-z,now"), id="debug-frame"),
    ],
)
def test_every_instruction_on_x86(flags):
    check(step("gdb", compile_frames("gcc", *flags)))


@needs_x86_64
@needs_tool("gdb")
@pytest.mark.slow
def test_every_instruction_of_a_32_bit_program():
    trace = step("gdb", compile_frames("gcc", "-m32", "-idirafter/usr/include/x86_64-linux-gnu"))
    # Only the recorder can lay hold of the 32-bit vdso.
    span = next(line.split()[0] for line in trace["maps"].splitlines() if "[vdso]" in line)
    vdso = range(*(int(part, 16) for part in span.split("-")))
    trace["steps"] = [s for s in trace["steps"] if not any(at in vdso for at in s["truth"])]
    check(trace)


@needs_x86_64
@needs_tool("gdb")
@pytest.mark.slow
@pytest.mark.parametrize("loss", ["debug frame in a separate file", "no section headers"])
def test_tables_that_are_not_in_the_usual_place(loss):
    separate = loss.startswith("debug")
    program = compile_frames("gcc", "-Wl,-z,now", *(ONLY_DEBUG_FRAME if separate else ()))
    trace = step("gdb", program)
    if separate:
        run("objcopy", "--only-keep-debug", program, "frames.debug")
        run("objcopy", "--strip-all", "--add-gnu-debuglink=frames.debug", program)
    else:
        image = bytearray(program.read_bytes())
        image[0x28:0x30], image[0x3C:0x40] = bytes(8), bytes(4)
        program.write_bytes(image)
    check(trace)


@needs_tool("aarch64-linux-gnu-gcc")
@needs_tool("qemu-aarch64")
@needs_tool("gdb-multiarch")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "agreement_of_gdb"),
    [
        # gdb loses its way in glibc's lazy binder, whose tables are wrong.
        pytest.param((), 0.1, id="plain"),
        # qemu does not tell gdb how to strip a signature.
        pytest.param(("-static", "-mbranch-protection=pac-ret+leaf+bti"), 0, id="signed"),
    ],
)
def test_every_instruction_on_aarch64(flags, agreement_of_gdb):
    program = compile_frames("aarch64-linux-gnu-gcc", "-DOWN_TRAMPOLINE", *flags)
    argv = ["qemu-aarch64", "-cpu", "max,sve=off", "-L", AARCH64_ROOT, "-g", "socket", program]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as qemu:
        try:
            while not Path("socket").exists() and qemu.poll() is None:
                time.sleep(0.01)
            trace = step(
                "gdb-multiarch", program, STEPPER_SOCKET="socket", STEPPER_PID=str(qemu.pid)
            )
        finally:
            qemu.kill()
    link_registers = [step["registers"][30] for step in trace["steps"]]
    assert any(address >> 48 for address in link_registers) == bool(flags)
    # Nothing tells of the PLT's push at the very first instruction of the lazy binder.
    check(trace, agreement_of_gdb, misses=0 if flags else 1)
