"""Recording a command."""

import fcntl
import os
import re
import resource
import shlex
import signal
import stat
import termios
from pathlib import Path

import pytest
from bounds import fewest_in, samples_in
from harness import PERFLINE, needs_root, perf, perfline, run
from recorder_harness import (
    CLOCK,
    NOBODY,
    QUICK,
    as_user,
    command_of,
    count_under,
    recording,
    running,
    samples,
    wait_for_cpu,
    wait_for_samples,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("can_record")

PHASES = ("relay_first", "relay_thread", "relay_child", "relay_last")


@pytest.fixture(scope="module")
def relay(workloads):
    return workloads.build("relay")


@pytest.fixture(scope="module")
def relayed(relay, tmp_path_factory):
    path = tmp_path_factory.mktemp("relayed") / "perf.data"
    return path, perfline("record", "-o", path, relay, 60, 7, check=False)


def assert_all_phases(found, ms):
    for phase in PHASES:
        assert count_under(found, phase) in samples_in(ms), phase


def test_follows_threads_forks_and_execs(relayed):
    assert_all_phases(samples(relayed[0]), 60)


def test_leaves_stdio_alone_and_passes_on_the_status(relayed):
    path, done = relayed
    assert (done.returncode, done.stdout) == (7, "to stdout\n")
    assert "to stderr\n" in done.stderr
    assert f"wrote {len(samples(path))} samples" in done.stderr
    assert perfline("record", "-q", *QUICK, "cat", input="through").stdout == "through"


def test_perf_reads_the_same_samples(relayed):
    ours, theirs = samples(relayed[0]), samples(relayed[0], perf)
    assert len(ours) == len(theirs)
    assert [count_under(ours, p) for p in PHASES] == [count_under(theirs, p) for p in PHASES]


def test_a_command_killed_by_a_signal_gives_a_shells_status():
    done = perfline("record", "-q", *QUICK, "sh", "-c", "kill -USR1 $$", check=False)
    assert (done.returncode, done.stderr) == (128 + signal.SIGUSR1, "")


def test_the_command_inherits_nothing_of_ours():
    probe = ("sh", "-c", "ls /proc/$$/fd; grep -E 'Sig(Ign|Blk)' /proc/self/status; ulimit -n")

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (50, 1000))
        # In a background job it is ignored. The recorder undoes that, so that it can be stopped.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    recorded = perfline("record", *QUICK, *probe, preexec_fn=few_descriptors)
    assert recorded.stdout == run(*probe, preexec_fn=few_descriptors).stdout


def test_the_file_is_private_and_the_previous_one_is_kept():
    Path("perf.data").write_text("previous")
    perfline("record", *QUICK, "true", umask=0)
    assert stat.S_IMODE(os.stat("perf.data").st_mode) == 0o600
    assert Path("perf.data.old").read_text() == "previous"
    assert sorted(os.listdir()) == ["perf.data", "perf.data.old"]


def test_a_link_is_followed_and_a_device_is_written_in_place():
    Path("real").write_text("previous")
    os.symlink("real", "link")
    os.symlink("/dev/null", "null")
    perfline("record", *QUICK, "-o", "link", "true")
    perfline("record", *QUICK, "-o", "null", "true")
    assert sorted(os.listdir()) == ["link", "null", "real", "real.old"]
    assert Path("link").is_symlink() and Path("real").read_bytes().startswith(b"PERFILE2")


@needs_root
def test_under_sudo_the_file_belongs_to_the_caller():
    perfline("record", *QUICK, "true", env=os.environ | {"SUDO_UID": "1234", "SUDO_GID": "77"})
    assert (os.stat("perf.data").st_uid, os.stat("perf.data").st_gid) == (1234, 77)


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["no-such-program"], 127, "cannot run no-such-program"),
        (["./perf.data"], 126, "Permission denied"),
        (["-e", "no-such-event", "true"], 1, "no-such-event"),
        (["--no-such-flag", "true"], 1, "--no-such-flag"),
        (["-e", "cpu-clock", "-b", "true"], 1, "records no such branches"),
        (["-e", "cpu-clock", "--call-graph", "lbr", "true"], 1, "records no such branches"),
        (["--call-graph", "sideways", "true"], 1, "dwarf[,SIZE], fp"),
        (["--call-graph", "dwarf,70000", "true"], 1, "65528"),
        (["-F", "0", "true"], 1, "no frequency"),
        (["-F", "9", "-c", "9", "true"], 1, "either -F or -c"),
        (["-F", "999999999", "--strict-freq", "true"], 1, "perf_event_max_sample_rate"),
        (["-m", "4K", "true"], 1, "too small"),
        (["-o", "no/folder", "true"], 1, "cannot write no/folder"),
        (["-o", ".", "true"], 1, "Is a directory"),
        (["-p", "4194305"], 1, "no process 4194305"),
        (["-p", "nginx"], 1, "pgrep"),
        (["-u", "no-such-user"], 1, "no-such-user"),
        (["-G", "no-such-cgroup"], 1, "cgroup"),
        ([], 1, "nothing to record"),
    ],
)
def test_a_failure_is_explained_and_leaves_the_previous_recording(arguments, status, words):
    Path("perf.data").write_text("previous")
    done = perfline("record", *arguments, check=False)
    assert done.returncode == status and words in done.stderr
    assert os.listdir() == ["perf.data"] and Path("perf.data").read_text() == "previous"


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGINT to the group"])
def test_a_signal_finishes_the_file_and_ends_the_command(relay, how):
    with recording(*QUICK, relay, 60000) as recorder:
        command = command_of(recorder)
        wait_for_cpu(command, 0.06)
        (os.killpg if "group" in how else os.kill)(recorder.pid, getattr(signal, how.split()[0]))
        recorder.wait(30)
    assert not Path(f"/proc/{command}").exists()
    assert count_under(samples(), "relay_first") >= fewest_in(60)
    assert perfline("script").stderr == ""


