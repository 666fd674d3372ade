"""perfline merge."""
# ruff: noqa: F811 (the fixture `recording` is imported)

from pathlib import Path

from exchange import folded, recording, reported, write_fleet  # noqa: F401
from harness import perfline


def merge(*inputs, output="merged"):
    perfline("merge", "-o", output, *inputs)
    return Path(output).read_bytes()


def test_the_sum_can_be_grouped_and_filtered_by_host(recording):
    write_fleet("fleet", recording, 4)
    merge("fleet")
    one = reported(recording)
    assert reported("merged")["heavy"] == 4 * one["heavy"]
    shares = {"host0": 2, "host1": 1, "host2": 1}
    assert reported("merged", "host") == {host: n * one.total() for host, n in shares.items()}
    assert reported("merged", "sym", "--hosts", "host1")["light"] == one["light"]
    assert folded("merged").most_common(1)[0][0].startswith("two_programs;")


def test_order_grouping_and_form_change_no_byte(recording):
    a, b, c = write_fleet("fleet", recording, 3)
    Path("d").write_text("main;work 3\n")
    whole = merge(a, b, c, "d")
    merge("d", a, output="left")
    perfline("export", "-i", b, "-o", "b.pb.gz")
    assert merge(c, "b.pb.gz", "left", "--jobs", 1) == whole
    assert merge("merged") == whole


def test_bad_files_are_named_and_skipped(recording):
    good = write_fleet("fleet", recording, 2)
    content = recording.read_bytes()
    bad = {"cut": content[: len(content) // 2], "empty": b"", "notes": b"words\n"}
    for name, content in bad.items():
        Path("fleet", name).write_bytes(content)
    done = perfline("merge", "-o", "partial", "fleet", "missing", check=False)
    assert done.returncode == 3
    for name in ("fleet/cut", "fleet/empty", "fleet/notes", "missing"):
        assert f"skipped {name}: " in done.stderr
    assert "merged 2 of 6 files" in done.stderr
    assert Path("partial").read_bytes() == merge(*good)


def test_nothing_is_lost_to_a_failed_merge():
    Path("out").write_text("precious\n")
    Path("good").write_text("a 1\n")
    assert perfline("merge", "-o", "out", "missing", check=False).returncode == 4
    assert perfline("merge", "-o", "out", "out", "good", check=False).returncode == 1
    assert Path("out").read_text() == "precious\n"


def test_a_search_leaves_out_the_output_hidden_files_and_loops():
    Path("a").write_text("main;a 1\n")
    Path(".hidden").write_text("main;hidden 1\n")
    Path("loop").symlink_to(".")
    assert merge(".") == merge(".")
    assert folded("merged") == {"main;a": 1}
