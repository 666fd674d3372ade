"""report, script and tasks on real recordings, with stock perf as the judge."""

import collections
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PERFLINE, ROOT, WORKLOADS, perf, perfline, perfline_json
from recorder_harness import recording, wait_for_samples

PYTHON_JOB = """
import json, re, time
while time.process_time() < 0.7:
    sorted(re.findall(r"\\w+", json.dumps([{"n": [str(n)] * 5} for n in range(5000)])))
"""


@pytest.fixture(scope="module")
def program(workloads):
    """Without stubs: perf takes a sample that chances on one for a part of _init."""
    return workloads.build("reading", "-fno-plt")


@pytest.fixture(scope="module")
def record(can_record, tmp_path_factory):
    def record(*flags, tool=perf):
        path = tmp_path_factory.mktemp("recording") / "perf.data"
        extra = ("--no-bpf-event", "--no-buildid-cache") if tool is perf else ()
        if tool is perf and os.geteuid():
            # Some kernels refuse an ordinary user the kernel's frames even of a user-only event.
            extra += ("--user-callchains",)
        tool("record", "-q", *extra, "-o", path, *flags, timeout=300)
        return path

    return record


@pytest.fixture(scope="module")
def stacks(record, program):
    """perf's recording, of user code alone, so that it is the same for any user."""
    return record("-e", "cpu-clock:u", "-F", 2000, "-g", "--sample-cpu", "--", program)


@pytest.fixture(scope="module")
def two_events(record, program):
    events = ("-e", "cpu-clock:u", "-e", "page-faults:u")
    return record(*events, "--switch-events", "--", program)


@pytest.fixture(scope="module")
def perf_6_1():
    if not perf("--version").stdout.startswith("perf version 6.1."):
        pytest.skip("needs perf 6.1, whose layout is the one kept")


def both(*arguments):
    return perfline(*arguments).stdout, perf(*arguments).stdout


def without_names_of_the_system(text):
    """Which alias of a library's function is shown depends on the debug files at hand."""
    return re.sub(r"(?m)(?<=[0-9a-f] )\S+(?= \((/usr)?/lib| \(\[vdso)", "*", text)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-G --ns",
        "-F comm,pid,tid,cpu,misc,period,event",
        "-F ip,dso --max-stack 2",
        "-F -period,-symoff,+pid",
        "-F tid,time --reltime",
        "-F tid,time --deltatime",
        "-G --show-task-events --show-mmap-events",
        "--comms reading -S spin_shared",
    ],
)
def test_script_prints_the_text_of_perf(perf_6_1, stacks, flags):
    ours, theirs = map(without_names_of_the_system, both("script", "-i", stacks, *flags.split()))
    assert ours.count("\n") > 50
    assert ours == theirs


def test_script_prints_several_events_and_switches_as_perf(perf_6_1, two_events):
    ours, theirs = both("script", "-i", two_events, "--show-switch-events")
    assert "page-faults:u" in ours and "PERF_RECORD_SWITCH OUT" in ours
    assert without_names_of_the_system(ours) == without_names_of_the_system(theirs)


def test_script_expands_plain_callchains_only_on_request(stacks):
    assert "inlined_sum" not in perfline("script", "-i", stacks).stdout
    text = perfline("script", "-i", stacks, "--inline", "-F", "ip,sym,srcline").stdout
    source = (WORKLOADS / "reading.c").read_text().splitlines()
    call = source.index("\t\tinlined_sum();") + 1
    frames = (
        rf" inlined_sum\n  reading.c:\d+ \(inlined\)\n\t +\w+ holds_inlined\n  reading.c:{call}\n"
    )
    assert re.search(frames, text)
    call = source.index("\theavy_caller();") + 1
    assert re.search(rf" heavy_caller\n.*\n\t +\w+ main\n  reading.c:{call}\n", text)


