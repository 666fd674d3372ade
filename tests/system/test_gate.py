"""diff as a gate for CI."""

import os
import random
from pathlib import Path

import pytest
from harness import perfline, perfline_json
from recorder_harness import running


def write_runs(side, runs):
    for number, weights in enumerate(runs):
        text = "".join(f"{stack} {weight}\n" for stack, weight in weights.items())
        Path(f"{side}{number}").write_text(text)


def gate(*flags, limit="5%"):
    return perfline("diff", "--fail-above", limit, *flags, "a*", "b*", check=False)


def test_one_function_doubles_and_the_total_does_not():
    write_runs("a", [{"main;parse;scan": 1000, "main;draw": 5000}])
    write_runs("b", [{"main;parse;scan": 2000, "main;draw": 4000}])
    plain = gate()
    assert plain.returncode == 0 and "scan" in plain.stderr and "--gate-any" in plain.stderr
    for flags in (("--gate-any",), ("--gate", "draw,scan"), ("--gate", "parse", "--children")):
        assert gate(*flags).returncode == 2
    assert gate("--gate", "draw").returncode == 0
    assert gate("--gate", "main", "--children").returncode == 0
    for names, remedy in (("scan,prase", '"prase"'), ("draw,parse", "--children")):
        refused = gate("--gate", names)
        assert refused.returncode == 1 and remedy in refused.stderr


def test_children_with_symbols_keep_the_callees():
    write_runs("a", [{"main;parse;scan": 1000, "main;parse": 100, "main;draw": 5000}])
    write_runs("b", [{"main;parse;scan": 2000, "main;parse": 100, "main;draw": 4000}])
    found = perfline_json("diff", "--children", "-S", "parse", "a0", "b0")
    assert [(row["symbol"], row["before"], row["after"]) for row in found["functions"]] == [
        ("parse", 1100, 2100)
    ]
    assert gate("--children", "-S", "parse").returncode == 2


def test_several_runs_are_judged_by_their_spread():
    def runs(*weights):
        return [{"main;work": weight} for weight in weights]

    write_runs("a", runs(100_000, 130_000, 70_000, 110_000, 90_000))
    write_runs("b", runs(120_000, 150_000, 90_000, 130_000, 110_000))
    found = perfline_json("diff", "a*", "b*")
    total = found["total"]
    assert (total["before"], total["after"], found["after"]["runs"]) == (100_000, 120_000, 5)
    # Both have the variance 5e8, and Student's t at a one-sided 1% with 8 degrees is 2.896.
    assert total["noise"] == pytest.approx(2.896 * (2 * 5e8 / 5) ** 0.5, rel=0.001)
    assert gate().returncode == 0
    # So few samples could not tell 10% in one run. Their spread can.
    write_runs("a", runs(200, 201, 199, 202, 198))
    write_runs("b", runs(220, 221, 219, 222, 218))
    assert gate().returncode == 2
    assert "one run" in perfline("diff", "a*", "b*", "-o", "x.html", check=False).stderr


def test_one_disturbed_run_hides_no_regression_and_is_named():
    def runs(*weights):
        return [{"main;work": weight} for weight in weights]

    write_runs("a", runs(2000, 2020, 3000, 1980, 2000))
    write_runs("b", runs(2200, 2210, 2190, 2220, 2180))
    found = perfline_json("diff", "a*", "b*")
    assert (found["before"]["outlier"], found["after"]["outlier"]) == (3000, None)
    assert (found["total"]["before"], found["functions"][0]["before"]) == (2000, 2000)
    done = gate()
    assert done.returncode == 2 and "the mean of 4 runs, without an outlier" in done.stdout
    assert "filter" not in done.stdout
    # Two such runs are the program's own spread.
    write_runs("a", runs(2000, 2020, 3000, 1980, 3000))
    assert gate().returncode == 0


def test_many_functions_raise_no_alarm_by_chance():
    generator = random.Random(17)
    for _ in range(5):
        for side in "ab":
            weights = [
                {f"f{i}": round(generator.gauss(400, 20)) for i in range(80)} for _ in "12345"
            ]
            write_runs(side, weights)
        assert gate("--gate-any", limit="1%").returncode == 0


def test_a_run_that_failed_is_mentioned_and_fails_the_gate(can_record, workloads):
    program = workloads.build("regress")
    for name, ending in (("a0", "true"), ("b0", "kill -SEGV $$")):
        perfline("record", "-o", name, "sh", "-c", f"{program} 1; {ending}", check=False)
    plain = perfline("diff", "a0", "b0")
    assert "b0 exited with 139" in plain.stderr
    assert perfline_json("diff", "a0", "b0")["after"]["exit_statuses"] == [139]
    judged = gate(limit="900%")
    assert judged.returncode == 2 and "ended differently" in judged.stderr
    assert perfline("diff", "--fail-above", "5%", "b0", "b0").returncode == 0


def test_waiting_for_a_cpu_is_outside_the_gate(can_record, workloads):
    """The second run shares its CPU with a busy loop."""
    pinned = ("taskset", "-c", min(os.sched_getaffinity(0)))
    record = ("record", "--off-cpu", "-o")
    perfline(*record, "a0", *pinned, workloads.build("regress"), 1)
    with running(*pinned, "timeout", 60, "sh", "-c", "while :; do :; done"):
        perfline(*record, "b0", *pinned, workloads.build("regress"), 1)
    found = perfline_json("diff", "a0", "b0")
    assert found["after"]["runnable"] > 50e6
    assert "waiting for a CPU" in perfline("diff", "a0", "b0").stdout
    assert gate("--gate", "steady", limit="50%").returncode == 0
