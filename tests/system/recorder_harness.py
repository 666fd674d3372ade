"""What the tests of recording and of attaching share."""

import collections
import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from harness import PERFLINE, perfline

CLOCK = ("-e", "cpu-clock", "-F", "1000")
QUICK = (*CLOCK, "--call-graph", "fp")
NOBODY = 65534

Sample = collections.namedtuple("Sample", "comm tid symbols")


def samples(path="perf.data", reader=perfline):
    text = reader("script", "-f", "-i", path, "-F", "comm,tid,ip,sym").stdout
    found = []
    for line in text.splitlines():
        if frame := re.fullmatch(r"\t *[0-9a-f]+ (.*)", line):
            found[-1].symbols.append(frame[1])
        elif head := re.fullmatch(r" *(.*?) +(-?\d+) *", line):
            found.append(Sample(head[1], int(head[2]), []))
    return found


def count_under(found, symbol):
    return sum(symbol in sample.symbols for sample in found)


def wait_until(condition, what):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)


def cpu_seconds(task):
    fields = Path(f"/proc/{task}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_for_cpu(pid, seconds, tid=None):
    """At least so long from now: user and system time are each rounded down to a tick."""
    task = f"{pid}/task/{tid}" if tid else pid
    goal = cpu_seconds(task) + seconds + 2 / os.sysconf("SC_CLK_TCK")
    wait_until(lambda: cpu_seconds(task) >= goal, "the workload to get a CPU")


def wait_for_samples(word, count=1):
    """Until so many frames name that symbol or object, in the file that is being written."""

    def written():
        return perfline("script", "-F", "ip,sym,dso", check=False).stdout.count(word) >= count

    wait_until(written, "the samples to be written")


def command_of(recorder):
    return int(Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()[0])


@contextlib.contextmanager
def running(*argv, **options):
    """The process and all that it starts are ended on the way out."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [str(word) for word in argv], start_new_session=True, text=True, **(pipes | options)
    ) as child:
        try:
            yield child
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


@contextlib.contextmanager
def recording(*arguments, **options):
    """A recorder that has begun to sample into perf.data, and gets SIGINT on the way out."""
    Path("perf.data").unlink(missing_ok=True)
    with running(PERFLINE, "record", *arguments, **options) as recorder:
        wait_until(lambda: Path("perf.data").exists() or recorder.poll() is not None, "the start")
        yield recorder
        recorder.send_signal(signal.SIGINT)
        recorder.messages = recorder.stderr.read()
        assert recorder.wait(30) == 0, f"exited {recorder.returncode}: {recorder.messages}"


@contextlib.contextmanager
def as_user(*programs, user=NOBODY):
    """Gives options for subprocess and copies of the programs, for a user without privileges."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        options = {"cwd": folder}
        if os.geteuid() == 0:
            options |= {"user": user, "group": user, "extra_groups": []}
        yield options, [shutil.copy(program, folder) for program in programs]
