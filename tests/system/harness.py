"""Runs perfline, perf and the compiler for the tests."""

import ctypes
import functools
import json
import os
import platform
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PERFLINE = Path(os.environ.get("PERFLINE", ROOT / "build/perfline")).resolve()
WORKLOADS = ROOT / "tests/workloads"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def needs_tool(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"needs {name}")


def run(*argv, check=True, timeout=60, text=True, **options):
    """Gives the CompletedProcess. With `check`, a failure fails the test and shows stderr."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    if text:
        options["errors"] = "surrogateescape"
    argv = [word if isinstance(word, bytes) else str(word) for word in argv]
    done = subprocess.run(argv, capture_output=True, timeout=timeout, **options)
    assert not check or done.returncode == 0, f"{argv} exited {done.returncode}: {done.stderr}"
    return done


def perfline(*arguments, **options):
    return run(PERFLINE, *arguments, **options)


def perfline_json(*arguments, **options):
    return json.loads(perfline(*arguments, "--json", **options).stdout)


@functools.cache
def has_perf():
    return bool(shutil.which("perf")) and run("perf", "--version", check=False).returncode == 0


def perf(*arguments, **options):
    """Stock perf, the outside judge. Skips the test where there is none."""
    if not has_perf():
        pytest.skip("needs perf")
    return run("perf", *arguments, **options)


@functools.cache
def why_not_recording():
    """Asks the kernel itself, so that a broken recorder cannot pass for a refusing kernel."""
    number = {"x86_64": 298, "aarch64": 241}.get(platform.machine())
    if number is None:
        return f"recording is not tested on {platform.machine()}"
    software, size, disabled_and_user_only = 1, 64, 0b1100001
    attr = struct.pack("IIQQQQQ16x", software, size, 0, 0, 0, 0, disabled_and_user_only)
    libc = ctypes.CDLL(None, use_errno=True)
    fd = libc.syscall(number, attr, 0, -1, -1, ctypes.c_ulong(0))
    if fd < 0:
        return f"the kernel refuses perf_event_open: {os.strerror(ctypes.get_errno())}"
    os.close(fd)
    return None


class Workloads:
    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def build(self, source, *flags, name=None):
        """Later flags win over the defaults. The program is called `name`, or as its source."""
        key = (source, flags, name)
        if key not in self.built:
            path = next(p for s in (".c", ".cpp") if (p := WORKLOADS / f"{source}{s}").exists())
            output = self.folder / str(len(self.built)) / (name or path.stem)
            output.parent.mkdir(exist_ok=True)
            compiler = "gcc" if path.suffix == ".c" else "g++"
            defaults = ("-D_GNU_SOURCE", "-O1", "-g", "-fno-omit-frame-pointer", "-pthread")
            run(compiler, *defaults, "-I", WORKLOADS, path, *flags, "-o", output)
            self.built[key] = output
        return self.built[key]


def without_exec_flags(data, copy):
    """As a kernel before 3.16 would have written it."""
    content = bytearray(data.read_bytes())
    entry_size, attrs, attrs_size, position, size = struct.unpack_from("5Q", content, 16)
    for flags in range(attrs + 40, attrs + attrs_size, entry_size):
        struct.pack_into(
            "Q", content, flags, struct.unpack_from("Q", content, flags)[0] & ~(1 << 24)
        )
    end = position + size
    while position < end:
        kind, misc, length = struct.unpack_from("IHH", content, position)
        if kind == 3:
            struct.pack_into("H", content, position + 4, misc & ~(1 << 13))
        position += length
    copy.write_bytes(content)
    return copy
