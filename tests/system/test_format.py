"""Recordings in each of perf's forms, and damaged ones, with stock perf as the judge."""

import os
import re
import struct
from pathlib import Path

import pytest
from harness import PERFLINE, needs_root, perf, perfline, perfline_json, run

FIELDS = ("-G", "-F", "comm,tid,period,event,ip")
SAMPLING = ("-q", "-N", "--no-bpf-event", "-F", "2000")


@pytest.fixture(scope="module")
def work(workloads, can_record):
    return ("--", workloads.build("one_burn"), "60")


@pytest.fixture(scope="module")
def plain(work, tmp_path_factory):
    path = tmp_path_factory.mktemp("format") / "plain.data"
    perf("record", *SAMPLING, "-e", "cpu-clock:u", "-o", path, *work)
    return path


def rows(tool, path, *fields):
    text = tool("script", "-i", path, *(fields or FIELDS)).stdout
    return sorted(line.split() for line in text.splitlines())


def records_of(data):
    """The offset, type and size of each record of a plain file."""
    offset, size = struct.unpack_from("<2Q", data, 40)
    end = offset + size
    while offset < end:
        kind, _, length = struct.unpack_from("<IHH", data, offset)
        yield offset, kind, length
        offset += length


def sample_offsets(data):
    return [offset for offset, kind, _ in records_of(data) if kind == 9]


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        ("-e", "cpu-clock:u", "-z"),
        ("-e", "cpu-clock:u", "--threads=cpu"),
        ("-e", "cpu-clock:u", "--threads=cpu", "-z"),
        ("-e", "cpu-clock:u", "--per-thread", "--no-timestamp"),
        ("-e", "cpu-clock:u,task-clock:u"),
        ("-e", "{cpu-clock,task-clock}:uS"),
    ],
    ids=" ".join,
)
def test_each_form_of_perf_and_its_repair_give_perfs_samples(work, flags):
    perf("record", *SAMPLING, *flags, "-o", "perf.data", *work)
    expected = rows(perf, "perf.data")
    assert len(expected) > 30
    assert rows(perfline, "perf.data") == expected
    perfline("repair")
    assert rows(perf, "perf.data.repaired") == expected


@pytest.mark.slow
def test_perfs_pipe_is_read_from_standard_input(work):
    stream = perf("record", *SAMPLING, "-e", "cpu-clock:u", "-z", "-o", "-", *work, text=False)
    Path("pipe").write_bytes(stream.stdout)
    ours = perfline("script", "-i", "-", *FIELDS, input=stream.stdout, text=False)
    assert sorted(line.split() for line in ours.stdout.decode().splitlines()) == rows(perf, "pipe")


@pytest.mark.slow
@needs_root
@pytest.mark.parametrize("recorder", ["perf", PERFLINE], ids=["perf", "perfline"])
@pytest.mark.parametrize("output", ["file", "-"])
def test_tracepoint_fields_are_perfs(can_record, recorder, output):
    # perf mounts tracefs where it is missing, and leaves it.
    apart = ("unshare", "--mount")
    if run(*apart, "perf", "record", "-e", "sched:sched_switch", "true", check=False).returncode:
        pytest.skip("needs perf, tracefs and a mount namespace")
    flags = ("-e", "sched:sched_process_exec,sched:sched_process_fork", "-o", output)
    done = run(*apart, recorder, "record", *flags, "sh", "-c", "/bin/true; :", text=False)
    if output == "-":
        Path("file").write_bytes(done.stdout)
    expected = rows(perf, "file", "-G", "-F", "event,trace")
    assert any("filename=/bin/true" in row for row in expected)
    assert rows(perfline, "file", "-G", "-F", "event,trace") == expected


def test_info_counts_what_the_file_holds(plain):
    data = plain.read_bytes()
    info = perfline_json("info", "-i", plain)
    samples = len(sample_offsets(data))
    assert set(info) == {
        *("form", "format_version", "byte_order", "compressed", "size", "hardware_trace"),
        *("header", "events", "samples", "first_sample_time", "last_sample_time"),
        *("lost_samples", "start_time_of_day", "end_time_of_day", "pieces", "gaps"),
        *("throttles", "unknown_records", "records", "unknown_features", "execs", "damage"),
        "thinned_samples",
    }
    assert (info["form"], info["size"], info["samples"]) == ("file", len(data), samples)
    assert sum(info["records"].values()) == len(list(records_of(data)))
    assert info["header"]["kernel_release"] == os.uname().release
    [event] = info["events"]
    assert (event["name"], event["frequency"], event["samples"]) == ("cpu-clock:u", 2000, samples)
    [image] = info["execs"]["images"]
    assert (image["name"], image["origin"]) == ("one_burn", "exec_flagged")
    assert re.search(rf"^ +{samples}  SAMPLE$", perfline("info", "-i", plain).stdout, re.M)


def cut(data):
    return data[: sample_offsets(data)[20] + 3], 20, "cut short"


def killed(data):
    end = sample_offsets(data)[20]
    return data[:48] + bytes(8) + data[56:end], 20, "unfinished"


def overwritten(data):
    offsets = sample_offsets(data)
    start, end = offsets[10], offsets[15]
    left = len(offsets) - 5
    noise = b"\xa5" * (end - start - 12)
    return data[: start + 12] + noise + data[end:], left, f"at offset {start}"


@pytest.mark.parametrize("harm", [cut, killed, overwritten])
def test_a_harmed_file_gives_one_warning_and_a_copy_for_perf(plain, harm):
    data, samples, warning = harm(plain.read_bytes())
    Path("perf.data").write_bytes(data)
    done = perfline("script", "-F", "tid")
    assert len(done.stdout.splitlines()) == samples
    assert done.stderr.count("perfline:") == 1 and warning in done.stderr

    perfline("repair")
    assert Path("perf.data").read_bytes() == data
    assert Path("perf.data.repaired").stat().st_mode & 0o777 == 0o600
    assert len(rows(perf, "perf.data.repaired", "-F", "tid")) == samples


def test_repair_never_writes_over_the_original(plain):
    data = plain.read_bytes()
    Path("link").symlink_to(plain)
    Path("folder").mkdir()
    Path("folder/data").write_bytes(data)
    for original, output in ((plain, plain), (plain, "link"), ("folder", "folder/data")):
        done = perfline("repair", "-i", original, "-o", output, check=False)
        assert done.returncode == 1 and "would change the original" in done.stderr
    assert plain.read_bytes() == Path("folder/data").read_bytes() == data


def test_repair_writes_a_pipe(plain):
    Path("pipe").write_bytes(perfline("repair", "-i", plain, "-o", "-", text=False).stdout)
    assert rows(perf, "pipe") == rows(perfline, plain)
