"""Recording a command that will not end, and on a system without /sys."""

import os
import signal
from pathlib import Path

import pytest
from bounds import fewest_in
from harness import PERFLINE, needs_root, run
from recorder_harness import QUICK, command_of, count_under, running, samples, wait_until

pytestmark = pytest.mark.usefixtures("can_record")


def deaf_to(*signals):
    return ("sh", "-c", f"trap '' {' '.join(signals)}; exec >&- 2>&-; touch ready; exec sleep 100")


@pytest.mark.slow
def test_a_command_that_ignores_sigint_gets_sigterm():
    with running(PERFLINE, "record", *QUICK, "--", *deaf_to("INT")) as recorder:
        wait_until(Path("ready").exists, "the command")
        command = command_of(recorder)
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(30) == 0
        assert not Path(f"/proc/{command}").exists()


@pytest.mark.slow
def test_a_command_that_ignores_both_is_named_and_left_alive():
    with running(PERFLINE, "record", *QUICK, "--", *deaf_to("INT", "TERM")) as recorder:
        wait_until(Path("ready").exists, "the command")
        command = command_of(recorder)
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(30) == 0
        assert f"(process {command}) has not ended" in recorder.stderr.read()
        assert "State:\tZ" not in Path(f"/proc/{command}/status").read_text()
        assert "unfinished" not in run(PERFLINE, "script").stderr


@needs_root
def test_without_sysfs_every_cpu_is_recorded(workloads):
    """The recorder is held to the first CPU, and its command moves to the last."""
    if run("unshare", "-m", "mount", "-t", "tmpfs", "none", "/sys", check=False).returncode:
        pytest.skip("needs a mount namespace")
    program = workloads.build("one_function", "-DNAME=spin")
    cpus = sorted(os.sched_getaffinity(0))
    hide = ("unshare", "-m", "sh", "-c", 'mount -t tmpfs none /sys && exec "$@"', "sh")
    command = ("taskset", "-c", cpus[-1], program, 100)
    run(*hide, "taskset", "-c", cpus[0], PERFLINE, "record", *QUICK, "--", *command)
    assert count_under(samples(), "spin") >= fewest_in(100)
