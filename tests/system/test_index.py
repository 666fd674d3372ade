"""The index that the recorder writes. A pipe is always surveyed, and so is the judge."""

import struct
from pathlib import Path

import pytest
from harness import perf, perfline

FLAT = ("report", "--stdio", "-q", "-n", "--no-children", "-g", "none", "--sort", "comm,sym")
CHUNK = 256 << 10


@pytest.fixture(params=[(), ("-z",)], ids=["plain", "compressed"])
def recorded(request, workloads, can_record):
    """Two events, so as to fill several chunks in a short time."""
    flags = ("-e", "cpu-clock:u,task-clock:u", "-F", "10000", "--call-graph", "fp", *request.param)
    perfline("record", *flags, "-o", "own.data", "--", workloads.build("one_burn"), "500")
    perfline("repair", "-i", "own.data", "-o", "plain.data")
    if Path("plain.data").stat().st_size < 3 * CHUNK:
        pytest.skip("this machine samples too slowly to fill three chunks")
    return Path("own.data")


def assert_reads_as_from_a_pipe(path, *flags):
    surveyed = perfline(*FLAT, *flags, "-i", "-", input=path.read_bytes(), text=False).stdout
    assert b"one_burn" in surveyed
    assert perfline(*FLAT, *flags, "-i", path, text=False).stdout == surveyed


def test_a_span_is_read_alone_and_damage_is_still_found(recorded):
    assert_reads_as_from_a_pipe(recorded)
    assert_reads_as_from_a_pipe(recorded, "--time", "30%-60%")
    before = perfline(*FLAT, "--time", "5%", "-i", recorded).stdout
    data = bytearray(recorded.read_bytes())
    start, size = struct.unpack_from("2Q", data, 40)
    # A compressed chunk with an exit is read on opening, so it has no place for this.
    is_plain = size > 2 * CHUNK
    place = start + size * 3 // 4
    data[place : place + 1024] = b"\xff" * 1024
    recorded.write_bytes(data)
    span = perfline(*FLAT, "--time", "5%", "-i", recorded)
    assert not is_plain or (span.stdout == before and "damaged" not in span.stderr)
    assert "own.data" in perfline(*FLAT, "-i", recorded).stderr
    assert_reads_as_from_a_pipe(recorded)


@pytest.mark.slow
def test_perf_reads_and_rewrites_a_file_with_an_index(recorded):
    ours = perfline("script", "-G", "-F", "tid", "-i", recorded).stdout.split()
    assert perf("script", "-G", "-F", "tid", "-i", recorded).stdout.split() == ours
    perf("inject", "-i", recorded, "-o", "injected.data")
    assert_reads_as_from_a_pipe(Path("injected.data"))
