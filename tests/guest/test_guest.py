"""Judges what `init` recorded in the guest: the whole machine, and each refusal with its advice."""

import collections
import json
import re

import pytest
from harness import PERFLINE, perf, perfline, perfline_json
from machine import boot

Sample = collections.namedtuple("Sample", "pid cpu symbol path")
# A spinner does at least 150 rounds, which take a tenth of a second even without emulation.
ENOUGH = 5
TASKS = ("first", "second", "contained", "orphan")


class Guest:
    def __init__(self, folder):
        self.folder = folder
        self.pids = dict(zip(TASKS, map(int, self.read("pids").split()), strict=True))

    def read(self, name):
        return (self.folder / name).read_text(errors="replace")

    def succeeded(self, case):
        assert self.read(f"{case}.status") == "0\n", self.read(f"{case}.err")
        return self.read(f"{case}.out")

    def refusal(self, case):
        assert self.read(f"{case}.status") == "1\n"
        return self.read(f"{case}.err")

    def recording(self, case):
        self.succeeded(case)
        return self.folder / f"{case}.data"

    def samples(self, case, cpu=True):
        fields = "pid,ip,sym,dso" + ",cpu" * cpu
        text = perfline("script", "-i", self.recording(case), "-G", "-F", fields).stdout
        rows = re.findall(r"^ *(-?\d+) +(?:\[(\d+)\])? +\w+ (.+) \((/.*|\[.*)\)$", text, re.M)
        assert len(rows) == text.count("\n")
        return [Sample(int(pid), int(cpu or -1), symbol, path) for pid, cpu, symbol, path in rows]

    def spinning(self, samples):
        """Those of the spinners that were sampled, each of which must have its symbol."""
        seen = {name for name, pid in self.pids.items() if any(s.pid == pid for s in samples)}
        for name in seen:
            assert sum(s.pid == self.pids[name] and s.symbol == "spin" for s in samples) >= ENOUGH
        return seen

    def processes(self, case):
        listed = perfline_json("tasks", "-i", self.recording(case))["processes"]
        return {process["pid"]: process for process in listed}

    def allowed(self, case):
        checks = json.loads(self.read(f"{case}.out"))["checks"]
        return {key for key, check in checks.items() if check["ok"]}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    return Guest(boot(tmp_path_factory.mktemp("guest"), PERFLINE))


def test_the_whole_machine(guest):
    samples = guest.samples("all")
    assert guest.spinning(samples) == set(TASKS)
    assert {s.cpu for s in samples if s.pid == guest.pids["first"]} == {0}
    assert {s.cpu for s in samples if s.pid == guest.pids["second"]} == {2}
    kernel = [s.symbol for s in samples if s.path == "[kernel.kallsyms]"]
    assert len(kernel) >= ENOUGH and "[unknown]" not in kernel


def test_perf_reads_the_same_samples_and_the_kernels_place(guest):
    script = ("script", "-f", "-i", guest.recording("all"), "-G")
    theirs = collections.Counter(map(int, perf(*script, "-F", "pid").stdout.split()))
    assert theirs == collections.Counter(s.pid for s in guest.samples("all"))
    mappings = perf(*script, "-F", "pid", "--show-mmap-events").stdout
    assert f"[0x{guest.read('text_address').split()[0]}(" in mappings
    assert f"[{guest.read('modules').split()[5]}(" in mappings


def test_kernel_threads_are_marked_and_no_other(guest):
    processes = guest.processes("all")
    marked = {pid for pid, process in processes.items() if pid and process["kernel_thread"]}
    assert marked == {2} | {pid for pid, p in processes.items() if p["parent_pid"] == 2}
    assert {"kthreadd", "ksoftirqd/0"} <= {processes[pid]["name"] for pid in marked}
    assert {1, *guest.pids.values()} <= processes.keys() - marked


def test_maps_are_read_as_text_and_never_for_a_kernel_thread(guest):
    guest.succeeded("traced")
    trace = guest.read("trace")
    opened = {int(tid) for tid in re.findall(r'open.*[/"](\d+)/maps"', trace)}
    kernel_threads = set(map(int, guest.read("kernel_threads").split()))
    assert {1, guest.pids["first"]} <= opened
    assert len(kernel_threads) > 20 and not opened & kernel_threads
    assert "ENOTTY" in trace, "this kernel has PROCMAP_QUERY, and the text is no longer tested"


def test_odd_paths_and_arguments_survive_the_text(guest):
    processes = guest.processes("all")
    images = {name: processes[pid]["images"][-1] for name, pid in guest.pids.items()}
    assert images["orphan"]["path"] == "/tmp/new\nline"
    assert images["orphan"]["arguments"] == ["/tmp/new\nline", "orphan", "3"]
    assert images["contained"]["path"].startswith("/tmp/contained")
    assert guest.spinning(guest.samples("orphan", cpu=False)) == {"orphan"}


