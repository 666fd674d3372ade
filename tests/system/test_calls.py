"""Calls paired with returns, from live probes and from a trace of every branch."""

import os
import re
from collections import Counter

import pytest
from harness import (
    PERFLINE,
    needs_root,
    needs_tool,
    needs_x86_64,
    perf,
    perfline,
    perfline_json,
    run,
    without_exec_flags,
)
from recorder_harness import command_of, recording, running, wait_for_cpu, wait_until

# By construction: see tests/workloads/callers.c.
ENDINGS = {
    "t_leaf": {"return": 39},
    "t_timed": {"return": 5},
    "t_recursive": {"return": 100},
    "t_jumps": {"return": 5},
    "t_jumped_to": {"return": 5},
    "t_catches": {"return": 5},
    "t_passed_over": {"skipped": 5},
    "t_escapes": {"skipped": 5},
    "t_interrupted": {"return": 5},
    "t_handler": {"return": 5},
    "t_thread": {"return": 3},
    "t_renames": {"return": 1},
    "t_forks": {"return": 1},
    "t_exits": {"exit": 2},
    "t_execs": {"exec": 1},
}


def endings(calls, prefix="t_"):
    return {
        function["symbol"]: dict(+Counter(function["endings"]))
        for function in calls["functions"]
        if function["symbol"].startswith(prefix)
    }


def defined_probes():
    """From a mount of tracefs in a namespace of its own."""
    script = "mount -t tracefs none /sys/kernel/tracing; cat /sys/kernel/tracing/uprobe_events"
    return run("unshare", "--mount", "sh", "-c", script, check=False)


@pytest.fixture(scope="module")
def can_probe(can_record):
    if os.geteuid() != 0 or defined_probes().returncode:
        pytest.skip("needs root, and uprobes")


@pytest.fixture(scope="module")
def probed(can_probe, workloads, tmp_path_factory):
    """The recording, and the nanoseconds in t_timed, as measured inside it and around it."""
    data = tmp_path_factory.mktemp("probed") / "perf.data"
    program = workloads.build("callers", "-O2")
    said = perfline("record", "--calls", "t_*", "-o", data, program, 10000).stdout
    return data, *map(int, said.split())


def test_probes_count_exactly_with_and_without_exec_flags(probed, tmp_path):
    for data in (probed[0], without_exec_flags(probed[0], tmp_path / "old.data")):
        calls = perfline_json("calls", "-i", data)
        assert endings(calls) == ENDINGS
        assert (calls["unpaired_returns"], calls["inherited_calls"]) == (0, 1)


def test_times_agree_with_the_programs_own_clock(probed):
    calls = perfline_json("calls", "-i", probed[0], "--histogram", "--slowest", 2, "-S", "t_timed")
    (timed,) = calls["functions"]
    assert 0.999 * probed[1] <= timed["total_ns"] <= 1.001 * probed[2]  # clocks may be slewed
    assert 10**7 <= timed["median_ns"] <= timed["p99_ns"] == timed["max_ns"]
    assert sum(bucket["count"] for bucket in timed["histogram"]) == 5
    assert [call["symbol"] for call in calls["slowest"]] == ["t_timed"] * 2
    assert calls["slowest"][0]["duration_ns"] == timed["max_ns"]


def test_the_tree_and_the_marks_are_shown(probed):
    text = perfline("calls", "-i", probed[0], "--tree", "--histogram", "--slowest").stdout
    assert re.search(r"s  t_jumps\n +5 .*s    t_jumped_to\n", text)
    assert re.search(r"s  t_renames\n +1 .*s    t_leaf\n", text)
    assert "t_execs (callers) [1 exec]" in text and "10 calls never returned" in text
    after_rename = perfline_json("calls", "-i", probed[0], "--comms", "renamed")
    assert endings(after_rename)["t_leaf"] == {"return": 3}


def test_perf_reads_the_probes(probed):
    assert perf("script", "-i", probed[0]).stdout.count(" traits=") >= 300


def test_exceptions_pass_through_probed_functions(can_probe, workloads):
    perfline("record", "--calls", "zoo::*", workloads.build("throwers", "-O2"))
    assert endings(perfline_json("calls"), "zoo::") == {
        "zoo::catches": {"return": 10},
        "zoo::jumps": {"return": 5, "skipped": 5},
        "zoo::throws": {"return": 5, "skipped": 5},
    }


def test_a_program_that_switches_stacks_runs_as_it_does_untraced(can_probe, workloads):
    perfline("record", "--calls", "yield_*", workloads.build("yielders", "-O2"))
    assert [f["count"] for f in perfline_json("calls")["functions"]] == [3, 3]


def test_a_name_without_its_scope_gets_the_whole_one_offered(can_probe, workloads):
    done = perfline("record", "--calls", "catches", workloads.build("throwers", "-O2"), check=False)
    assert "Did you mean zoo::catches?" in done.stderr


