"""Code in unusual places keeps its names, and stacks with unusual roots are whole."""

import collections
import os
import platform
import shutil
from pathlib import Path

import pytest
from bounds import fewest_in
from harness import PERFLINE, needs_root, needs_tool, perfline, perfline_json, run
from recorder_harness import recording, running, wait_for_cpu, wait_until

pytestmark = [
    pytest.mark.usefixtures("can_record"),
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is for x86-64"),
]

WORKLOADS = Path(__file__).parents[1] / "workloads"
ENOUGH = fewest_in(80)
SHIFTED = ("unshare", "--time", "--monotonic=86400", "--boottime=86400", "--fork")


def record(*command):
    return perfline("record", "-e", "cpu-clock", "--all-user", "--", *command)


def leaves():
    """Counts by symbol and the last part of the object's path."""
    lines = perfline("script", "-G", "-F", "ip,sym,dso", check=False).stdout.splitlines()
    return collections.Counter(
        (words[1], Path(words[-1].strip("()")).name) for words in map(str.split, lines)
    )


def cut_percent():
    return perfline_json("report")["doubt"]["cut_percent"]


def record_with_library(workloads, way):
    shutil.copy(workloads.build("odd_code", "-DLIBRARY", "-shared", "-fPIC"), "library.so")
    command = (workloads.build("odd_code"), way)
    with recording("-e", "cpu-clock", "--all-user", "--", *command) as recorder:
        wait_until(lambda: sum(leaves().values()) >= ENOUGH, "the samples")
        Path("enough").touch()
        recorder.wait(30)


@pytest.mark.parametrize("way", ["plain", "moved"])
def test_a_programs_code_is_its_own_wherever_it_lies_and_labels_do_not_split_it(workloads, way):
    record(workloads.build("odd_code"), way)
    assert leaves()["spin", "odd_code"] >= ENOUGH
    assert "main;work;spin " in perfline("export", "--format", "folded").stdout


@pytest.mark.slow
def test_text_that_was_moved_before_the_start(workloads):
    with running(workloads.build("odd_code"), "moved-before") as target:
        wait_until(Path("ready").exists, "the move")
        with recording("-e", "cpu-clock", "-p", target.pid):
            wait_for_cpu(target.pid, 0.1)
    assert leaves()["spin", "odd_code"] >= ENOUGH


@pytest.mark.parametrize("way", ["moved-library", "clone-vm"])
@pytest.mark.slow
def test_a_library_that_is_moved_or_that_another_process_loads(workloads, way):
    record_with_library(workloads, way)
    assert leaves()["spin", "library.so"] >= ENOUGH


@pytest.mark.slow
def test_other_code_in_a_librarys_place_is_not_the_librarys(workloads):
    record_with_library(workloads, "replaced-library")
    assert sum(n for (_, file), n in leaves().items() if file.startswith("perf-")) >= ENOUGH


def test_jit_code_in_a_memfd(workloads):
    record(workloads.build("odd_code"), "memfd")
    perf_map = Path(os.readlink("map"))
    perf_map.unlink()
    assert leaves()["compiled", perf_map.name] >= ENOUGH


@pytest.mark.parametrize(
    ("way", "is_whole"), [("fiber-by-jump", True), ("fiber-by-call", True), ("lost-caller", False)]
)
@pytest.mark.slow
def test_the_root_of_a_fiber(workloads, way, is_whole):
    record(workloads.build("odd_code"), way)
    assert (cut_percent() < 50) == is_whole


@needs_tool("musl-gcc")
@pytest.mark.parametrize("linking", ["-static", "-pie"])
@pytest.mark.slow
def test_the_roots_of_musl(linking):
    run("musl-gcc", "-O2", "-fPIE", linking, WORKLOADS / "odd_code.c", "-o", "app")
    for way in ("plain", "thread"):
        record("./app", way)
        assert cut_percent() < 50, way


@pytest.fixture
def time_namespaces():
    if run(*SHIFTED, "true", check=False).returncode:
        pytest.skip("needs time namespaces")


@needs_root
@pytest.mark.usefixtures("time_namespaces")
@pytest.mark.slow
def test_a_recorder_in_a_time_namespace():
    run(*SHIFTED, PERFLINE, "record", "--off-cpu", "--", "sleep", "0.2")
    waited = sum(event["weight"] for event in perfline_json("report")["events"])
    assert 0.19e9 <= waited < 3600e9
    assert "sleep 0.2" in perfline("tasks").stdout


@needs_root
@pytest.mark.usefixtures("time_namespaces")
@pytest.mark.slow
def test_a_jitdump_from_a_time_namespace(workloads):
    record(*SHIFTED, workloads.build("compiler"), "dump")
    counts = collections.Counter(perfline("script", "-G", "-F", "ip,sym").stdout.split())
    assert min(counts["early"], counts["late"]) >= fewest_in(150)


@pytest.mark.parametrize(("runtime", "shown"), [("__gnat_init", "pack.work"), ("x", "pack__work")])
@pytest.mark.slow
def test_adas_names_only_in_a_program_of_gnats(runtime, shown):
    Path("app.c").write_text(
        f'#include "burn.h"\nint {runtime};\nBURNER(pack__work)\n'
        "int main(void) { pack__work(50); }"
    )
    run("cc", "-O1", "-I", WORKLOADS, "app.c", "-o", "app")
    record("./app")
    assert f"main;{shown} " in perfline("export", "--format", "folded").stdout
    assert ("pack__work", "app") in leaves()


@pytest.mark.parametrize("fate", ["kept", "deleted", "stale"])
@pytest.mark.slow
def test_a_dwo_that_cannot_be_used_is_told_of(fate):
    def compile_with(version):
        Path("app.c").write_text(
            f'#include "burn.h"\nBURNER(work_{version})\nint main(void) {{ work_{version}(50); }}'
        )
        run("cc", "-O1", "-g", "-gsplit-dwarf", "-I", WORKLOADS, "-c", "app.c")

    compile_with(1)
    run("cc", "app.o", "-o", "app")
    if fate == "deleted":
        Path("app.dwo").unlink()
    elif fate == "stale":
        compile_with(2)
    for messages in (record("./app").stderr, perfline("report").stderr):
        assert ("inline frames are lacking: app.dwo" in messages) == (fate != "kept")