def test_script_says_how_to_filter_by_an_inlined_function(stacks):
    only = ("-i", stacks, "-S", "inlined_sum")
    plain = perfline("script", *only)
    assert not plain.stdout and "add --inline" in plain.stderr
    printed = perfline("script", *only, "--inline", "-G", "-F", "tid").stdout.split()
    assert len(printed) == perfline_json("tasks", *only)["samples"] > 0


def test_a_flat_table_says_how_to_filter_by_an_inlined_function(stacks):
    table = ("report", "-i", stacks, "--no-children", "-g", "none", "--sort", "sym", "-S")
    plain = perfline(*table, "inlined_sum")
    assert "%" not in plain.stdout and "add --inline" in plain.stderr
    for found in (perfline(*table, "inlined_sum", "--inline"), perfline(*table, "holds_inlined")):
        assert "%" in found.stdout and "add --inline" not in found.stderr


def test_script_ends_quietly_on_a_closed_pipe(stacks):
    reader, writer = os.pipe()
    os.close(reader)
    argv = [PERFLINE, "script", "-i", stacks]
    done = subprocess.run(argv, stdout=writer, stderr=subprocess.PIPE, timeout=60, check=False)
    os.close(writer)
    assert done.stderr == b""


def own_rows(report):
    """The headings, and the rows of the workload's own functions, each with its graph.

    Rows of equal weight come in any order. libc's start-up has names only with its debug files.
    """
    start_up = r"\b(0x[0-9a-f]+|__libc_start_call_main|start_thread)\b"
    body = re.sub(start_up, "START", report.rpartition("\n\n\n")[0])
    # perf never sets whether the remainder of a fractal graph is inlined.
    body = body.replace("[...] (inlined)", "[...]")
    parts = re.split(r"\n(?=#|.*\[[.k]\] |.* \S+:\d+$)", body, flags=re.MULTILINE)
    own = r"#|.*(\] (spin_|holds_|heavy_|recurse|work\b|main)| (burn.h|reading.c):)"
    return sorted(re.sub(r"(?m)[ .]+$", "", p.rstrip("\n")) for p in parts if re.match(own, p))


@pytest.mark.parametrize(
    "flags",
    [
        "--no-children -g none -n --show-total-period --dsos reading",
        "--no-children -g none --sort pid,cpu,sym -t ; --dsos reading",
        "--no-children -g none --sort srcline --dsos reading --percentage relative",
        "--no-children -g none -F sample,sym,overhead -S spin_shared,holds_inlined",
        "--children -g none --sort comm,sym --percent-limit 2",
        "--children -g graph,10,caller --sort comm,sym",
        "--children -g callee,10 --sort sym",
        "--no-children -g graph,0.5,caller,count --sort comm,sym",
        "--no-children -g fractal,40 --sort comm,sym",
        "--no-children -g flat --sort sym",
        "--no-children -g folded,period --sort sym",
    ],
)
def test_report_prints_the_text_of_perf(perf_6_1, stacks, flags):
    texts = both("report", "--stdio", "--no-inline", "-i", stacks, *flags.split())
    ours, theirs = map(own_rows, texts)
    assert sum(not row.startswith("#") for row in ours) >= 2
    assert ours == theirs


def counts(tool, path):
    """Samples by thread name, file and symbol. All code without a name is one symbol."""
    flags = ("--no-children", "-g", "none", "-n", "-q", "-t", "\t", "--sort", "comm,dso,sym")
    if tool is perfline:
        flags += ("--interpreter-frames",)  # perf cannot fold them into Python's
    found = collections.Counter()
    for line in tool("report", "--stdio", "-i", path, *flags).stdout.splitlines():
        if line:
            _, samples, comm, dso, symbol = (field.strip() for field in line.split("\t"))
            found[comm, dso, re.sub(r"^\[.\] (0x[0-9a-f]+|0+)$", "", symbol)] += int(samples)
    return found


