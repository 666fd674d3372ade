"""Code that is compiled while the program runs."""

import collections
import os
import re
import shutil
from pathlib import Path

import pytest
from bounds import fewest_in
from harness import needs_root, needs_tool, perfline, perfline_json, run

pytestmark = pytest.mark.usefixtures("can_record")

CONTAINER = ("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c")
PYTHON = os.environ.get("PYTHON_WITH_PERF_MAP") or shutil.which("python3.12", path="/usr/bin")


def record_jit_frames(*command):
    """The names of the frames in anonymous code, once the runtime's own files are gone."""
    perfline("record", "-q", "-e", "cpu-clock", "--no-runtime-frames", "--", *command)
    for pid in set(perfline("script", "-G", "-F", "pid").stdout.split()):
        if os.geteuid() == 0 or os.access(f"/tmp/perf-{pid}.map", os.W_OK):
            Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()
    text = perfline("script", "-F", "ip,sym,dso").stdout
    return re.findall(r"^\s+[0-9a-f]+ (.+) \(/tmp/perf-\d+\.map\)$", text, re.MULTILINE)


def assert_both_lives(names):
    counts = collections.Counter(names)
    assert set(counts) == {"early", "late"}
    assert min(counts.values()) >= fewest_in(150), counts
    assert names == sorted(names)


@pytest.mark.parametrize("way", ["map", "dump"])
def test_an_address_that_is_used_again(workloads, way):
    assert_both_lives(record_jit_frames(workloads.build("compiler"), way))
    leaves = collections.Counter(perfline("script", "-G", "-F", "ip,sym").stdout.split())
    flat = perfline_json("report", "--no-children", "--sort", "sym", "-S", "early,late")
    counts = {row["symbol"]: row["self"]["samples"] for row in flat["events"][0]["rows"]}
    assert counts == {name: leaves[name] for name in ("early", "late")}


@needs_tool("perf")
def test_every_reader_points_out_a_map_without_times(workloads):
    program = workloads.build("compiler")
    run("perf", "record", "-q", "-e", "cpu-clock", "-o", "perf.data", "--", program, "map")
    pid = perfline("script", "-G", "-F", "pid").stdout.split()[0]
    try:
        for reader in (["script"], ["report"], ["export", "--format", "folded", "-o", "-"]):
            assert perfline(*reader).stderr.count(f"perf-{pid}.map gives an address several") == 1
    finally:
        Path(f"/tmp/perf-{pid}.map").unlink()


@needs_root
@pytest.mark.parametrize("way", ["map", pytest.param("dump", marks=pytest.mark.slow)])
def test_a_container_with_its_own_pids_and_tmp(workloads, way):
    if run(*CONTAINER, "true", check=False).returncode:
        pytest.skip("needs namespaces")
    script = f"exec 3<{workloads.build('compiler')}; mount -t tmpfs none /tmp; cd /tmp"
    assert_both_lives(record_jit_frames(*CONTAINER, f"{script}; /proc/self/fd/3 {way}; true"))


@pytest.mark.slow
@needs_tool("node")
@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(flag):
    Path("work.js").write_text(
        "function ascend(n) { return n < 2 ? n : ascend(n - 1) + ascend(n - 2); }\n"
        "while (process.cpuUsage().user < 300000) ascend(25);\n"
    )
    names = record_jit_frames("node", flag, "work.js")
    assert sum("ascend" in name for name in names) >= 0.8 * len(names) > 100


@pytest.mark.slow
@needs_tool("javac")
def test_java():
    Path("Work.java").write_text(
        "class Work {"
        " static int ascend(int n) { return n < 2 ? n : ascend(n - 1) + ascend(n - 2); }"
        " public static void main(String[] words) { System.out.println(ascend(39)); } }"
    )
    run("javac", "Work.java")
    flags = ("UnlockDiagnosticVMOptions", "DumpPerfMapAtExit", "PreserveFramePointer")
    names = record_jit_frames("java", *(f"-XX:+{flag}" for flag in flags), "Work")
    assert sum("Work.ascend" in name for name in names) >= 100


@pytest.mark.slow
@pytest.mark.skipif(not PYTHON, reason="needs Python 3.12 or later in $PYTHON_WITH_PERF_MAP")
def test_python():
    Path("work.py").write_text(
        "def ascend(n):\n    return n if n < 2 else ascend(n - 1) + ascend(n - 2)\nascend(29)\n"
    )
    names = record_jit_frames(PYTHON, "-X", "perf", "work.py")
    assert sum(name.startswith("py::ascend:") for name in names) >= 100
    assert "[unknown]" not in names