def test_ctrl_c_on_a_terminal_reaches_the_command_once():
    script = "trap 'echo stop; n=1' INT; echo ready; until [ $n ]; do :; done; sleep .1; exit 5"
    terminal, side = os.openpty()

    def take_terminal():
        fcntl.ioctl(side, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with running(PERFLINE, "record", *QUICK, "sh", "-c", script, preexec_fn=take_terminal) as child:
        assert child.stdout.readline() == "ready\n"
        wait_until(Path("perf.data").exists, "the start")
        os.write(terminal, b"\x03")
        assert (child.stdout.read(), child.wait(30)) == ("stop\n", 5)
    os.close(terminal)
    os.close(side)


@pytest.mark.slow
def test_samples_are_written_with_none_to_push_them_and_outlast_sigkill(relay):
    with running(PERFLINE, "record", *CLOCK, relay, 60000) as recorder:
        wait_until(Path("perf.data").exists, "the start")
        wait_for_cpu(command_of(recorder), 0.1)
        os.kill(command_of(recorder), signal.SIGSTOP)
        wait_for_samples("relay_first", fewest_in(100))
    assert count_under(samples(), "relay_first") >= fewest_in(100)


def test_a_full_disk_is_an_error_and_leaves_a_readable_file(relay):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12000, 12000))

    done = perfline("record", *QUICK, relay, 60000, preexec_fn=small_files, check=False)
    assert done.returncode == 1 and "perf.data" in done.stderr and "too large" in done.stderr
    assert count_under(samples(), "relay_first") >= 20


def test_compression(relay):
    perfline("record", *QUICK, "-z", relay, 60)
    assert_all_phases(samples(), 60)
    assert_all_phases(samples(reader=perf), 60)
    assert "Zstd" in perf("report", "--header-only", "-f").stdout


def test_a_pipe_takes_the_commands_output_out_of_the_way(relay):
    done = perfline("record", *QUICK, "-o", "-", relay, 60, text=False)
    assert b"to stdout" in done.stderr and not os.listdir()
    for reader in (perfline, perf):
        text = reader("script", "-i", "-", "-F", "ip,sym", input=done.stdout, text=False).stdout
        assert text.count(b"relay_last") in samples_in(60)


@pytest.mark.slow
def test_a_closed_pipe_ends_the_recording(relay):
    line = f"{shlex.quote(str(PERFLINE))} record -q -o - {relay} 60000 | head -c 8"
    assert run("sh", "-c", line).stdout == "PERFILE2"


@pytest.mark.slow
def test_a_delay_skips_the_start_and_keeps_the_symbols(relay):
    perfline("record", *QUICK, "-D", 60000, "sh", "-c", f"exec {relay} 5")
    assert samples() == []
    with recording(*QUICK, "-D", 100, "sh", "-c", f"exec {relay} 60000"):
        wait_for_samples("relay_first", 1)
    assert count_under(samples(), "relay_first") > 0


@pytest.mark.slow
def test_a_duration_ends_the_command(relay):
    perfline("record", *QUICK, "--duration", "50ms", relay, 60000)
    assert count_under(samples(), "relay_last") == 0


@pytest.mark.slow
def test_no_inherit_keeps_to_the_first_thread(relay):
    perfline("record", *QUICK, "-i", relay, 20)
    assert [count_under(samples(), phase) > 0 for phase in PHASES] == [True, False, False, True]


