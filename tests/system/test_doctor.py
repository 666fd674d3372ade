"""`perfline doctor`, and the same advice from a refused `record`."""

import json
from pathlib import Path

import pytest
from harness import PERFLINE, ROOT, perfline, run, why_not_recording


def test_doctor_agrees_with_the_kernel():
    done = perfline("doctor", "--json", check=False)
    report = json.loads(done.stdout)
    assert report["checks"]["own_programs"]["ok"] == (why_not_recording() is None)
    assert (done.returncode == 0) == report["checks"]["own_programs"]["ok"]
    assert report["paranoid"] == int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    text = perfline("doctor", check=False).stdout
    for check in report["checks"].values():
        assert check["ok"] or (check["cause"] in text and check["remedy"])


@pytest.mark.parametrize("verdict", ["refuse", "kill"])
def test_a_sandbox_is_recognised(workloads, verdict):
    done = run(workloads.build("sandbox"), verdict, PERFLINE, "doctor", check=False)
    assert done.returncode == 1
    assert "seccomp" in done.stdout and "--cap-add PERFMON" in done.stdout


def test_record_gives_the_advice_of_doctor(workloads):
    inside = (workloads.build("sandbox"), "refuse", PERFLINE)
    check = json.loads(run(*inside, "doctor", "--json", check=False).stdout)["checks"][
        "own_programs"
    ]
    done = run(*inside, "record", "true", check=False)
    assert done.returncode and check["cause"] in done.stderr
    assert all(line in done.stderr for line in check["remedy"].splitlines())
    assert not Path("perf.data").exists()


def test_reading_survives_a_filter_that_kills_whoever_places_a_thread(workloads):
    sandbox = workloads.build("sandbox", "-DFILTERED=SYS_sched_setaffinity")
    script = ("script", "--jobs", 2, "-i", ROOT / "tests/recordings/version-1/file.data")
    assert run(sandbox, "kill", PERFLINE, *script).stdout == perfline(*script).stdout != ""
