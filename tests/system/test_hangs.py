"""Threads that are blocked already: `stacks`, and their waits in a recording."""

import contextlib
import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import (
    PERFLINE,
    ROOT,
    WORKLOADS,
    needs_root,
    needs_tool,
    needs_x86_64,
    perf,
    perfline,
    perfline_json,
    run,
)
from recorder_harness import (
    as_user,
    recording,
    running,
    samples,
    wait_for_cpu,
    wait_until,
)
from test_promises import assert_kept, key_paths

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
YAMA_SCOPE = int(YAMA.read_text()) if YAMA.exists() and os.geteuid() else 0
pytestmark = [
    needs_x86_64,
    pytest.mark.skipif(YAMA_SCOPE > 1, reason="needs the right to trace"),
]
needs_any_process = pytest.mark.skipif(YAMA_SCOPE > 0, reason="needs the right to trace a sibling")
slow = pytest.mark.slow

# By construction: see tests/workloads/hangs.c.
OWNERS = {
    "first": "second",
    "second": "third",
    "third": "first",
    "bystander": "second",
    "patient": "impatient",
    "impatient": "patient",
    "queuer": "holder",
    "twice": "twice",
    "orphaned": None,
}
CALLEES = {
    "fixed": "fixed_frame",
    "pointed": "fixed_frame",
    "growing": "growing_frame",
    "again": "growing_frame",
    "jumping": "growing_frame",
}


def tasks_of(pid):
    return list(Path(f"/proc/{pid}/task").iterdir())


def tid_named(pid, name):
    return next(int(t.name) for t in tasks_of(pid) if (t / "comm").read_text() == f"{name}\n")


def switches_of(pid):
    """By tid, for the threads that sleep."""
    found = {}
    for task in tasks_of(pid):
        status = (task / "status").read_text()
        if "\nState:\tS" in status:
            found[task.name] = re.findall(r"ctxt_switches:\t(\d+)", status)
    return found


def wait_for_sleep(pid, awake=0):
    """A thread that has been woken is never in state S, so two equal looks show one instant."""

    def is_calm():
        before = switches_of(pid)
        return len(before) == len(tasks_of(pid)) - awake and before == switches_of(pid)

    wait_until(is_calm, "the threads to block")


@contextlib.contextmanager
def hung(*argv, awake=0, **options):
    with running(*argv, **options) as child:
        assert child.stdout.readline() == "started\n"
        if awake is not None:
            wait_for_sleep(child.pid, awake)
        yield child


@pytest.fixture
def hangs(workloads):
    return workloads.build("hangs", "-O2")


def by_name(dump):
    """Each thread with the fields of its group, and its functions from the leaf."""
    return {
        thread["comm"]: thread | stack | {"functions": [f["function"] for f in stack["frames"]]}
        for stack in dump["stacks"]
        for thread in stack["threads"]
    }


def own_functions(thread, program="hangs"):
    return [f["function"] for f in thread["frames"] if f["object"] == program and not f["inlined"]]


def folded(*flags):
    done = perfline("export", "--format", "folded", "--time-spent", "waiting", *flags)
    pairs = (line.rsplit(" ", 1) for line in done.stdout.splitlines())
    return {stack: int(weight) for stack, weight in pairs}, done.stderr


def under(stacks, calls):
    return sum(weight for stack, weight in stacks.items() if calls in stack)


def assert_owners(dump):
    threads = by_name(dump)
    waiting = {name: thread["mutex"] for name, thread in threads.items() if thread["mutex"]}
    assert {name: mutex["owner_comm"] for name, mutex in waiting.items()} == OWNERS
    assert waiting["orphaned"]["owner_is"] == "exited"
    assert waiting["first"]["address"] == waiting["bystander"]["address"]
    cycles = [("first", "second", "third"), ("twice",)]
    assert sorted(sorted(found["tids"]) for found in dump["deadlocks"]) == sorted(
        sorted(threads[name]["tid"] for name in cycle) for cycle in cycles
    )
    assert {name for name, mutex in waiting.items() if mutex["deadlock"]} == {*cycles[0], "twice"}


