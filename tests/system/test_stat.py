"""perfline stat, beside perf stat and beside what the workloads are built to do."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from harness import PERFLINE, ROOT, perf, perfline, run
from recorder_harness import as_user, running, wait_until
from stand_ins import StandIn

pytestmark = pytest.mark.usefixtures("can_record")
PAGES = 2000
# What a small program faults in beside its own pages.
START_UP_FAULTS = 300


@pytest.fixture
def toucher(workloads):
    """See tests/workloads/toucher.c."""
    return workloads.build("toucher")


def rows_of(text):
    return [line.split(",") for line in text.splitlines() if line.count(",") > 5]


def is_asleep(pid):
    return "State:\tS" in Path(f"/proc/{pid}/status").read_text()


def faults(*arguments, **options):
    text = perfline("stat", "-x,", "-e", "page-faults", *arguments, **options).stderr
    return [int(row[-7]) for row in rows_of(text)]


def shape(text):
    """Without the figures, the spaces that align them, and the prefixes of their rates."""
    text = re.sub(r" *\( \+- *[\d.]+% \)", "", text)
    text = re.sub(r" *\d[\d.]*", "N", text)
    return re.sub(r"[KMG]?/sec *", "/sec", re.sub(r" +$", "", text, flags=re.M))


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("-x,",),
        ("-j",),
        ("-r", 2),
        ("-r", 2, "-x", ";"),
        ("-r", 2, "-j"),
        ("-I", 60000),
        ("-I", 60000, "-x,"),
        ("-I", 60000, "-j"),
    ],
)
def test_the_layouts_are_perfs(flags):
    # With -I, perf prints nothing for a command that ends before perf has begun to wait.
    command = ("sh", "-c", "until grep -q '^State:.S' /proc/$PPID/status; do :; done")
    arguments = ("stat", "-e", "task-clock:u,{faults,minor-faults}:u", *flags, *command)
    if "perf version 6.1." not in perf("--version").stdout:
        pytest.skip("needs perf 6.1, whose layouts these are")
    ours, theirs = perfline(*arguments).stderr, perf(*arguments).stderr
    assert shape(ours) == shape(theirs)
    assert [line.find("#") for line in ours.splitlines()] == [
        line.find("#") for line in theirs.splitlines()
    ]


def test_counts_are_those_built_in_and_perfs(toucher):
    line = ("sh", "-c", f"{toucher} {PAGES}; {toucher} {PAGES}")
    (ours,) = faults(*line)
    assert 2 * PAGES < ours < 2 * PAGES + 3 * START_UP_FAULTS
    assert faults("-i", *line)[0] < START_UP_FAULTS
    (row,) = rows_of(perf("stat", "-x,", "-e", "page-faults", *line).stderr)
    assert abs(int(row[0]) - ours) < 50


def test_the_default_events_and_the_tools_own():
    text = perfline("stat", "-x,", "-d", "true").stderr
    names = "task-clock context-switches cpu-migrations page-faults cycles instructions branches"
    names += " branch-misses L1-dcache-loads L1-dcache-load-misses LLC-loads LLC-load-misses"
    assert [row[2].removesuffix(":u") for row in rows_of(text)] == names.split()
    events = "duration_time,faults:u,user_time,system_time"
    rows = rows_of(perfline("stat", "-x,", "-e", events, "sleep", "0.05").stderr)
    assert [row[2] for row in rows] == events.split(",") and int(rows[0][0]) > 50e6


def test_the_exit_status_is_the_commands():
    for command, status in (("exit 7", 7), ("kill -9 $$", 137), ("exec ./none", 127)):
        assert perfline("stat", "sh", "-c", command, check=False).returncode == status
    missing = perfline("stat", "./none", check=False)
    assert missing.returncode == 127 and "cannot run" in missing.stderr


def test_hooks_surround_each_run_and_are_not_counted(toucher):
    hooks = ("--pre", f"{toucher} {PAGES}; echo a >>log", "--post", "echo c >>log")
    (mean,) = (
        int(row[0])
        for row in rows_of(
            perfline(
                "stat",
                "-x,",
                "-e",
                "faults",
                "-r",
                2,
                "--warmup",
                1,
                *hooks,
                "sh",
                "-c",
                "echo b >>log",
            ).stderr
        )
    )
    assert mean < START_UP_FAULTS and Path("log").read_text().split() == list("abc" * 3)
    assert "exited with 3" in perfline("stat", "--pre", "exit 3", "true", check=False).stderr


def test_where_the_output_goes():
    for flags in (("-o", "out"), ("-o", "out", "--append")):
        assert "faults" not in perfline("stat", "-e", "faults", *flags, "true").stderr
    assert Path("out").read_text().count("# started on ") == 2
    assert "faults" in perfline("stat", "-e", "faults", "--log-fd", 1, "true").stdout
    assert perfline("stat", "-o", "/dev/full", "true", check=False).returncode == 1


def test_a_running_process_by_thread_and_by_interval(toucher):
    os.mkfifo("go"), os.mkfifo("done")
    with running("sh", "-c", f"exec {toucher} {PAGES} wait <>go 1<>done") as target:
        wait_until(lambda: Path(f"/proc/{target.pid}/comm").read_text() == "toucher\n", "the exec")
        step = "echo >go; read line <done"
        line = ("-p", target.pid, "--per-thread", "sh", "-c", step)
        (row,) = rows_of(perfline("stat", "-x,", "-e", "faults", *line).stderr)
        assert row[0] == f"toucher-{target.pid}" and PAGES <= int(row[1]) < PAGES + START_UP_FAULTS
        text = perfline(
            "stat",
            "-x,",
            "-e",
            "faults",
            "-I",
            10,
            "-t",
            target.pid,
            "sh",
            "-c",
            f"{step}; sleep .1; {step}",
        ).stderr
        counts = [int(row[1]) for row in rows_of(text) if row[1] != "<not counted>"]
        assert len(counts) > 1 and 2 * PAGES <= sum(counts) < 2 * PAGES + START_UP_FAULTS
        text = perfline(
            "stat", "-x,", "-e", "faults", "-I", 5, "--interval-count", 3, "-p", target.pid
        ).stderr
        assert len(rows_of(text)) == 3


def test_control_enables_and_disables(toucher):
    os.mkfifo("ctl"), os.mkfifo("ack")
    # `read` starts no process. The kernel can miss a switch that meets a fork.
    say = "echo {} >ctl; read -r reply <ack".format
    work = f"{toucher} {PAGES}"
    line = "; ".join((work, say("enable"), work, say("disable"), work))
    (count,) = faults("-D", -1, "--control", "fifo:ctl,ack", "sh", "-c", line)
    assert PAGES < count < 2 * PAGES


def test_a_timeout_and_a_signal_end_the_command_and_still_print():
    assert "time elapsed" in perfline("stat", "--timeout", 20, "sleep", 30, timeout=20).stderr
    with running(PERFLINE, "stat", "-r", 0, "sh", "-c", "echo; exec sleep 30") as counter:
        counter.stdout.readline()
        counter.send_signal(signal.SIGTERM)
        assert "(1 runs)" in counter.communicate(timeout=20)[1]
        assert counter.returncode == 128 + signal.SIGTERM


def test_a_command_that_is_asked_to_end_keeps_its_status_and_is_never_killed():
    os.mkfifo("never")
    wait = "echo $$; read line <>never"
    with running(PERFLINE, "stat", "sh", "-c", f"trap 'exit 5' TERM; {wait}") as counter:
        pid = int(counter.stdout.readline())
        wait_until(lambda: is_asleep(pid), "the read")
        counter.send_signal(signal.SIGTERM)
        assert counter.wait(30) == 5
    with running(PERFLINE, "stat", "-o", "out", "sh", "-c", f"trap '' INT TERM; {wait}") as counter:
        pid = int(counter.stdout.readline())
        counter.send_signal(signal.SIGTERM)
        counter.send_signal(signal.SIGINT)
        counter.wait(30)
        wait_until(lambda: is_asleep(pid), "the read")
        os.kill(pid, signal.SIGKILL)
        assert f"(process {pid}) has not ended" in counter.stderr.read()


def test_a_target_that_is_not_reaped_has_ended_all_the_same():
    try:
        os.close(os.pidfd_open(os.getpid()))
    except OSError:
        pytest.skip("needs pidfd_open")
    with (
        running("sleep", 30) as target,
        running(PERFLINE, "stat", "-x,", "-e", "faults", "-I", 5, "-p", target.pid) as counter,
    ):
        counter.stderr.readline()
        target.kill()
        counter.communicate(timeout=20)
        assert counter.returncode == 0


def test_every_run_gets_the_same_limit_on_open_files():
    line = f"ulimit -Sn 15; exec {PERFLINE} stat -d -r 2 --post 'ulimit -n' sh -c 'ulimit -n'"
    assert run("sh", "-c", line).stdout.split() == ["15"] * 4


def test_an_ordinary_user_counts_user_space():
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("needs perf_event_paranoid at 2")
    with as_user(PERFLINE) as (options, (copy,)):
        (row,) = rows_of(run(copy, "stat", "-x,", "-e", "faults", "true", **options).stderr)
    assert row[2] == "faults:u" and int(row[0]) > 0


@pytest.mark.parametrize("name", ["intel", "hybrid", "big_little", "e_cores_off", "virtual"])
def test_hardware_events_add_up_over_every_kind_of_core(name, workloads):
    """A stand-in counts a nanosecond for each event."""
    machine = StandIn(name, workloads)
    work = (workloads.build("two_cores"), machine.small_cpu, 10, machine.big_cpu, 30)
    text = machine.perfline("stat", "-x,", "-e", "task-clock,{cycles,instructions}", *work).stderr
    clock, cycles, instructions = rows_of(text)
    assert [row[2].removesuffix(":u") for row in (cycles, instructions)] == [
        "cycles",
        "instructions",
    ]
    assert int(cycles[0]) / 1e6 == pytest.approx(float(clock[0]), rel=0.1)
    assert cycles[6] == "GHz" and float(cycles[5]) == pytest.approx(1, rel=0.1)
    assert instructions[6] == "insn per cycle"


def test_comparing_two_commands(toucher):
    lines = [
        f"echo {name} >>log; exec {toucher} {pages}"
        for name, pages in zip("ab", (PAGES, 3 * PAGES), strict=True)
    ]
    result = json.loads(perfline("stat", "--compare", "-j", "-r", 3, *lines).stderr)
    assert "".join(Path("log").read_text().split()) == "abbaabba" and result["runs"] == 3
    rows = {row["event"].removesuffix(":u"): row for row in result["counters"]}
    assert abs(rows["page-faults"]["after"] - rows["page-faults"]["before"] - 2 * PAGES) < 50
    assert not rows["page-faults"]["within_noise"]
    kib = 2 * PAGES * os.sysconf("SC_PAGESIZE") / 1024
    assert rows["peak-memory"]["after"] >= 1.5 * kib
    promised = (ROOT / "tests/promises/stat_json_keys.txt").read_text().split()
    assert sorted(promised) == sorted([*result, *(f"counters.{key}" for key in rows["elapsed"])])
    assert "95% interval" in perfline("stat", "--compare", "-r", 2, "true", "true").stderr
    failed = perfline("stat", "--compare", "true", "exit 4", check=False)
    assert failed.returncode == 4 and "exited with 4" in failed.stderr
