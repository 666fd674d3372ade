"""Names and lines of real programs, whatever becomes of their files."""

import collections
import ctypes.util
import functools
import http.server
import os
import random
import re
import shutil
import struct
import sys
import threading
from pathlib import Path

import pytest
from bounds import fewest_in
from harness import WORKLOADS, needs_root, needs_tool, perf, perfline, run
from recorder_harness import command_of, recording, wait_for_cpu, wait_for_samples

pytestmark = pytest.mark.usefixtures("can_record")

SOURCE = WORKLOADS / "inlined.cpp"
CHAIN = ["shapes::innermost<long>", "shapes::mill::middle", "shapes::outer"]


def record(*command):
    perfline("record", "-q", "-e", "cpu-clock", "--", *command)


def after_mappings(count):
    """Shell code that waits until the recorder has met so many runs of a program called app."""
    return f'until [ $(grep -aoF "$PWD/app" perf.data | wc -l) -ge {count} ]; do sleep .02; done'


def leaves(*flags):
    lines = perfline("script", "-G", "-F", "ip,sym", *flags).stdout.splitlines()
    return collections.Counter(line.split(maxsplit=1)[1] for line in lines)


def assert_sampled(*names, ms=150):
    counts = leaves()
    assert all(counts[name] >= fewest_in(ms) for name in names), counts


def assert_inline_chain():
    """The commonest start of a stack is the three functions, each at its marked line."""
    marks = [n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if "// in " in line]
    text = perfline("script", "--inline", "-F", "ip,sym,srcline").stdout
    frame = re.compile(r"^\s+[0-9a-f]+ (.+?)(?: \(inlined\))?\n\s+(\S+)", re.MULTILINE)
    starts = collections.Counter(tuple(frame.findall(stack)[:3]) for stack in text.split("\n\n"))
    expected = tuple((name, f"inlined.cpp:{line}") for name, line in zip(CHAIN, marks, strict=True))
    assert starts.most_common(1)[0][0] == expected


@pytest.fixture
def program(workloads):
    return lambda name, *flags: workloads.build("one_function", f"-DNAME={name}", *flags)


@pytest.fixture(scope="module")
def stripped_recording(workloads, can_record, tmp_path_factory):
    """Of a program that was stripped, so that no names are stored. Gives it and the whole one."""
    whole = workloads.build("inlined", "-O2", "-Wl,--build-id")
    stripped = tmp_path_factory.mktemp("stripped") / "inlined"
    run("strip", whole, "-o", stripped)
    perfline("record", "-q", "-e", "cpu-clock", "-o", f"{stripped}.data", "--", stripped)
    return stripped, whole


@pytest.fixture
def debug_file(stripped_recording):
    """Gives the whole program, and a place where its debug file is looked for."""
    stripped, whole = stripped_recording
    shutil.copy(f"{stripped}.data", "perf.data")
    folder = stripped.parent / ".debug"
    folder.mkdir()
    yield whole, folder / stripped.name
    shutil.rmtree(folder)


def test_names_lines_and_inline_frames_travel(workloads):
    copy = Path(shutil.copy(workloads.build("inlined", "-O2", "-Wl,--build-id"), "."))
    record(copy.resolve())
    before = perfline("script", "--inline", "-F", "+srcline").stdout
    copy.unlink()
    Path("elsewhere").mkdir()
    after = perfline("script", "--inline", "-F", "+srcline", "--symfs", "elsewhere").stdout
    assert after == before
    assert_inline_chain()
    assert leaves("--no-demangle")["_ZN6shapes5outerEx"] >= fewest_in(60)


def test_a_stripped_program_is_grouped_by_function_and_explained(debug_file):
    text = perfline("report", "--stdio", "--no-children", "-g", "none", "--sort", "sym").stdout
    assert max(float(share) for share in re.findall(r"(\d+\.\d+)%  ", text)) > 80
    done = perfline("report", "--stdio")
    assert "inlined is stripped" in done.stdout + done.stderr


