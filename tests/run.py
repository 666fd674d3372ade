"""Runs the unit and the system tests of a build, names what was skipped, and sums up."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent


def count(results: Path, status: int, totals: Counter[str]) -> None:
    """Adds up a JUnit file. A run that failed counts as a failure, whatever the file says."""
    failed_before = totals["failed"]
    cases = ElementTree.parse(results).iter("testcase") if results.exists() else ()
    for case in cases:
        problem = next((e for e in case if e.tag in ("failure", "error")), None)
        skipped = case.find("skipped")
        if problem is not None:
            totals["failed"] += 1
            detail = problem.get("message") or problem.text or ""
            print(f"FAILED {case.get('name')}: {detail.strip()[:400]}")
        elif skipped is not None:
            totals["skipped"] += 1
            print(f"skipped {case.get('name')}: {skipped.get('message', 'not possible here')}")
        else:
            totals["passed"] += 1
    if status and totals["failed"] == failed_before:
        print(f"FAILED {results.stem} tests: exit status {status}")
        totals["failed"] += 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--slow", action="store_true", help="the slow system tests instead")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    totals: Counter[str] = Counter()

    with tempfile.TemporaryDirectory(prefix="perfline-results-") as folder:
        unit, system = Path(folder, "unit.xml"), Path(folder, "system.xml")
        environment = os.environ | {
            "CMOCKA_MESSAGE_OUTPUT": "xml",
            "CMOCKA_XML_FILE": str(unit),
            "PERFLINE": str(build / "perfline"),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"--junitxml={system}"]
        pytest += ["-m", "slow" if arguments.slow else "not slow"]
        if not arguments.slow:
            done = subprocess.run([build / "tests/unit-tests"], env=environment)
            count(unit, done.returncode, totals)
        done = subprocess.run(pytest, cwd=ROOT, env=environment)
        count(system, done.returncode, totals)

    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
