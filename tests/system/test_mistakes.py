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
