"""Recording what runs already. The whole machine is recorded only in the guest test."""

import collections
import contextlib
import os
import re
import resource
import signal
from pathlib import Path

import pytest
from bounds import most_strays
from harness import (
    PERFLINE,
    needs_root,
    needs_tool,
    needs_x86_64,
    perf,
    perfline,
    perfline_json,
    run,
)
from recorder_harness import (
    CLOCK,
    QUICK,
    as_user,
    count_under,
    recording,
    running,
    samples,
    wait_for_cpu,
    wait_until,
)
from test_hangs import hung

pytestmark = pytest.mark.usefixtures("can_record")

CPUS = os.sysconf("SC_NPROCESSORS_ONLN")
FAULTS = 5


@pytest.fixture(scope="module")
def herd(workloads):
    return workloads.build("herd")


@contextlib.contextmanager
def started(program, mode, count, **options):
    with running(program, mode, count, **options) as child:
        for _ in range(count if mode == "busy" else 1):
            assert child.stdout.readline() == "ready\n"
        yield child


def threads(pid):
    return {
        path.read_text().strip(): int(path.parent.name)
        for path in Path(f"/proc/{pid}/task").glob("*/comm")
    }


def burners(found):
    return {sample.comm for sample in found if "herd_burn" in sample.symbols}


def skip_without_descriptors(thread_count):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 2 * thread_count * CPUS:
        pytest.skip("the hard limit on open files is too low for this many CPUs")


def test_a_process_has_its_names_and_whole_stacks(herd):
    with started(herd, "busy", 2) as child, recording(*CLOCK, "-p", child.pid):
        for name in ("busy-0", "busy-1"):
            wait_for_cpu(child.pid, 0.03, threads(child.pid)[name])
    found = [sample for sample in samples() if "herd_burn" in sample.symbols]
    assert burners(found) == {"busy-0", "busy-1"}
    assert all("work" in sample.symbols for sample in found)
    assert burners(samples(reader=perf)) == {"busy-0", "busy-1"}
    assert "herd busy 2" in perfline("tasks").stdout


@pytest.mark.slow
def test_a_thread_alone(herd):
    with started(herd, "busy", 2) as child, recording(*QUICK, "-t", threads(child.pid)["busy-1"]):
        for name in ("busy-0", "busy-1"):
            wait_for_cpu(child.pid, 0.03, threads(child.pid)[name])
    assert burners(samples()) == {"busy-1"}


def test_a_thread_alone_gets_the_name_and_the_code_that_another_gives_it(herd):
    with (
        started(herd, "hosted", 0) as child,
        recording(*QUICK, "-t", threads(child.pid)["guest"]) as recorder,
    ):
        child.send_signal(signal.SIGUSR1)
        recorder.wait(30)
    found = [sample for sample in samples() if any("cbrt" in name for name in sample.symbols)]
    assert {sample.comm for sample in found} == {"renamed"}


def test_a_process_whose_leader_has_exited(herd):
    with started(herd, "orphan", 0) as child:
        wait_until(lambda: ") Z " in Path(f"/proc/{child.pid}/stat").read_text(), "the leader")
        with recording(*QUICK, "-p", child.pid):
            wait_for_cpu(child.pid, 0.05)
    assert burners(samples()) == {"busy-0"}


def test_it_ends_with_its_targets_the_duration_or_the_command(herd):
    with started(herd, "idle", 3) as child:
        perfline("record", "-p", child.pid, "--duration", "10ms")
        assert (
            perfline("record", "-p", child.pid, "sh", "-c", "exit 3", check=False).returncode == 3
        )
        assert child.poll() is None
        with recording("-p", child.pid, "sleep", "100") as recorder:
            child.kill()
            assert recorder.wait(30) == 0
        assert "already exited" in perfline("record", "-p", child.pid, check=False).stderr


@pytest.mark.parametrize(
    "attempt", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 6))]
)
def test_threads_born_meanwhile_are_sampled_exactly_once(herd, attempt):
    count = 300
    skip_without_descriptors(2 * count)
    flags = ("-e", "page-faults:u", "-c", 1, "--call-graph", "fp", "-m", "512K")
    with started(herd, "breed", count) as child, recording(*flags, "-p", child.pid) as recorder:
        wait_until(lambda: len(os.listdir(f"/proc/{child.pid}/task")) == 2 * count + 1, "births")
        child.send_signal(signal.SIGUSR1)
        recorder.wait(30)
    faults = [sample for sample in samples() if sample.symbols[:1] == ["herd_fault"]]
    by_thread = collections.Counter(sample.tid for sample in faults)
    assert collections.Counter(by_thread.values()) == {FAULTS: count}
    assert {sample.comm for sample in faults} == {"bred"}
    exits = re.findall(
        r"PERF_RECORD_EXIT\(\d+:(\d+)", perfline("script", "--show-task-events").stdout
    )
    assert len(exits) == len(set(exits))


@pytest.mark.slow
def test_threads_that_die_meanwhile_are_no_error(herd):
    skip_without_descriptors(200)
    with started(herd, "churn", 100) as child:
        for _ in range(4):
            assert perfline("record", "-q", *QUICK, "-p", child.pid, "true").stderr == ""


def test_the_soft_limit_is_raised_and_a_hard_one_is_explained(herd):
    skip_without_descriptors(200)
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]

    def attach(limits):
        return perfline(
            *("record", *QUICK, "-p", child.pid, "true"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits),
            check=False,
        )

    with started(herd, "idle", 200) as child:
        refused, allowed = attach((40, 100)), attach((40, hard))
    assert refused.returncode == 1 and "ulimit" in refused.stderr
    assert allowed.returncode == 0
    assert perfline("script", "--show-task-events").stdout.count("PERF_RECORD_COMM") == 200