@pytest.mark.parametrize("language", ["-DPLAIN", "-DMANGLED"])
def test_calls_that_end_in_jumps_at_any_depth(can_probe, workloads, language):
    perfline("record", "--calls", "j_*", workloads.build("jumpers", "-O2", language))
    calls = perfline_json("calls")
    counts = {"descends": 200, "even": 100, "odd": 100, "switches": 6, "dispatches": 6, "wraps": 1}
    expected = {f"j_{name}": {"return": count} for name, count in counts.items()}
    if language == "-DPLAIN":
        expected["j_descends"] = {"return": 199, "jumped": 1}
    assert endings(calls, "j_") == expected
    assert calls["unpaired_returns"] == 0
    (wraps,) = (f for f in calls["functions"] if f["symbol"] == "j_wraps")
    assert wraps["total_ns"] >= 5 * 10**6


def test_a_library_and_a_program_that_starts_later(can_probe, workloads):
    program = workloads.build("callers", "-O2")
    wanted = f"t_leaf@{program},prctl@libc.so.6"
    perfline("record", "--calls", wanted, "--", "sh", "-c", f"true; {program} 0; true")
    counts = {f["symbol"]: f["count"] for f in perfline_json("calls")["functions"]}
    assert counts == {"t_leaf": 39, "prctl": 1}


def test_attaching_starts_in_the_middle_of_a_call(can_probe, workloads):
    with running(workloads.build("naps"), 1000) as target:
        wait_for_cpu(target.pid, 0.01)
        with recording("--calls", "nap_*,burn_*", "-p", target.pid):
            wait_for_cpu(target.pid, 0.05)
    calls = perfline_json("calls")
    sleeps = next(f for f in calls["functions"] if f["symbol"] == "nap_in_sleep")
    assert sleeps["median_ns"] >= 3 * 10**7
    assert calls["unpaired_returns"] <= 1 and calls["endings"]["open"] <= 1


@pytest.mark.slow
def test_the_probes_of_a_killed_run_go_at_the_next(can_probe, workloads):
    naps = workloads.build("naps")
    with running(PERFLINE, "record", "--calls", "nap_*", naps, 1000) as recorder:
        wait_until(lambda: os.path.exists("perf.data"), "the start")
        target = command_of(recorder)
        wait_for_cpu(target, 0.02)
        recorder.kill()
        recorder.wait(30)
        wait_for_cpu(target, 0.03)  # it runs on, through the probed functions
    assert f"perfline_{recorder.pid}/" in defined_probes().stdout
    perfline("record", "--calls", "nap_*", naps, 1)
    assert f"perfline_{recorder.pid}/" not in defined_probes().stdout


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("t_leef", "Did you mean t_leaf?"),
        ("nothing_like_it", "FUNCTION@FILE"),
        ("t_leaf@no-such-file", "cannot find the file no-such-file"),
        ("t_leaf@/etc/passwd", "not a program"),
        ("t_leaf,", "lacks a function's name"),
    ],
)
def test_a_bad_request_is_refused_before_anything_runs(can_probe, workloads, request_, words):
    done = perfline(
        "record", "--calls", request_, workloads.build("callers", "-O2"), 1, check=False
    )
    assert done.returncode and words in done.stderr and not done.stdout
    assert not os.path.exists("perf.data")


@pytest.mark.slow
@needs_root
@needs_tool("go")
def test_a_go_program_is_refused(can_probe, tmp_path):
    (tmp_path / "main.go").write_text("package main\nfunc main() {}\n")
    run("go", "build", "-o", "program", "main.go", timeout=300)
    done = perfline("record", "--calls", "main.main", "./program", check=False)
    assert done.returncode and "Go program" in done.stderr


@pytest.mark.skipif(os.geteuid() == 0, reason="needs an ordinary user")
def test_an_ordinary_user_is_told_what_is_needed():
    done = perfline("record", "--calls", "main", "true", check=False)
    assert done.returncode and "sudo" in done.stderr


def test_a_recording_without_calls_says_how_to_get_them(can_record):
    perfline("record", "true")
    assert "Record with --calls" in perfline("calls", check=False).stderr


@pytest.mark.slow
@needs_x86_64
def test_a_trace_of_branches_counts_exactly_with_and_without_exec_flags(workloads, tmp_path):
    program = workloads.build("callers", "-O2", "-Wl,-z,lazy")
    run(workloads.build("stepper"), "stream.data", program, 0, timeout=120)
    perfline("repair", "-i", "stream.data", "-o", "perf.data")
    for data in ("stream.data", without_exec_flags(tmp_path / "perf.data", tmp_path / "old.data")):
        calls = perfline_json("calls", "-i", data)
        assert calls["source"] == "branches"
        assert endings(calls) == ENDINGS
        assert (calls["unpaired_returns"], calls["undecoded_samples"]) == (0, 0)
