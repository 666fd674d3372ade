"""The command and the still picture. tests/page drives the page in a browser."""

import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import perfline, perfline_json

SVG = "{http://www.w3.org/2000/svg}"


def description(path="flamegraph.html"):
    return json.loads(re.search(r'id="description"[^>]*>(.*?)</script', Path(path).read_text())[1])


def boxes(path):
    groups = ElementTree.parse(path).iter(f"{SVG}g")
    return {g.find(f"{SVG}title").text.rsplit(" (", 1)[0]: g.find(f"{SVG}rect") for g in groups}


def test_picture_has_true_widths_and_keeps_names_as_text():
    Path("stacks").write_bytes(b"main;vector<int>&</text> 30\nmain;bell\a 10\n")
    perfline("flamegraph", "-i", "stacks", "-o", "out.svg")
    found = boxes("out.svg")
    whole = float(found["main"].get("width"))
    assert float(found["vector<int>&</text>"].get("width")) == pytest.approx(whole * 0.75, abs=1)
    assert float(found["bell\ufffd"].get("x")) == pytest.approx(12 + whole * 0.75, abs=1)


def test_picture_keeps_the_method_of_a_long_name():
    whole = f"storage::engine::Index<{', '.join(['std::vector<int>'] * 50)} >::lookup"
    Path("stacks").write_text(f"a;{whole} 80\nb;{whole} 12\nc;{whole} 8\n")
    perfline("flamegraph", "-i", "stacks", "-o", "out.svg")
    groups = ElementTree.parse("out.svg").iter(f"{SVG}g")
    labels = [g.find(f"{SVG}text").text for g in groups if whole in g.find(f"{SVG}title").text]
    assert labels == ["storage::engine::Index<>::lookup", "\u2026Index<>::lookup", "\u2026lookup"]


def test_page_needs_no_other_file():
    Path("stacks").write_text("main;</script><!-- 1\n")
    page = perfline("flamegraph", "-i", "stacks", "-o", "-").stdout
    assert page.count("</script") == page.count("<script") == 3
    assert re.findall(r'(?:src|href)="([^"]*)', page) == ["data:,"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("-i", "stacks", "-o", "stacks"), "the file to be read"),
        (("-i", "stacks", "--symbols", "absent"), "no samples"),
        (("-i", "stacks", "-F", "99"), "no command"),
        (("-i", "stacks", "--", "true"), "--save"),
        (("stacks",), "-i FILE"),
        (("-i", "stacks", "-p", "1"), "--pid or --tid filters"),
        (("-i", "stacks", "-o", "out.png"), ".html or .svg"),
        (("-o", "out.png", "--", "touch", "ran"), ".html or .svg"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(arguments, words):
    Path("stacks").write_text("main 1\n")
    done = perfline("flamegraph", *arguments, check=False)
    assert done.returncode == 1
    assert words in done.stderr
    assert os.listdir() == ["stacks"]
    assert Path("stacks").read_text() == "main 1\n"


def test_a_command_is_recorded_and_drawn_in_one_step(workloads, can_record, monkeypatch):
    monkeypatch.setenv("TMPDIR", os.getcwd())
    script = f"{workloads.build('regress')} 50; exit 7"
    assert perfline("flamegraph", "--", "sh", "-c", script, check=False).returncode == 7
    assert os.listdir() == ["flamegraph.html"]
    about = description()
    assert {"main", "steady", "changing"} <= {function[0] for function in about["functions"]}
    child = next(process for process in about["processes"] if process["name"] == "regress")
    assert child["images"][-1]["origin"] == "exec"


def test_arguments_can_be_kept_out_of_the_page(workloads, can_record):
    for flags in ((), ("--no-arguments",)):
        command = ("sh", "-c", f"{workloads.build('regress')} 20", "hunter2")
        page = perfline("flamegraph", *flags, "-o", "-", "--", *command).stdout
        assert ("hunter2" in page) == (not flags)


def test_the_recording_is_kept_if_the_page_cannot_be_written(workloads, can_record, monkeypatch):
    monkeypatch.setenv("TMPDIR", os.getcwd())
    done = perfline("flamegraph", "-o", "no/page", "--", workloads.build("regress"), 1, check=False)
    assert done.returncode == 1
    kept = re.search(r"kept in (\S+)", done.stderr)[1]
    perfline("flamegraph", "-i", kept, "--group-by", "thread", "-o", "out.svg")
    assert any(name.startswith("regress (tid") for name in boxes("out.svg"))


def test_a_merged_profile_groups_by_host(workloads, can_record):
    perfline("record", "-o", "run.data", "--", workloads.build("regress"), 1)
    perfline("merge", "-o", "fleet", "run.data")
    perfline("flamegraph", "-i", "fleet", "--group-by", "host", "-o", "out.svg")
    assert os.uname().nodename in boxes("out.svg")
    diff = perfline_json("diff", "fleet", "fleet", "--group-by", "host")
    assert [group["group"] for group in diff["groups"]] == [os.uname().nodename]


@pytest.mark.parametrize("command", [("flamegraph", "-i", "stacks"), ("diff", "stacks", "stacks")])
def test_a_picture_never_replaces_a_recording(command):
    Path("stacks").write_text("main 1\n")
    Path("other.data").write_text("PERFILE2")
    assert "is a recording" in perfline(*command, "-o", "other.data", check=False).stderr
    assert Path("other.data").read_text() == "PERFILE2"


@pytest.mark.parametrize("flag", ["-p", "--pid"])
def test_a_running_process_is_drawn(workloads, can_record, flag):
    with subprocess.Popen([workloads.build("regress"), "20000"]) as busy:
        try:
            perfline("flamegraph", flag, busy.pid, "--off-cpu", "--duration", "100ms")
        finally:
            busy.kill()
    assert description()["title"] == f"process {busy.pid}"
    assert [process["pid"] for process in description()["processes"]] == [busy.pid]
