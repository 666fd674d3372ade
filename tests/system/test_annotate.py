"""Annotation, judged by construction, by objdump and by perf."""

import os
import re
import shutil
from pathlib import Path

import pytest
from bounds import most_strays, samples_in
from harness import PERFLINE, ROOT, WORKLOADS, needs_tool, perf, perfline, perfline_json, run


def build_and_record(folder, compiler="gcc"):
    (folder / "src").mkdir()
    for name in ("annotated.c", "burn.h"):
        shutil.copy(WORKLOADS / name, folder / "src")
    run(compiler, "-w", "-O1", "-gdwarf-5", "src/annotated.c", "-o", "program", cwd=folder)
    perfline("record", "--", "./program", 120, 30, cwd=folder, check=False)
    return folder / "perf.data"


@pytest.fixture(scope="module")
def data(can_record, tmp_path_factory):
    return build_and_record(tmp_path_factory.mktemp("annotate"))


def hot(data, *flags):
    (function,) = perfline_json("annotate", "-i", data, "hot", *flags)["functions"]
    return function


def notices(function):
    return " ".join(notice["message"] for notice in function["notices"])


def test_samples_fall_on_the_inlined_loop(data):
    function = hot(data)
    inlined = [
        each["self"]["samples"]
        for each in function["instructions"]
        if [call["symbol"] for call in each["inlined_calls"]] == ["stir"]
    ]
    count = function["self"]["samples"]
    assert count in samples_in(120) and count - sum(inlined) <= most_strays(count, 0.01)
    hottest = max(function["lines"], key=lambda line: line["self"]["samples"])
    assert "* 31 + 7" in hottest["text"] or "turn < 200000" in hottest["text"]
    assert function["notices"] == []


def test_text_shows_the_hottest_with_targets_and_inlined_code(data):
    text = perfline("annotate", "-i", data).stdout
    assert re.findall(r"^(\w+) in .* samples", text, re.MULTILINE)[:2] == ["hot", "later"]
    for words in ("<helper>", "<hot+0x", "clock_gettime@plt>", "| inlined stir, called at"):
        assert words in text


@needs_tool("objdump")
def test_instructions_are_where_objdump_has_them(data):
    text = run("objdump", "--disassemble=hot", "--no-show-raw-insn", data.parent / "program").stdout
    addresses = [f"0x{each}" for each in re.findall(r"^ +([0-9a-f]+):", text, re.MULTILINE)]
    assert [each["address"] for each in hot(data)["instructions"]] == addresses


@needs_tool("objdump")
def test_samples_by_instruction_are_those_of_perf(data):
    text = perf("annotate", "--stdio", "-n", "-i", data, "-s", "hot").stdout
    found = re.findall(r"^ +([1-9]\d*) +: +([0-9a-f]+):", text, re.MULTILINE)
    ours = {each["address"]: each["self"]["samples"] for each in hot(data)["instructions"]}
    assert found
    assert {f"0x{address}": int(count) for count, address in found} == {
        address: count for address, count in ours.items() if count
    }


def test_an_inlined_function_gives_its_host(data):
    (function,) = perfline_json("annotate", "-i", data, "stir")["functions"]
    assert function == hot(data)


def test_a_wait_counts_in_the_function_that_entered_the_kernel():
    recording = ROOT / "tests/recordings/version-1/off-cpu.data"
    (function,) = perfline_json("annotate", "-i", recording, "--top", 1)["functions"]
    assert function["symbol"] == "__libc_pause"
    (instruction,) = function["instructions"]
    assert instruction["self"]["weight"] == function["self"]["weight"] > 0


def test_a_part_of_a_name_will_do():
    recording = ROOT / "tests/recordings/version-1/kitchen.data"
    (function,) = perfline_json("annotate", "-i", recording, "compare_num")["functions"]
    assert function["symbol"] == "compare_numbers"


def test_an_unknown_symbol_gets_a_suggestion(data):
    done = perfline("annotate", "-i", data, "latr", check=False)
    assert done.returncode == 1
    assert 'Did you mean "later"' in done.stderr


def test_what_has_changed_moved_or_gone_is_told(can_record):
    here = Path.cwd()
    data = build_and_record(here)
    samples = hot(data)["self"]["samples"]
    os.utime("src/annotated.c", (0, Path("program").stat().st_mtime + 100))
    assert "annotated.c is newer than program" in notices(hot(data))
    Path("src").rename("moved")
    assert "cannot read the source" in notices(hot(data))
    assert "there is no folder mvoed" in notices(hot(data, "--source-path", "mvoed"))
    for path in ("moved", f"{here}/src=moved"):
        assert all(line["text"] for line in hot(data, "--source-path", path)["lines"])
    Path("program").unlink()
    function = hot(data)
    assert not function["has_code"]
    assert f"{here}/program" in notices(function)
    assert sum(each["self"]["samples"] for each in function["instructions"]) == samples
    assert "cannot be checked without program" in notices(hot(data, "--source-path", "moved"))


@needs_tool("clang")
def test_a_checksum_counts_more_than_the_time(can_record):
    data = build_and_record(Path.cwd(), "clang")
    source = Path("src/annotated.c")
    os.utime(source, (0, Path("program").stat().st_mtime + 100))
    assert notices(hot(data)) == ""
    source.write_text("\n" + source.read_text())
    os.utime(source, (0, 0))
    assert "does not match the checksum" in notices(hot(data))


def test_only_what_decodes_instructions_needs_capstone(data):
    if "libcapstone" in run("ldd", PERFLINE).stdout:
        pytest.skip("this build is linked with Capstone")
    for major in (4, 5, 6):
        Path(f"libcapstone.so.{major}").touch()
    broken = os.environ | {"LD_LIBRARY_PATH": str(Path.cwd())}
    assert "hot" in perfline("report", "-i", data, env=broken).stdout
    done = perfline("annotate", "-i", data, "hot", env=broken, check=False)
    assert re.search(r"libcapstone\.so.*Install the library", done.stdout + done.stderr, re.DOTALL)