@pytest.mark.parametrize("compression", ["none", "zlib", "zlib-gnu", "zstd"])
def test_a_debug_file_installed_after_recording(debug_file, compression):
    flags = ("--only-keep-debug", f"--compress-debug-sections={compression}")
    if run("objcopy", *flags, *debug_file, check=compression != "zstd").returncode:
        pytest.skip("needs an objcopy that writes zstd")
    assert_inline_chain()


@needs_tool("dwz")
@pytest.mark.parametrize("flags", [(), ("--dwarf-5",)])
def test_dwz(debug_file, flags):
    whole, place = debug_file
    copies = [shutil.copy(whole, path) for path in (place, place.with_name("twin"))]
    run("dwz", *flags, "-r", "-m", place.with_name("shared"), *copies)
    assert_inline_chain()
    place.with_name("shared").unlink()
    assert CHAIN[0] not in perfline("script", "--inline").stdout


@pytest.mark.skipif(not ctypes.util.find_library("debuginfod"), reason="needs libdebuginfod")
def test_debuginfod(debug_file, program, monkeypatch, tmp_path):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", debug_file[0]).stdout)[1]
    served = tmp_path / "buildid" / build_id / "debuginfo"
    served.parent.mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "wrong"))
            shutil.copy(program("impostor"), served)
            assert not {"impostor", CHAIN[2]} & set(leaves())
            monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "right"))
            shutil.copy(debug_file[0], served)
            assert_inline_chain()
        finally:
            server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compiler", "flags", "packager"),
    [
        ("g++", "-gdwarf-3", None),
        ("g++", "-gdwarf-4", None),
        ("g++", "-gdwarf-5 -gdwarf64 -no-pie", None),
        ("g++", "-g -flto", None),
        ("g++", "-gdwarf-4 -gsplit-dwarf", None),
        ("g++", "-gdwarf-5 -gsplit-dwarf", None),
        ("g++", "-gdwarf-4 -gsplit-dwarf", "dwp"),
        ("clang++", "-gdwarf-5 -ffunction-sections -Wl,--gc-sections", None),
        ("clang++", "-gdwarf-5 -gsplit-dwarf", None),
        ("clang++", "-gdwarf-5 -gsplit-dwarf", "llvm-dwp"),
    ],
)
def test_forms_of_dwarf(compiler, flags, packager):
    if missing := [tool for tool in (compiler, packager) if tool and not shutil.which(tool)]:
        pytest.skip(f"needs {missing[0]}")
    Path("first.cpp").write_text("int first(int x) { return x + 1; }\n")
    run(compiler, "-w", "-O2", *flags.split(), "-c", "first.cpp", SOURCE)
    run(compiler, "-w", "-O2", *flags.split(), "first.o", "inlined.o", "-o", "app")
    if packager:
        run(packager, "first.dwo", "inlined.dwo", "-o", "app.dwp")
        Path("inlined.dwo").unlink()
    record("./app")
    assert_inline_chain()


@needs_tool("ld.gold")
def test_a_function_that_the_linker_dropped_lends_no_inline_frames():
    Path("dropped.cpp").write_text(
        f'#include "{SOURCE}"\n'
        '[[gnu::always_inline]] inline void filler() { __asm__ volatile(".skip 16"); }\n'
        f"void dropped() {{ {'filler();' * 400} }}\n"
    )
    flags = ("-O2", "-g", "-fPIE", "-pie", "-ffunction-sections", "-fuse-ld=gold")
    run("g++", "-w", *flags, "-Wl,--gc-sections", "dropped.cpp", "-o", "app")
    record("./app")
    assert_inline_chain()
    assert "filler" not in perfline("script", "--inline").stdout


@pytest.mark.parametrize("way", ["mv", "cp"])
def test_a_program_replaced_or_overwritten(program, way):
    shutil.copy(program("before"), "app")
    shutil.copy(program("after"), "new")
    first, second = (f"./app 150; {after_mappings(count)}" for count in (1, 2))
    record("sh", "-c", f"{first}; {way} new app; {second}; rm app")
    assert_sampled("before", "after")


