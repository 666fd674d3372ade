"""Python's own frames, by BPF and by stops. The slow tests repeat the first on each version of
conda-forge, or on those in $PYTHON_VERSIONS."""

import collections
import functools
import json
import os
import platform
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from harness import PERFLINE, ROOT, WORKLOADS, needs_root, perf, perfline, run
from recorder_harness import CLOCK, running, wait_for_cpu, wait_until

pytestmark = pytest.mark.usefixtures("can_record")

ALL_VERSIONS = "3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t 3.15"
VERSIONS = os.environ.get("PYTHON_VERSIONS", ALL_VERSIONS).split()
CACHE = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
CALLS = WORKLOADS / "calls_of_python.py"
UNDISTURBED = WORKLOADS / "undisturbed.py"
ENOUGH = 10
BURNERS = "größe_面积 numbers fetch compare descend below_made work child".split()

Frame = collections.namedtuple("Frame", "name object")


@functools.cache
def conda_python(version):
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba")
    spec = f"python-freethreading={version[:-1]}" if "t" in version else f"python={version}"
    env = os.environ | {"XDG_CACHE_HOME": CACHE}
    done = run(ROOT / "tools/install-conda", f"python-{version}", spec, env=env, timeout=600)
    return Path(done.stdout.strip()) / "python3"


@functools.cache
def recorder_for(way):
    """The command that records in that way. Root without capabilities has no BPF."""
    checks = json.loads(perfline("doctor", "--json").stdout)["checks"]
    if way == "bpf":
        if os.geteuid() or not Path("/sys/kernel/btf/vmlinux").exists():
            pytest.skip("needs root, and a kernel with BTF")
        if "built without" in (checks["python_bpf"]["cause"] or ""):
            pytest.skip("needs a build with BPF")
        return (PERFLINE, "record", *CLOCK)
    if platform.machine() != "x86_64" or not checks["python_stops"]["ok"]:
        pytest.skip("needs x86-64, and ptrace")
    powerless = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if not os.geteuid() else ()
    return (*powerless, PERFLINE, "record", *CLOCK)


def marked_lines(source):
    lines = enumerate(source.read_text().splitlines(), 1)
    return {
        found[1]: number for number, line in lines if (found := re.search(r"burns: (\w+)", line))
    }


def wait_for_lines(*lines, above=""):
    """The address of a Python frame ends in its line, before a checkpoint names it and after.
    With `above`, only samples in that native function count."""
    frame = re.compile(r"\b(4[0-9a-f]{15}|(?<=\s)[0-9a-f]+(?= .* \(\[python\]\)))\b")

    def seen():
        text = perfline("script", "-F", "tid,ip,sym,dso", "--max-stack", 40, check=False).stdout
        found = (frame.search(sample) for sample in text.split("\n\n") if above in sample)
        counts = collections.Counter(address[0][-5:] for address in found if address)
        return all(counts[f"{line:05x}"] >= ENOUGH for line in lines)

    wait_until(seen, "Python's frames")


def record_until(recorder, command, *lines, above="", **options):
    with running(*recorder, "--", *command, **options) as process:
        wait_for_lines(*lines, above=above)
        process.send_signal(signal.SIGTERM)
        process.wait(30)


def stacks(*flags):
    """Gives each sample's thread name, the line of its last Python frame, and its frames from the
    root."""
    text = perfline("script", "-F", "comm,ip,sym,dso", "--no-inline", "--max-stack", 4096, *flags)
    for sample in text.stdout.strip().split("\n\n"):
        comm, *rows = sample.splitlines()
        found = [re.fullmatch(r"\s*([0-9a-f]+) (.*) \((.*)\)", row).groups() for row in rows]
        line = next((int(ip[-5:], 16) for ip, _, where in found if where == "[python]"), None)
        yield comm.strip(), line, [Frame(name, where) for _, name, where in reversed(found)]


def python_names(frames):
    return " ".join(frame.name for frame in frames if frame.object == "[python]")


