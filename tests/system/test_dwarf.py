"""Lines and inline frames all over a program, beside those of addr2line and llvm-symbolizer."""

import functools
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import WORKLOADS, needs_tool, perfline, run

SOURCES = WORKLOADS / "dwarf"
ADDRESSES = 4000
ADDR2LINE = ("addr2line", "-afi", "-e")
LLVM = ("llvm-symbolizer", "--output-style=GNU", "--no-demangle", "-afi", "-e")
# rustup finds its compiler through the home folder, which the tests replace.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", Path.home() / ".rustup")


def text_section(program):
    """Its address, offset and size."""
    found = re.search(r" \.text +\w+ +(\w+) (\w+) (\w+)", run("readelf", "-SW", program).stdout)
    return [int(number, 16) for number in found.groups()]


def choose_addresses(program):
    """Inside functions: the padding between them is never sampled."""
    start, _, size = text_section(program)
    functions = re.findall(r"^(\w+) (\w+) [tTwW] ", run("nm", "-S", program).stdout, re.MULTILINE)
    inside = {int(at, 16) + i for at, length in functions for i in range(int(length, 16))}
    inside = sorted(address for address in inside if start <= address < start + size)
    return sorted(random.Random(1).sample(inside, min(ADDRESSES, len(inside))))


def chain(frames):
    """Innermost first. The last function is named by the symbol table, so only its line counts."""
    names = [name for name, _ in frames[:-1]] + [None]
    places = [re.match(r"(.+):([1-9]\d*)", place) for _, place in frames]
    places = [place and f"{os.path.normpath(place[1])}:{place[2]}" for place in places]
    return list(zip(names, places, strict=True))


def ask_judge(judge, program, addresses):
    text = run(*judge, program, input="".join(f"{address:#x}\n" for address in addresses)).stdout
    answers = [part.splitlines() for part in re.split(r"^0x\w+\n", text, flags=re.MULTILINE)[1:]]
    return [chain(list(zip(lines[::2], lines[1::2], strict=True))) for lines in answers]


def ask_perfline(program, addresses):
    """Through a recording of one mapping of the file, with a stack of one frame at each address."""
    start, offset, _ = text_section(program)
    base, user, user_context, ip_tid_and_stack = 1 << 32, 2, -512, 0x23
    name = os.fsencode(program)
    name += bytes(8 - len(name) % 8)
    data = struct.pack("<IHHIIQQQ", 1, user, 40 + len(name), 1, 1, base, 1 << 31, 0) + name
    for ip in (base + address - start + offset for address in addresses):
        data += struct.pack("<IHHQIIQqQ", 9, user, 48, ip, 1, 1, 2, user_context, ip)
    attr = struct.pack("<IIQQQ48x", 1, 64, 0, 1, ip_tid_and_stack)
    head = struct.pack("<8s6Q48x", b"PERFILE2", 104, 80, 104, 80, 184, len(data))
    Path("perf.data").write_bytes(head + attr + data)
    flags = ("--inline", "--no-demangle", "--full-source-path", "-F", "ip,sym,srcline")
    stacks = perfline("script", *flags).stdout.strip("\n").split("\n\n")
    frame = re.compile(r"^\s+[0-9a-f]+ (.+)\n  (.+)", re.MULTILINE)
    return [chain(frame.findall(stack)) for stack in stacks]


def compare(ours, theirs, addresses):
    """The judges have faults of their own, so at each address one that agrees is enough."""
    differences = [
        (hex(address), our, *their)
        for address, our, *their in zip(addresses, ours, *theirs, strict=True)
        if our not in their
    ]
    shown = "\n".join(str(part) for difference in differences[:3] for part in difference)
    assert not differences, f"{len(differences)} of {len(addresses)} differ:\n{shown}"
    # A judge that cannot read this form would agree with a reader that cannot either.
    deepest = max(sum(len(frames) > 2 for frames in answers) for answers in theirs)
    assert sum(len(frames) > 2 for frames in ours) >= 0.95 * deepest > 500


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """From relative paths, which the reader has to join to the compile directory."""
    sources = shutil.copytree(SOURCES, tmp_path_factory.mktemp("dwarf") / "sources")

    @functools.cache
    def build_once(compiler, flags):
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")
        folder = tmp_path_factory.mktemp("built")
        files = [
            os.path.relpath(sources / n, folder) for n in ("digest.c", "shelf.cpp", "store.cpp")
        ]
        command = (compiler, "-O2", *flags.split())
        run(*command, "-c", *files, cwd=folder)
        run(*command, "digest.o", "shelf.o", "store.o", "-lstdc++", "-o", "app", cwd=folder)
        return folder / "app"

    return build_once


