"""Real renames, forks and execs, as the kernel records them."""

import re
from collections import Counter

import pytest
from bounds import most_strays, samples_in
from harness import needs_root, perfline, perfline_json, without_exec_flags

STEP = 40
EXPECTED = {
    ("first", "burn_first", "first"),
    ("renamed", "burn_renamed", "first"),
    ("renamed", "burn_inherited", "first"),
    ("by other", "burn_renamed_by_other", "first"),
    ("renamed", "burn_forked", "first"),
    ("orphan", "burn_orphan", "first"),
    ("second", "burn_after_exec", "second"),
}


@pytest.fixture(scope="module")
def full_life(can_record, workloads, tmp_path_factory):
    """Both programs lie at the same addresses, with other code there."""
    first = workloads.build("lives", "-no-pie", name="first")
    second = workloads.build("lives", "-no-pie", "-falign-functions=256", name="second")
    data = tmp_path_factory.mktemp("life") / "perf.data"
    perfline("record", "-e", "cpu-clock", "-F", 2000, "-o", data, "--", first, "fully", second)
    return data


def burners(data):
    text = perfline("script", "-i", data, "-G", "-F", "comm,ip,sym,dso").stdout
    return Counter(re.findall(r"^ *(.+?) +[0-9a-f]+ (burn_\w+) \(.*/(\w+)\)$", text, re.MULTILINE))


def test_every_step_has_its_name_its_function_and_its_program(full_life):
    seen = burners(full_life)
    assert set(seen) == EXPECTED
    assert all(count in samples_in(STEP, 2000) for count in seen.values()), seen


def test_hiding_the_exec_flags_changes_no_sample(full_life, tmp_path):
    old = without_exec_flags(full_life, tmp_path / "old.data")
    assert perfline("script", "-i", old).stdout == perfline("script", "-i", full_life).stdout
    flagged, inferred = (perfline_json("info", "-i", path)["execs"] for path in (full_life, old))
    assert (flagged["flagged"], flagged["inferred"]) == (2, 0)
    assert (inferred["flagged"], inferred["inferred"]) == (0, 2)


@needs_root
@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_samples_inside_execve_keep_their_caller_in_static_programs(
    can_record, workloads, call_graph
):
    first = workloads.build("lives", "-static", name="first")
    second = workloads.build("lives", "-static", "-falign-functions=4096", name="second")
    sampling = ("-e", "cpu-clock", "-F", 4000, "--call-graph", call_graph)
    perfline("record", *sampling, "--", first, "again", second, 200)
    callers = Counter()
    for sample in perfline("script", "-F", "comm,ip,sym,dso").stdout.split("\n\n"):
        # The first exec is the recorder's own, from an address far above a static program's.
        caller = re.search(r"^\t *[0-9a-f]{1,8} (\S+) \(.*?(\w+)\]?\)$", sample, re.MULTILINE)
        if caller and " load_elf_binary " in sample:
            callers["execve" in caller[1]] += 1
    assert callers[True] >= 20
    assert callers[False] <= most_strays(callers.total(), 0.002)
