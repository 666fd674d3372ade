"""What other programs ask of `record`: the control channel, filters, registers and half stacks."""

import os
import re
from collections import Counter

import pytest
from bounds import samples_in
from harness import PERFLINE, needs_root, needs_x86_64, perf, perfline, run
from recorder_harness import CLOCK, QUICK, as_user, running, samples
from stand_ins import StandIn

pytestmark = pytest.mark.usefixtures("can_record")


def say(command):
    """Starts no process: the kernel can miss a switch that meets a fork."""
    return f"echo {command} >ctl; read -r reply <ack; echo $reply >>acks"


def controlled(script, *flags, tool=perfline):
    os.mkfifo("ctl")
    os.mkfifo("ack")
    return tool("record", *flags, "--control", "fifo:ctl,ack", "sh", "-c", script)


def test_only_what_runs_between_enable_and_disable_is_sampled(workloads):
    one, two, three = (workloads.build("one_burn", name=name) for name in ("one", "two", "three"))
    script = f"{one} 30; {say('enable')}; {two} 60; {say('disable')}; {three} 30"
    done = controlled(script, *QUICK, "-D", "-1")
    burned = Counter(sample.comm for sample in samples() if "burn" in sample.symbols)
    assert set(burned) == {"two"}
    assert burned["two"] in samples_in(60, 1000)
    assert open("acks").read() == "ack\n" * 2
    assert re.findall("^Events (.*)", done.stderr, re.MULTILINE) == ["enabled", "disabled"]


@pytest.mark.parametrize("reader", [perfline, perf])
def test_an_exec_while_the_events_are_off_is_named(reader):
    late = "sh -c 'echo enable >ctl; read r <ack; i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done'"
    os.symlink("/bin/sh", "latesh")
    controlled(f"{say('disable')}; exec ./late{late}", *CLOCK, "--all-user")
    lines = reader("script", "-G", "-F", "comm,ip,dso").stdout.splitlines()
    after = [line for line in lines if line.split()[0] == "latesh"]
    assert len(after) > 5
    assert not [line for line in after if "[unknown]" in line]


def test_one_event_is_switched_by_its_name(workloads):
    script = "; ".join([*map(say, ("enable task-clock", "enable nothing", "evlist -F")), "$0 40"])
    script = script.replace("$0", str(workloads.build("one_burn")))
    done = controlled(script, "-e", "cpu-clock,task-clock", "-F", 500, "--all-user", "-D", "-1")
    assert set(perfline("script", "-F", "event").stdout.split()) == {"task-clock:"}
    assert 'there is no event "nothing"' in done.stderr
    assert "cpu-clock: sample_freq=500\ntask-clock: sample_freq=500\n" in done.stderr


def test_one_name_switches_the_events_of_every_kind_of_core(workloads):
    machine, program = StandIn("hybrid", workloads), workloads.build("one_burn")
    runs = [f"taskset -c {cpu} {program} 30" for cpu in (machine.big_cpu, machine.small_cpu)]
    script = "; ".join([say("enable cycles"), *runs])
    controlled(script, "-e", "cycles", "-D", "-1", "--call-graph", "none", tool=machine.perfline)
    events = perfline("script", "-F", "event").stdout
    assert set(re.findall(r"(\w+)/cycles", events)) == {"cpu_core", "cpu_atom"}


def test_inherited_descriptors_carry_ping_and_stop():
    (commands, to_recorder), (from_recorder, acks) = os.pipe(), os.pipe()
    argv = (PERFLINE, "record", *QUICK, "--control", f"fd:{commands},{acks}", "sleep", 60)
    with running(*argv, pass_fds=(commands, acks)) as recorder:
        os.close(acks)
        for command in (b"ping\n", b"dance\nstop"):
            assert recorder.poll() is None
            os.write(to_recorder, command)
            assert os.read(from_recorder, 100) == b"ack\n\0"
        assert recorder.wait(30) == 0
        assert '"dance" is no command' in recorder.stderr.read()
    for fd in (commands, to_recorder, from_recorder):
        os.close(fd)


@needs_root
def test_the_kernel_applies_each_filter_to_its_own_event():
    if perfline("record", "-e", "syscalls:sys_enter_close", "true", check=False).returncode:
        pytest.skip("needs tracepoints of system calls")
    writes = (
        "import os; [os.write(1, b'x' * size) for size in range(1, 10)]; os.fsync(os.open('.', 0))"
    )
    events = ("-e", "syscalls:sys_enter_write", "--filter", "count > 3", "--filter", "count < 7")
    perfline("record", *events, "-e", "syscalls:sys_enter_fsync", "/usr/bin/python3", "-c", writes)
    text = perfline("script", "-G").stdout
    assert [int(count, 16) for count in re.findall(r"count(?:: |=)(\w+)", text)] == [4, 5, 6]
    assert text.count("sys_enter_fsync") == 1
    done = perfline("record", *events[:3], "colour == 3", "true", check=False)
    assert done.returncode and 'refuses the filter "colour == 3"' in done.stderr


@needs_x86_64
@pytest.mark.parametrize("flags", [("-I",), ("--intr-regs=ip,SP", "-d", "--call-graph", "none")])
def test_the_registers_at_the_interrupt_are_those_that_perf_reads(workloads, flags):
    perfline("record", *CLOCK, "--all-user", *flags, workloads.build("one_burn"), 20)
    ours = perfline("script", "-G", "-F", "ip,iregs").stdout
    assert ours and ours == perf("script", "-G", "-F", "ip,iregs").stdout
    for line in ours.splitlines():
        assert f" IP:0x{line.split()[0]} " in line


@needs_root
@pytest.mark.parametrize("side", ["user", "kernel"])
def test_a_stack_can_be_kept_to_one_side(side):
    copy = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=20")
    perfline("record", *CLOCK, f"--{side}-callchains", *copy)
    frames = re.findall(r"^\t.*", perf("script", "-F", "ip,dso").stdout, re.MULTILINE)
    assert {int(frame.split()[0], 16) >> 63 for frame in frames} == {side == "kernel"}


@pytest.mark.parametrize("flags", [(), ("--all-user",)])
def test_a_clock_has_no_branches_and_the_error_says_so_to_any_user(flags):
    with as_user(PERFLINE) as (options, (copy,)):
        done = run(copy, "record", *CLOCK, "-b", *flags, "true", check=False, **options)
        if run(copy, "record", *CLOCK, "true", check=False, **options).returncode:
            pytest.skip("an ordinary user may not record here")
    assert done.returncode > 0
    assert "records no such branches" in done.stderr
