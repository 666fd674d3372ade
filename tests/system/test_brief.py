"""Tasks that are briefer than the period: sampled on a cgroup by root, and counted for all."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from bounds import samples_in
from harness import PERFLINE, needs_root, perfline, perfline_json, run
from recorder_harness import CLOCK, as_user, command_of, count_under, running, samples, wait_until

pytestmark = pytest.mark.usefixtures("can_record")
SHOW_CGROUP = ("sed", "-n", "s/^0:://p", "/proc/self/cgroup")


def cgroup_of(pid="self"):
    lines = Path(f"/proc/{pid}/cgroup").read_text().splitlines()
    return next((line[3:] for line in lines if line.startswith("0::")), None)


@pytest.fixture
def hierarchy():
    """Its root, where root can have a cgroup: ours is the root one, and hands nothing down."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    root = next((Path(m[1]) for m in mounts if m[2] == "cgroup2" and "rw" in m[3].split(",")), None)
    if (
        os.geteuid()
        or not root
        or cgroup_of() != "/"
        or (root / "cgroup.type").exists()
        or (root / "cgroup.subtree_control").read_text().strip()
        or any(m[2] == "cgroup" and "perf_event" in m[3] for m in mounts)
    ):
        pytest.skip("needs root, in a plain root cgroup")
    return root


def unsampled_ms(*flags, **options):
    """By the thread's name, and in all."""
    text = perfline("export", "--format", "folded", "--weight", "period", *flags, **options).stdout
    rows = [line.rsplit(" ", 1) for line in text.splitlines()]
    by_name = {s.split(";")[0]: int(w) / 1e6 for s, w in rows if s.endswith("[not sampled]")}
    return by_name, sum(int(weight) for _, weight in rows) / 1e6


def test_root_samples_brief_threads_without_bias(workloads, hierarchy):
    done = perfline("record", *CLOCK, "--", workloads.build("brief"), "threads", 500)
    found = samples()
    assert count_under(found, "request") in samples_in(float(done.stdout.split()[0]))
    assert {sample.comm for sample in found} == {"brief"}
    assert f"wrote {len(found)} samples" in done.stderr


def test_an_ordinary_user_sees_all_the_time_under_the_right_program(workloads):
    programs = (PERFLINE, workloads.build("brief"))
    with as_user(*programs) as (options, (tool, brief)):
        child = shutil.copy(brief, Path(brief).with_name("child"))
        done = run(tool, "record", *CLOCK, "--", brief, "processes", 150, child, **options)
        shutil.copy(Path(options["cwd"], "perf.data"), ".")
    used = float(done.stdout.split()[1])
    missed, total = unsampled_ms()
    # Unlike rusage, the clocks run on while a hypervisor has taken the CPU away.
    assert 0.95 * used < total < 1.5 * used
    assert missed["child"] > 150 * 0.3 and missed["child"] > missed.get("brief", 0)
    assert "[not sampled]" in done.stderr
    report = perfline("report").stdout
    assert "[not sampled]" in report and "of the time was not sampled" in report
    for view in (("script",), ("report", "--sort", "sym"), ("export", "--format", "folded")):
        assert "[not sampled]" not in perfline(*view).stdout
    for name in ("folded", "csv", "firefox"):
        assert "not sampled is left out" in perfline("export", "--format", name).stderr
    assert "left out" not in perfline("export", "--format", "folded", "--weight", "period").stderr
    halves = (unsampled_ms("--time", half)[1] for half in ("0%-50%", "50%-100%"))
    assert sum(halves) == pytest.approx(total, rel=0.1)


def test_shares_of_a_recording_with_no_sample_add_up(workloads):
    brief = workloads.build("brief")
    perfline("record", "-e", "cpu-clock", "-c", 10**10, "--no-cgroup", "--", brief, "threads", 300)
    assert not samples()
    halves = (unsampled_ms("--time", half)[1] for half in ("0%-50%", "50%-100%"))
    total = unsampled_ms()[1]
    assert total > 0 and sum(halves) == pytest.approx(total, rel=0.001)


