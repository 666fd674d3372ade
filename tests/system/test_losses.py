"""After a loss, tasks are read again from /proc, and what lies between is in doubt."""

import contextlib
import os
import shutil
import signal
import subprocess

import pytest
from bounds import fewest_in
from harness import PERFLINE, perf, perfline, perfline_json
from recorder_harness import CLOCK, count_under, samples, wait_for_samples, wait_until

pytestmark = pytest.mark.usefixtures("can_record")


@pytest.fixture(autouse=True)
def programs(workloads, own_folder):
    for name in ("first", "second"):
        shutil.copy(workloads.build("stalled", f"-DWORK={name}_work", "-no-pie", name=name), name)
    for name in ("old", "new"):
        flags = (f"-DWORK={name}_work", "-DLIBRARY", "-shared", "-fPIC")
        shutil.copy(workloads.build("stalled", *flags), f"{name}.so")


def record_stalled(mode, work, *flags):
    small = ("-m", "512K", "--call-graph", "dwarf,2048")
    argv = [PERFLINE, "record", *CLOCK, *small, *flags, "--", "./first", mode]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, bufsize=0, start_new_session=True, **pipes) as recorder:
        try:
            assert recorder.stdout.readline() == b"resumed\n"
            wait_until(lambda: os.path.getsize("perf.data") > 200_000, "the ring to be emptied")
            recorder.stdin.write(b"x")
            wait_for_samples(work)
            assert b"records were lost" in recorder.communicate(timeout=30)[1]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(recorder.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("mode", "comm", "work"),
    [
        ("dlopen", "first", "new_work"),
        ("exec", "second", "second_work"),
        ("fork", "first", "first_work"),
        ("thread", "late", "first_work"),
        ("rename", "renamed", "first_work"),
    ],
)
def test_what_was_lost_is_read_again(mode, comm, work):
    record_stalled(mode, work)
    found = samples()
    working = [sample for sample in found if any(s.endswith("_work") for s in sample.symbols)]
    assert count_under(working, work) == len(working) >= fewest_in(60)
    assert {sample.comm for sample in working} == {comm}
    assert perfline("tasks").stdout.count("(exec, inferred)") == (mode == "exec")
    if mode == "exec":
        assert count_under(samples(reader=perf), work) == len(working)


def test_a_lost_switch_makes_no_cpu_time_of_a_sleep():
    record_stalled("sleep", "first_work", "--off-cpu")
    assert "is left out" in perfline("report").stderr
    on_cpu = perfline_json("report", "--time-spent", "cpu")["events"][0]["weight"] / 1e6
    # The sleep alone took 500 ms, and all of the work about 100.
    assert 55 <= on_cpu < 500


def test_lost_records_are_not_called_samples():
    record_stalled("exec", "second_work")
    notes = {note["kind"]: note for note in perfline_json("report")["doubt"]["notes"]}
    assert notes["lost"]["text"].startswith(f"{notes['lost']['count']} records were lost")
    assert notes["after_loss"]["count"] > 0