def check_calls(minor):
    def qualified(scope, name):
        return scope + name if minor >= 11 else name

    main = "<module> main"
    nested = qualified("Shape.", "area ") + qualified("Shape.area.<locals>.", "größe_面积")
    expected = {
        "nested": f"{main} {nested}",
        "generator": f"{main} add_up numbers",
        "coroutine": rf"{main} \S*_complete \S*run_forever \S*_run_once \S*_run serve fetch",
        "callback": f"{main} sort compare",
        "deep": main + "( descend){301}",
        "made": f"{main} (even make made_0|odd make made_1) below_made",
        "thread": r"\S*_bootstrap \S*_bootstrap_inner \S*run work",
        "child": f"{main} fork child",
    }
    marks = {line: mark for mark, line in marked_lines(CALLS).items()}
    counts = collections.Counter()
    for comm, line, frames in stacks():
        names = python_names(frames)
        mark = marks.get(line)
        # What is imported has such a line too.
        if not mark or re.split(r"[ .]", names)[-1] not in BURNERS:
            continue
        counts[mark] += 1
        assert re.fullmatch(expected[mark], names)
        assert not any(frame.name.startswith("py::") for frame in frames)
        counts["named"] += comm == "größerer worker 12345"
        assert mark == "thread" or not comm.startswith("gr")
        if mark == "callback":
            order = " ".join(frame.name for frame in frames)
            counts["ordered"] += bool(re.search(r" sort .*ffi_call.*qsort.* compare", order))
            assert not re.search(r"qsort.* sort |compare .*qsort", order)
    assert all(counts[mark] for mark in (*expected, "named", "ordered")), counts


def record_calls(way, *python):
    record_until(recorder_for(way), (*python, CALLS), *marked_lines(CALLS).values())


@pytest.mark.parametrize("way", ["bpf", "stops"])
def test_each_kind_of_frame(way):
    record_calls(way, sys.executable)
    check_calls(sys.version_info.minor)

    folded = [frames for _, line, frames in stacks() if line]
    unfolded = [frames for _, line, frames in stacks("--interpreter-frames") if line]
    assert list(map(python_names, folded)) == list(map(python_names, unfolded))
    loop = "_PyEval_EvalFrameDefault"
    assert not any(frame.name == loop for frames in folded for frame in frames[-2:])
    assert any(frames[-1].name == loop for frames in unfolded)
    lines = perfline("report", "--lines", "--limit", 0).stdout
    assert f"{CALLS.name}:{marked_lines(CALLS)['deep']} " in lines
    assert len(perf("script", "-G", "-F", "tid").stdout.split()) >= len(folded)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["bpf", "stops"])
@pytest.mark.parametrize("version", VERSIONS)
def test_each_version(version, way):
    record_calls(way, conda_python(version))
    check_calls(int(version.rstrip("t").split(".")[1]))


@pytest.mark.slow
@pytest.mark.parametrize("way", ["bpf", "stops"])
def test_a_shared_python_in_another_program(workloads, way):
    prefix = conda_python("3.12").parents[1]
    command = (workloads.build("embeds_python"), prefix / "lib/libpython3.12.so")
    record_calls(way, "env", f"PYTHONHOME={prefix}", *command)
    check_calls(12)


@pytest.mark.slow
def test_trampolines_add_no_frames():
    try:
        record_calls("bpf", conda_python("3.12"), "-X", "perf")
        check_calls(12)
    finally:
        for pid in set(perfline("script", "-G", "-F", "pid").stdout.split()):
            Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@pytest.mark.slow
def test_a_jitdump_is_read_past_what_a_child_has_flushed_into_it():
    Path("forks.py").write_text(
        "import os, time\n"
        "def late():\n    while time.process_time() < 0.3: sum(range(9999))\n"
        "if not os.fork(): raise SystemExit\n"
        "os.wait()\nlate()\n"
    )
    command = ("env", "PYTHON_PERF_JIT_SUPPORT=1", conda_python("3.13"), "forks.py")
    perfline("record", *CLOCK, "--no-runtime-frames", "--", *command)
    for pid in set(perfline("script", "-G", "-F", "pid").stdout.split()):
        Path(f"/tmp/jit-{pid}.dump").unlink(missing_ok=True)
    assert "py::late:" in perfline("script", "-F", "ip,sym").stdout


@needs_root
@pytest.mark.slow
def test_a_container():
    container = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")
    if run(*container, "true", check=False).returncode:
        pytest.skip("needs pid namespaces")
    record_calls("bpf", *container, sys.executable)
    check_calls(sys.version_info.minor)


@needs_root
@pytest.mark.parametrize("way", ["bpf", "stops"])
def test_waits_have_the_line_that_waits(way):
    recorder = [str(word).replace("set=-all", "set=-all,+perfmon") for word in recorder_for(way)]
    Path("naps.py").write_text(
        "import time\ndef nap():\n    time.sleep(0.002)\nwhile True:\n    nap()\n"
    )
    record_until((*recorder, "--off-cpu"), (sys.executable, "naps.py"), 3, above="nanosleep")
    found = perfline("export", "--format", "folded").stdout
    # The file is added if a sample fell in another module too.
    assert re.search(r";<module>( \(naps.py\))?;nap;[^;]*nanosleep", found)