@pytest.mark.parametrize("kind", ["plain", "recursive", "checked", "robust"])
def test_each_mutex_has_its_owner_and_only_an_endless_cycle_is_a_deadlock(hangs, kind):
    with hung(hangs, "locks", kind) as child:
        assert_owners(perfline_json("stacks", "-p", child.pid))


@needs_root
@needs_tool("unshare")
def test_owners_are_found_in_another_pid_namespace(hangs):
    if run("unshare", "--pid", "--fork", "true", check=False).returncode:
        pytest.skip("needs pid namespaces")
    with hung("unshare", "--pid", "--kill-child", hangs, "locks") as child:
        pid = int(Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text())
        wait_for_sleep(pid)
        assert_owners(perfline_json("stacks", "-p", pid))


def test_no_json_key_goes_away(hangs):
    with hung(hangs, "locks") as child:
        keys = key_paths(perfline_json("stacks", "-p", child.pid), "stacks")
    assert_kept("stacks_json_keys.txt", set(keys))


def test_the_text_tells_the_cycle_and_groups_equal_stacks(hangs):
    with hung(hangs, "locks") as child:
        text = perfline("stacks", "-p", child.pid).stdout
    assert "13 threads, 12 distinct stacks" in text
    assert re.search(r"first \(\d+\) waits for mutex 0x\w+, held by second \(\d+\)\n", text)
    assert re.search(r"2 threads blocked: queuer \(\d+\), queuer \(\d+\)\n  2 of them wait", text)
    assert text.count("Deadlock:") == 2


@pytest.mark.parametrize(
    "flags", [("-O2",), ("-O0",), ("-O2", "-fomit-frame-pointer")], ids=" ".join
)
def test_records_of_calls_that_have_returned_do_not_mislead_the_scan(workloads, flags):
    with hung(workloads.build("hangs", *flags), "frames") as child:
        threads = by_name(perfline_json("stacks", "-p", child.pid))
    for name, callee in CALLEES.items():
        kept = ["jumper"] if name == "jumping" and "-O0" in flags else []
        assert own_functions(threads[name]) == [callee, *kept, name, "enter"]
        assert not threads[name]["cut"]
    # alloca() needs a frame pointer in any build.
    assert threads["growing"]["inferred"]
    assert threads["fixed"]["inferred"] == ("-fomit-frame-pointer" not in flags)


