"""Stacks of code without frame pointers, as `record` unwinds them and as the readers do."""

import os
from itertools import dropwhile
from types import SimpleNamespace

import pytest
from bounds import fewest_in, most_strays
from harness import needs_root, needs_x86_64, perf, perfline, perfline_json

KERNEL_START = 0xFFFF000000000000
FEWEST_AT_A_BOTTOM = fewest_in(60)
pytestmark = pytest.mark.usefixtures("can_record")


@pytest.fixture(scope="module")
def program(workloads):
    return workloads.build("stacks", "-O2", "-fomit-frame-pointer")


def read_frames(path, tool=perfline):
    text = tool("script", "-i", path, "-F", "ip,sym", "--no-inline", "--max-stack", "999").stdout
    blocks = (block.strip().splitlines() for block in text.split("\n\n"))
    return [[(int(line.split()[0], 16), line.split()[1]) for line in block] for block in blocks]


def read_stacks(path, tool=perfline):
    """The user frames' names, leaf first."""
    stacks = read_frames(path, tool)
    return [[name for address, name in stack if address < KERNEL_START] for stack in stacks]


def below(stacks, leaf, fewest=FEWEST_AT_A_BOTTOM):
    """The callers of `leaf` that are the workload's own."""
    own = {"descend", "on_signal", "send_signal", "in_thread", "main", "_start"}
    own |= {"left", "right", "plunge", "replace_self"}
    found = [stack[stack.index(leaf) + 1 :] for stack in stacks if leaf in stack]
    assert len(found) >= fewest
    return {tuple(name for name in stack if name in own) for stack in found}


SIGNAL = ("on_signal", "send_signal", *["descend"] * 11, "main", "_start")


@pytest.fixture(scope="module")
def recorded(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("stacks") / "perf.data"
    done = perfline("record", "-o", path, "--", program, "all")
    return SimpleNamespace(path=path, stacks=read_stacks(path), notices=done.stderr)


def test_a_stack_leads_through_a_signal_to_the_start(recorded):
    assert below(recorded.stacks, "bottom_of_signal") == {SIGNAL}


def test_a_thread_has_its_own_root(recorded):
    assert below(recorded.stacks, "bottom_of_thread") == {(*["descend"] * 4, "in_thread")}


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_deep_stack_is_completed_with_its_own_callers(recorded, side):
    whole = (*["descend"] * 101, side, "main", "_start")
    assert below(recorded.stacks, f"bottom_of_{side}") == {whole}


def test_a_stack_that_no_sample_has_seen_is_cut_and_said_to_be(recorded):
    callers = below(recorded.stacks, "bottom_of_plunge")
    assert {name for stack in callers for name in stack} == {"descend"}
    assert "cut short" in recorded.notices
    assert "dwarf,65528" in recorded.notices
    assert "cut short" in perfline("report", "--stdio", "-i", recorded.path).stdout


@needs_x86_64
def test_a_coroutine_has_its_own_root(program):
    perfline("record", "--", program, "coroutine")
    assert below(read_stacks("perf.data"), "bottom_of_thread") == {(*["descend"] * 4, "in_thread")}
    assert perfline_json("report")["doubt"]["cut_percent"] < 50


def test_raw_copies_give_a_reader_the_same_stacks(program):
    perfline("record", "--call-graph", "raw", "--", program, "coroutine")
    assert below(read_stacks("perf.data"), "bottom_of_thread") == {(*["descend"] * 4, "in_thread")}
    assert os.path.getsize("perf.data") > 10 * 4096


def test_raw_copies_without_their_files_blame_the_files(tmp_path):
    perfline("record", "--call-graph", "raw,512", "-e", "page-faults", "-c", 1, "--", "true")
    text = perfline("report", "--symfs", tmp_path).stdout
    assert "cut short: they end in code whose file is missing" in text
    assert "neither unwind tables" not in text


def test_perf_reads_the_callchains(recorded):
    assert below(read_stacks(recorded.path, perf), "bottom_of_signal") == {SIGNAL}


@needs_root
def test_a_context_switch_has_the_stack_that_waited(program):
    perfline("record", "-e", "context-switches", "-c", "1", "--", program, "nap")
    # Of its 20 naps, one that is over before the scheduler is reached makes no switch.
    callers = below(read_stacks("perf.data"), "nap", 20 - most_strays(20, 0.05))
    assert callers == {(*["descend"] * 3, "main", "_start")}


@needs_root
def test_a_sample_inside_execve_keeps_its_caller(program):
    perfline("record", "-F", "10000", "--", program, "exec", "150")
    inside = [s for s in read_frames("perf.data") if any(n == "load_elf_binary" for _, n in s)]
    if len(inside) < 10:
        pytest.skip("needs the kernel's symbols")
    inside = [[name for address, name in stack if address < KERNEL_START] for stack in inside]
    # The first exec is the recorder's, whose code is not in the file. It tears down a copy of
    # the recorder's memory, which takes long under a sanitizer.
    inside = list(dropwhile(lambda stack: stack == ["[unknown]"], inside))
    # In its last moments the call already has the new program's registers.
    stacks = [stack for stack in inside if "execve" in stack[0]]
    assert len(inside) - len(stacks) <= most_strays(len(inside), 0.03)
    # The old stack is gone by then, unless an earlier sample of the same call has seen it.
    assert below([s for s in stacks if len(s) > 1], stacks[0][0], 10) == {
        ("replace_self", "main", "_start")
    }


@pytest.mark.slow
def test_perfs_own_copies_unwind_as_perf_unwinds_them(program):
    flags = ("-e", "cpu-clock:u", "-F", "999", "--call-graph", "dwarf,16384", "-o", "perf.data")
    perf("record", *flags, program, "all")
    ours, theirs = read_frames("perf.data"), read_frames("perf.data", perf)
    assert below(read_stacks("perf.data"), "bottom_of_signal") == {SIGNAL}
    pairs = [
        (a, b) for a, b in zip(ours, theirs, strict=True) if a and a[0][1] == "bottom_of_thread"
    ]
    assert len(pairs) >= FEWEST_AT_A_BOTTOM
    assert all([at for at, _ in a] == [at for at, _ in b][: len(a)] for a, b in pairs)
