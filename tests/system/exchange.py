"""What the tests of exports, merges and the fleet share."""

import struct
from collections import Counter
from pathlib import Path

import pytest
from harness import perfline


@pytest.fixture(scope="session")
def recording(can_record, workloads, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "two_programs.data"
    if not path.exists():
        program = workloads.build("two_programs")
        perfline("record", "-e", "cpu-clock:u", "-F", 1000, "-g", "-o", path, "--", program)
    return path


def reported(path, key="sym", *flags, field="sample"):
    """The samples that `report` gives to each value of a sort key."""
    words = ["--stdio", "--no-children", "-g", "none", "-t", "\t", "-F", f"{field},{key}"]
    counts = Counter()
    for line in perfline("report", "-i", path, *words, *flags).stdout.splitlines():
        if "\t" in line and not line.startswith("#"):
            count, name = line.split("\t", 1)
            counts[name.strip().removeprefix("[.] ")] += int(count)
    assert counts
    return counts


def folded(path, *flags):
    text = perfline("export", "-i", path, "--format", "folded", *flags).stdout
    lines = [line.rpartition(" ") for line in text.splitlines()]
    assert len({stack for stack, _, _ in lines}) == len(lines)
    return Counter({stack: int(count) for stack, _, count in lines})


def leaves(stacks):
    counts = Counter()
    for stack, count in stacks.items():
        counts[stack.rpartition(";")[2]] += count
    return counts


def assert_agrees(counts, path, field="sample"):
    """The totals, and the functions that the workload spends its time in, match `report`."""
    expected = reported(path, field=field)
    assert counts.total() == expected.total()
    for name in ("heavy", "light", "after_exec"):
        assert counts[name] == expected[name] > 0
    assert counts.most_common(1)[0][0] == "heavy"


def with_host(path, host):
    """The bytes of a recording, as if it had been made on `host`."""
    data = bytearray(Path(path).read_bytes())
    data_offset, data_size = struct.unpack_from("QQ", data, 40)
    hostname_bit = 3
    earlier_features = (data[72] & (1 << hostname_bit) - 1).bit_count()
    entry = data_offset + data_size + 16 * earlier_features
    section = struct.pack("I64s", 64, host.encode())
    struct.pack_into("QQ", data, entry, len(data), len(section))
    return bytes(data) + section


def write_fleet(folder, recording, count):
    """Recordings of three hosts, some of them in subfolders."""
    paths = [Path(folder, f"rack{n % 2}" if n % 4 else "", f"{n}.data") for n in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(with_host(recording, f"host{number % 3}"))
    return paths
