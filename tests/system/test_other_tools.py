"""perf and samply take our recordings, and count as we do."""

import gzip
import json
import os
from collections import Counter
from pathlib import Path

import pytest
from bounds import fewest_in
from harness import needs_tool, perf, perfline, perfline_json, run

REPORT_FLAGS = ("--stdio", "--no-children", "-g", "none", "-F", "sample,comm")


@pytest.fixture(scope="module", params=["cpu-clock", "cpu-clock,task-clock"])
def recorded(request, workloads, can_record, tmp_path_factory):
    """A recording, and our count for each event. It ran on the last CPU, whose ids come last."""
    path = tmp_path_factory.mktemp("tools") / "perf.data"
    on_last_cpu = ("taskset", "-c", max(os.sched_getaffinity(0)))
    program = workloads.build("one_burn")
    perfline("record", "-e", request.param, "-o", path, "--", *on_last_cpu, program, 60)
    events = perfline_json("info", "-i", path)["events"]
    counts = {event["name"]: event["samples"] for event in events if event["samples"]}
    assert len(counts) == len(request.param.split(","))
    assert min(counts.values()) >= fewest_in(60)
    return path, counts


def counted_by_perf(path):
    counts = Counter()
    for line in perf("report", "-i", path, *REPORT_FLAGS).stdout.splitlines():
        if "of event" in line:
            event = line.split("'")[1]
        elif line and not line.startswith("#"):
            counts[event] += int(line.split()[0])
    return counts


def test_perf_report(recorded):
    path, counts = recorded
    assert counted_by_perf(path) == counts


@pytest.mark.parametrize("flags", [(), ("-b",)])
def test_perf_inject(recorded, flags):
    path, counts = recorded
    perf("inject", *flags, "-i", path, "-o", "injected.data")
    assert counted_by_perf("injected.data") == counts
    info = perfline_json("info", "-i", "injected.data")
    assert {e["name"]: e["samples"] for e in info["events"] if e["samples"]} == counts
    assert not info["damage"]["cut"] and not info["damage"]["features"]


@needs_tool("samply")
def test_samply_import(recorded):
    """samply makes samples of the first event, and markers of the others."""
    path, counts = recorded
    run("samply", "import", "--save-only", "-o", "profile.json.gz", path)
    profile = json.loads(gzip.decompress(Path("profile.json.gz").read_bytes()))
    found = Counter()
    for thread in profile["threads"]:
        strings = profile.get("shared", thread)["stringArray"]
        found[next(iter(counts))] += thread["samples"]["length"]
        found.update(strings[name] for name in thread["markers"]["name"])
    assert {name: found[name] for name in counts} == counts
