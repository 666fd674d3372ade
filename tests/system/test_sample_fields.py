"""The fields that need rare hardware or events, in constructed files that perf judges."""

import re
import struct
from pathlib import Path

import pytest
from harness import needs_x86_64, perf, perfline, perfline_json, run

MMAP, LOST, COMM, SAMPLE, SWITCH_CPU_WIDE = 1, 2, 3, 9, 15
USER, SWITCH_OUT = 2, 1 << 13
ORIGIN, IP, ADDR, PERIOD, BRANCHES, REGISTERS, WEIGHT = 0x86, 1, 8, 0x100, 0x800, 0x1000, 0x4000
CYCLES, BRANCH_TRACE, CPU_CLOCK, PAGE_FAULTS = (0, 0), (0, 4), (1, 0), (1, 2)
SAMPLE_ID_ALL, ANY_BRANCH = 1 << 18, 9
X86_REGISTERS = 0xFF0FFF


class Recording:
    """Of process 7, which has `program` mapped. Its samples have an ip and an origin."""

    def __init__(self, program):
        symbols = re.findall(r"^(\w+) [tT] (\w+)$", run("nm", program).stdout, re.M)
        self.starts = {name: int(address, 16) for address, name in symbols}
        self.records = []
        self.add(COMM, USER, struct.pack("II8s", 7, 7, b"reading"))
        self.add(MMAP, USER, struct.pack("II3Q", 7, 7, 0x400000, 1 << 20, 0) + bytes(program))

    def next_time(self):
        return 1000 * (len(self.records) + 1)

    def add(self, kind, misc, body):
        body += bytes(8 - len(body) % 8) if kind == MMAP else b""
        body += struct.pack("IIQQ", 7, 7, self.next_time(), 0) if kind != SAMPLE else b""
        self.records.append(struct.pack("IHH", kind, misc, 8 + len(body)) + body)

    def sample(self, function, *rest, address=None, pid=7, cpu=0):
        body = struct.pack("QIIQ", self.starts[function] + 5, pid, pid, self.next_time())
        body += b"" if address is None else struct.pack("Q", address)
        self.add(SAMPLE, USER, body + struct.pack(f"{2 + len(rest)}Q", cpu, 1, *rest))

    def write(self, event, fields=0):
        kind, config = event
        branches = ANY_BRANCH if fields & BRANCHES else 0
        registers = X86_REGISTERS if fields & REGISTERS else 0
        fields |= ORIGIN | IP | PERIOD
        attr = struct.pack(
            "II5Q24xQQ8x", kind, 96, config, 1, fields, 0, SAMPLE_ID_ALL, branches, registers
        )
        body = b"".join(self.records)
        machine_only = 1 << 6
        head = struct.pack(
            "8s6Q16xQ24x", b"PERFILE2", 104, 112, 104, 112, 216, len(body), machine_only
        )
        machine = struct.pack("QQI64s", 216 + len(body) + 16, 68, 64, b"x86_64")
        Path("perf.data").write_bytes(head + attr + bytes(16) + body + machine)


@pytest.fixture
def recording(workloads):
    return Recording(workloads.build("reading", "-no-pie", "-Wl,-Ttext-segment=0x400000"))


def script_of_both(*flags):
    ours = perfline("script", *flags).stdout
    assert ours == perf("script", *flags).stdout
    return ours


@needs_x86_64
def test_registers(recording):
    recording.sample("main", 2, *range(0x100, 0x100 + X86_REGISTERS.bit_count()))
    recording.sample("work", 0)
    recording.write(CPU_CLOCK, REGISTERS)
    assert re.search(r"AX:0x100 .* SP:0x107 .* R15:0x113", script_of_both("-F", "ip,sym,uregs"))


@pytest.mark.parametrize("event", [CPU_CLOCK, PAGE_FAULTS])
def test_an_address_is_named_only_for_a_page_fault(recording, event):
    recording.sample("main", 321, address=recording.starts["work"] + 2)
    recording.write(event, ADDR | WEIGHT)
    text = script_of_both("-F", "tid,addr,weight,ip,sym,symoff,dso")
    assert " 321 " in text
    assert ("work+0x2" in text) == (event == PAGE_FAULTS)


def test_a_traced_branch_has_both_ends(recording):
    recording.sample("main", address=recording.starts["work"])
    recording.write(BRANCH_TRACE, ADDR)
    assert re.search(r" main =>  *\w+ work", script_of_both("-F", "tid,ip,sym,addr"))


def test_a_task_without_a_name_goes_by_its_number(recording):
    recording.sample("main", pid=99)
    recording.write(CPU_CLOCK)
    assert script_of_both("-F", "comm,tid").split() == [":99", "99"]


def test_losses_switches_and_old_mappings(recording):
    recording.add(LOST, 0, struct.pack("QQ", 0, 42))
    recording.add(SWITCH_CPU_WIDE, SWITCH_OUT, struct.pack("II", 8, 9))
    recording.add(SWITCH_CPU_WIDE, 0, struct.pack("II", 10, 11))
    recording.sample("main")
    recording.write(CPU_CLOCK)
    shown = [f"--show-{kind}-events" for kind in ("lost", "switch", "mmap")]
    text = script_of_both("-F", "comm,tid,time", *shown)
    assert re.search(r"]: x .*lost 42.*next pid/tid: +8/9.*prev pid/tid: +10/11", text, re.S)


@pytest.fixture
def branches(recording):
    """Six from main, four from work and two from recurse. The cycles lie above the four flags."""
    mispredicted, predicted, in_transaction, aborted = 1, 2, 4, 8
    for source, target, flags, cycles, cpu, count in (
        ("main", "work", predicted, 5, 0, 6),
        ("work", "recurse", mispredicted | in_transaction, 70, 1, 4),
        ("recurse", "main", predicted | aborted, 0, 1, 2),
    ):
        branch = (recording.starts[source] + 1, recording.starts[target], flags | cycles << 4)
        recording.sample(target, count, *branch * count, cpu=cpu)
    recording.write(CYCLES, BRANCHES)


@pytest.mark.parametrize("keys", ["cycles", "mispredict,in_tx,abort", "comm,pid", "cpu"])
def test_branches_are_grouped_as_by_perf(branches, keys):
    """perf 6.1 crashes on this file when it sorts by symbols, which the next test does."""

    def rows(tool):
        text = tool("report", "--stdio", "-b", "--sort", keys).stdout
        return [line.split() for line in text.splitlines() if re.match(r" +[\d.]+%", line)]

    ours = rows(perfline)
    assert sum(float(row[0].rstrip("%")) for row in ours) == pytest.approx(100, abs=0.02)
    assert ours == rows(perf)


def test_under_the_name_perf_recorded_branches_are_what_is_reported(branches, link):
    pair = r"\[\.\] main +\[\.\] work\b"
    assert re.search(pair, run(link, "report", "--stdio").stdout)
    assert not re.search(pair, run(link, "report", "--stdio", "--no-branch-stack").stdout)
    assert not re.search(pair, perfline("report", "--stdio", "-n").stdout)


def test_branches_as_json(branches):
    report = perfline_json("report", "-b", "--sort", "symbol_from,cycles,cpu,pid")
    rows = report["events"][0]["rows"]
    assert [
        (r["symbol_from"], r["cycles"], r["cpu"], r["tid"], r["self"]["samples"]) for r in rows
    ] == [
        ("main", 5, 0, 7, 6),
        ("work", 70, 1, 7, 4),
        ("recurse", 0, 1, 7, 2),
    ]
