"""A failed or lost output is a failure, and no temporary file outlives a signal."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import PERFLINE, perfline
from recorder_harness import running, wait_until

WAITER = ("sh", "-c", "until [ -e stop ]; do sleep 0.02; done")


@pytest.mark.parametrize("duration", ["0", "0ms", "0.0000000001"])
def test_a_duration_of_zero_is_refused(duration):
    done = perfline("record", "--duration", duration, "--", "touch", "ran", check=False)
    assert done.returncode
    assert "above zero" in done.stderr
    assert not Path("ran").exists()


@pytest.mark.usefixtures("can_record")
def test_a_closed_pipe_fails_the_recording(workloads):
    busy = (workloads.build("one_burn"), 60_000)
    with running(PERFLINE, "record", "-o", "-", "--", *busy) as recorder:
        recorder.stdout.buffer.read(8)
        recorder.stdout.close()
        assert recorder.wait(30) != 0
        assert any("reader has ended" in line for line in recorder.stderr)


@pytest.mark.usefixtures("can_record")
@pytest.mark.parametrize(
    ("later", "status", "words"), [(1, 0, "/perf.data.old"), (2, 1, "the recording is lost")]
)
@pytest.mark.slow
def test_a_recording_that_later_ones_push_out(later, status, words):
    with running(PERFLINE, "record", "--", *WAITER) as first:
        wait_until(Path("perf.data").exists, "the start")
        for _ in range(later):
            perfline("record", "--", "true")
        Path("stop").touch()
        assert words in first.stderr.read()
        assert first.wait(30) == status


def writes_into(process, folder):
    with contextlib.suppress(FileNotFoundError):
        return any(folder in os.readlink(fd) for fd in Path(f"/proc/{process.pid}/fd").iterdir())
    return False


def default_signals():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_signal_leaves_no_part_of_an_output(number):
    Path("in.folded").write_text("".join(f"main;a{i};b{i} 1\n" for i in range(30000)))
    Path("results").mkdir()
    command = (PERFLINE, "export", "-i", "in.folded", "-o", "results/all.csv.gz")
    with running(*command, preexec_fn=default_signals) as export:
        while export.poll() is None and not writes_into(export, "/results/"):
            continue
        export.send_signal(number)
        status = export.wait(30)
    assert os.listdir("results") in ([["all.csv.gz"], []] if status else [["all.csv.gz"]])


@pytest.mark.usefixtures("can_record")
@pytest.mark.slow
def test_ctrl_c_while_drawing_removes_the_recording(workloads):
    Path("scratch").mkdir()
    os.mkfifo("picture.svg")
    command = ("flamegraph", "-o", "picture.svg", "--", workloads.build("daemon"))
    options = {"env": os.environ | {"TMPDIR": "scratch"}, "preexec_fn": default_signals}
    with running(PERFLINE, command[0], "--tree", *command[1:], **options) as drawer:
        place = Path(f"/proc/{drawer.pid}/wchan")
        # It stops at the opening of the FIFO. Some kernels do not tell where a task waits.
        if not place.exists():
            pytest.skip("needs /proc/PID/wchan")
        wait_until(lambda: place.read_text() in ("wait_for_partner", "fifo_open"), "the drawing")
        assert os.listdir("scratch")
        drawer.send_signal(signal.SIGINT)
        assert drawer.wait(30) == -signal.SIGINT
    assert not os.listdir("scratch")


@pytest.mark.usefixtures("can_record")
@pytest.mark.slow
def test_a_recording_that_is_overwritten_while_it_is_read(workloads):
    flags = ("-e", "cpu-clock", "-F", "4000", "--call-graph", "raw,8192", "--tree", "--")
    for name in ("perf.data", "other.data"):
        perfline("record", "-o", name, *flags, workloads.build("daemon"), check=False)
    size = max(os.path.getsize("perf.data"), os.path.getsize("other.data"))
    os.truncate("other.data", size)
    with running(PERFLINE, "script", "--jobs", "1", pipesize=4096) as reader:
        reader.stdout.buffer.read(1)
        shutil.copyfile("other.data", "perf.data")
        reader.stdout.read()
        assert "changed while it was read" in reader.stderr.read()
        assert reader.wait(30) != 0