def test_without_a_cgroup_the_time_is_counted(workloads):
    brief = workloads.build("brief")
    done = perfline("record", *CLOCK, "--no-cgroup", "--", brief, "threads", 300)
    assert unsampled_ms()[1] > 0.95 * float(done.stdout.split()[1])
    assert "not_sampled" in {note["kind"] for note in perfline_json("report")["doubt"]["notes"]}
    assert perfline("record", "--no-cgroup", *SHOW_CGROUP).stdout.strip() == (cgroup_of() or "")


@pytest.mark.parametrize(("threads", "is_told"), [(200, True), (5, False)])
def test_brief_threads_of_an_attached_process_are_told(workloads, threads, is_told):
    work = (workloads.build("brief"), "threads", threads)
    with running("sh", "-c", 'read go; exec "$@"', "sh", *work, stdin=subprocess.PIPE) as target:
        with running(PERFLINE, "record", *CLOCK, "-p", target.pid) as recorder:
            wait_until(Path("perf.data").exists, "the start")
            target.communicate("\n", timeout=30)
            messages = recorder.communicate(timeout=30)[1]
    assert (f"brief tasks may hide much of the time: {threads} tasks began" in messages) == is_told


def test_callers_of_an_empty_recording_blame_no_flag():
    perfline("record", "-e", "dummy", "--", "true")
    done = perfline("report", "--stdio", "--callers", "main", check=False)
    assert done.returncode and "there are no samples" in done.stderr


@pytest.mark.parametrize("rate", [CLOCK, ("-e", "cpu-clock", "-F", 1)], ids=["few", "no_samples"])
def test_a_gate_sees_growth_in_the_time_that_was_not_sampled(workloads, rate):
    brief = workloads.build("brief")
    for threads in (300, 1200):
        perfline("record", *rate, "--no-cgroup", "--", brief, "threads", threads)
    total = perfline_json("diff")["total"]
    milliseconds = (total["before"] + total["after"]) / 1e6
    assert total["noise"] / 1e6 < 1.1 * 3 * milliseconds**0.5
    assert not total["within_noise"]


def test_the_cgroup_is_removed_and_a_daemon_goes_back(hierarchy):
    script = 'sleep 30 >/dev/null 2>&1 & echo $!; c=$("$@"); echo $c; mkdir "$0$c/inner"'
    pid, name = perfline("record", "sh", "-c", script, hierarchy, *SHOW_CGROUP).stdout.split()
    try:
        assert name.startswith("/perfline-") and not (hierarchy / name[1:]).exists()
        assert cgroup_of(pid) == "/"
    finally:
        os.kill(int(pid), signal.SIGKILL)


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_the_cgroup_is_removed_after_a_kill(hierarchy, kill):
    with running(PERFLINE, "record", "sh", "-c", "echo; exec sleep 30") as recorder:
        recorder.stdout.readline()
        command = command_of(recorder)
        folder = hierarchy / cgroup_of(command)[1:]
        assert folder != hierarchy
        kill(recorder.pid, signal.SIGKILL)
        wait_until(lambda: not folder.exists(), "the cgroup to go")
        assert kill is os.killpg or cgroup_of(command) == "/"


@needs_root
def test_a_task_that_leaves_the_cgroup_is_counted(workloads, hierarchy):
    script = 'echo $$ > "$0/cgroup.procs" && exec "$@"'
    brief = workloads.build("brief")
    done = perfline("record", *CLOCK, "sh", "-c", script, hierarchy, brief, "threads", 200)
    assert unsampled_ms()[0]["brief"] > 0.9 * float(done.stdout.split()[0])
    assert "--no-cgroup" in done.stderr


@pytest.mark.parametrize("flags", [("--off-cpu",), ("-D", 1)])
def test_leaving_the_cgroup_is_said_where_nothing_is_counted(workloads, hierarchy, flags):
    work = (workloads.build("brief"), "threads", 400)
    script = 'echo $$ > "$0/cgroup.procs" && exec "$@"'
    left = perfline("record", *CLOCK, *flags, "sh", "-c", script, hierarchy, *work)
    assert "tasks left the command's cgroup" in left.stderr and "--no-cgroup" in left.stderr
    assert "cgroup" not in perfline("record", *CLOCK, *flags, *work).stderr


@pytest.mark.slow
@needs_root
def test_threads_that_wake_together_lose_nothing(workloads):
    perfline("record", "--", workloads.build("brief"), "wake", 2000)
    assert perfline_json("info")["lost_samples"] == 0
