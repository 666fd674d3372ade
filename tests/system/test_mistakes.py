"""A mistake on the command line fails, says what to do, and leaves nothing behind."""

import os

import pytest
from harness import ROOT, perfline

INPUT = ("-i", ROOT / "tests/recordings/version-1/file.data")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("reprot",), "report"),
        (("record", "-c", "0", "true"), "from 1 up"),
        (("record", "--call-graph", "fp,4096", "true"), "max-stack"),
        (("record", "-D", "soon", "true"), "milliseconds"),
        (("record", "-D", "-1", "true"), "--control"),
        (("record", "--control", "ctl", "true"), "fifo:COMMANDS"),
        (("record", "--control", "fifo:absent", "true"), "mkfifo"),
        (("record", "--control", "fd:77", "true"), "not open for reading"),
        (("record", "--control", "fd:0", "--off-cpu", "true"), "across a pause"),
        (("record", "--filter", "pid == 1", "true"), "after the -e"),
        (("record", "-e", "cs", "--filter", "pid == 1", "true"), "no tracepoint"),
        (("record", "-j", "sideways", "true"), "any_call"),
        (("record", "-b", "--call-graph", "lbr", "true"), "either branches or calls"),
        (("record", "--user-callchains", "--kernel-callchains", "true"), "nothing is left"),
        (("report", *INPUT, "--percent-limit", "101"), "from 0 to 100"),
        (("report", *INPUT, "--stdio", "-t", "."), "cannot separate"),
        (("report", *INPUT, "--cpu", "0"), "--sample-cpu"),
        (("script", *INPUT, "--reltime", "--deltatime"), "exclude each other"),
        (("export", *INPUT), "--format"),
        (("merge", INPUT[1]), "merge -o"),
        (("repair", *INPUT, "-o", "absent/copy.data"), "may write to"),
        (("export", *INPUT, "-o", "absent/stacks.folded"), "may write to"),
    ],
)
def test_a_mistake_is_named(arguments, words):
    done = perfline(*arguments, check=False)
    assert done.returncode > 0
    assert words in done.stderr
    assert (done.stdout, os.listdir()) == ("", [])
