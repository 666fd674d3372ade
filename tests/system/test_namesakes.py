"""Functions that share a name stay apart in every view, and a function answers to its aliases."""

import json
import re
from pathlib import Path

import pytest
from harness import WORKLOADS, needs_tool, perfline, perfline_json, run
from test_flamegraph import description
from test_terminal import Terminal

pytestmark = pytest.mark.usefixtures("can_record")

HEADER = """#include "burn.h"
#define SPIN(turns) for (int turn = 0; turn < turns; turn++) __asm__ volatile("")
#define FOR_60_MS for (long long end = thread_cpu_ns() + 60000000; thread_cpu_ns() < end;)
#define APART __attribute__((noinline))
"""
STATIC = """#include "header.h"
APART static void step(void) { FOR_60_MS SPIN(%d); }
void %s(void) { step(); }
"""
SOURCES = {
    "header.h": HEADER,
    "left.c": STATIC % (400000, "left"),
    "right.c": STATIC % (400001, "right"),
    "main.cpp": """#include "header.h"
APART void scale(int) { FOR_60_MS SPIN(400002); }
APART void scale(double) { FOR_60_MS SPIN(400003); }
extern "C" {
void left(), right();
APART void __impl_work() { FOR_60_MS SPIN(400004); }
void work() __attribute__((weak, alias("__impl_work")));
}
int main() {
    auto first = []() __attribute__((always_inline)) { SPIN(400005); };
    auto second = []() __attribute__((always_inline)) { SPIN(400006); };
    FOR_60_MS first();
    FOR_60_MS second();
    scale(1), scale(1.0), left(), right(), work();
}
""",
}
REAL = {"scale(int)", "scale(double)", "step (left.c)", "step (right.c)", "work"}
LAMBDAS = {"operator() (main.cpp:10)", "operator() (main.cpp:11)"}


def build(folder, blank_lines=0):
    for name, text in SOURCES.items():
        (folder / name).write_text("\n" * blank_lines + text)
    flags = ("-O1", "-g", "-fno-omit-frame-pointer", "-I", WORKLOADS)
    run("gcc", *flags, "-c", "left.c", "right.c", cwd=folder)
    run("g++", *flags, "main.cpp", "left.o", "right.o", "-o", "app", cwd=folder)
    return folder / "app"


def record(folder, blank_lines=0):
    """The program is gone afterwards, so all that is known of it is in the recording."""
    program = build(folder, blank_lines)
    perfline("record", "-o", folder / "perf.data", "--", program)
    program.unlink()
    return folder / "perf.data"


@pytest.fixture(scope="module")
def data(can_record, tmp_path_factory):
    return record(tmp_path_factory.mktemp("namesakes"))


def names(path, *flags):
    rows = perfline_json("report", "-i", path, "--limit", "0", *flags)["events"][0]["rows"]
    return {row["symbol"] for row in rows if row["self"]["samples"]}


def test_the_report_tells_them_apart(data):
    assert names(data) >= REAL | LAMBDAS


@pytest.mark.parametrize("output", ["out.folded", "out.csv", "out.json"])
def test_exports_tell_them_apart(data, output):
    perfline("export", "-i", data, "-o", output)
    text = Path(output).read_text()
    assert [name for name in REAL if name not in text] == []


def test_a_picture_has_a_box_for_each(data):
    perfline("flamegraph", "-i", data, "-o", "out.svg")
    assert len(re.findall(r"<title>scale\(", Path("out.svg").read_text())) == 2


def test_the_page_tells_them_apart(data):
    perfline("flamegraph", "-i", data, "-o", "out.html")
    text = json.dumps(description("out.html"))
    assert [name for name in REAL | LAMBDAS if f'"{name}"' not in text] == []


@needs_tool("tmux")
def test_the_terminal_tells_them_apart(data):
    terminal = Terminal()
    try:
        terminal.start("report", "-i", data, "--sort", "sym")
        for name in REAL:
            terminal.see(" " + re.escape(name) + "$")
    finally:
        terminal.tmux("kill-server", check=False)


def test_pprof_files_keep_identity_and_aliases(data):
    perfline("export", "-i", data, "-o", "one.pprof")
    perfline("merge", "one.pprof", data, "-o", "sum.pprof")
    for path in ("one.pprof", "sum.pprof"):
        assert names(path) >= REAL | LAMBDAS
        assert (
            "work is on the stack"
            in perfline("report", "-i", path, "--callers", "__impl_work").stdout
        )


def test_callers_gives_each_a_tree(data):
    def asked(name):
        text = perfline("report", "-i", data, "--callers", name).stdout
        return set(re.findall(r"^(.*) is on the stack", text, re.MULTILINE))

    assert asked("step") == {"step (left.c)", "step (right.c)"}
    assert asked("scale(int)") == {"scale(int)"}


def test_perfs_text_keeps_perfs_names(data):
    for command in (("script",), ("report", "--stdio", "--sort", "sym")):
        text = perfline(*command, "-i", data).stdout
        assert "__impl_work" in text and "scale(" not in text


def test_diff_matches_them_after_their_lines_moved(data, tmp_path):
    rows = perfline_json("diff", "--inline", data, record(tmp_path, blank_lines=20))["functions"]
    both = {row["symbol"] for row in rows if row["before_samples"] and row["after_samples"]}
    assert both >= REAL | {"operator() (main.cpp:30)", "operator() (main.cpp:31)"}
