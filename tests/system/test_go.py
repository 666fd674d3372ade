"""Go's names, lines and stacks. $GO chooses another toolchain."""

import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from bounds import fewest_in, most_strays
from harness import WORKLOADS, needs_x86_64, perf, perfline, perfline_json, run

GO = os.environ.get("GO", "go")
SOURCE = WORKLOADS / "go/main.go"
GO_CACHE = Path(tempfile.gettempdir(), f"perfline-go-cache-{os.geteuid()}")
STEP_MS = 150
pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("can_record"),
    pytest.mark.skipif(not shutil.which(GO), reason="needs go"),
    needs_x86_64,
]


def build(*flags, cgo=False):
    settings = {
        "GO111MODULE": "off",
        "GOCACHE": str(GO_CACHE),
        "CC": "gcc",
        "CGO_ENABLED": str(int(cgo)),
    }
    sources = [SOURCE, SOURCE.with_name("native.go")] if cgo else [SOURCE]
    run(GO, "build", "-o", "program", *flags, *sources, env=os.environ | settings, timeout=600)


def stacks():
    """Each as a tuple of names, root first."""
    text = perfline("export", "--format", "folded", "--inline", "--weight", "samples").stdout
    found = Counter()
    for stack, _, count in (line.rpartition(" ") for line in text.splitlines()):
        names = (name.removesuffix("_[i]").removesuffix(".abi0") for name in stack.split(";")[1:])
        found[tuple(names)] += int(count)
    return found


def assert_called_by(found, callee, caller):
    total = sum(count for stack, count in found.items() if callee in stack)
    whole = ("runtime.goexit", "runtime.main", "main.main", caller)
    right = sum(n for stack, n in found.items() if callee in stack and stack[:4] == whole)
    assert total - right <= most_strays(total, 0.02), (callee, found)


def line_of(remark):
    return 1 + next(i for i, text in enumerate(SOURCE.read_text().splitlines()) if remark in text)


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("-ldflags=-s -w",),
        ("-buildmode=pie", "-ldflags=-s -w"),
        ("-buildmode=pie", "-ldflags=-s -w -linkmode=external"),
    ],
)
def test_names_and_callers_across_every_change_of_stack(flags):
    cgo = any("external" in flag for flag in flags)
    build(*flags, cgo=cgo)
    perfline("record", "--", "./program")
    Path("program").unlink()
    found = stacks()
    steps = ["computes", "walksStack", "readsClock", "takesSignals"] + ["callsC"] * cgo
    # An ordinary user's samples leave out the kernel, where signals spend their time.
    for step in steps if os.geteuid() == 0 else set(steps) - {"takesSignals"}:
        count = sum(n for stack, n in found.items() if f"main.{step}" in stack)
        assert count >= fewest_in(STEP_MS * 0.9), (step, found)
    assert_called_by(found, "main.mix", "main.computes")
    assert_called_by(found, "runtime.callers.func1", "main.walksStack")
    assert_called_by(found, "time.now", "main.readsClock")
    cut = round(perfline_json("report")["doubt"]["cut_percent"] * found.total() / 100)
    assert cut <= most_strays(found.total(), 0.01)


def test_a_stripped_program_in_perfs_file_has_its_lines_and_inlined_calls():
    build("-ldflags=-s -w")
    perf("record", "-q", "-e", "cpu-clock", "-F", 999, "-g", "-o", "perf.data", "--", "./program")
    text = perfline("script", "--inline", "-F", "ip,sym,srcline", "-S", "main.mix").stdout
    samples = [sample.split() for sample in text.split("\n\n") if sample.strip()]
    assert len(samples) >= fewest_in(STEP_MS / 2)
    for words in samples:
        lines = [int(word.split(":")[1]) for word in words if word.startswith("main.go:")]
        assert line_of("in mix") - lines[0] in (0, 1) and lines[1] == line_of("calls mix")
