"""Nobody is left out in silence: children that ran already, and daemons."""

import re
import signal
from pathlib import Path

import pytest
from bounds import fewest_in
from harness import PERFLINE, perfline
from recorder_harness import count_under, recording, running, samples, wait_for_cpu, wait_until

pytestmark = pytest.mark.usefixtures("can_record")

# A master, a child that only waits, and a grandchild that works.
FAMILY = ("sh", "-c", "sh -c '(while :; do :; done) & echo $! >pid; mv pid worker; wait' & wait")


def record_family(*flags):
    with running("timeout", "60", *FAMILY) as master:
        wait_until(Path("worker").exists, "the worker")
        worker = int(Path("worker").read_text())
        with recording("-e", "cpu-clock", "-p", master.pid, *flags) as recorder:
            wait_for_cpu(worker, 0.1)
    pids = perfline("script", "-G", "-F", "pid", check=False).stdout.split()
    return pids.count(str(worker)), recorder.messages


def test_tree_takes_children_at_any_depth():
    count, messages = record_family("--tree")
    assert count >= fewest_in(100)
    assert "left out" not in messages


def test_children_that_are_left_out_are_told_of():
    count, messages = record_family()
    assert count == 0
    assert re.search(r"1 child process that ran already is left out\n.*--tree", messages)


def test_tree_needs_a_process():
    assert "--tree needs a process" in perfline("record", "-u", "0", "--tree", check=False).stderr


@pytest.mark.parametrize("flags", [["--duration", "50"], ["--tree"]])
@pytest.mark.slow
def test_a_daemon_is_followed_to_its_end(workloads, flags):
    command = workloads.build("daemon")
    done = perfline("record", "-e", "cpu-clock", *flags, "--", command, check=False, timeout=40)
    assert done.returncode == 3
    assert "still run" not in done.stderr
    assert count_under(samples(), "serve") >= fewest_in(100)


def test_a_daemon_that_is_not_followed_is_named(workloads):
    with running(PERFLINE, "record", "--", workloads.build("daemon"), "stay") as recorder:
        messages = recorder.stderr.read()
    assert re.search(r"outlived the command.*still run.*\n.*--duration or --tree", messages)


@pytest.mark.slow
def test_ctrl_c_ends_the_following(workloads):
    command = (workloads.build("daemon"), "stay")
    with running(PERFLINE, "record", "-e", "cpu-clock", "--tree", "--", *command) as recorder:
        wait_until(lambda: "serve" in perfline("script", check=False).stdout, "the daemon")
        recorder.send_signal(signal.SIGINT)
        assert "still runs" in recorder.stderr.read()
        assert recorder.wait(30) == 3
