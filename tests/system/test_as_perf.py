"""Through a link named perf the defaults and layouts are perf's, and stock perf is their judge."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import PERFLINE, ROOT, needs_root, perf, perfline, perfline_json, run
from recorder_harness import as_user

STORED = ROOT / "tests/recordings/version-1"


def lines(done):
    """Without perf's tip, and the bare lines around it."""
    return [line for line in done.stdout.splitlines() if line.strip("# ") and "Tip:" not in line]


@pytest.fixture(scope="module")
def by_perf(can_record, workloads, tmp_path_factory):
    """Two recordings by stock perf, of user space only: `long` and `short`."""
    folder = tmp_path_factory.mktemp("by-perf")
    one, two, three = map(workloads.build, ("one_burn", "two_programs", "inlined"))
    flags = ("record", "-e", "cpu-clock:u", "-F", 500, "-N", "--no-bpf-event", "-o")
    perf(*flags, folder / "long", one, 90)
    perf(*flags, folder / "short", "sh", "-c", f"{one} 30; {two} again; {three}")
    return folder


def attr_of(data="perf.data"):
    return perf("evlist", "-v", "-i", data).stdout.splitlines()[0]


@pytest.mark.parametrize(
    ("flags", "present", "absent"),
    [
        ((), "sample_freq }: 4000,", "CALLCHAIN"),
        (("-g",), "CALLCHAIN", "STACK_USER"),
        (("--call-graph", "dwarf"), "sample_stack_user: 8192", "BRANCH"),
        (("--call-graph=dwarf,1024", "-g", "-F 99", "-z=3", "--aio"), "user: 1024", "4000"),
    ],
)
def test_record_has_perfs_defaults(can_record, link, flags, present, absent):
    if (
        "4000" in present
        and int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()) < 4000
    ):
        pytest.skip("the kernel allows less than 4000 Hz")
    done = run(link, "record", "-o", "perf.data", *flags, "true")
    assert present in attr_of() and absent not in attr_of()
    assert re.search(r"^\[ perf record: Captured and wrote [\d.]+ MB perf.data ", done.stderr, re.M)


def test_under_its_own_name_nothing_of_that_holds(can_record):
    assert perfline("record", "true").stdout == ""
    assert "sample_freq }: 999," in attr_of() and "CALLCHAIN" in attr_of()
    assert perfline("--no-pager", "--version").stdout.startswith("perfline ")


@needs_root
def test_without_a_target_it_asks_for_the_whole_machine(can_record):
    """As a user who may not have that, so that nothing else on this machine is sampled."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 1:
        pytest.skip("every user may sample the whole machine")
    with as_user(PERFLINE) as (options, (copy,)):
        options |= {"executable": copy, "check": False}
        bare, whole = (run("perf", "record", "-o", "data", *a, **options) for a in ((), ("-a",)))
        assert bare.returncode > 0 and bare.stderr == whole.stderr
        assert "nothing to record" in run("perfline", "record", **options).stderr


def test_pipes_go_before_an_old_file(can_record, link, workloads):
    shutil.copy(STORED / "file.data", "perf.data")
    pipeline = '"$0" record "$1" 40 | "$0" script -F comm'
    text = run("sh", "-c", pipeline, link, workloads.build("one_burn")).stdout
    assert "one_burn" in text and "lives" not in text
    assert Path("perf.data").read_bytes() == (STORED / "file.data").read_bytes()


def test_the_version_has_perfs_form_and_names_perfline(link):
    first, *options = run(link, "version", "--build-options").stdout.splitlines()
    assert re.fullmatch(r"perf version \d+\.\d+\.\d+ \(perfline \d.*\)", first)
    assert run(link, "--version").stdout == first + "\n"
    for name in ("zstd", "aio"):
        (judged,) = re.findall(rf"^ +{name}: .*", perf("version", "--build-options").stdout, re.M)
        assert judged.replace("OFF", "on ") in options


@pytest.mark.parametrize(
    "line",
    ["trace ls", "c2c record", "mem record", "probe -l", "script -s a.py", "inject --itrace"],
)
def test_the_rest_is_refused_by_name(link, line):
    done = run(link, *line.split(), check=False)
    assert done.returncode > 0 and not done.stdout
    assert re.search(r"does not have perf's `?([\w-]+)", done.stderr)[1] in line.split()


@pytest.mark.parametrize(
    "line",
    [
        "evlist -i long",
        "evlist -F -i long",
        "evlist -g -i long",
        "buildid-list -i short",
        "buildid-list --with-hits -i short",
        "report --stats -i short",
        "report --stdio -i long --percent-limit 20",
    ],
)
def test_the_text_is_perfs(link, by_perf, line):
    def words(tool):
        """A hidden row can set a column's width, and perf has other names for PLT stubs."""
        found = lines(run(tool, *line.split(), cwd=by_perf))
        return [re.sub(r"\.{3,}", "...", text).split() for text in found]

    assert words(link) and words(link) == words("perf")


def test_evlist_has_each_attribute_but_the_size(link, by_perf):
    ours = run(link, "evlist", "-v", "-i", by_perf / "long").stdout
    assert ours == re.sub(r" size: \d+,", "", attr_of(by_perf / "long")) + "\n"