@pytest.mark.slow
def test_a_program_with_no_build_id_is_told_by_its_inode(program):
    for name in ("before", "after"):
        shutil.copy(program(name, "-Wl,--build-id=none"), name)
    first, second = (f"./app 150; {after_mappings(count)}" for count in (1, 2))
    record("sh", "-c", f"mv before app; {first}; mv after app; {second}; rm app")
    assert_sampled("before", "after")


def test_a_program_with_no_build_id_that_is_overwritten(program):
    for name in ("before", "after"):
        shutil.copy(program(name, "-Wl,--build-id=none"), name)
    run("strip", "before", "-o", "app")
    first, second = (f"./app 50; {after_mappings(count)}" for count in (1, 2))
    record("sh", "-c", f"{first}; cp before app; {second}; cp after app; ./app 50")
    assert_sampled("[unknown]", "before", "after", ms=50)


def test_a_program_in_a_memfd(program):
    code = (
        "import os, sys; fd = os.memfd_create('app'); os.write(fd, open(sys.argv[1], 'rb').read());"
        "os.execve(fd, ['app', '60000'], {})"
    )
    command = (sys.executable, "-S", "-c", code, program("before"))
    with recording("-e", "cpu-clock", "--", *command) as recorder:
        wait_for_samples("memfd:app")
        wait_for_cpu(command_of(recorder), 0.15)
    assert_sampled("before")


@pytest.mark.slow
@needs_root
def test_a_chroot_does_not_get_the_names_of_the_host(program):
    outside = Path(shutil.copy(program("outside"), "app")).resolve()
    inside = Path(f"root{outside}")
    inside.parent.mkdir(parents=True)
    shutil.copy(program("inside", "-static"), inside)
    with recording("-e", "cpu-clock", "--", "chroot", "root", outside, 60000) as recorder:
        wait_for_samples(str(outside))
        wait_for_cpu(command_of(recorder), 0.15)
        shutil.rmtree("root")
    assert_sampled("inside")
    assert "outside" not in leaves()


def test_a_recording_of_perf_after_a_rebuild(program):
    """The file at the path is another now, and only perf's cache has the right one."""
    shutil.copy(program("before"), "app")
    flags = ("-q", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "1000", "-o", "perf.data")
    perf("record", *flags, "./app", "50")
    Path("app").unlink()
    shutil.copy(program("after"), "app")
    assert_sampled("before", ms=50)
    shutil.rmtree(Path.home() / ".debug")
    assert not {"before", "after"} & set(leaves())


def write_samples_all_over(path, count):
    """A recording of one mapping of the file, with samples anywhere in its .text."""
    sections = run("readelf", "-SW", path).stdout
    offset, size = (
        int(n, 16) for n in re.search(r" \.text +\w+ +\w+ (\w+) (\w+)", sections).groups()
    )
    base, user, ip_and_tid = 1 << 32, 2, 3
    name = os.fsencode(path).ljust(len(os.fsencode(path)) // 8 * 8 + 8, b"\0")
    data = struct.pack("<IHHIIQQQ", 1, user, 40 + len(name), 1, 1, base, 1 << 31, 0) + name
    for place in random.Random(1).sample(range(offset, offset + size), min(count, size)):
        data += struct.pack("<IHHQII", 9, user, 24, base + place, 1, 1)
    attr = struct.pack("<IIQQQ48x", 1, 64, 0, 1, ip_and_tid)
    head = struct.pack("<8s6Q48x", b"PERFILE2", 104, 80, 104, 80, 184, len(data))
    Path("perf.data").write_bytes(head + attr + data)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["libc.so.6", "libstdc++.so.6"])
def test_aliases_and_demangling_equal_those_of_perf(library):
    path = Path(run("g++", f"-print-file-name={library}").stdout.strip()).resolve()
    write_samples_all_over(path, 20000)
    fields = ("script", "-F", "ip,sym,symoff")
    theirs = perf(*fields).stdout.splitlines()
    assert len({line.split(maxsplit=1)[1].rpartition("+")[0] for line in theirs}) > 500
    assert perfline(*fields).stdout.splitlines() == theirs
