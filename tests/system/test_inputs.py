"""Other tools' files, and the long names that they hold."""

import collections
from pathlib import Path

import pytest
from harness import perf, perfline, perfline_json
from recorder_harness import QUICK, samples

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
OF_TEXT = f"app::Index<{STRING}, {STRING}>::find"
OF_NUMBER = f"app::Index<long, {STRING}>::find"
ERASE = f"app::Index<long, {STRING}>::erase"


@pytest.fixture
def long_names():
    Path("in").write_text(f"main;{OF_TEXT};hash 50\nmain;{OF_NUMBER} 30\nmain;{ERASE} 15\nmain 5\n")
    return "in"


def test_people_read_short_names_and_machines_whole_ones(long_names):
    Path("other").write_text("main 100\n")
    for command in (
        ("report", "-i", long_names),
        ("report", "-i", long_names, "--callees", "main"),
        ("diff", "other", long_names),
    ):
        text = perfline(*command).stdout
        assert "app::Index<long, ...>::find" in text
        assert "app::Index<>::erase" in text
        assert STRING not in text
        assert ERASE in perfline(*command, "--whole-names").stdout
        assert ERASE in str(perfline_json(*command))
    assert ERASE in perfline("report", "-i", long_names, "--sort", "sym").stdout


def test_a_short_name_chooses_its_function(long_names):
    def chosen(names):
        return perfline("export", "--format", "folded", "-i", long_names, "-S", names).stdout

    assert chosen("app::Index<>::erase") == f"main;{ERASE} 15\n"
    assert chosen("app::Index<long, ...>::find,main") == f"main 5\nmain;{OF_NUMBER} 30\n"
    assert " 15.00%" in perfline("report", "-i", long_names, "--callers", "Index::erase").stdout
    refusal = perfline("report", "-i", long_names, "--callers", "find", check=False).stderr
    assert "app::Index<basic_string<>, ...>::find, app::Index<long, ...>::find." in refusal


def test_a_whole_name_is_not_taken_for_the_short_name_of_another():
    Path("in").write_text("main;errors.New 10\nmain;github.com/pkg/errors.New 20\n")
    chosen = perfline("export", "--format", "folded", "-i", "in", "-S", "errors.New").stdout
    assert chosen == "main;errors.New 10\n"
    Path("in").write_text(f"main;errors.New 10\nmain;github.com/{'long/' * 9}errors.New 20\n")
    callers = perfline("report", "-i", "in", "--callers", "errors.New").stdout
    assert (" 33.33%" in callers, "66.67%" in callers) == (True, False)


def test_callees_start_at_the_outermost_call():
    Path("in").write_text("main;walk;visit;walk;leaf 60\nmain;walk 30\nmain;rest 10\n")
    lines = perfline("report", "-i", "in", "--callees", "walk").stdout.splitlines()
    assert [" ".join(line.split()).removesuffix(" [unknown]") for line in lines[2:7]] == [
        "90.00% walk",
        "60.00% -> visit",
        "-> walk",
        "-> leaf",
        "30.00% -> no callee: its own code",
    ]


def test_two_counts_are_a_diff():
    Path("in").write_text("main;parse 300 900\nmain;render 100 0\n")
    lines = perfline("diff", "in").stdout.splitlines()
    assert [line.split()[:2] for line in lines[:2]] == [["Before", "400"], ["After", "900"]]
    assert "perfline diff" in perfline("report", "-i", "in").stderr


def test_fractions_are_compared_in_one_unit():
    Path("two").write_text("main;parse 0.5 3\nmain;render 1.25 4\n")
    Path("whole").write_text("main;parse 2\n")
    Path("fine").write_text("main;parse 0.000012\n")
    for files, expected in ((["two"], [1750, 7000]), (["whole", "fine"], [2000000, 12])):
        total = perfline_json("diff", *files)["total"]
        assert [total["before"], total["after"]] == expected
    Path("whole").write_text(f"main;parse {2**62}\n")
    assert "2^63" in perfline("diff", "whole", "fine", check=False).stderr


def test_a_sum_past_the_limit_is_not_merged():
    Path("in").write_text(f"a {2**63 - 1}\n")
    done = perfline("merge", "-o", "out.pb.gz", "in", "in", check=False)
    assert (done.returncode, Path("out.pb.gz").exists()) == (1, False)
    assert "2^63" in done.stderr


@pytest.mark.usefixtures("can_record")
def test_the_text_of_stock_perf_has_its_samples(workloads):
    perfline("record", *QUICK, "--", workloads.build("titled", name="two words 2"), "x" * 40)
    expected = collections.Counter(sample.symbols[0] for sample in samples(reader=perf))
    assert expected["reading"]
    for flags in (("--header", "--show-mmap-events"), ("-G", "-F", "comm,pid,tid,event,ip,sym")):
        Path("text").write_text(perf("script", *flags).stdout)
        report = perfline_json("report", "-i", "text", "--comms", "two words 2")
        found = {row["symbol"]: row["self"]["samples"] for row in report["events"][0]["rows"]}
        assert all(found[name] == expected[name] for name in ("reading", "writing"))


def test_unnamed_code_of_several_files_has_one_note():
    Path("text").write_text(
        "".join(
            f"app 7 1.{i}00000: 1000 cpu-clock:\n\t1234 {symbol} (/lib/lib{i}.so)\n\n"
            for i, symbol in enumerate(["[unknown]"] * 6 + ["named"] * 2)
        )
    )
    notes = perfline_json("report", "-i", "text")["doubt"]["notes"]
    assert [(note["count"], note["weight_percent"]) for note in notes] == [(6, 75)]


def test_a_method_is_preferred_to_a_namespace_of_its_name():
    Path("stacks").write_text("app::format::run;app::format::Line::format;app::format::emit 1\n")
    shown = perfline("report", "-i", "stacks", "--stdio", "--callees", "format").stdout
    assert shown.startswith("app::format::Line::format is on the stack")
    Path("stacks").write_text("app::format::run;Line::format;Page::format 1\n")
    done = perfline("report", "-i", "stacks", "--stdio", "--callees", "format", check=False)
    offered = done.stderr.partition("Name one: ")[2].rstrip(".\n").split(", ")
    assert sorted(offered) == ["Line::format", "Page::format"]


def test_a_function_is_preferred_to_one_that_is_nested_in_it():
    Path("stacks").write_text("Server.listing;Server.listing.<locals>.<lambda> 1\n")
    shown = perfline("report", "-i", "stacks", "--stdio", "--callees", "listing").stdout
    assert shown.startswith("Server.listing is on the stack")
