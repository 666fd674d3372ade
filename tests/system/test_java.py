"""Java's frames, in the machine's JDK and, among the slow tests, in those of conda-forge."""

import collections
import os
import re
import shutil
from pathlib import Path

import pytest
from bounds import fewest_in, most_strays
from harness import ROOT, WORKLOADS, needs_root, needs_tool, needs_x86_64, perfline, run

pytestmark = [pytest.mark.usefixtures("can_record"), needs_tool("javac"), needs_x86_64]

SOURCES = WORKLOADS / "java"
USERS_ENVIRONMENT = dict(os.environ)  # whose cache has the JDKs
PRECISE = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
MS = 300

slow = pytest.mark.slow
Sample = collections.namedtuple("Sample", "thread time frames lines")


def in_jdks(*versions):
    """The machine's own, and those."""
    others = [pytest.param(version, marks=slow) for version in versions]
    return pytest.mark.parametrize("java", ["own", *others], indirect=True)


in_all = in_jdks(8, 11, 21, 25)
in_own_and_newest = in_jdks(25)


@pytest.fixture
def java(request):
    if request.param == "own":
        return "java"
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba")
    install = (ROOT / "tools/install-conda", f"jdk-{request.param}", f"openjdk={request.param}")
    return run(*install, env=USERS_ENVIRONMENT, timeout=600).stdout.strip() + "/java"


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    quick = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")
    run("javac", *quick, "--release", 8, "-d", folder, *SOURCES.glob("*.java"))
    return folder


def version_of(java):
    return int(re.search(r'version "(?:1\.)?(\d+)', run(java, "-version").stderr)[1])


def read_samples():
    """Each with its frames from the root, and their lines."""
    samples = []
    text = perfline("script", "--ns", "--max-stack", 4096, "-F", "comm,time,ip,sym,srcline").stdout
    for block in text.strip("\n").split("\n\n"):
        head, _, rest = block.partition("\n")
        thread, seconds, nanoseconds = re.match(r"\s*(.*?)\s+(\d+)\.(\d+):", head).groups()
        found = re.findall(r"^\t\s*[0-9a-f]+ (.*)(?:\n  (\S+))?", rest, re.MULTILINE)[::-1]
        frames = [name for name, _ in found]
        samples.append(Sample(thread, int(seconds + nanoseconds), frames, dict(found)))
    return samples


def record(*command, flags=()):
    """Gives the samples and the recorder's notices."""
    done = perfline("record", "-e", "cpu-clock", *flags, "--", *command, timeout=300)
    return read_samples(), done.stderr


def record_shapes(java, classes, *shapes, options=PRECISE, flags=()):
    return record(java, *options, "-cp", classes, "Shapes", MS, *shapes, flags=flags)


def ours(sample):
    return " ".join(f.removeprefix("Shapes").lstrip(".$") for f in sample.frames if "Shapes" in f)


def is_whole(sample):
    return sample.frames[0] in ("clone3", "__clone3", "clone", "__clone") or (
        "JavaMain" in sample.frames or "thread_native_entry" in sample.frames
    )


def assert_nearly_all(samples, holds, ms=MS * 0.7):
    wrong = [sample.frames for sample in samples if not holds(sample)]
    assert len(samples) >= fewest_in(ms)
    assert len(wrong) <= most_strays(len(samples), 0.01), wrong[:3]


def within(samples, function):
    return [sample for sample in samples if function in sample.frames]


def line_with(words):
    lines = (SOURCES / "Shapes.java").read_text().splitlines()
    return f"Shapes.java:{next(n for n, line in enumerate(lines, 1) if words in line)}"


def assert_burns(samples):
    expected = {
        "Shapes.inner": line_with("long inner("),
        "Shapes.middle": line_with("middle calls"),
        "Shapes.outer": line_with("outer calls"),
    }
    hot = within(samples, "Shapes.inner")
    assert_nearly_all(hot, lambda s: ours(s) == "main run burn outer middle inner" and is_whole(s))
    assert_nearly_all(hot, lambda s: all(s.lines[f].endswith(at) for f, at in expected.items()))


@in_all
def test_methods_and_lines(java, classes):
    samples, notices = record_shapes(java, classes, "burn")
    assert_burns(samples)
    assert "Java" not in notices