@pytest.mark.parametrize("user", ["same", "ordinary"])
def test_waits_take_no_more_descriptors_than_they_must(herd, user):
    """One for each thread and CPU, and with privilege another for the stacks of waits."""
    skip_without_descriptors(200)
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if paranoid != 2:
        pytest.skip("needs kernel.perf_event_paranoid at 2")
    is_root = user == "same" and os.geteuid() == 0
    limit = 100 * CPUS * (1 + is_root) + CPUS + 90
    with as_user(PERFLINE, herd) as (options, (tool, program)):
        options = {} if user == "same" else options
        with started(program, "idle", 100, **options) as child:
            done = run(
                *(tool, "record", "--off-cpu", "-p", child.pid, "true"),
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
                **options,
            )
        assert "context-switches" in run(tool, "evlist", **options).stdout
    assert ("who wakes the threads is not recorded" in done.stderr) == is_root


@needs_tool("strace")
@pytest.mark.slow
def test_system_calls_for_each_thread(herd):
    skip_without_descriptors(1200)

    def calls(count):
        with started(herd, "idle", count) as child:
            attach = (PERFLINE, "record", *QUICK, "-p", child.pid, "true")
            tracer = ("strace", "-f", "-y", "-e", "trace=!poll,ppoll,futex", "-o", "trace")
            run(*tracer, "-E", "ASAN_OPTIONS=detect_leaks=0", *attach)  # which needs ptrace itself
            others = set(os.listdir(f"/proc/{child.pid}/task")) - {str(child.pid)}
        text = Path("trace").read_text()
        assert not others & set(re.findall(r"/proc/(\d+)", text))
        opened = re.findall(rf"</proc/{child.pid}/task/(\d+/\w+)>$", text, re.MULTILINE)
        opened.remove(f"{child.pid}/stat")  # the search for children reads that of each process
        assert opened and len(opened) == len(set(opened)), "each file is read once"
        return len(re.findall(r"^\d+ +\w+\(", text, re.MULTILINE))

    # Both are past the count at which the search for children changes its way.
    assert (calls(1200) - calls(300)) / 900 <= 4 * CPUS + 4  # open, id, BPF, close


@needs_root
def test_another_users_process_is_refused_with_the_reason(herd):
    with started(herd, "idle", 1) as child, as_user(PERFLINE) as (options, (tool,)):
        done = run(tool, "record", "-p", child.pid, check=False, **options)
        assert os.listdir(options["cwd"]) == ["perfline"]
    assert done.returncode == 1 and 'belongs to user "root"' in done.stderr


@needs_root
@pytest.mark.slow
def test_a_user(herd):
    unused_user = 2_000_000 + os.getpid()
    with (
        as_user(herd, user=unused_user) as (options, (program,)),
        started(program, "busy", 1, **options) as first,
        started(program, "orphan", 0, **options) as second,
        started(herd, "busy", 1),
        recording(*QUICK, "-u", unused_user),
    ):
        expected = {threads(child.pid)["busy-0"] for child in (first, second)}
        wait_for_cpu(first.pid, 0.03)
        wait_for_cpu(second.pid, 0.03)
    assert {sample.tid for sample in samples()} == expected


@pytest.fixture
def cgroup():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3]]
    roots += [m[1] for m in mounts if m[2] == "cgroup2"]
    try:
        folder = Path(roots[0], f"perfline-test-{os.getpid()}")
        (folder / "inner").mkdir(parents=True)
    except (IndexError, OSError):
        pytest.skip("needs a cgroup of its own")
    yield folder
    for each in (folder / "inner", folder):
        wait_until(lambda each=each: not (each / "cgroup.procs").read_text(), "an empty cgroup")
        each.rmdir()


@needs_root
@needs_x86_64
def test_the_sleepers_of_a_cgroup_have_their_stacks(workloads, cgroup):
    with hung(workloads.build("hangs", "-O2"), "frames") as child:
        (cgroup / "inner/cgroup.procs").write_text(str(child.pid))
        with recording("--off-cpu", "--no-wakers", "-G", cgroup.name):
            wait_until(lambda: len(samples()) == 6, "the stacks")
    assert count_under(samples(), "growing_frame") == 3


@needs_root
def test_the_recorders_own_waits_are_set_apart(cgroup):
    enter = ("sh", "-c", 'echo $$ >"$0" && exec "$@"', cgroup / "cgroup.procs")
    run(*enter, PERFLINE, "record", "--off-cpu", "-G", cgroup.name, "--", "sleep", "0.05")
    waits = perfline_json("waits")["waits"]
    writer = next(wait["pid"] for wait in waits if wait["comm"] == "perfline-write")
    assert all(wait["idle"] for wait in waits if wait["pid"] == writer)
    assert any(wait["comm"] == "sleep" and not wait["idle"] for wait in waits)


@needs_root
def test_a_cgroup_with_a_process_that_moves_in_later(herd, cgroup):
    with (
        started(herd, "busy", 1) as early,
        started(herd, "busy", 1) as late,
        started(herd, "busy", 1),
    ):
        expected = {threads(child.pid)["busy-0"] for child in (early, late)}
        (cgroup / "cgroup.procs").write_text(str(early.pid))
        with recording(*QUICK, "-G", cgroup.name):
            (cgroup / "inner/cgroup.procs").write_text(str(late.pid))
            wait_for_cpu(late.pid, 0.06)
            wait_for_cpu(early.pid, 0.03)
    found = samples()
    assert {s.tid for s in found if s.comm == "busy-0" and "herd_burn" in s.symbols} == expected
    assert len(found) - count_under(found, "herd_burn") <= most_strays(len(found), 0.01)
