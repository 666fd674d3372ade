"""The recorder takes what it needs of a program's files, and then lets go of them."""

import contextlib
import os
import platform
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from bounds import fewest_in
from harness import needs_root, perfline, run
from recorder_harness import count_under, recording, samples, wait_until

pytestmark = pytest.mark.usefixtures("can_record")

TOO_LARGE_TO_COPY = 20 << 20
SOURCE = """#include "burn.h"
BURNER(early)
BURNER(late)
int main(int count, char **words) { (count > 1 ? late : early)(60); return !words; }
"""


@pytest.fixture(name="program")
def large_program():
    Path("app.c").write_text(SOURCE)
    run("cc", "-O1", "-g", "-I", Path(__file__).parents[1] / "workloads", "app.c", "-o", "seed")
    os.truncate("seed", TOO_LARGE_TO_COPY)
    return Path("seed").resolve()


def holds(recorder, word):
    for link in Path(f"/proc/{recorder.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if word in os.readlink(link):
                return True
    return False


def run_and_let_go(recorder, line):
    """Has the recorded shell run the line, and waits until its programs' files are closed."""
    Path("done").unlink(missing_ok=True)
    recorder.stdin.write(f"{line}; : >done\n")
    recorder.stdin.flush()
    wait_until(Path("done").exists, "the line's end")
    wait_until(lambda: not holds(recorder, "/victim"), "the file to be closed")


def shell(*before):
    return recording("-e", "cpu-clock", "--", *before, "sh", stdin=subprocess.PIPE)


def test_a_deleted_program_is_closed_and_keeps_its_names_and_lines(program):
    shutil.copy(program, "victim")
    with shell() as recorder:
        run_and_let_go(recorder, "./victim")
        wait_until(lambda: "early" in perfline("script", check=False).stdout, "its samples")
        run_and_let_go(recorder, "rm victim")
        recorder.stdin.close()
        recorder.wait(60)
    assert count_under(samples(), "early") >= fewest_in(60)
    assert "app.c:2" in perfline("report", "--lines").stdout


@pytest.mark.slow
def test_a_program_that_is_run_again_is_held_again(program):
    shutil.copy(program, "victim")
    with shell() as recorder:
        run_and_let_go(recorder, "./victim")
        run_and_let_go(recorder, "./victim late")
        recorder.stdin.close()
        recorder.wait(60)
    Path("victim").unlink()
    assert count_under(samples(), "early") >= fewest_in(60)
    assert count_under(samples(), "late") >= fewest_in(60)


@needs_root
@pytest.mark.slow
def test_a_file_system_can_be_unmounted_after_its_program(program):
    if run("unshare", "--mount", "true", check=False).returncode:
        pytest.skip("needs namespaces")
    Path("mnt").mkdir()
    with shell("unshare", "--mount") as recorder:
        run_and_let_go(recorder, f"mount -t tmpfs none mnt; cp {program} mnt/victim; mnt/victim")
        run_and_let_go(recorder, "until umount mnt; do sleep 0.05; done")
        recorder.stdin.close()
        recorder.wait(60)
    assert count_under(samples(), "early") >= fewest_in(60)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "aarch64"), reason="has machine code")
@pytest.mark.parametrize("hard_limit", [100, 1000])
@pytest.mark.slow
def test_more_jit_processes_than_descriptors(workloads, hard_limit):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, hard_limit))

    if os.cpu_count() > 16:
        pytest.skip("the events alone need that many descriptors")
    line = f"ulimit -Sn; exec {workloads.build('many_jits')} 110"
    try:
        done = perfline("record", "-e", "cpu-clock", "--", "sh", "-c", line, preexec_fn=limit)
    finally:
        for path in Path("maps").read_text().split():
            Path(path).unlink()
    assert done.stdout == "100\n"
    assert "descriptors" not in done.stderr
    lines = perfline("script", "-G", "-F", "ip,sym,dso").stdout.splitlines()
    names = [line.split()[1] for line in lines if "/tmp/perf-" in line]
    assert set(names) == {"countdown"}
    assert len(names) >= fewest_in(110 * 2)
