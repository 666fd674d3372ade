"""Programs that run perf. Each test sends one's command lines, and expects what its parser does.

Each also runs with stock perf, which shows that the test asks for no more than perf gives.
"""

import os
import re
import select
import shutil
import struct
from collections import Counter

import pytest
from bounds import samples_in
from harness import has_perf, run
from recorder_harness import running

pytestmark = pytest.mark.usefixtures("can_record")


@pytest.fixture(params=["link", pytest.param("stock", marks=pytest.mark.slow)])
def tool(request, link):
    if request.param == "stock" and not has_perf():
        pytest.skip("needs perf")
    return link if request.param == "link" else shutil.which("perf")


def record_unpiped(tool, *words):
    """As from a terminal: into a pipe, perf would write the recording there."""
    run("sh", "-c", '"$0" record "$@" >/dev/null', tool, *words)


def collapse(text):
    """As stackcollapse-perf.pl and inferno: a heading, frames, and a blank line for each sample."""
    stacks = Counter()
    assert text.endswith("\n\n")
    for block in re.sub(r"(?m)^#.*\n", "", text).split("\n\n")[:-1]:
        heading, *frames = block.split("\n")
        comm = re.fullmatch(r"(\S.*?) +\d+(/\d+)? +(\[\d+\] +)?[\d.]+: +(\d+ +)?\S+: *", heading)[1]
        names = [re.fullmatch(r"\s+[0-9a-f]+ (.+?)(\+0x\w+)? \(\S*\)", line)[1] for line in frames]
        stacks[";".join([comm, *reversed(names)])] += 1
    return stacks


def count_ending(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.search(pattern, stack))


def test_cargo_flamegraph(tool, workloads):
    program = workloads.build("inlined", "-fomit-frame-pointer")
    record_unpiped(tool, "-F", 997, "--call-graph", "dwarf,64000", "-g", "-o", "perf.data", program)
    stacks = collapse(run(tool, "script", "--force", "-i", "perf.data").stdout)
    whole = r"^inlined;_start;.*;main;shapes::outer[^;]*;[^;]*middle[^;]*;[^;]*innermost[^;]*$"
    assert count_ending(stacks, whole) in samples_in(60, 997)


@pytest.mark.parametrize("flags", [(), ("--header", "-F", "comm,pid,tid,time,event,ip,sym,dso")])
def test_flamegraphs_stackcollapse(tool, workloads, flags):
    record_unpiped(tool, "-F", 999, "-g", "--", workloads.build("one_burn"), 60)
    text = run(tool, "script", *flags).stdout
    assert count_ending(collapse(text), r"^one_burn;.*;main;burn$") in samples_in(60)
    # It takes the program's name from the last word here that is no flag.
    assert not flags or re.search(r"^# cmdline : .* -g -- \S+/one_burn 60 $", text, re.M)


def test_flamegraphs_pkgsplit(tool, workloads):
    """It skips any line that does not begin with a space, and cuts at the second colon."""
    record_unpiped(tool, "-F", 999, "-e", "cpu-clock", "--", workloads.build("one_burn"), 60)
    form = r" +(\S+) +\d+ +[\d.]+: +\d+ cpu-clock(?::u)?: +[0-9a-f]+ (.+?)(?:\+0x\w+)? \(.*\)"
    rows = [re.fullmatch(form, line).groups() for line in run(tool, "script").stdout.splitlines()]
    assert rows.count(("one_burn", "burn")) in samples_in(60)


@pytest.mark.parametrize(
    "flags",
    [
        ("--freq", "1000", "--event", "cpu-clock", "--output", "perfbin"),
        ("-F 1000", "-e cpu-clock", "-operfbin"),
    ],
)
def test_jmh_perfasm(tool, workloads, flags):
    """It adds up addresses as the JVM knows them, and reads both streams as one."""
    program = workloads.build("one_burn", "-no-pie")
    run(tool, "record", *flags, program, 60)
    done = run(tool, "script", "--fields", "time,event,ip,sym,dso", "--input", "perfbin")
    start, size = re.search(r"(\w+) (\w+) T burn$", run("nm", "-S", program).stdout, re.M).groups()
    form = r" *[\d.]+: +cpu-clock(?::u)?: +([0-9a-f]+) (.+) \((.+)\)"
    rows = [re.fullmatch(form, line).groups() for line in (done.stdout + done.stderr).splitlines()]
    burned = [row for row in rows if 0 <= int(row[0], 16) - int(start, 16) < int(size, 16)]
    assert {row[1:] for row in burned} == {("burn", str(program))}
    assert len(burned) in samples_in(60, 1000)


def test_rustc_perf(tool, workloads):
    """It also names instructions:u, for which nothing can stand in where there is no PMU."""
    program = workloads.build("one_burn", "-fomit-frame-pointer")
    flags = ("--call-graph=dwarf", "--output=perf", "--freq=299", "--event=cycles:u")
    assert run(tool, "record", *flags, program, 200).stdout == ""
    stacks = collapse(run(tool, "script", "-i", "perf").stdout)
    assert count_ending(stacks, r";main;burn$") in samples_in(200, 299)
    report = run(tool, "report", "-i", "perf", "--stdio").stdout
    assert re.search(r"^ +[\d.]+% +[\d.]+% +one_burn +one_burn +\[\.\] main$", report, re.M)