def test_the_header_has_the_date(link, by_perf):
    ours, theirs = (
        run(t, "report", "--header-only", "-i", by_perf / "long") for t in (link, "perf")
    )
    assert lines(ours)[1].startswith("# captured on")
    assert lines(ours)[:2] == lines(theirs)[:2]


def test_tasks_stand_below_those_that_started_them(link, by_perf):
    ours, theirs = (
        lines(run(t, "report", "--tasks", "-i", by_perf / "short")) for t in (link, "perf")
    )
    ours, theirs = (
        {line for line in text if re.search(r"#|\| ?(sh|one_burn)", line)}
        for text in (ours, theirs)
    )
    assert len(ours) == 3 and ours == theirs


@pytest.mark.parametrize(
    "flags", ["", "-c ratio -p", "-c wdiff:2,3", "-c delta long", "-t , -s sym", "-b -q"]
)
def test_diff_has_perfs_table(link, by_perf, flags):
    def table(tool):
        found = lines(run(tool, "diff", *flags.split(), "long", "short", cwd=by_perf))
        wanted = r"# (Event|Data| \[|Baseline)|\[\.\] (burn|after_exec)$"
        return [re.sub(" +", " ", line) for line in found if re.search(wanted, line)]

    assert any("[.] burn" in line for line in table(link))
    assert table(link) == table("perf")


def test_diff_b_leaves_out_what_only_the_baseline_has(link, by_perf):
    ours, theirs = (
        run(tool, "diff", "-b", "-q", "-s", "dso", "short", "long", cwd=by_perf).stdout.split()
        for tool in (link, "perf")
    )
    assert "one_burn" in ours and "two_programs" not in ours and sorted(ours) == sorted(theirs)


@pytest.mark.parametrize("flags", [(), ("-n",)])
def test_annotate_has_perfs_heading_and_rows(link, by_perf, flags):
    def listing(tool):
        text = run(tool, "annotate", "--stdio", *flags, "-i", by_perf / "long", "burn").stdout
        return text.splitlines()[:2], re.findall(r"^ +[\d.]+ : +[0-9a-f]+:", text, re.M)

    assert len(listing(link)[1]) > 10
    assert listing(link) == listing("perf")


def test_inlined_functions_show_where_stacks_were_copied(can_record, link, workloads):
    for flags, shown in (((), True), (("--call-graph", "fp"), False)):
        perfline("record", "--all-user", *flags, workloads.build("inlined"))
        assert "(inlined)" not in perfline("script").stdout
        for command in (("script",), ("report", "--stdio")):
            assert ("(inlined)" in run(link, *command).stdout) == shown


@needs_root
def test_tracepoints_are_counted_by_their_text(link):
    event = ("-e", "syscalls:sys_enter_close")
    if perfline("record", *event, "true", check=False).returncode:
        pytest.skip("needs tracepoints of system calls")
    run(
        link,
        "record",
        "-o",
        "perf.data",
        *event,
        "sh",
        "-c",
        "for i in 1 2 3; do exec 7>&1 7>&-; done",
    )
    for flags in ((), ("--sort", "comm,trace", "-n")):
        ours, theirs = (lines(run(tool, "report", "--stdio", *flags)) for tool in (link, "perf"))
        assert sorted(ours) == sorted(theirs)
    rows = perfline_json("report", "--sort", "trace")["events"][0]["rows"]
    assert {row["trace"]: row["self"]["samples"] for row in rows}["fd: 0x00000007"] == 3


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def test_inject_adds_the_build_ids_of_the_very_files_that_ran(can_record, workloads):
    kept, replaced = (shutil.copy(workloads.build("one_burn"), name) for name in ("kept", "gone"))
    assert perfline("buildid-list", "-i", kept).stdout == build_id(kept) + "\n"
    perf(
        "record",
        "-e",
        "cpu-clock:u",
        "-B",
        "--no-bpf-event",
        "-o",
        "bare",
        "sh",
        "-c",
        "./kept 10; ./gone 10",
    )
    if "<" in perf("script", "-i", "bare", "--show-mmap-events", "-F", "tid").stdout:
        pytest.skip("this perf has build ids in its mappings")
    os.replace(shutil.copy(workloads.build("two_programs"), "new"), replaced)
    perfline("inject", "-b", "--jit", "-i", "bare", "-o", "whole")
    listed = perf("buildid-list", "-i", "whole").stdout
    assert f"{build_id(kept)} {Path(kept).resolve()}\n" in listed and "/gone" not in listed
    piped = run("sh", "-c", '"$0" inject -b <bare | perf script -i - -F time,ip', PERFLINE)
    assert piped.stdout and piped.stdout == perf("script", "-i", "bare", "-F", "time,ip").stdout


def test_the_install_option_replaces_a_perf_only_when_asked():
    def option(word):
        return run(ROOT / "packaging/perf-link", word, ".", check=False)

    Path("perf").write_text("real")
    assert "PERF_LINK=replace" in option("yes").stderr
    assert option("remove").returncode == 0 and Path("perf").read_text() == "real"
    for _ in range(2):
        assert option("replace").returncode == 0 and os.readlink("perf") == "perfline"
    option("remove")
    assert os.listdir() == ["perf"] and Path("perf").read_text() == "real"
    os.unlink("perf")
    assert option("yes").returncode == 0 and os.readlink("perf") == "perfline"
    assert option("remove").returncode == 0 and not os.listdir()