@slow
@needs_tool("musl-gcc")
@pytest.mark.parametrize("linking", ["-static", "-pie"])
@pytest.mark.parametrize("pointers", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_nor_in_a_c_library_without_tables(linking, pointers):
    flags = ("-D_GNU_SOURCE", "-O2", "-g", linking, pointers)
    run("musl-gcc", *flags, WORKLOADS / "hangs.c", "-o", "hangs")
    with hung("./hangs", "frames") as child:
        threads = by_name(perfline_json("stacks", "-p", child.pid))
    for name, callee in CALLEES.items():
        assert f";read;{callee};{name};enter;" in ";".join(map(str, threads[name]["functions"]))


def test_a_sleeper_is_not_woken_and_a_runner_runs_on(hangs):
    with hung(hangs, "busy", awake=1) as child:
        before = switches_of(child.pid)
        unstopped = by_name(perfline_json("stacks", "-p", child.pid, "--no-stop"))
        threads = by_name(perfline_json("stacks", "-p", child.pid))
        assert switches_of(child.pid) == before
        wait_for_cpu(child.pid, 0.01)
    assert (threads["spinner"]["state"], threads["poller"]["state"]) == ("running", "blocked")
    assert own_functions(threads["spinner"]) == ["spinner", "enter"]
    assert own_functions(threads["poller"]) == ["poller", "enter"]
    assert not unstopped["spinner"]["frames"]
    assert unstopped["poller"] == threads["poller"]


def test_what_cannot_be_read_is_refused_with_a_remedy(hangs):
    assert "-p" in perfline("stacks", check=False).stderr
    assert "there is no process" in perfline("stacks", "-p", 2**31 - 1, check=False).stderr
    if os.geteuid():
        return
    with hung(hangs, "frames") as child, as_user(PERFLINE) as (options, (tool,)):
        done = run(tool, "stacks", "-p", child.pid, check=False, **options)
    assert done.returncode == 1
    assert "you may not read" in done.stderr and "sudo" in done.stderr


def test_a_filter_that_kills_for_reading_memory_is_told_and_not_set_off(
    can_record, workloads, hangs
):
    sandbox = (workloads.build("sandbox", "-DFILTERED=SYS_process_vm_readv"), "kill", PERFLINE)
    with hung(hangs, "locks") as child:
        refused = run(*sandbox, "stacks", "-p", child.pid, check=False)
        recorded = run(*sandbox, "record", "--off-cpu", "-p", child.pid, "--duration", "100ms")
    assert refused.returncode == 1
    assert "seccomp" in refused.stderr and "seccomp" in recorded.stderr


def test_python_has_its_frames_asleep_and_running():
    with hung(sys.executable, WORKLOADS / "hangs_in_python.py", stdin=subprocess.PIPE) as child:
        threads = by_name(perfline_json("stacks", "-p", child.pid))
        child.stdin.close()
        wait_for_cpu(child.pid, 0.01)
        later = by_name(perfline_json("stacks", "-p", child.pid))
    (main,) = (name for name, thread in threads.items() if thread["tid"] == child.pid)
    assert own_functions(threads["the transfer"], "[python]")[:2] == ["take", "transfer"]
    assert own_functions(threads["the audit"], "[python]")[:2] == ["take", "audit"]
    assert own_functions(threads[main], "[python]") == ["await_input", "<module>"]
    assert own_functions(later[main], "[python]") == ["spin", "<module>"]


def wait_for_thread(pid, function):
    """A runtime has threads that never rest. Gives the stacks once one is blocked there."""
    dump = {}

    def is_there():
        dump.update(perfline_json("stacks", "-p", pid))
        blocked = (stack for stack in dump["stacks"] if stack["state"] == "blocked")
        return any(frame["function"] == function for stack in blocked for frame in stack["frames"])

    wait_until(is_there, f"a thread to block in {function}")
    return dump


@slow
@needs_any_process
@needs_tool("javac")
def test_java_has_its_frames():
    run("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", WORKLOADS / "java/Hangs.java")
    with hung("java", "-cp", ".", "Hangs", awake=None, stdin=subprocess.PIPE) as child:
        threads = by_name(wait_for_thread(child.pid, "java.io.FileInputStream.readBytes"))
    assert own_functions(threads["the audit"], "[java]")[:2] == ["Hangs.take", "Hangs.audit"]
    assert "Hangs.idle" in threads["a name of over fifteen bytes"]["functions"]
    assert "Hangs.awaitInput;Hangs.main" in ";".join(own_functions(threads["main"], "[java]"))


@slow
@needs_any_process
@needs_tool("node")
def test_javascript_has_its_frames():
    if not re.match(r"v2[024]\.", run("node", "--version").stdout):
        pytest.skip("needs Node 20, 22 or 24")
    with hung("node", WORKLOADS / "node/hangs.js", awake=None) as child:
        dump = wait_for_thread(child.pid, "awaitNobody")
    (main,) = (s for s in dump["stacks"] if s["threads"][0]["tid"] == child.pid)
    assert own_functions(main, "[javascript]")[:2] == ["awaitNobody", "transfer"]


@slow
@needs_tool("gdb")
@pytest.mark.parametrize("pointers", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_the_frames_are_those_of_gdb(workloads, pointers, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    import hangs as benchmark

    with hung(workloads.build("hangs", "-O2", pointers), "crowd", 60) as child:
        ours = benchmark.frames_by_perfline(PERFLINE, child.pid)
        assert len(ours) == 61
        assert ours == benchmark.frames_by_gdb(child.pid)


@pytest.mark.parametrize(
    "call_graph", ["dwarf", *(pytest.param(way, marks=slow) for way in ("fp", "raw"))]
)
def test_threads_that_were_blocked_before_a_recording_have_their_stacks(
    can_record, hangs, call_graph
):
    with hung(hangs, "frames") as child:
        before = switches_of(child.pid)
        with recording("--off-cpu", "--call-graph", call_graph, "-p", child.pid):
            wait_until(lambda: len(samples()) == 6, "the stacks")
        assert switches_of(child.pid) == before
    stacks, notices = folded()
    # Each of the six has waited throughout, under one stack.
    assert len(stacks) == 6 and len(set(stacks.values())) == 1
    for name, callee in CALLEES.items():
        assert under(stacks, f"enter;{name};{callee};")
    assert "100.0% of the waiting time has an inferred stack" in notices
    assert [wait["inferred"] for wait in perfline_json("waits")["waits"]] == [True] * 6
    assert sum("growing_frame" in sample.symbols for sample in samples(reader=perf)) == 3


def test_only_the_thread_that_was_named_is_read(can_record, hangs):
    with hung(hangs, "frames") as child:
        with recording("--off-cpu", "-t", tid_named(child.pid, "fixed")):
            wait_until(samples, "the stack")
    assert [stack.split(";")[0] for stack in folded()[0]] == ["fixed"]


def test_a_wait_that_began_in_the_delay_has_its_stack(can_record, hangs):
    with recording("--off-cpu", "-D", "200", hangs, "frames"):
        wait_until(lambda: has_frame("perf.data", "again"), "the stack")
    assert under(folded()[0], "enter;again;growing_frame")


def test_each_piece_has_the_stacks_of_the_waits_that_go_on(can_record, hangs):
    def pieces():
        return sorted(Path().glob("perf.data.*[0-9]"))

    with hung(hangs, "frames") as child:
        with recording("--off-cpu", "--switch-output", "-p", child.pid) as recorder:
            wait_until(lambda: len(samples()) == 6, "the stacks")
            recorder.send_signal(signal.SIGUSR2)
            wait_until(pieces, "the first piece")
    assert under(folded("-i", pieces()[-1])[0], "enter;again;growing_frame")


def test_a_deadlock_that_forms_in_a_recording_is_stored_before_its_end(can_record, hangs):
    def notices():
        return perfline("report", "--stdio", check=False).stderr

    with recording("--off-cpu", hangs, "locks") as recorder:
        wait_until(lambda: notices().count("deadlock in") == 2, "both deadlocks")
    for text in (recorder.messages, notices()):
        assert text.count("deadlock in") == 2
        assert re.search(r"first \(\d+\) waits for a mutex held by second \(", text)
        assert re.search(r"twice \(\d+\) waits for a mutex that it holds itself", text)
    listed = perfline_json("waits")
    mutexes = {wait["comm"]: wait["mutex"] for wait in listed["waits"] if wait["mutex"]}
    assert {name: mutexes[name]["owner_comm"] for name in ("first", "second", "third")} == {
        name: OWNERS[name] for name in ("first", "second", "third")
    }
    assert len(listed["deadlocks"]) == 2
    assert re.search(r"first .*\[deadlock\] held by second", perfline("waits", "-n", 0).stdout)


def has_frame(data, function):
    return function in perfline("script", "-f", "-i", data, "-F", "ip,sym", check=False).stdout


def test_an_ordinary_user_gets_each_long_wait_under_its_own_stack(can_record, hangs):
    with as_user(PERFLINE, hangs) as (options, (tool, program)):
        data = Path(options["cwd"]) / "perf.data"
        argv = (tool, "record", "--off-cpu", program, "steps")
        with running(*argv, stdin=subprocess.PIPE, **options) as recorder:
            for function in ("first_step", "second_step"):
                wait_until(lambda f=function: has_frame(data, f), f"the stack of {function}")
                print(end="x", file=recorder.stdin, flush=True)
            recorder.send_signal(signal.SIGINT)
            messages = recorder.stderr.read()
        if "you may not sample" not in messages:
            pytest.skip("needs kernel.perf_event_paranoid at 2")
        stacks, notices = folded("-f", "-i", data)
    assert under(stacks, "main;first_step;") > 5e6 and under(stacks, "main;second_step;") > 5e6
    assert "waits shorter than about 10 ms have no stacks" in messages
    share = re.search(r"([\d.]+)% of the waiting time has no stack", notices)
    assert float(share[1] if share else 0) == pytest.approx(
        100 * under(stacks, "[no stack]") / sum(stacks.values()), abs=0.06
    )


def test_python_that_was_blocked_before_a_recording_has_its_frames(can_record):
    with hung(sys.executable, WORKLOADS / "hangs_in_python.py", stdin=subprocess.PIPE) as child:
        with recording("--off-cpu", "-p", child.pid):
            wait_until(lambda: len(samples()) == 3, "the stacks")
    stacks, _ = folded()
    for calls in (";transfer", ";audit", ";await_input"):
        assert under(stacks, calls), stacks


def wait_for_state(pid, state):
    status = Path(f"/proc/{pid}/status")
    wait_until(lambda: f"\nState:\t{state}" in status.read_text(), f"the state {state}")


@contextlib.contextmanager
def sleeper():
    with running("sleep", 120) as child:
        wait_until(lambda: Path(f"/proc/{child.pid}/comm").read_text() == "sleep\n", "its exec")
        wait_for_state(child.pid, "S")
        yield child


def states_of(pid):
    return [stack["state"] for stack in perfline_json("stacks", "-p", pid)["stacks"]]


@needs_any_process
def test_a_process_that_a_signal_has_stopped_is_said_to_be_and_stays_so(can_record):
    with sleeper() as child:
        child.send_signal(signal.SIGSTOP)
        wait_for_state(child.pid, "T")
        assert states_of(child.pid) == ["stopped"]
        done = perfline("stacks", "-p", child.pid)
        assert "1 thread stopped" in done.stdout and f"kill -CONT {child.pid}" in done.stderr
        with recording("--off-cpu", "-p", child.pid):
            wait_until(samples, "its stack")
            time.sleep(0.1)  # No shorter stop gets a notice.
        assert "\nState:\tT" in Path(f"/proc/{child.pid}/status").read_text()
    assert [wait["kind"] for wait in perfline_json("waits")["waits"]] == ["stopped"]
    assert f"process {child.pid} was still stopped" in perfline("waits").stderr


@needs_any_process
def test_the_tracer_of_a_stopped_process_is_named():
    ptrace_attach = 16
    with sleeper() as child:
        if ctypes.CDLL(None).ptrace(ptrace_attach, child.pid, None, None):
            pytest.skip("needs ptrace")
        os.waitpid(child.pid, 0)
        assert states_of(child.pid) == ["stopped"]
        assert f"by a tracer ({os.getpid()})" in perfline("stacks", "-p", child.pid).stderr


@needs_root
def test_root_is_not_sent_to_sudo_for_the_wakers_of_a_process_that_nothing_wakes(can_record):
    with sleeper() as child, recording("--off-cpu", "-p", child.pid) as recorder:
        wait_until(samples, "its stack")
    if "wakers" in recorder.messages:
        pytest.skip("needs the tracepoint of wake-ups")
    done = perfline("waits")
    assert "[still waiting]" in done.stdout and "wakers" not in done.stderr
