"""perfline export, and the reading of pprof and folded files."""
# ruff: noqa: F811 (the fixture `recording` is imported)

import csv
import gzip
import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from exchange import assert_agrees, folded, leaves, recording, reported  # noqa: F401
from harness import PERFLINE, perfline, perfline_json

FORMATS = ["folded", "pprof", "firefox", "csv"]


def export(path, format, *flags, **options):
    return perfline("export", "-i", path, "--format", format, *flags, text=False, **options).stdout


def test_folded_agrees_with_report(recording):
    stacks = folded(recording)
    assert_agrees(leaves(stacks), recording)
    assert re.fullmatch(r"two_programs;.*;main;heavy", stacks.most_common(1)[0][0])
    assert any(stack.startswith('=a\\x3b"b",\\n\\x201;') for stack in stacks)
    assert folded(recording, "--inline").most_common(1)[0][0].endswith(";main;heavy;spin")


def test_sqlite_agrees_with_report(recording):
    header, *rows = csv.reader(io.StringIO(export(recording, "csv").decode()), strict=True)
    assert not [cell for row in rows for cell in row if re.search(r"(^|;)\s*[-=+@]", cell)]
    database = sqlite3.connect(":memory:")
    database.execute(f"create table samples ({','.join(header)})")
    database.executemany(f"insert into samples values ({','.join('?' * len(header))})", rows)
    counts = database.execute("select symbol, count(*) from samples group by symbol")
    assert_agrees(Counter(dict(counts)), recording)
    files = database.execute("select distinct srcfile from samples where symbol = 'heavy'")
    assert "two_programs.c" in {Path(file).name for (file,) in files}
    times = [int(row[0]) for row in rows]
    assert times == sorted(times)


def test_firefox_tables_are_whole_and_agree_with_report(recording):
    profile = json.loads(export(recording, "firefox"))
    shared, threads = profile["shared"], profile["threads"]
    tables = [table for table in shared.values() if isinstance(table, dict)]
    for table in tables + [thread[name] for thread in threads for name in ("samples", "markers")]:
        assert {len(c) for c in table.values() if isinstance(c, list)} == {table["length"]}
    stacks, frames = shared["stackTable"], shared["frameTable"]
    assert all(prefix is None or prefix < own for own, prefix in enumerate(stacks["prefix"]))
    assert len(set(zip(stacks["prefix"], stacks["frame"], strict=True))) == stacks["length"]

    def real_function(stack):
        symbol = frames["nativeSymbol"][stacks["frame"][stack]]
        return shared["stringArray"][shared["nativeSymbols"]["name"][symbol]]

    samples = [stack for thread in threads for stack in thread["samples"]["stack"]]
    assert_agrees(Counter(map(real_function, samples)), recording)
    images = [thread["pid"] for thread in threads if thread["processName"] == "two_programs"]
    assert len(set(images)) == 2


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_is_the_same_for_any_number_of_threads(recording, format):
    assert export(recording, format, "--jobs", 1) == export(recording, format, "--jobs", 3)


def test_every_format_takes_filters(recording):
    expected = reported(recording)["light"]
    only = ("--symbols", "light")
    assert folded(recording, *only).total() == expected
    assert export(recording, "csv", *only).count(b"\n") == expected + 1
    threads = json.loads(export(recording, "firefox", *only))["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == expected
    Path("light").write_bytes(export(recording, "pprof", *only))
    assert reported("light") == {"light": expected}


@pytest.mark.parametrize("format", ["folded", "pprof"])
def test_readers_know_an_export_by_its_content(recording, format):
    Path("perf.data").write_bytes(export(recording, format))
    assert_agrees(reported("perf.data"), recording)
    assert leaves(folded("perf.data")) == leaves(folded(recording))
    perfline("flamegraph", "-o", "page.svg")
    assert "heavy" in Path("page.svg").read_text()
    assert "heavy" in json.dumps(perfline_json("diff", "perf.data", "perf.data"))


def test_pprof_keeps_tasks_and_inlined_frames(recording):
    Path("p").write_bytes(gzip.decompress(export(recording, "pprof")))
    assert folded("p", "--inline") == folded(recording, "--inline")
    assert reported("p", "comm") == reported(recording, "comm")


def test_every_kind_of_input_can_be_piped_in(recording):
    text = export(recording, "folded")
    for content in (text, gzip.compress(text), export(recording, "pprof"), recording.read_bytes()):
        assert export("-", "folded", input=content) == text


def test_a_fifo_is_opened_once(recording):
    os.mkfifo("fifo")
    with subprocess.Popen(["timeout", "60", "cp", recording, "fifo"]):
        assert folded("fifo") == folded(recording)


def test_the_name_of_the_output_gives_format_and_packing(recording):
    perfline("export", "-i", recording, "-o", "out.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()) == export(recording, "csv")


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        (b"Dear reader,\nsee page 12\n", [], "not a perf.data recording, a pprof file or folded"),
        (PERFLINE, [], "not a perf.data recording"),
        (b"a;b 1\r\n\r\na;c\r\n", [], "input: line 3"),
        (b"a;b 1\n", ["--time", "0%-10%"], "cannot filter by --time"),
        (gzip.compress(b"PERFILE2" + bytes(96), mtime=0), [], "gunzip"),
        ("a;b 1\n".encode("utf-16-le"), [], "iconv"),
    ],
    ids=["prose", "program", "bad line", "filter", "gzipped recording", "UTF-16"],
)
def test_a_refusal_names_the_cause_and_keeps_the_old_output(content, flags, words):
    Path("input").write_bytes(content.read_bytes() if isinstance(content, Path) else content)
    Path("out.folded").write_text("old")
    done = perfline("export", "-i", "input", "-o", "out.folded", *flags, check=False)
    assert done.returncode == 1
    assert words in done.stderr
    assert Path("out.folded").read_text() == "old"


def test_an_export_never_replaces_a_recording(recording):
    shutil.copy(recording, "perf.data")
    done = perfline("export", "--format", "csv", "-o", "perf.data", check=False)
    assert "is a recording" in done.stderr
    assert Path("perf.data").read_bytes() == recording.read_bytes()


def test_sums_are_exported_with_their_counts():
    Path("stacks").write_text("main;a 7\nmain;b 2\n")
    rows = csv.DictReader(io.StringIO(export("stacks", "csv").decode()))
    found = {(row["stack"], row["samples"], row["time_ns"]) for row in rows}
    assert found == {("main;a", "7", ""), ("main;b", "2", "")}
    (thread,) = json.loads(export("stacks", "firefox"))["threads"]
    assert sorted(thread["samples"]["weight"]) == [2, 7]


def test_a_recording_as_an_operand_is_pointed_to_its_flag(recording):
    assert f"-i {recording}" in perfline("export", recording, check=False).stderr