def assert_same_counts(path):
    ours, theirs = counts(perfline, path), counts(perf, path)
    # perf loses the old program's mappings too early in an exec, and misses some stubs' names.
    differing = sum((ours - theirs).values())
    assert sum(ours.values()) == sum(theirs.values()) > 100
    assert differing <= 0.01 * sum(ours.values()), (ours - theirs, theirs - ours)


@pytest.mark.slow
@pytest.mark.parametrize("recorder", [perf, perfline], ids=["perf", "perfline"])
def test_counts_of_a_python_job_equal_those_of_perf(record, recorder):
    job = (sys.executable, "-c", PYTHON_JOB)
    assert_same_counts(record("-e", "cpu-clock", "-g", "--", *job, tool=recorder))


@pytest.mark.slow
@pytest.mark.parametrize("recorder", [perf, perfline], ids=["perf", "perfline"])
def test_counts_of_a_build_equal_those_of_perf(record, recorder, tmp_path):
    shutil.copytree(ROOT / "src/timeline", tmp_path, dirs_exist_ok=True)
    build = ("gcc", "-O2", "-D_GNU_SOURCE", "-I", ROOT / "src", "-c", *tmp_path.glob("*.c"))
    assert_same_counts(record("-e", "cpu-clock", "-g", "--", *build, tool=recorder))


def test_bare_report_fits_a_screen_with_the_hottest_first(stacks):
    lines = perfline("report", "-i", stacks).stdout.splitlines()
    assert len(lines) <= 30
    assert lines[3].endswith("[.] spin_shared")
    assert lines[4].count("[.] inlined_sum (inlined) in ") == 1 and "side worker" in lines[4]
    assert "inlined_sum" not in perfline("report", "-i", stacks, "--no-inline").stdout


def test_callers_agree_with_the_stacks_that_perf_prints(stacks):
    frames = re.findall(
        r"spin_shared\n\t +\w+ (\S+)", perf("script", "-i", stacks, "-F", "ip,sym").stdout
    )
    (event,) = perfline_json(
        "report", "-i", stacks, "--callers", "spin_shared", "--percent-limit", 0
    )["events"]
    callers = {node["symbol"]: node for node in event["graph"][0]["children"]}
    for name in ("heavy_caller", "recurse"):
        assert callers[name]["total"]["samples"] == frames.count(name) > 0
        assert [node["symbol"] for node in callers[name]["children"]] == ["main"]


def test_json_adds_up_by_process_and_image(stacks):
    pids = collections.Counter(map(int, perf("script", "-i", stacks, "-F", "pid").stdout.split()))
    for key in ("process", "image"):
        (event,) = perfline_json("report", "-i", stacks, "--sort", key)["events"]
        found = collections.Counter()
        for row in event["rows"]:
            found[row["pid"]] += row["self"]["samples"]
        assert found == pids
        assert sum(row["self"]["percent"] for row in event["rows"]) == pytest.approx(100, abs=0.01)


def test_max_doubt_fails_a_report_without_names(stacks, tmp_path):
    nameless = ("report", "-i", stacks, "--symfs", tmp_path)
    assert "of the time is in code with no symbol" in perfline(*nameless).stdout
    assert perfline_json(*nameless)["doubt"]["unnamed_percent"] > 90
    done = perfline(*nameless, "--max-doubt", 60, check=False)
    assert done.returncode == 1 and "above --max-doubt 60" in done.stderr
    perfline("report", "-i", stacks, "--max-doubt", 60)


def test_tasks_tells_the_story_of_the_workload(stacks, program):
    tids = collections.Counter(map(int, perf("script", "-i", stacks, "-F", "tid").stdout.split()))
    parent, child = perfline_json("tasks", "-i", stacks)["processes"]
    assert child["parent_id"] == parent["id"]
    assert [image["origin"] for image in child["images"]] == ["fork", "exec_flagged"]
    assert child["images"][1]["path"] == str(program)
    assert [name["name"] for name in parent["threads"][1]["names"]] == ["reading", "side worker"]
    assert {t["tid"]: t["samples"] for t in parent["threads"] + child["threads"]} == tids