def test_arguments_can_be_kept_out(relay):
    perfline("record", *QUICK, relay, 10, 0, "hunter2")
    assert b"hunter2" in Path("perf.data").read_bytes()
    perfline("record", *QUICK, "--no-arguments", relay, 10, 0, "hunter2")
    assert b"hunter2" not in Path("perf.data").read_bytes()


@pytest.mark.slow
def test_raw_stacks_are_left_for_the_reader(relay):
    perfline("record", *CLOCK, "--call-graph", "raw", relay, 40)
    assert "STACK_USER" in perf("evlist", "-v", "-f").stdout
    for reader in (perfline, perf):
        found = [s for s in samples(reader=reader) if "relay_first" in s.symbols]
        assert len(found) in samples_in(40) and count_under(found, "main") >= len(found) - 1


@pytest.mark.slow
def test_losses_are_counted_to_the_end_and_come_with_a_remedy(relay):
    fit_in_the_ring = 128 // 8
    with recording(*CLOCK, "-m", "128K", relay, 60000) as recorder:
        os.sched_setaffinity(command_of(recorder), [min(os.sched_getaffinity(0))])
        recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
        wait_for_cpu(command_of(recorder), 0.15)
        recorder.send_signal(signal.SIGCONT)
        wait_for_cpu(command_of(recorder), 0.03)
    lost = re.search(r"(\d+) records were lost", recorder.messages)
    assert lost and int(lost[1]) >= fewest_in(150) - fit_in_the_ring
    assert "-m 512K" in recorder.messages


@needs_root
@pytest.mark.slow
def test_a_tracepoint_is_sampled_each_time():
    event = "syscalls:sys_enter_getppid"
    program = ("/usr/bin/env", "sh", "-c", "sh -c :; sh -c :")
    done = perfline("record", "-e", f"sched:sched_process_exec,{event}", *program, check=False)
    if "tracefs" in done.stderr or event in done.stderr:
        pytest.skip("needs tracefs with the tracepoints of system calls")
    for reader in (perfline, perf):
        assert reader("script", "-G", "-F", "trace").stdout.count("filename=") == 4


def test_an_ordinary_user_with_no_locked_memory_gets_whole_stacks(workloads):
    def no_locked_memory():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))

    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("this kernel lets no ordinary user record")
    # The allowance is the user's, so no other test or run may share it.
    user = NOBODY - 1 - os.getpid() % 500
    with as_user(PERFLINE, workloads.build("one_burn"), user=user) as (options, (tool, program)):
        done = run(tool, "record", program, 40, preexec_fn=no_locked_memory, **options)
        found = [s for s in samples(f"{options['cwd']}/perf.data") if "burn" in s.symbols]
    # Such a ring holds 15 stack copies, so a recorder that is held up for 15 ms loses some.
    lost = re.search(r"(\d+) records? w\w+ lost", done.stderr)
    assert found
    assert len(found) + (int(lost[1]) if lost else 0) in samples_in(40)
    assert all(sample.symbols[-1] == "_start" for sample in found)


def test_off_cpu_records_switches_and_the_end():
    perfline("record", "--off-cpu", *QUICK, "sleep", "0.02")
    types = re.findall(r"PERF_RECORD_(\w+)", perf("report", "-D", "-f").stdout)
    kernels = [kind for kind in types if kind not in ("FINISHED_ROUND", "FINISHED_INIT")]
    assert kernels.count("SWITCH") >= 2 and kernels[-1] == "LOST_SAMPLES"


def attributes(tool, *flags):
    """Each event as perf describes it, without what the two tools choose differently."""
    tool("record", *flags, "-o", "events.data", "--", "true")
    ours_alone = {"size", "build_id", "use_clockid", "clockid", "bpf_event", "read_format"}
    events = []
    for line in perf("evlist", "-v", "-f", "-i", "events.data").stdout.splitlines():
        name, _, text = line.replace("{ sample_period, sample_freq }", "rate").partition(": ")
        fields = dict(field.split(": ") for field in text.split(", ") if ": " in field)
        fields.pop("exclude_callchain_kernel", None)
        events.append((name, {k: v for k, v in fields.items() if k not in ours_alone}))
    return events


@needs_root
@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "-e cpu-clock -F 999 --call-graph fp",
        "-e cpu-clock:u -c 100000 --call-graph fp",
        "-e task-clock/period=5000000/k --call-graph fp -i",
        "-e page-faults -F 99 --call-graph fp -d --sample-cpu",
        "-e {cpu-clock,page-faults} -e cs -F 99 --call-graph fp --sample-identifier",
    ],
)
def test_attributes_are_perfs(flags):
    if not perf("--version").stdout.startswith("perf version 6.1."):
        pytest.skip("later versions of perf set attributes of their own")
    words = ("--no-bpf-event", *flags.split())
    assert attributes(perfline, *words) == attributes(perf, *words)
