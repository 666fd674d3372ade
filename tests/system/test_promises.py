"""What a release keeps for good: stored files open whole, and flags and JSON keys stay.

The lists in tests/promises only grow. A failure here names the lines to add, or what has gone.
"""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import ROOT, perfline, perfline_json
from test_annotate import build_and_record
from test_calls import ENDINGS, endings

RECORDINGS = ROOT / "tests/recordings/version-1"
PROMISES = ROOT / "tests/promises"
EXPORTS = ("folded", "pprof", "firefox", "csv")
# As stock perf counted them.
SAMPLES = {
    os.path.relpath(listing.parent / name, RECORDINGS): int(count)
    for listing in sorted(RECORDINGS.parent.glob("version-*/samples.txt"))
    for name, count in map(str.split, listing.read_text().splitlines())
}
# By construction: see tests/workloads/lives.c.
STEPS = {
    ("lives", "burn_first"),
    ("renamed", "burn_renamed"),
    ("renamed", "burn_inherited"),
    ("by other", "burn_renamed_by_other"),
    ("renamed", "burn_forked"),
    ("orphan", "burn_orphan"),
    ("second", "burn_after_exec"),
}


def rows(name, *flags):
    report = perfline_json("report", "-i", RECORDINGS / name, "--no-inline", *flags)
    return report["events"][0]["rows"]


def steps(name):
    found = rows(name, "--sort", "comm,sym", "--no-children")
    return {(row["comm"], row["symbol"]) for row in found if row["symbol"].startswith("burn_")}


def assert_every_view_opens(data, merged=None):
    assert perfline_json("report", "-i", data)["events"]
    assert perfline_json("diff", data, data)
    for number, command in enumerate(
        [
            ("flamegraph", "-i", data),
            ("merge", merged or data),
            *(("export", "-i", data, "--format", form) for form in EXPORTS),
        ]
    ):
        perfline(*command, "-o", f"output{number}")
        assert Path(f"output{number}").stat().st_size


@pytest.mark.parametrize("name", SAMPLES)
def test_a_stored_recording_opens_whole(name):
    done = perfline("script", "-i", RECORDINGS / name, "-G", "-F", "tid")
    assert len(done.stdout.splitlines()) == SAMPLES[name]
    assert "is unfinished" in done.stderr if "killed" in name else not done.stderr


@pytest.mark.parametrize("name", SAMPLES)
def test_every_reading_command_opens_it(name):
    data = RECORDINGS / name
    assert perfline_json("info", "-i", data)["samples"] == SAMPLES[name]
    assert perfline_json("tasks", "-i", data)["processes"]
    perfline("repair", "-i", data, "-o", "copy.data")
    assert perfline_json("info", "-i", "copy.data")["samples"] == SAMPLES[name]
    # `merge` refuses an unfinished recording, and asks for its repair.
    assert_every_view_opens(data, "copy.data" if "killed" in name else data)


@pytest.mark.parametrize("name", ["exported.pb.gz", "exported.folded"])
def test_a_stored_export_keeps_its_samples(name):
    assert {step[1] for step in steps(name)} == {step[1] for step in STEPS}
    report = perfline_json("report", "-i", RECORDINGS / name)
    assert report["events"][0]["samples"] == SAMPLES["released.data"]
    assert_every_view_opens(RECORDINGS / name)


@pytest.mark.parametrize(
    "form",
    ["file", "compressed", "pipe", "compressed-pipe", "raw-stacks", "released", "released-pipe"]
    + [f"../version-2/{form}" for form in ("file", "compressed", "pipe")],
)
def test_it_has_its_names_and_its_arguments_without_the_programs(form):
    assert steps(f"{form}.data") == STEPS
    images = perfline_json("tasks", "-i", RECORDINGS / f"{form}.data")["processes"][0]["images"]
    assert [image["arguments"] for image in images[-2:]] == [
        ["./lives", "fully", "./second"],
        ["./second", "last"],
    ]


@pytest.mark.parametrize("missing", [1, "the section", "the section and its size"])
def test_a_cut_after_the_features_is_told(missing):
    whole = (RECORDINGS / "../version-2/file.data").read_bytes()
    section = whole.rindex(b"PERFLINE\2\0\0\0")
    end = {1: len(whole) - 1, "the section": section}.get(missing, section - 8)
    Path("perf.data").write_bytes(whole[:end])
    info = perfline_json("info")
    assert info["damage"]["cut"] and info["samples"] == SAMPLES["../version-2/file.data"]


def test_it_has_its_stacks_lines_and_inline_frames():
    text = perfline("export", "--format", "folded", "--inline", "-i", RECORDINGS / "kitchen.data")
    assert re.search(r";sorter;sort_numbers;.*;compare_numbers \d+$", text.stdout, re.MULTILINE)
    assert ";sort_numbers;scramble" in text.stdout
    (hottest, *_) = rows("kitchen.data", "--sort", "srcline", "--no-children", "-S", "is_prime")
    assert re.fullmatch(r"kitchen\.c:\d+", hottest["srcline"])


@pytest.mark.parametrize("way", ["map", "dump"])
def test_it_has_both_names_of_jit_code_at_one_address(way):
    text = perfline("script", "-i", RECORDINGS / f"jit-{way}.data", "-G", "-F", "ip,sym").stdout
    names = [word for word in text.split() if word in ("early", "late")]
    assert set(names) == {"early", "late"}
    assert names == sorted(names)


