"""Header sections and records of simpleperf and of a later perfline, in constructed files."""

import struct
from pathlib import Path

from harness import ROOT, perfline

SAMPLE, SIMPLEPERF_EVENT_ID = 9, 32774
HOSTNAME, SIMPLEPERF_META = 3, 129
IP_TID_ID_AND_PERIOD = 0x143


def record(kind, *words):
    return struct.pack(f"IHH{len(words)}Q", kind, 0, 8 + 8 * len(words), *words)


def write(events, records, sections):
    attr = struct.pack("II3Q48x", 1, 64, 0, 1, IP_TID_ID_AND_PERIOD)
    data = b"".join(records)
    start = 104 + len(attr) * events
    head = struct.pack("8s6Q16x", b"PERFILE2", 104, 80, 104, 80 * events, start, len(data))
    bits = struct.pack(
        "4Q", *(sum(1 << n % 64 for n in sections if n // 64 == w) for w in range(4))
    )
    table, bodies = b"", b""
    for _, body in sorted(sections.items()):
        table += struct.pack("QQ", start + len(data) + 16 * len(sections) + len(bodies), len(body))
        bodies += body
    Path("perf.data").write_bytes(head + bits + attr * events + data + table + bodies)


def sample(event_id, period):
    return record(SAMPLE, 0x1000, 7 << 32 | 7, event_id, period)


def test_simpleperf_names_its_events_in_a_section_and_numbers_them_in_a_record():
    meta = b"simpleperf_version\0one\0event_type_info\0first,1,0\nsecond,1,0\0"
    ids = record(SIMPLEPERF_EVENT_ID, 2, 0, 50, 1, 40)
    write(2, [ids, sample(40, 11), sample(50, 22)], {SIMPLEPERF_META: meta})
    words = perfline("script", "-F", "period,event").stdout.split()
    assert words == ["11", "second:", "22", "first:"]


def test_a_damaged_section_is_told_and_loses_no_sample():
    write(1, [sample(0, 11)], {HOSTNAME: struct.pack("I4s", 4000, b"host")})
    done = perfline("script", "-F", "period")
    assert done.stdout.split() == ["11"]
    assert "1 damaged header section" in done.stderr


def test_names_of_a_later_version_are_skipped_with_a_remedy():
    original = ROOT / "tests/recordings/version-1/file.data"
    later = original.read_bytes().replace(b"PERFLINE\1\0\0\0", b"PERFLINE\x63\0\0\0")
    Path("perf.data").write_bytes(later)
    done = perfline("script", "-F", "tid,time")
    assert done.stdout == perfline("script", "-F", "tid,time", "-i", original).stdout != ""
    assert "version 99" in done.stderr and "newer perfline" in done.stderr