def test_one_cpu(guest):
    samples = guest.samples("cpu")
    assert {s.cpu for s in samples} == {2}
    assert guest.spinning(samples) == {"second", "orphan"}


def test_one_user(guest):
    samples = guest.samples("user", cpu=False)
    assert guest.spinning(samples) == {"second"}
    assert {s.pid for s in samples} == {guest.pids["second"]}


def test_a_cgroup_with_those_below_it(guest):
    assert guest.spinning(guest.samples("cgroup")) == {"contained"}


def test_top_watches_the_machine_or_a_cgroup(guest):
    def spinning(case):
        return set(re.findall(r"%  ([a-z]+) .* spin$", guest.succeeded(case), re.M))

    assert {"first", "second", "contained"} <= spinning("top")
    assert spinning("top_cgroup") == {"contained"}


def test_waits_of_the_whole_machine_have_their_wakers(guest):
    waits = perfline_json("waits", "-i", guest.recording("waits"))["waits"]

    def blocked_in(function):
        ended = [wait for wait in waits if wait["kind"] != "cpu" and not wait["open"]]
        return sorted((w for w in ended if function in w["stack"]), key=lambda w: w["start"])

    naps = blocked_in("nap")
    assert [(nap["kind"], nap["waker"]["kind"]) for nap in naps] == [("sleep", "timer")] * 2
    # The first began before the recording, so no kernel frame says what it reads.
    first, second = blocked_in("await_word")
    assert second["kind"] == "pipe or socket"
    for wait, nap in zip((first, second), naps, strict=True):
        assert wait["pid"] == int(guest.read("listener"))
        assert wait["duration"] > nap["duration"]
        assert (wait["waker"]["kind"], wait["waker"]["pid"]) == ("thread", nap["pid"])
    assert "send_word" in second["waker"]["stack"]


def test_an_offline_cpu(guest):
    samples = guest.samples("offline")
    assert {s.cpu for s in samples} == {0, 2}
    assert {"first", "second"} <= guest.spinning(samples)
    assert "online" in guest.refusal("only_offline")


def test_a_tracepoint_needs_no_mount_and_leaves_none(guest):
    assert "filename=/bin/true" in perfline("script", "-i", guest.recording("tracepoint")).stdout
    assert "tracefs" not in guest.read("mounts")


def test_doctor_follows_the_settings(guest):
    everything = json.loads(guest.succeeded("root_doctor"))["checks"].keys()
    assert guest.allowed("root_doctor") == everything - {"hardware_events"}
    assert guest.allowed("strict_doctor") == set()
    assert guest.read("strict_doctor.status") == "1\n"
    assert "kernel.perf_event_paranoid=2" in guest.read("strict_doctor.out")
    assert guest.allowed("plain_doctor") == {"own_programs", "own_processes", "python_stops"}
    closed = {"hardware_events", "other_users", "python_bpf"}
    assert guest.allowed("hidden_doctor") == everything - closed


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("own", "perf_event_paranoid is 3"),
        ("machine", "needs 0 or less"),
        ("capability", "CAP_PERFMON"),
        ("memory", "locked memory"),
        ("descriptors", "descriptors"),
        ("rate", "200000 Hz"),
        ("tracefs", "not mounted"),
        ("fields", "needs -1 or less"),
    ],
)
def test_the_advice_mends_the_refusal(guest, case, cause):
    assert cause in guest.refusal(f"{case}.refused")
    guest.succeeded(case)


def test_another_users_process_is_named(guest):
    assert f'{guest.pids["first"]}: it belongs to user "root"' in guest.refusal("foreign")


def test_hidepid_hides_names_but_no_samples(guest):
    samples = guest.samples("hidden")
    assert guest.spinning([s for s in samples if s.pid != guest.pids["first"]]) == {"second"}
    assert sum(s.pid == guest.pids["first"] for s in samples) >= ENOUGH
    assert "hidepid" in guest.read("hidden.err")
    assert "hidepid" in guest.refusal("hidden_process")
    assert "hidepid" in guest.read("hidden_doctor.out")


def test_stat_counts_cpus_and_cgroups(guest):
    def rows(case):
        guest.succeeded(case)
        return [line.split(",") for line in guest.read(f"{case}.err").splitlines()]

    *clocks, duration = rows("stat_cpus")
    assert [row[0] for row in clocks] == ["CPU0", "CPU2"]
    # A CPU's clock runs for as long as it is enabled, whatever the CPU does.
    assert all(500 <= float(row[1]) for row in clocks) and int(duration[0]) >= 500e6
    ((count, _, _, cgroup, *_, utilized, _),) = rows("stat_cgroup")
    # Its one spinner shares a CPU with another.
    assert cgroup == "service" and float(count) > 0 and float(utilized) < 1
    assert "perf_event_paranoid" in guest.refusal("stat_refused")
    assert "lacks the perf_event controller" in guest.refusal("stat_no_controller")