def test_stops_disturb_nothing():
    with running(*recorder_for("stops"), "--", sys.executable, UNDISTURBED) as recorder:
        wait_for_lines(marked_lines(UNDISTURBED)["burst"])
        wait_until(
            lambda: perfline("script", "-G", "-F", "tid").stdout.count("\n") > 200, "samples"
        )
        Path("done").touch()
        assert recorder.wait(30) == 7
        assert recorder.stdout.read() == "interrupted 0 lost 0\n"


@pytest.mark.slow
def test_stops_let_threads_exit_fork_and_exec():
    command = (sys.executable, WORKLOADS / "restless.py", 5)
    assert run(*recorder_for("stops"), "-F", 4000, "--", *command, check=False).returncode == 5
    assert any(line for _, line, _ in stacks())


def status_of(pid, key):
    return re.search(rf"^{key}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def test_a_suspended_recorder_holds_no_thread():
    """The kernel suspends a process only if its parent is in its session, and not in its group."""
    Path("spin.py").write_text("while True: pass\n")
    shell = "import subprocess as s, sys; s.run(sys.argv[1:], process_group=0)"
    command = (*recorder_for("stops"), "--", "timeout", 60, sys.executable, "spin.py")
    with running(sys.executable, "-c", shell, *command):
        wait_for_lines(1)
        pid = int(perfline("script", "-G", "-F", "pid").stdout.split()[-1])
        recorder = int(status_of(status_of(pid, "PPid"), "PPid"))
        try:
            for _ in range(25):
                wait_until(lambda: status_of(recorder, "State") != "T", "the recorder")
                os.kill(recorder, signal.SIGTSTP)
                wait_until(lambda: status_of(recorder, "State") == "T", "the suspension")
                assert status_of(pid, "TracerPid") == "0"
                os.kill(recorder, signal.SIGCONT)
                wait_for_cpu(pid, 0)
        finally:
            os.kill(pid, signal.SIGKILL)
            os.kill(recorder, signal.SIGKILL)


def test_job_control_works_and_a_killed_recorder_leaves_nothing_stopped():
    Path("spin.py").write_text("while True: pass\n")
    with running(*recorder_for("stops"), "--", sys.executable, "spin.py") as recorder:
        wait_for_lines(1)
        pid = int(perfline("script", "-G", "-F", "pid").stdout.split()[0])
        for _ in range(10):
            os.kill(pid, signal.SIGSTOP)
            wait_until(lambda: status_of(pid, "State") == "T", "the stop")
            wait_until(lambda: status_of(pid, "TracerPid") == "0", "the release")
            os.kill(pid, signal.SIGCONT)
            wait_for_cpu(pid, 0)
        recorder.kill()
        recorder.wait(30)
        wait_for_cpu(pid, 0.01)
        assert status_of(pid, "TracerPid") == "0"


def test_an_unknown_version_has_native_frames_and_a_notice(workloads):
    program = workloads.build("future_python", "-rdynamic")
    with running(PERFLINE, "record", *CLOCK, "--", program) as recorder:
        wait_until(
            lambda: perfline("script", "-G", "-F", "ip", check=False).stdout.count("\n") > 100,
            "samples",
        )
        recorder.send_signal(signal.SIGTERM)
        assert "newer or less final than the releases of CPython" in recorder.stderr.read()
    assert not any(line for _, line, _ in stacks())


def test_the_flag_turns_it_off():
    burn = "import time\nwhile time.process_time() < 0.15: pass"
    perfline("record", *CLOCK, "--no-runtime-frames", "--", sys.executable, "-c", burn)
    found = list(stacks())
    assert found and not any(line for _, line, _ in found)


def test_annotate_takes_the_reports_name_and_prints_no_more_than_helps():
    source = Path("inner.py")
    padding = "    pass\n" * 10
    source.write_text(f"def work():\n{padding}    while True: sum(range(999))  # {'é' * 9000}\n")
    Path("outer.py").write_text("import inner\ndef work(): inner.work()\nwork()\n")
    record_until(recorder_for("bpf"), (sys.executable, "outer.py"), 12)
    name = "work (inner.py)"
    assert name in perfline("report").stdout

    text = perfline("annotate", name).stdout
    assert text.count("pass") == 10
    assert text.count("éé...\n") == 2
    assert len(text) < 2000

    source.unlink()
    listing = perfline("annotate", name).stdout.partition("Source\n")[2]
    assert all("%" in line for line in listing.splitlines())
    assert "   12\n" in listing
