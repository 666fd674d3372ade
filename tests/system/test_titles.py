"""Titles that processes write over their arguments."""

import subprocess
from pathlib import Path

import pytest
from harness import PERFLINE, perfline, perfline_json
from recorder_harness import QUICK, recording, running, wait_until

pytestmark = pytest.mark.usefixtures("can_record")

ROOM = "x" * 40


@pytest.fixture(scope="module")
def titled(workloads):
    return workloads.build("titled")


def titles(path):
    """By process, in order."""
    return [
        [title["title"] for image in process["images"] for title in image["titles"]]
        for process in perfline_json("tasks", "-i", path)["processes"]
    ]


def test_titles_follow_their_process_through_pieces(titled):
    def wait_for(title):
        wait_until(
            lambda: f"title {title}" in perfline("tasks", "-i", "kept", check=False).stdout, title
        )

    flags = (*QUICK, "-o", "kept", "--keep", "100M", "--switch-output=200ms")
    with running(PERFLINE, "record", *flags, "--", titled, ROOM, stdin=subprocess.PIPE) as recorder:
        wait_for("titled: reading")
        wait_for("titled: sleeper")
        print(file=recorder.stdin, flush=True)
        wait_for("titled: writing")
        recorder.stdin.close()
        assert recorder.wait(30) == 0

    parent, child = titles("kept")
    assert (parent[-2:], child) == (["titled: reading", "titled: writing"], ["titled: sleeper"])
    # It was read once, and each later piece stands alone.
    assert sum(child in titles(piece) for piece in Path("kept").glob("[!.]*")) > 1
    rows = perfline("report", "-i", "kept", "--no-children", "-g", "none", "-s", "title,sym", "-t|")
    assert "titled: reading|[.] reading" in rows.stdout
    assert "titled: writing|[.] writing" in rows.stdout
    assert "titled: writing" in perfline("report", "-i", "kept", "--group-by", "title").stdout


def test_a_title_that_was_set_before_the_recording_counts_from_its_start(titled):
    def has_title(pid):
        return Path(f"/proc/{pid}/cmdline").read_text().startswith("titled: reading")

    with running(titled, ROOM, stdin=subprocess.PIPE) as server:
        wait_until(lambda: has_title(server.pid), "the title")
        with recording(*QUICK, "--off-cpu", "--tree", "-p", server.pid):
            wait_until(lambda: "reading" in perfline("script", check=False).stdout, "a sample")
    assert sorted(titles("perf.data")) == [["titled: reading"], ["titled: sleeper"]]
    rows = perfline("report", "--no-children", "-g", "none", "-s", "title", "-t|").stdout
    found = {row.split("|")[-1] for row in rows.splitlines() if "%" in row and row[0] != "#"}
    assert found == {"titled: reading", "titled: sleeper"}


def test_no_arguments_keeps_titles_out(titled):
    perfline("record", *QUICK, "--no-arguments", "--", titled, ROOM)
    assert titles("perf.data") == [[], []]
    assert b"titled:" not in Path("perf.data").read_bytes()
    assert "100.00%" in perfline("report", "--group-by", "title").stdout.split("  titled\n")[0]


def test_the_arguments_of_a_later_program_are_no_title():
    count = "j=0; while [ $j -lt 300 ]; do j=$((j+1)); done"
    script = f"for i in $(seq 30); do ({count}; exec sleep 0.01); done"
    perfline("record", *QUICK, "--", "sh", "-c", script)
    found = titles("perf.data")
    assert len(found) > 30
    assert not any(found)
