"""Recording on what users have and the build machines lack: see stand_ins.py."""

import ctypes.util
import http.server
import shlex
import signal
import threading
from collections import Counter

import pytest
from bounds import fewest_in, samples_in
from harness import PERFLINE, needs_root, needs_tool, perf, perfline, perfline_json
from recorder_harness import recording, running, wait_for_cpu
from stand_ins import StandIn
from test_terminal import terminal  # noqa: F401

pytestmark = pytest.mark.usefixtures("can_record")
SMALL_MS, BIG_MS = 40, 120


def on_both_cores(machine, workloads, times=1):
    program = workloads.build("two_cores")
    return ("--", program, machine.small_cpu, times * SMALL_MS, machine.big_cpu, times * BIG_MS)


def only_event(*flags):
    (event,) = (e for e in perfline_json("report", *flags)["events"] if e["samples"])
    return event


def folded_under(function, *flags):
    lines = perfline("export", "--format", "folded", *flags).stdout.splitlines()
    return sum(int(line.split()[-1]) for line in lines if function in line)


def samples_by_core(*flags):
    rows = only_event("--sort", "core_type,sym", "--no-children", "--no-inline", *flags)["rows"]
    return Counter({(row["core_type"], row["symbol"]): row["self"]["samples"] for row in rows})


@pytest.mark.parametrize("name", ["intel", "amd", "hybrid"])
@pytest.mark.parametrize("flags", [(), ("--call-graph", "raw")])
def test_the_default_event_is_plain_where_stacks_are_copied(name, flags, workloads):
    machine = StandIn(name, workloads)
    assert "may be wrong" not in machine.perfline("record", *flags, "true").stderr
    assert {(event.precise, event.stack_copy > 0) for event in machine.sampled()} == {(0, True)}


@pytest.mark.parametrize(("name", "precise"), [("intel", 3), ("amd", 0)])
def test_without_copies_it_is_precise_but_never_ibs(name, precise, workloads):
    machine = StandIn(name, workloads)
    assert "may be wrong" not in machine.perfline("record", "--call-graph", "fp", "true").stderr
    assert {event.precise for event in machine.sampled()} == {precise}


@pytest.mark.parametrize("name", ["intel", "hybrid"])
def test_asking_for_both_is_obeyed_with_one_warning(name, workloads):
    machine = StandIn(name, workloads)
    messages = machine.perfline("record", "-e", "cycles:pp", "true").stderr
    assert messages.count("stacks may be wrong") == 1 and "--call-graph fp" in messages
    assert {event.precise for event in machine.sampled()} == {2}


def test_a_pmu_that_cannot_sample_gives_way_to_the_clock(workloads):
    StandIn("virtual", workloads).perfline("record", "true")
    assert perfline_json("info")["events"][0]["name"].startswith("cpu-clock")


@pytest.mark.parametrize(
    ("name", "small", "big"),
    [("hybrid", "cpu_atom", "cpu_core"), ("big_little", "armv8_cortex_a55", "armv8_cortex_a76")],
)
def test_both_kinds_of_core_are_one_event_with_a_label(name, small, big, workloads):
    machine = StandIn(name, workloads)
    assert " cycles" in machine.perfline("list", "hw").stdout.replace("cpu-cycles", " cycles")
    machine.perfline("record", *on_both_cores(machine, workloads))
    event = only_event()
    assert event["name"] in ("cycles", "cycles:u")
    assert event["samples"] == perfline_json("info")["samples"]
    by_core = samples_by_core()
    assert by_core[small, "on_first"] in samples_in(SMALL_MS) and not by_core[big, "on_first"]
    assert by_core[big, "on_second"] in samples_in(BIG_MS) and not by_core[small, "on_second"]
    for flags in ((), ("--event", "cycles")):
        assert folded_under("on_first", *flags) and folded_under("on_second", *flags)
    (own_name,) = (e["name"] for e in perfline_json("info")["events"] if small in e["name"])
    assert only_event("--event", own_name)["name"] == own_name
    assert {core for core, _ in samples_by_core("--event", own_name)} == {small}
    perfline("export", "-o", "profile.pb.gz")
    assert samples_by_core("-i", "profile.pb.gz") == by_core
    assert len(perf("script", "-G", "-F", "tid").stdout.splitlines()) == event["samples"]


def test_diff_sees_the_work_on_both(workloads):
    machine = StandIn("hybrid", workloads)
    machine.perfline("record", "-o", "before.data", *on_both_cores(machine, workloads))
    machine.perfline("record", *on_both_cores(machine, workloads, times=2))
    before, after = only_event("-i", "before.data"), only_event()
    assert before["samples"] >= fewest_in(SMALL_MS + BIG_MS)
    change = perfline_json("diff", "before.data", "perf.data")["total"]["change_percent"]
    assert change == pytest.approx(100 * (after["weight"] / before["weight"] - 1), abs=0.1)


def test_off_cpu_counts_time_on_both(workloads):
    machine = StandIn("hybrid", workloads)
    machine.perfline("record", "--off-cpu", *on_both_cores(machine, workloads))
    assert only_event()["unit"] == "nanoseconds"
    by_core = samples_by_core("--time-spent", "cpu")
    assert by_core["cpu_atom", "on_first"] in samples_in(SMALL_MS)
    assert by_core["cpu_core", "on_second"] in samples_in(BIG_MS)


@needs_tool("tmux")
def test_top_shows_both_at_once(workloads, terminal):  # noqa: F811
    machine = StandIn("hybrid", workloads)
    environment = shlex.join(["env", *map("=".join, machine.variables.items())])
    terminal.start("top", *on_both_cores(machine, workloads), environment=environment)
    screen = terminal.see(r"on_second(.|\n)*on_first")
    assert "cycles" in screen and "cpu_atom" not in screen


def test_a_kind_of_core_that_is_switched_off_is_skipped(workloads):
    machine = StandIn("e_cores_off", workloads)
    machine.perfline("record", "--", workloads.build("one_burn"), 40)
    assert only_event()["name"] in ("cycles", "cycles:u")
    assert only_event()["samples"] >= fewest_in(40)
    refused = machine.perfline("record", "-e", "cpu_atom/config=0x3c/", "true", check=False)
    assert refused.returncode and "cpu_atom has no CPU online" in refused.stderr


@needs_root
def test_a_bpf_program_from_before_the_recording_has_its_name(workloads):
    with running(workloads.build("own_bpf")) as runner:
        if not (tag := runner.stdout.readline().strip()):
            pytest.skip("needs a kernel that compiles BPF programs")
        with recording("-e", "cpu-clock", "-p", runner.pid):
            wait_for_cpu(runner.pid, 0.1)
    rows = only_event("--sort", "sym", "--no-children")["rows"]
    assert rows[0]["symbol"] == f"bpf_prog_{tag}_multiply"
    assert rows[0]["symbol"] in perf("script", "-G", "-F", "ip,sym").stdout


@pytest.mark.skipif(not ctypes.util.find_library("debuginfod"), reason="needs libdebuginfod")
def test_only_readers_wait_for_debuginfod_and_ctrl_c_stops_them(workloads, monkeypatch, tmp_path):
    asked, over = threading.Event(), threading.Event()

    class NeverAnswers(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.set()
            over.wait(120)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), NeverAnswers) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            perfline("record", "--", workloads.build("one_burn", "-s"), 40)
            assert not asked.is_set()
            with running("env", "--default-signal=INT", PERFLINE, "report") as reader:
                assert asked.wait(30)
                reader.send_signal(signal.SIGINT)
                assert reader.wait(30) == -signal.SIGINT
        finally:
            over.set()
            server.shutdown()
