"""Other tools open the exports, and agree with `report`. .ci/steps/60-readers installs them."""
# ruff: noqa: F811 (the fixture `recording` is imported)

import json
import re
import time
from collections import Counter
from pathlib import Path

import pytest
from exchange import assert_agrees, recording, reported, write_fleet  # noqa: F401
from harness import ROOT, needs_tool, perfline, run

pytestmark = pytest.mark.slow
READERS = ROOT / "tests/readers"
needs_npm_readers = pytest.mark.skipif(
    not (READERS / "node_modules").exists(), reason="needs `npm ci` in tests/readers"
)


def pprof(*words):
    return run("go", "tool", "pprof", *words, timeout=600).stdout


def pprof_top(path, *flags):
    text = pprof("-top", "-noinlines", "-nodefraction=0", "-sample_index=samples", *flags, path)
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +\d+ +\S+% +(.*)$", text, re.MULTILINE)
    return Counter({name: int(count) for count, name in rows})


@needs_tool("go")
def test_go_tool_pprof(recording, workloads):
    perfline("export", "-i", recording, "-o", "p.pb.gz")
    assert_agrees(pprof_top("p.pb.gz"), recording)
    named = reported(recording, "comm")["two_programs"]
    assert pprof_top("p.pb.gz", "-tagfocus=thread=^two_programs$").total() == named
    raw = pprof("-raw", "p.pb.gz")
    notes = run("readelf", "-n", workloads.build("two_programs")).stdout
    assert re.search(r"Build ID: (\w+)", notes)[1] in raw
    assert re.search(r"spin \S*two_programs\.c:\d+.*\n +heavy \S*two_programs\.c:\d+", raw)
    assert "image:[two_programs]" in raw
    assert "process:[two_programs]" in raw


@needs_tool("go")
def test_go_tool_pprof_reads_a_merge_and_we_read_what_it_writes(recording):
    write_fleet("fleet", recording, 3)
    perfline("merge", "-o", "merged", "fleet")
    assert_agrees(pprof_top("merged", "-tagfocus=host=host1"), recording)
    pprof("-proto", "-output=rewritten", "-tagfocus=host=host2", "merged")
    assert_agrees(reported("rewritten"), recording)


@needs_npm_readers
@pytest.mark.parametrize("name", ["p.folded", "p.pb.gz"])
def test_speedscope(recording, name):
    perfline("export", "-i", recording, "-o", name)
    weights = json.loads(run("node", READERS / "speedscope.js", name).stdout)
    assert_agrees(Counter(weights), recording, "sample" if name == "p.folded" else "period")


@needs_tool("duckdb")
def test_duckdb(recording):
    perfline("export", "-i", recording, "-o", "p.csv.gz")
    query = "select symbol, sum(period)::bigint as n from 'p.csv.gz' group by symbol"
    rows = json.loads(run("duckdb", "-json", "-c", query).stdout)
    assert_agrees(Counter({row["symbol"]: row["n"] for row in rows}), recording, "period")


@needs_npm_readers
def test_the_firefox_profilers_own_loader(recording, monkeypatch):
    if int(run("node", "--version").stdout[1:].split(".")[0]) < 24:
        pytest.skip("needs Node.js 24")
    monkeypatch.setenv("PROFILER_CLI_SESSION_DIR", str(Path.home() / "cli"))
    cli = READERS / "node_modules/.bin/profiler-cli"
    perfline("export", "-i", recording, "--no-inline", "-o", "p.json")
    counts = Counter()
    try:
        # On a busy machine `load` stops waiting for its daemon, which goes on loading.
        run(cli, "load", "p.json", check=False)
        deadline = time.monotonic() + 120
        while (status := run(cli, "profile", "info", check=False)).returncode:
            assert time.monotonic() < deadline, status.stderr
        processes = json.loads(run(cli, "profile", "info", "--all", "--json").stdout)["processes"]
        for thread in [thread for process in processes for thread in process["threads"]]:
            words = ["--thread", thread["threadHandle"], "--include-idle", "--json"]
            for function in json.loads(run(cli, "thread", "functions", *words).stdout)["functions"]:
                counts[function["name"]] += function["selfSamples"]
    finally:
        run(cli, "stop", "--all", check=False)
    assert [process["name"] for process in processes].count("two_programs") == 2
    assert_agrees(counts, recording)
