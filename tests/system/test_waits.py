"""Single waits and their wakers, in programs whose threads wait for each other in known ways."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from harness import (
    PERFLINE,
    WORKLOADS,
    needs_root,
    needs_tool,
    needs_x86_64,
    perf,
    perfline,
    perfline_json,
    run,
)
from recorder_harness import NOBODY, as_user, command_of, recording, running, wait_until

pytestmark = pytest.mark.usefixtures("can_record")
MS = 10**6


@pytest.fixture(scope="module")
def has_wakers(can_record):
    if "sched:sched_waking" not in perfline("list", "sched_waking", check=False).stdout:
        pytest.skip("needs tracefs")


@pytest.fixture(scope="module")
def handover(workloads):
    return workloads.build("handover")


@pytest.fixture(scope="module")
def chain(has_wakers, handover, tmp_path_factory):
    data = tmp_path_factory.mktemp("chain") / "perf.data"
    perfline("record", "--off-cpu", "-o", data, handover, "chain")
    return data


def waits_in(function, *flags):
    """Those that blocked there, longest first. A file that is being written may not open yet."""
    found = json.loads(perfline("waits", "--json", *flags, check=False).stdout or "{}")
    return [w for w in found.get("waits", ()) if function in w["stack"] and w["kind"] != "cpu"]


def woken_from(waits, function):
    return [wait for wait in waits if wait["waker"] and function in wait["waker"]["stack"]]


@needs_root
def test_each_wait_has_its_kind_and_its_waker(chain):
    def summary(function, thread):
        wait = waits_in(function, "-i", chain, "--comms", thread)[0]
        return wait["kind"], wait["waker"]["kind"], wait["waker"]["comm"]

    assert summary("want", "main") == ("lock", "thread", "holder")
    assert summary("ask", "holder") == ("pipe or socket", "thread", "server")
    assert summary("nap", "server") == ("sleep", "timer", "[timer]")
    assert summary("wait4", "main") == ("child", "exit", "server")
    (lock,) = woken_from(waits_in("want", "-i", chain), "hold")
    assert lock["duration"] > 120 * MS
    assert lock["site"]["symbol"] == "want"
    (across,) = woken_from(waits_in("hold", "-i", chain), "answer")
    assert across["waker"]["pid"] != across["pid"]


@needs_root
def test_the_chain_leads_to_the_cause_and_shows_the_cost_inside_the_lock(chain):
    flags = ("waits", "-i", chain, "-S", "want")
    links = perfline_json(*flags)["chain"]
    assert [link["wait"]["comm"] for link in links] == ["main", "holder", "server"]
    inside = links[0]["meanwhile"]
    assert sum(part["duration"] for part in inside) == pytest.approx(
        links[0]["wait"]["waker"]["time"] - links[0]["wait"]["start"], rel=0.001
    )
    assert next(p for p in inside if p["kind"] == "running")["site"]["symbol"] == "burn_inside"
    text = perfline(*flags, "--chain").stdout
    assert text.index("woken by holder") < text.index("woken by server") < text.index("[timer]")
    assert "there is no wait 99" in perfline(*flags, "--chain", 99, check=False).stderr


@needs_root
def test_an_idle_pool_is_set_apart(chain):
    assert waits_in("await_work", "-i", chain)[0]["idle"]
    assert not waits_in("want", "-i", chain)[0]["idle"]
    longest = perfline("waits", "-i", chain, "--min-duration", "100ms", "--idle").stdout
    assert "await_work" in longest.partition("By call site")[0]
    listed, _, apart = perfline("waits", "-i", chain).stdout.partition("Idle, and set apart")
    assert "lock, idle" not in listed and "await_work" in apart


@needs_root
def test_the_report_and_the_firefox_export_name_the_waker(chain):
    rows = perfline("report", "-i", chain, "--stdio", "-g", "none", "-s", "comm,waker").stdout
    pairs = {tuple(line.split()[-2:]) for line in rows.splitlines() if "%" in line}
    assert {("main", "holder"), ("holder", "server"), ("server", "[timer]")} <= pairs
    exported = json.loads(perfline("export", "--format", "firefox", "-i", chain).stdout)
    markers = next(t for t in exported["threads"] if t["name"] == "main (waiting)")["markers"]
    (at,) = (i for i, d in enumerate(markers["data"]) if (d["site"], d["kind"]) == ("want", "lock"))
    assert markers["data"][at]["waker"] == "holder"
    assert "hold <" in markers["data"][at]["wakerStack"]
    assert markers["endTime"][at] - markers["startTime"][at] > 120
    assert exported["shared"]["stringArray"][markers["name"][at]] == "Stall"


@needs_root
def test_wakers_are_no_samples_to_any_reader(chain):
    assert perf("evlist", "-i", chain).stdout.split()[1:] == ["context-switches"]
    theirs = perf("script", "-i", chain, "-F", "event").stdout.split()
    assert len(theirs) == perfline_json("info", "-i", chain)["samples"]


@needs_root
def test_a_call_site_with_no_symbol_is_explained(handover, chain):
    run("strip", "-R", ".note.gnu.build-id", "-o", "bare", handover)
    perfline("record", "--off-cpu", "./bare", "chain")
    assert re.search(r"call site has no symbol: \S+/bare is stripped \(", perfline("waits").stderr)
    assert "no symbol" not in perfline("waits", "-i", chain, "-S", "want").stderr


def test_a_bare_process_id_is_led_to_its_flag():
    assert "write: --pid 812" in perfline("stacks", "812", check=False).stderr
    assert "--pid" not in perfline("stacks", "812x", check=False).stderr


def test_wakers_cannot_be_left_out_where_no_waits_are_recorded():
    done = perfline("record", "--no-wakers", "true", check=False)
    assert done.returncode and "Add --off-cpu" in done.stderr


@needs_root
def test_wakers_can_be_left_out(handover):
    perfline("record", "--off-cpu", "--no-wakers", handover, "chain")
    assert [wait["waker"] for wait in waits_in("want")] == [None]
    assert "names no wakers" in perfline("waits").stderr


@pytest.mark.slow
@needs_root
def test_attached_and_in_pieces(has_wakers, handover):
    flags = ("--off-cpu", "--keep", "1h", "--switch-output=signal", "-o", "kept")

    def count(path):
        return len(woken_from(waits_in("want", "-i", path), "hold"))

    with (
        running(handover, "rounds", "-") as target,
        running(PERFLINE, "record", *flags, "-p", target.pid) as recorder,
    ):
        wait_until(lambda: count("kept"), "a waker")
        recorder.send_signal(signal.SIGUSR2)
        wait_until(lambda: len(list(Path("kept").glob("*.data*"))) > 1, "the next piece")
        last = max(Path("kept").glob("*.data*"))
        wait_until(lambda: count(last), "a waker in that piece")
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(30) == 0
    assert count("kept") > count(max(Path("kept").glob("*.data*"))) > 0


@pytest.mark.slow
@needs_root
def test_a_waker_that_is_not_recorded_is_outside(has_wakers, handover):
    os.mkfifo("fifo")
    with recording("--off-cpu", handover, "rounds", "fifo"):
        wait_until(lambda: waits_in("ask"), "the wait to begin")
        assert waits_in("ask")[0]["open"]
        Path("fifo").write_text("x")
        wait_until(lambda: not waits_in("ask")[0]["open"], "the wait to end")
    waker = waits_in("ask")[0]["waker"]
    assert (waker["kind"], waker["stack"]) == ("outside", [])


@needs_root
def test_a_sleep_that_began_before_the_delay_is_not_blamed_on_the_outside(has_wakers):
    perfline("record", "--off-cpu", "--delay", 200, "sleep", 0.4)
    kinds = {w["waker"]["kind"] for w in perfline_json("waits")["waits"] if w["waker"]}
    assert "outside" not in kinds


@needs_root
def test_wakers_give_way_when_the_descriptors_run_out_unforeseen(has_wakers, workloads):
    """The recorder inherits so many open files that the events of only some threads fit."""
    events = 100 * os.sysconf("SC_NPROCESSORS_ONLN")
    limit = 9 * events + 200
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < limit:
        pytest.skip("the hard limit on open files is too low for this many CPUs")

    def fill():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
        for fd in range(3 * events + 200, limit):
            os.dup2(0, fd)

    with running(workloads.build("herd"), "idle", 100) as target:
        assert target.stdout.readline() == "ready\n"
        with recording("--off-cpu", "-p", target.pid, preexec_fn=fill, close_fds=False) as recorder:
            target.kill()
            assert recorder.wait(30) == 0
    assert "too many open files" in recorder.messages
    assert not any(wait["waker"] for wait in perfline_json("waits")["waits"])


@needs_root
def test_in_a_pid_namespace(has_wakers, handover):
    unshare = ("unshare", "--pid", "--fork", "--mount-proc")
    if run(*unshare, "true", check=False).returncode:
        pytest.skip("needs a pid namespace")
    run(*unshare, PERFLINE, "record", "--off-cpu", handover, "chain")
    assert len(woken_from(waits_in("want"), "hold")) == 1


@pytest.mark.slow
@needs_root
def test_a_loss_invents_no_wait(has_wakers, handover):
    """While the recorder is stopped, the threads wake many times unseen."""

    def sleeps(pid):
        status = Path(f"/proc/{pid}/status").read_text()
        return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.MULTILINE)[1])

    def await_sleeps(pid, count):
        goal = sleeps(pid) + count
        wait_until(lambda: sleeps(pid) >= goal, "more rounds")
        return time.monotonic_ns()

    with recording("--off-cpu", "-m", "128K", handover, "rounds", "-") as recorder:
        pid = command_of(recorder)
        await_sleeps(pid, 3)
        recorder.send_signal(signal.SIGSTOP)
        first, last = await_sleeps(pid, 10), await_sleeps(pid, 5)
        recorder.send_signal(signal.SIGCONT)
        await_sleeps(pid, 5)
    assert "records were lost" in recorder.messages
    done = perfline("waits", "--json")
    assert "waits are left out" in done.stderr
    waits = json.loads(done.stdout)["waits"]
    assert not [w for w in waits if w["start"] < first and w["start"] + w["duration"] > last]
    assert "outside" not in {w["waker"]["kind"] for w in waits_in("want") if w["waker"]}
    assert any(wait["start"] > last for wait in waits)
    assert "context-switches" in perf("script", "-F", "event").stdout


def test_an_ordinary_user_is_told_what_privilege_adds(handover):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("needs kernel.perf_event_paranoid at 2")
    with as_user(PERFLINE, handover) as (options, (tool, program)):
        run(tool, "record", "--off-cpu", program, "chain", **options)
        done = run(tool, "waits", "--json", **options)
    waits = json.loads(done.stdout)["waits"]
    assert next(w for w in waits if w["comm"] == "main")["duration"] > 110 * MS
    assert not any(wait["waker"] for wait in waits)
    assert "have no stack" in done.stderr and "With sudo" in done.stderr


@needs_root
def test_python_has_both_sides_of_a_lock(has_wakers):
    def stalls():
        return woken_from(waits_in("serve_request", "--min-duration", "10ms"), "flush_cache")

    with recording("--off-cpu", sys.executable, WORKLOADS / "contended.py"):
        wait_until(stalls, "both sides' functions")
    stall = stalls()[0]
    assert (stall["kind"], stall["idle"]) == ("lock", False)
    assert stall["waker"]["comm"] == "flusher"
    assert stall["waker"]["stack_age"] > 0
    assert any("sem_post" in name for name in stall["waker"]["native_stack"])


@pytest.mark.slow
@needs_root
@needs_x86_64
@needs_tool("javac")
def test_java_has_both_sides_of_a_monitor_and_of_a_lock(has_wakers):
    run("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", WORKLOADS / "java/Contended.java")
    perfline("record", "--off-cpu", "java", "Contended")
    for kind in ("Monitor", "Lock"):
        stalls = woken_from(waits_in(f"Contended.serveIn{kind}"), f"Contended.flushIn{kind}")
        assert {(s["kind"], s["idle"], s["waker"]["comm"]) for s in stalls} == {
            ("lock", False, "flusher")
        }
    own = perfline_json("waits", "--comms", "VM Thread")["waits"]
    assert next(wait for wait in own if wait["kind"] == "lock")["idle"]


@pytest.mark.slow
@needs_root
def test_postgresql_names_the_back_end_that_held_the_row(has_wakers):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs or not shutil.which("setpriv"):
        pytest.skip("needs PostgreSQL and setpriv")
    as_owner = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, NOBODY, NOBODY)
        psql = (programs / "psql", "-qAt", "-h", home, "-U", "me", "postgres")
        server = (programs / "postgres", "-D", f"{home}/db", "-k", home, "-h", "", "-F")
        update = "SELECT pg_backend_pid(); BEGIN; UPDATE t SET n = n + 1;\n"
        run(*as_owner, programs / "initdb", "-N", "-U", "me", "-A", "trust", "db", cwd=home)
        with recording("--off-cpu", "--duration", 60, "--", *as_owner, *server):
            wait_until(lambda: not run(*psql, "-c", "", check=False).returncode, "the server")
            run(*psql, "-c", "CREATE TABLE t AS SELECT 0 AS n")
            with running(*psql, stdin=subprocess.PIPE) as holder:
                print(update, "SELECT 'held';", file=holder.stdin, flush=True)
                holding = int(holder.stdout.readline())
                assert holder.stdout.readline() == "held\n"
                with running(*psql, "-c", "SELECT pg_backend_pid()", "-c", update) as waiter:
                    locks = (*psql, "-c", "SELECT pid FROM pg_locks WHERE NOT granted")
                    wait_until(lambda: run(*locks).stdout, "the second client to block")
                    blocked = int(run(*locks).stdout)
                    holder.communicate("SELECT pg_sleep(2); COMMIT;", timeout=30)
                    assert waiter.wait(30) == 0
    # Its check for a deadlock wakes it once, after a second.
    waits = waits_in("ProcSleep")
    assert {(w["pid"], w["kind"], w["idle"]) for w in waits} == {(blocked, "lock", False)}
    assert sum(wait["duration"] for wait in waits) > 1900 * MS
    assert [w["waker"]["pid"] for w in woken_from(waits, "LockReleaseAll")] == [holding]


@needs_root
def test_a_mutex_that_a_fork_inherited_is_held_by_the_parent():
    script = (
        "import ctypes, os, signal\n"
        "libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(64)\n"
        "libc.pthread_mutex_lock(mutex)\n"
        "child = os.fork()\n"
        "signal.alarm(30)\n"
        "child or libc.pthread_mutex_lock(mutex)\n"
        "print(child, flush=True)\n"
        "os.wait()\n"
    )
    with running(sys.executable, "-c", script) as parent:
        flags = ("stacks", "-p", int(parent.stdout.readline()))
        wait_until(lambda: f"thread {parent.pid}, " in perfline(*flags).stdout, "the wait")
        assert f"thread {parent.pid}, which is not of this process" in perfline(*flags).stdout


@needs_root
def test_two_containers_that_share_a_mutex_make_no_deadlock():
    """Both are process 1, so the waiter finds its own number in the mutex."""
    unshare = ("unshare", "--pid", "--kill-child")
    if run(*unshare, "true", check=False).returncode:
        pytest.skip("needs a pid namespace")
    script = (
        "import ctypes, mmap, os, sys, time\n"
        "libc, kind = ctypes.CDLL(None), ctypes.create_string_buffer(8)\n"
        "mutex = (ctypes.c_char * 64).from_buffer(mmap.mmap(os.open('m', os.O_RDWR), 64))\n"
        "libc.pthread_mutexattr_setpshared(kind, 1)\n"
        "sys.argv[1] == 'holder' and libc.pthread_mutex_init(mutex, kind)\n"
        "libc.pthread_mutex_lock(mutex)\n"
        "print(flush=True)\n"
        "time.sleep(30)\n"
    )
    Path("m").write_bytes(bytes(64))
    with running(*unshare, sys.executable, "-c", script, "holder") as holder:
        assert holder.stdout.readline() == "\n"
        with running(*unshare, sys.executable, "-c", script, "waiter") as waiter:
            wait_until(lambda: Path("m").read_bytes()[:4].strip(b"\0") == b"\2", "the wait")
            pid = command_of(waiter)
            wait_until(lambda: ") S " in Path(f"/proc/{pid}/stat").read_text(), "the sleep")
            assert perfline_json("stacks", "-p", pid)["deadlocks"] == []