@slow
@in_own_and_newest
@pytest.mark.parametrize("mode", ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"])
def test_calls_in_each_tier(java, classes, mode):
    options = (*PRECISE, mode, "-Xbatch", "-XX:CompileCommand=quiet")
    options += ("-XX:CompileCommand=dontinline,Shapes::second",)
    samples, _ = record_shapes(java, classes, "calls", options=options)
    steps = r"( One.next( first)?| Two.next( second)?| Three.next( third)?)?"
    possible = re.compile(f"main run calls( dispatch{steps})?")
    busy = [s for s in samples if re.search("dispatch|next|first|second|third", ours(s))]
    assert_nearly_all(busy, lambda s: possible.fullmatch(ours(s)) and is_whole(s))


@slow
@in_all
def test_native_code_between_javas(java, classes):
    samples, _ = record_shapes(java, classes, "native", "callback")
    order = r"Shapes.compress;.*Deflater.deflateBytes\w*;.*Java_java_util_zip_Deflater_deflate"
    in_library = [s for s in samples if any("zip_Deflater_deflate" in f for f in s.frames)]
    assert_nearly_all(in_library, lambda s: re.search(order, ";".join(s.frames)))
    order = r"Shapes.run;.*Class.forName0;.*call_helper.*;call_stub;Shapes\$CalledBack.<clinit>;"
    assert_nearly_all(
        within(samples, "Shapes.inner"),
        lambda s: re.search(order, ";".join(s.frames)) and is_whole(s),
    )


@slow
@in_own_and_newest
def test_deep_stacks_are_whole_or_get_a_remedy_that_works(java, classes):
    samples, notices = record_shapes(java, classes, 500, options=("-Xint",))
    # One sample on the way down is enough to complete all those that follow.
    if "--call-graph dwarf,65528" in notices:
        samples, _ = record_shapes(
            java, classes, 500, options=("-Xint",), flags=("--call-graph", "dwarf,65528")
        )
    assert_nearly_all(
        within(samples, "Shapes.inner"),
        lambda s: s.frames.count("Shapes.descend") == 500 and is_whole(s),
    )


@slow
def test_interpreted_callers_come_from_the_history(classes):
    samples, _ = record_shapes("java", classes, "stairs", options=("-Xint",))
    hot = within(samples, "Shapes.inner")
    assert_nearly_all(hot, lambda s: is_whole(s) and "Shapes.run" in s.frames)
    assert {s.frames.count("Shapes.stairs") for s in hot if is_whole(s)} == {200, 400, 600}


@slow
@pytest.mark.parametrize(
    ("java", "option"),
    [
        (8, "-XX:+UseParallelGC"),
        (11, "-XX:-UseCompressedOops"),
        ("own", "-XX:+UseG1GC"),
        (21, "-XX:+UseZGC"),
        (25, "-XX:+UseZGC"),
        (25, "-XX:+UseCompactObjectHeaders"),
    ],
    indirect=["java"],
)
def test_a_threads_whole_name(java, classes, option):
    samples, _ = record_shapes(java, classes, "named", options=(*PRECISE, "-Xmx64m", option))
    name = "a worker with a long name, \u00e9\u4e16\U0001f600"
    assert name in {sample.thread for sample in within(samples, "Shapes.inner")}
    assert not [s for s in within(samples, "Shapes.main") if s.thread == name]


@slow
@pytest.mark.parametrize("java", [21, 25], indirect=True)
def test_a_virtual_thread(java, classes):
    samples, _ = record_shapes(java, classes, "virtual")
    assert_nearly_all(
        within(samples, "Shapes.inner"),
        lambda s: ours(s).endswith("mounted outer middle inner") and is_whole(s),
        ms=MS / 2,
    )


@slow
@in_jdks(8)
def test_loops_without_safepoints_get_no_false_precision(java, classes):
    options = ("-XX:+UseSerialGC", "-XX:-TieredCompilation", "-Xbatch")
    samples, notices = record_shapes(java, classes, "burn", options=options)
    assert "-XX:+DebugNonSafepoints" in notices
    leaves = [s.lines[s.frames[-1]] for s in samples if s.frames and "Shapes." in s.frames[-1]]
    assert_nearly_all(
        [Sample("", 0, [line], {}) for line in leaves],
        lambda s: s.frames[0].endswith(("Shapes.java:0", line_with("long inner("))),
    )


@slow
@in_all
def test_code_that_is_replaced_gets_no_wrong_name(java, classes):
    small = ("-XX:ReservedCodeCacheSize=3m", "-Xmx16m", "-XX:+UseSerialGC", "-Xbatch")
    command = (java, *PRECISE, *small, "-cp", classes, "Turnover", classes, 600)
    printed = perfline("record", "-e", "cpu-clock", "--", *command, timeout=300).stdout
    lives = {
        name: range(int(start), int(end))
        for name, start, end in re.findall(r"^(Brief\d+) (\d+) (\d+)$", printed, re.MULTILINE)
    }
    named = [
        (frame.partition(".")[0], sample.time)
        for sample in read_samples()
        for frame in sample.frames
        if frame.startswith("Brief")
    ]
    assert len(lives) > 1 and named
    assert not [(name, time) for name, time in named if time not in lives[name]]


@slow
def test_a_perf_map_adds_no_frame(classes):
    if version_of("java") < 17:
        pytest.skip("needs JDK 17")
    options = (*PRECISE, "-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer")
    samples, _ = record_shapes("java", classes, "burn", options=options)
    for pid in set(perfline("script", "-G", "-F", "pid").stdout.split()):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    assert_burns(samples)


@slow
def test_the_kernels_walk_names_compiled_frames(classes):
    options = (*PRECISE, "-XX:+PreserveFramePointer", "-Xbatch")
    samples, _ = record_shapes("java", classes, "burn", options=options, flags=("--call-graph=fp",))
    assert len(within(samples, "Shapes.inner")) >= fewest_in(MS / 2)


@slow
def test_waits(classes):
    samples, _ = record_shapes("java", classes, "nap", flags=("--off-cpu",))
    naps = [s for s in within(samples, "java.lang.Thread.sleep") if ours(s) == "main run nap"]
    assert naps and all(map(is_whole, naps))


@slow
@needs_root
def test_in_a_container(classes):
    container = ("unshare", "--mount", "--pid", "--fork", "--mount-proc")
    if not shutil.which("unshare") or run(*container, "true", check=False).returncode:
        pytest.skip("needs namespaces")
    options = (*PRECISE, "-XX:-UsePerfData")
    samples, _ = record(*container, "java", *options, "-cp", classes, "Shapes", MS, "burn")
    assert_burns(samples)
    assert "main" in {sample.thread for sample in samples}
