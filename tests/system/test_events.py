"""-e against the attributes that perf builds, and `perfline list`."""

import re
from itertools import dropwhile
from pathlib import Path

import pytest
from harness import PERFLINE, needs_root, needs_tool, perf, perfline, perfline_json, run

pytestmark = pytest.mark.usefixtures("can_record")

FIELDS = (
    "type config exclude_user exclude_kernel exclude_hv exclude_idle exclude_host exclude_guest"
    " pinned exclusive precise_ip bp_type bp_addr bp_len sample_period freq"
).split()
SAME_NAME = {"sample_freq": "sample_period", "config1": "bp_addr", "config2": "bp_len"}


def number(text):
    """strace writes a cache event's config as 0x1<<16|0<<8|0x2."""
    terms = [[int(n, 0) for n in term.split("<<")] + [0] for term in text.split("|")]
    return sum(term[0] << term[1] for term in terms)


def normal(pairs):
    named = {SAME_NAME.get(key, key): value for key, value in pairs}
    return {field: number(named.get(field, "0")) for field in FIELDS}


def perfs_attrs(*flags):
    """Each as first tried, so that it does not matter whether the machine has the event."""
    done = perf("record", "-vv", "-N", "-B", "--no-bpf-event", *flags, "true", check=False)
    blocks = re.findall(r"perf_event_attr:\n(.*?)\n-----", done.stderr, re.S)
    return [normal(re.findall(r"(\w+)(?: \})? +(\w+)$", block, re.M)) for block in blocks]


def our_attrs(*flags):
    trace = ("strace", "-v", "-X", "raw", "-o", "trace", "-e", "trace=perf_event_open")
    run(*trace, PERFLINE, "record", "--call-graph", "none", *flags, "true", check=False)
    calls = re.findall(r"perf_event_open\(\{(.*)\}", Path("trace").read_text())
    attrs = (normal(re.findall(r"(\w+)=([\w<|]+)", call)) for call in calls)
    # The rings belong to events that are opened first, and sample nothing.
    return list(dropwhile(lambda attr: not attr["sample_period"], attrs))


@pytest.mark.slow
@needs_root
@needs_tool("strace")
@pytest.mark.parametrize(
    ("event", "count"),
    [
        *((event, 1) for event in ("instructions:u", "cycles:kpp", "branch-misses:uG", "r1a8:uI")),
        *((event, 1) for event in ("L1-dcache-load-misses:u", "dTLB-stores:u", "LLC:u")),
        *((event, 1) for event in ("cs:uD", "faults/period=7/u", "software/config=5,freq=9/u")),
        ("mem:0x1000/2:w:u", 1),
        ("{cpu-clock:k,faults}:u", 2),
        ("{cpu-clock,faults,cs}:uS", 3),
    ],
)
def test_attrs_are_those_of_perf(event, count):
    expected = perfs_attrs("-F", 99, "-e", event)[:count]
    assert len(expected) == count
    assert our_attrs("-F", 99, "-e", event)[:count] == expected


def test_every_listed_software_event_can_be_recorded():
    events = perfline_json("list", "sw")["events"]
    assert {"cpu-clock", "page-faults"} <= {event["name"] for event in events}
    assert {event["kind"] for event in events} == {"software"}
    perfline("record", "--call-graph", "none", "-e", ",".join(e["name"] for e in events), "true")


def test_list_says_whether_cycles_can_be_recorded():
    (cycles,) = perfline_json("list", "--all", "cpu-cycles*")["events"][:1]
    recorded = perfline("record", "--call-graph", "none", "-e", "cycles", "true", check=False)
    assert cycles["name"] == "cycles"
    assert (cycles["access"] != "none") == (recorded.returncode == 0)
    assert (" cycles " in perfline("list", "hw").stdout) == (recorded.returncode == 0)


def test_a_slip_gets_the_right_name():
    for command in (("list", "page-fualts"), ("record", "-e", "page-fualts:u", "true")):
        done = perfline(*command, check=False)
        assert done.returncode and "Did you mean page-faults" in done.stderr


@needs_root
def test_root_finds_tracepoints_without_a_mount_and_leaves_none():
    if run("unshare", "--mount", "true", check=False).returncode:
        pytest.skip("needs a mount namespace")
    if "tracefs" not in Path("/proc/filesystems").read_text():
        pytest.skip("needs tracefs")
    script = """umount -al -t tracefs,debugfs
        "$0" list 'sched:sched_sw?tch'; grep -c tracefs /proc/self/mounts"""
    shown = run("unshare", "--mount", "sh", "-c", script, PERFLINE, check=False).stdout
    assert shown.split() == ["Tracepoints:", "sched:sched_switch", "0"]