@pytest.mark.parametrize("name", ["attached.data", "two-events.data"])
def test_it_has_the_names_of_a_program_without_a_build_id(name):
    assert {"burn", "main"} <= {row["symbol"] for row in rows(name, "--sort", "sym", "--children")}


def test_it_has_its_events_and_its_tracepoints_formats():
    events = perfline_json("info", "-i", RECORDINGS / "two-events.data")["events"]
    assert [event["name"] for event in events] == ["cpu-clock", "task-clock"]
    text = perfline("script", "-i", RECORDINGS / "tracepoint.data").stdout
    assert re.findall(r"filename=(\S+)", text) == ["./lives", "./second"]


def test_a_stored_merge_keeps_the_samples_of_both_inputs():
    assert {step[1] for step in steps("merged.pb.gz")} == {step[1] for step in STEPS}
    merged = perfline_json("report", "-i", RECORDINGS / "merged.pb.gz")
    assert merged["events"][0]["samples"] == SAMPLES["file.data"] + SAMPLES["compressed.data"]


@pytest.mark.parametrize("name", ["off-cpu.data", "released-off-cpu.data"])
def test_stored_waits_keep_their_lengths(name):
    total = Counter()
    for row in rows(name, "--time-spent", "waiting", "--children", "--sort", "sym"):
        total[row["symbol"]] += row["total"]["weight"]
    assert total["nap_in_sleep"] == pytest.approx(90e6, rel=0.1)
    assert total["nap_in_poll"] == pytest.approx(30e6, rel=0.1)


def test_stored_waits_keep_their_wakers():
    links = perfline_json("waits", "-i", RECORDINGS / "../version-2/wakers.data", "-S", "want")
    wakers = [link["wait"]["waker"] for link in links["chain"]]
    assert [waker["comm"] for waker in wakers] == ["holder", "server", "[timer]"]
    assert "hold" in wakers[0]["stack"]


@pytest.mark.parametrize("name", ["calls.data", "released-calls.data"])
def test_stored_calls_keep_their_counts(name):
    assert endings(perfline_json("calls", "-i", RECORDINGS / name)) == ENDINGS


def test_a_stored_folder_of_pieces_has_its_samples_names_and_gap():
    kept = RECORDINGS / "../version-2/kept"
    info = perfline_json("info", "-i", kept)
    assert info["samples"] == sum(map(int, (kept / ".samples").read_text().split()))
    assert [piece["unfinished"] for piece in info["pieces"]][-2:] == [False, True]
    assert len(info["gaps"]) == 1
    for piece in sorted(kept.glob("*.data"))[1], max(kept.glob("*.data")):
        assert "tick" in {row["symbol"] for row in rows(piece, "--sort", "sym")}
    assert_every_view_opens(kept)


def assert_kept(name, present):
    promised = set((PROMISES / name).read_text().splitlines())
    assert not sorted(promised - present), "promised, and gone"
    assert not sorted(present - promised), f"new: add these to tests/promises/{name}"


def present_flags():
    overview = perfline("--help").stdout.partition("Commands:")[2]
    for command in re.findall(r"^  (\w[\w-]*)", overview, re.MULTILINE):
        yield command
        text = perfline(command, "--help").stdout
        for letter, name, value in re.findall(
            r"^  (?=-)(-\w)?(?:, )?(--\S+)?( \[?[A-Z])?", text, re.MULTILINE
        ):
            takes = "" if not value else " [VALUE]" if "[" in value else " VALUE"
            yield from (f"{command} {flag}{takes}" for flag in (letter, name) if flag)


def key_paths(value, path):
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, path)
    elif isinstance(value, dict) and not path.endswith(".records"):
        for key, member in value.items():
            inner = path if key == "children" and path.endswith(".graph") else f"{path}.{key}"
            yield f"{path}.{key}"
            yield from key_paths(member, inner)


def present_keys():
    kitchen, file = RECORDINGS / "kitchen.data", RECORDINGS / "file.data"
    every_key = "comm,tid,dso,sym,srcline,srcfile,process,image,host,activity,trace,core_type"
    for command, *flags in [
        ("report", "-i", kitchen),
        ("report", "-i", kitchen, "--max-stack", 2, "--sort", every_key, "-g", "graph,5,srcline"),
        ("report", "-i", kitchen, "--callers", "is_prime"),
        ("tasks", "-i", kitchen),
        ("info", "-i", kitchen),
        ("info", "-i", RECORDINGS / "../version-2/kept"),
        ("diff", file, kitchen),
        ("calls", "-i", RECORDINGS / "calls.data", "--histogram", "--tree", "--slowest"),
        ("waits", "-i", RECORDINGS / "../version-2/wakers.data"),
    ]:
        yield from key_paths(perfline_json(command, *flags), command)


def test_no_flag_goes_away():
    assert_kept("flags.txt", set(present_flags()))


def test_no_json_key_goes_away():
    assert_kept("json_keys.txt", set(present_keys()))


def test_no_json_key_of_an_annotation_goes_away(can_record, tmp_path):
    """Instructions come from the program, and no stored recording has its program at hand."""
    data = build_and_record(tmp_path)
    (tmp_path / "src/burn.h").unlink()
    keys = key_paths(perfline_json("annotate", "-i", data), "annotate")
    assert_kept("annotate_json_keys.txt", set(keys))
