"""Where the time goes off the CPU, held against the workload's own clocks."""

import csv
import os
from collections import Counter

import pytest
from harness import PERFLINE, needs_root, perf, perfline, perfline_json
from recorder_harness import running, wait_until


@pytest.fixture(scope="module")
def naps(can_record, workloads, tmp_path_factory):
    """The recording, and the main thread's nanoseconds on the CPU, in sleep and in poll."""
    data = tmp_path_factory.mktemp("naps") / "perf.data"
    said = perfline("record", "--off-cpu", "-o", data, workloads.build("naps"), 10).stdout
    return data, *map(int, said.split())


def weights(data, *flags):
    """Nanoseconds by stack, of the frames that the folded format has."""
    lines = perfline("export", "--format", "folded", "-i", data, *flags).stdout.splitlines()
    return Counter({stack: int(weight) for stack, weight in (s.rsplit(" ", 1) for s in lines)})


def under(stacks, function):
    return sum(weight for stack, weight in stacks.items() if function in stack)


@needs_root
def test_waits_have_their_stacks_and_their_lengths(naps):
    data, on_cpu, slept, polled = naps
    wall = weights(data)
    assert under(wall, "main;nap_in_sleep") == pytest.approx(slept, rel=0.1)
    assert under(wall, "main;nap_in_poll") == pytest.approx(polled, rel=0.15)
    assert under(wall, "wait_for_ever") >= 0.8 * (on_cpu + slept + polled)


@pytest.mark.parametrize("span", [(), ("--time", "10%-40%,60%-90%")])
def test_the_rows_of_a_csv_export_add_up_to_the_report(naps, span):
    flags = ("-i", naps[0], *span)
    rows = list(csv.DictReader(perfline("export", "--format", "csv", *flags).stdout.splitlines()))
    event = perfline_json("report", *flags)["events"][0]
    assert sum(int(row["samples"]) for row in rows) == event["samples"]
    assert sum(int(row["period"]) for row in rows) == event["weight"]


def test_cpu_and_waiting_add_up_to_the_wall_time_of_each_life(naps):
    data, on_cpu, _, _ = naps
    (process,) = perfline_json("tasks", "-i", data)["processes"]
    start = process["images"][-1]["start_time"]
    for thread in process["threads"]:
        cpu, waiting, wall = (
            weights(data, "--tid", thread["tid"], "--time-spent", kind).total()
            for kind in ("cpu", "waiting", "wall")
        )
        assert cpu + waiting == wall
        assert wall == pytest.approx(thread["end_time"] - (thread["start_time"] or start), rel=0.02)
        if thread["tid"] == process["pid"]:
            assert 0.9 * on_cpu <= cpu <= 2 * on_cpu


@pytest.mark.skipif(os.geteuid() == 0, reason="needs an ordinary user")
def test_an_ordinary_user_is_told_why_some_waits_have_no_stacks(naps):
    done = perfline("report", "--stdio", "-i", naps[0])
    assert "[no stack]" not in done.stdout or "has no stack" in done.stderr


def test_an_open_wait_grows_in_a_file_that_is_not_finished(can_record):
    def has_waited():
        lines = perfline("export", "--format", "folded", check=False).stdout.splitlines()
        return sum(int(line.rpartition(" ")[2]) for line in lines) > 10**8

    with running(PERFLINE, "record", "--off-cpu", "--call-graph", "none", "sleep", 60):
        wait_until(has_waited, "the wait to show")


def test_perf_reads_it(naps):
    assert "burn_between_naps" in perf("script", "-i", naps[0]).stdout


@needs_root
def test_a_wait_is_not_the_schedulers_own(naps):
    only = ("--time-spent", "waiting")
    (event,) = perfline_json("report", "-i", naps[0], *only)["events"]
    assert not event["rows"][0]["kernel"]
    assert "kernel" not in perfline_json("diff", naps[0], naps[0], *only)["functions"][0]["dso"]
