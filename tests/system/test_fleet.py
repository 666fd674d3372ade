"""perfline-fleet, with a real scheduler and worker processes on loopback."""
# ruff: noqa: F811 (the fixture `recording` is imported)

import contextlib
import importlib.util
import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from exchange import recording, write_fleet  # noqa: F401
from harness import PERFLINE, ROOT, perfline, run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="needs distributed"),
]


def fleet(*words, command=PERFLINE):
    script = ROOT / "fleet/perfline-fleet"
    words = ["--perfline", command, "-o", "out", *words]
    return run(sys.executable, script, *words, check=False, timeout=300)


def assert_equals_one_machine(*inputs):
    perfline("merge", "-o", "expected", *inputs)
    assert Path("out").read_bytes() == Path("expected").read_bytes()


def wrapper(code):
    """A perfline that runs some Python first. Its parent process is a worker."""
    path = Path("wrapper").resolve()
    call = f"os.execv({str(PERFLINE)!r}, sys.argv)"
    path.write_text(f"#!{sys.executable}\nimport os, sys\n{code}\n{call}\n")
    path.chmod(0o755)
    return path


@contextlib.contextmanager
def dask_process(module, *words):
    argv = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1"]
    argv += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", *words]
    with subprocess.Popen(["timeout", "600", *map(str, argv)]) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    worker = ["--scheduler-file", file, "--nthreads", 1, "--no-nanny", "--local-directory", folder]
    with (
        dask_process("dask_scheduler", "--port", 0, "--scheduler-file", file),
        dask_process("dask_worker", *worker),
        dask_process("dask_worker", *worker),
    ):
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"]


def test_a_local_cluster_outlives_a_killed_worker_and_stays_on_loopback(recording):
    paths = write_fleet("fleet", recording, 24)
    here = Path.cwd()
    command = wrapper(f"""
if {str(paths[13].resolve())!r} in sys.argv and not os.path.exists("{here}/killed"):
    import psutil
    worker = psutil.Process().parent()
    sockets = worker.connections() + worker.parent().connections()
    with open("{here}/killed", "w") as file:
        print(*[socket.laddr.ip for socket in sockets if socket.status == "LISTEN"], file=file)
    worker.kill()
    sys.exit(1)
""")
    done = fleet("fleet", "--workers", 3, "--progress", command=command)
    assert done.returncode == 0, done.stderr
    assert set(Path("killed").read_text().split()) == {"127.0.0.1"}
    assert "read 24 of 24" in done.stderr
    assert_equals_one_machine("fleet")


def test_damaged_inputs_are_named_and_the_rest_is_merged(recording, scheduler):
    good = write_fleet("fleet", recording, 10)
    Path("fleet/cut").write_bytes(recording.read_bytes()[:2000])
    Path("fleet/poison").write_text("a 1\n")
    command = wrapper("any(w.endswith('/poison') for w in sys.argv) and os.kill(os.getpid(), 9)")
    done = fleet("fleet", "missing", "--scheduler", scheduler, command=command)
    assert done.returncode == 3, done.stderr
    for name in ("fleet/cut", "fleet/poison", "missing"):
        assert f"skipped {os.path.abspath(name)}: " in done.stderr
    assert done.stderr.count("skipped") == 3
    assert_equals_one_machine(*good)


def test_urls_and_flags_reach_the_workers(recording, scheduler):
    paths = write_fleet("fleet", recording, 3)
    with zipfile.ZipFile("fleet.zip", "w") as archive:
        for path in paths:
            archive.write(path)
        archive.writestr("fleet/notes", "words\n")
    here = Path.cwd()
    zipped = f"zip://fleet::file://{here}/fleet.zip"
    flags = ["--hosts", "host1,host2"]
    done = fleet(
        zipped, f"file://{here}/fleet/rack*/*.data", "--scheduler", scheduler, "--", *flags
    )
    assert done.returncode == 3, done.stderr
    assert f"skipped zip://fleet/notes::file://{here}/fleet.zip: " in done.stderr
    assert_equals_one_machine("fleet", "fleet", *flags)


def test_workers_without_perfline_are_an_error(scheduler):
    Path("a").write_text("a 1\n")
    done = fleet("a", "--scheduler", scheduler, command="/nowhere/perfline")
    assert done.returncode == 1
    assert "Install perfline on every worker" in done.stderr
    assert not Path("out").exists()
