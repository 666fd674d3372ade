from pathlib import Path

import pytest
from bounds import samples_in
from harness import perfline, perfline_json

BEFORE = "main;slow 1000\nmain;same 1000\nmain;old 100\nmain;walk;walk;walk 50\n"
AFTER = "main;slow.isra.0 3000\nmain;same 1020\nmain;fresh 300\nmain;walk;walk 50\n"


@pytest.fixture(autouse=True)
def two_runs(own_folder):
    Path("a").write_text(BEFORE)
    Path("b").write_text(AFTER)


def changes(*arguments):
    rows = perfline_json("diff", *arguments)["functions"]
    return [(row["symbol"], row["change"], row["within_noise"]) for row in rows]


def test_real_changes_come_first_by_size():
    assert changes("a", "b") == [
        ("slow", 2000, False),
        ("fresh", 300, False),
        ("old", -100, False),
        ("same", 20, True),
        ("walk", 0, True),
    ]


def test_a_filtered_diff_says_what_its_shares_are_of():
    assert "filters pass" not in perfline("diff", "a", "b").stdout
    assert "filters pass" in perfline("diff", "a", "b", "-S", "same").stdout


def test_children_count_recursion_once():
    found = changes("a", "b", "--children")
    assert found[0] == ("main", 2220, False)
    assert ("walk", 0, True) in found


def test_text_marks_noise_and_what_is_new():
    lines = [line.split() for line in perfline("diff", "a", "b").stdout.splitlines() if line]
    rows = {line[-1]: line for line in lines}
    assert lines[2][:3] == ["Change", "+2220", "+103.3%,"]
    assert rows["slow"] == ["+2000", "+200.0%", "1000", "3000", "46.5%", "->", "68.6%", "slow"]
    assert (rows["fresh"][1], rows["old"][1], rows["same"][0]) == ("new", "gone", "~")
    assert "3 more, 1 of them beyond noise" in perfline("diff", "a", "b", "--limit=2").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("a", "b", "--fail-above", "100%"), 2, "regression"),
        (("a", "b", "--fail-above", "104"), 0, ""),
        (("b", "a", "--fail-above", "0"), 0, ""),
        (("a", "b", "--fail-above", "1", "--symbols", "same"), 0, "within sampling noise"),
        (("a", "b", "--fail-above", "1", "--symbols", "absent"), 1, "no samples"),
        (("a", "absent"), 1, "absent"),
        (("a", "b", "a"), 1, "two files"),
        (("a", "b", "-o", "b"), 1, "the file to be read"),
        (("a", "b", "-o", "1"), 1, "--order"),
        (("a", "b", "-c", "ratio"), 1, "perf's -c"),
    ],
)
def test_exit_status(arguments, status, words):
    done = perfline("diff", *arguments, check=False)
    assert done.returncode == status
    assert words in done.stderr


def test_a_rebuilt_program_shows_its_change_in_time(workloads, can_record):
    old = workloads.build("regress")
    new = workloads.build("regress", "-O2", name="rebuilt")
    perfline("record", "-e", "cpu-clock", "-o", "old", "--", old, 100)
    perfline("record", "-e", "cpu-clock", "-F", 2000, "-o", "new", "--", new, 300)
    diff = perfline_json("diff", "old", "new")
    rows = {row["symbol"]: row for row in diff["functions"]}
    assert diff["unit"] == "nanoseconds"
    assert diff["functions"][0]["symbol"] == "changing"
    assert round(rows["changing"]["before"] * 999 / 1e9) in samples_in(100)
    assert round(rows["changing"]["after"] * 2000 / 1e9) in samples_in(300, 2000)
    assert rows["changing"]["change"] == rows["changing"]["after"] - rows["changing"]["before"]
    assert not rows["changing"]["within_noise"]
    assert round(rows["steady"]["after"] * 2000 / 1e9) in samples_in(100, 2000)

    groups = perfline_json("diff", "old", "new", "--group-by", "image")["groups"]
    assert [group["group"] for group in groups[:2]] == ["rebuilt", "regress"]
    assert "cannot compare" in perfline("diff", "old", "b", check=False).stderr


def test_an_empty_run_does_not_pass_for_a_fast_one():
    Path("before").write_text("main 100\n")
    Path("after").write_text("main 0\n")
    done = perfline("diff", "before", "after", "--fail-above", 5, check=False)
    assert done.returncode == 1
    assert "cannot be judged" in done.stderr


def test_a_filtered_page_says_what_its_shares_are_of():
    assert "what the filters pass, which" not in perfline("flamegraph", "-i", "a", "-o", "-").stdout
    page = perfline("flamegraph", "-i", "a", "-S", "same", "-o", "-").stdout
    assert f"what the filters pass, which is {100 * 1000 / 2150:.2f}% of the whole" in page