def pipe_records(data):
    assert data[:16] == b"PERFILE2" + struct.pack("Q", 16)
    position = 16
    while position < len(data):
        kind, _, size = struct.unpack_from("IHH", data, position)
        yield kind, data[position + 8 : position + size]
        position += size
    assert position == len(data)


def test_codspeed(tool, workloads):
    """It switches the events around each benchmark, and unwinds the copies by itself."""
    options = run(tool, "version", "--build-options").stdout
    compress = ["--compression-level=3"] if "zstd: [ on" in options else []
    assert compress or tool == shutil.which("perf")
    fds = {}
    for name in ("ctl", "ack", "ready", "go"):
        os.mkfifo(name)
        fds[name] = os.open(name, os.O_RDWR)

    def hear(name):
        assert select.select([fds[name]], [], [], 30)[0]
        return os.read(fds[name], 5)

    def say(command):
        os.write(fds["ctl"], command + b"\n\0")
        assert hear("ack") == b"ack\n\0"

    setup, timed = (workloads.build("one_burn", name=name) for name in ("setup", "timed"))
    pause = "echo >ready; read _ <go"
    line = (
        *("record", "--quiet", *compress, "--timestamp", "-k", "CLOCK_MONOTONIC", "--freq=997"),
        *("--delay=-1", "-g", "--user-callchains", "--call-graph=dwarf,8192"),
        *("--control=fifo:ctl,ack", "-o", "-", "--", "sh", "-c"),
        f"echo noise; {setup} 20; {pause}; {timed} 60; {pause}; {setup} 20",
    )
    with running("bash", "-c", 'set -o pipefail; "$0" "$@" | cat >data', tool, *line) as recorder:
        say(b"ping")
        for command in (b"enable", b"disable"):
            hear("ready")
            say(command)
            os.write(fds["go"], b"\n")
        assert recorder.wait(30) == 0
    for fd in fds.values():
        os.close(fd)
    with open("data", "rb") as file:
        attr = next(body for kind, body in pipe_records(file.read()) if kind == 64)
    (fields,), (copied, clock) = (
        struct.unpack_from("Q", attr, 24),
        struct.unpack_from("Ii", attr, 88),
    )
    user_registers_and_stack = 3 << 12
    assert fields & user_registers_and_stack == user_registers_and_stack
    assert (copied, clock) == (8192, 1)
    stacks = collapse(run(tool, "script", "-i", "data").stdout)
    assert count_ending(stacks, r"^timed;.*;main;burn$") in samples_in(60, 997)
    assert not count_ending(stacks, "^setup")


def test_jmh_perf(tool, workloads):
    """It probes with `echo 1`, and shows what follows the heading on standard error."""
    assert run(tool, "stat", "--log-fd", 2, "--delay", 1, "echo", 1).stdout == "1\n"
    flags = ("--log-fd", 2, *["--detailed"] * 3, "--delay", 1)
    text = run(tool, "stat", *flags, workloads.build("one_burn"), 60).stderr
    table = text.partition("Performance counter stats")[2]
    assert re.search(r"^ +[\d.,]+ msec task-clock\S* +# ", table, re.M)
    assert re.search(r"^ +(<not \w+>|[\d,]+) +(\S+/)?L1-dcache-loads", table, re.M)


def test_jmh_perfnorm(tool, workloads):
    """It tries each event alone, then reads time, count and name from fields 0, 1 and 3."""
    flags = ("stat", "--log-fd", 2, "--field-separator", ",")
    run(tool, *flags, "--interval-print", 100, "echo", 1)
    probed = run(tool, *flags, "--event", "cycles", "echo", 1).stderr
    assert re.search(r"^(<not supported>|\d+),,\S*cycles", probed, re.M)
    events = ("--event", "task-clock,page-faults", "-I", 100)
    text = run(tool, *flags, *events, workloads.build("one_burn"), 250).stderr
    rows = [line.split(",") for line in text.splitlines() if not line.startswith("#")]
    assert {row[3].removesuffix(":u") for row in rows} == {"task-clock", "page-faults"}
    times = [float(row[0]) for row in rows if row[3].startswith("task-clock")]
    assert len(times) >= 2 and times == sorted(set(times))


def test_rustc_perf_counts(tool, workloads):
    """It reads count, unit, name, time and share from standard output, and wants a share of 100."""
    names = "instructions:u,cycles:u,task-clock,cpu-clock,faults,context-switches"
    program = workloads.build("one_burn")
    text = run(tool, "stat", "-x;", "-e", names, "--log-fd", 1, program, 60).stdout
    rows = {
        row[2].removesuffix(":u"): row for row in (line.split(";") for line in text.splitlines())
    }
    assert float(rows["task-clock"][0]) >= 59
    for name in ("task-clock", "cpu-clock", "faults", "context-switches"):
        assert rows[name][4] == "100.00"