def test_tasks_shows_the_arguments_that_our_recorder_kept(can_record, workloads):
    """The program lives on until the recorder has met it, since only then can they be read."""
    relay = workloads.build("relay")
    with recording("--", "env", relay, 60000, "once more"):
        wait_for_samples("relay_first", 1)
    assert f"(exec, flagged): {relay} 60000 'once more'\n" in perfline("tasks").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("report --hierarchy", "--hierarchy"),
        ("report --sort parent", "parent"),
        ("report -b", "no branch stacks"),
        ("report --callers nobody", "nobody"),
        ("script -F insn", "insn"),
        ("script -s handler.py", "-s"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(stacks, arguments, words):
    done = perfline(*arguments.split(), "-i", stacks, check=False)
    assert done.returncode != 0 and words in done.stderr and not done.stdout


def test_the_summary_goes_by_line_and_by_thread(stacks):
    text = perfline("report", "-i", stacks, "--lines", "--group-by", "thread").stdout
    assert re.search(r" \d+:side worker .* \w+\.[ch]:\d+ +\[\.\] inlined_sum", text)


def test_a_renamed_thread_has_one_name_in_the_summary(record):
    burn = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"
    script = f"{burn}; printf later >/proc/self/comm; {burn}"
    data = record("-e", "cpu-clock:u", "--", "sh", "-c", script, tool=perfline)
    assert {"sh", "later"} <= set(perfline("script", "-i", data, "-G", "-F", "comm").stdout.split())
    flags = ("report", "-i", data, "--group-by", "thread", "--limit", 0)
    assert set(re.findall(r" \d+:(\w+)", perfline(*flags).stdout)) == {"later"}
    assert {row["thread"] for row in perfline_json(*flags)["events"][0]["rows"]} == {"later"}


def test_json_takes_the_flags_of_the_summary(stacks):
    flags = ("report", "-i", stacks, "--lines", "--group-by", "thread")
    (event,) = perfline_json(*flags)["events"]
    worker = next(row for row in event["rows"] if row["thread"] == "side worker")
    assert worker["symbol"] == "inlined_sum" and worker["srcline"].startswith("reading.c:")
    assert perfline_json(*flags, "--limit", 2)["events"][0]["rows"] == event["rows"][:2]


@pytest.mark.parametrize("flags", ["--lines", "--group-by image", "--group-by process", ""])
def test_json_has_the_rows_of_the_summary(stacks, flags):
    flags = ("report", "-i", stacks, "--limit", 0, *flags.split())
    shares = re.findall(r"^ *([\d.]+)% +[\d.]+% ", perfline(*flags).stdout, re.M)
    (event,) = perfline_json(*flags)["events"]
    assert len(shares) >= 3
    assert [row["self"]["percent"] for row in event["rows"]] == pytest.approx(
        [float(share) for share in shares], abs=0.006
    )


@pytest.mark.parametrize("command", ["script", "report"])
def test_the_header_tells_the_facts_that_perf_does(stacks, command):
    def facts(tool):
        text = tool(command, "-i", stacks, "--header-only").stdout
        return re.findall(r"^# (?:hostname|os release|arch|nrcpus \w+|cmdline) : .*", text, re.M)

    assert len(facts(perfline)) == 6
    assert facts(perfline) == facts(perf)


def test_a_stub_is_not_taken_for_the_function_that_it_jumps_to():
    Path("stacks").write_text("main;strcmp@plt 9\nmain;__strcmp_evex 53\nmain;free@plt 1\n")
    refused = perfline("report", "-i", "stacks", "--callers", "strcmp", check=False)
    assert refused.returncode and "strcmp@plt" in refused.stderr and "_evex" in refused.stderr
    assert perfline("report", "-i", "stacks", "--callers", "free").stdout.startswith("free@plt")