def code_of(program):
    _, offset, size = text_section(program)
    return program.read_bytes()[offset : offset + size]


def check(program, judges=(ADDR2LINE, LLVM), whole=None):
    """addr2line reads no split DWARF, so the judges get the same code with its DWARF `whole`."""
    whole = whole or program
    assert code_of(program) == code_of(whole)
    addresses = choose_addresses(program)
    theirs = [ask_judge(judge, whole, addresses) for judge in judges]
    compare(ask_perfline(program, addresses), theirs, addresses)


def test_gcc_with_split_dwarf_and_type_units(build):
    """addr2line alone. It errs in DWARF 5's files and in names without a linkage name."""

    def places(answers):
        return [[place for _, place in frames] for frames in answers]

    program = build("gcc", "-gdwarf-5 -gsplit-dwarf -fdebug-types-section")
    whole = build("gcc", "-gdwarf-4")
    assert code_of(program) == code_of(whole)
    addresses = choose_addresses(program)
    ours = ask_perfline(program, addresses)
    compare(places(ours), [places(ask_judge(ADDR2LINE, whole, addresses))], addresses)
    names = {name for frames in ours for name, _ in frames}
    assert names >= {"mix", "put", "_ZNK5shelf5totalEv"}


@pytest.mark.slow
@needs_tool("llvm-symbolizer")
@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", "-gdwarf-4"),
        ("gcc", "-gdwarf-5"),
        ("gcc", "-gdwarf-4 -flto"),
        ("gcc", "-gdwarf-5 -flto -flto-partition=max -ffunction-sections -Wl,--gc-sections"),
        ("gcc", "-gdwarf-5 -fdebug-types-section -gz -no-pie"),
        ("clang", "-gdwarf-4"),
        ("clang", "-gdwarf-5"),
        ("clang", "-gdwarf-4 -flto -fuse-ld=lld"),
        ("clang", "-gdwarf-5 -flto=thin -fuse-ld=lld -ffunction-sections -Wl,--gc-sections"),
    ],
)
def test_whole_dwarf(build, compiler, flags):
    check(build(compiler, flags))


@pytest.mark.slow
@needs_tool("llvm-symbolizer")
@pytest.mark.parametrize(("version", "packager"), [("-gdwarf-4", "dwp"), ("-gdwarf-5", "llvm-dwp")])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_dwarf_with_type_units(build, compiler, version, packager):
    whole = build(compiler, version)
    program = build(compiler, f"{version} -fdebug-types-section -gsplit-dwarf")
    check(program, whole=whole)
    parts = sorted(program.parent.glob("*.dwo"))
    run(packager, *parts, "-o", f"{program}.dwp")
    for part in parts:
        part.unlink()
    check(program, whole=whole)


@pytest.mark.slow
@needs_tool("llvm-symbolizer")
@needs_tool("rustc")
@pytest.mark.parametrize(
    "flags",
    [
        "-Cdwarf-version=4",
        "-Cdwarf-version=5 -Clto",
        "-Cdwarf-version=4 -Csplit-debuginfo=packed -Cprefer-dynamic",
        "-Cdwarf-version=5 -Csplit-debuginfo=unpacked -Cprefer-dynamic",
    ],
)
def test_rust(flags):
    """The standard library's DWARF is never split, so the split programs link it dynamically."""
    environment = os.environ | {"RUSTUP_HOME": str(RUSTUP_HOME)}
    if "dwarf-version" not in run("rustc", "-Chelp", env=environment).stdout:
        pytest.skip("needs a rustc that has -C dwarf-version")
    run("rustc", "-O", "-g", *flags.split(), SOURCES / "store.rs", "-o", "app", env=environment)
    check(Path("app").resolve(), [LLVM] if "split" in flags else [ADDR2LINE, LLVM])
