"""JavaScript's frames. $NODES lists the programs to try, as PATH does; a number is that version
from conda-forge. Without it, the machine's own is tried, and as slow tests the later ones."""

import bisect
import collections
import functools
import itertools
import os
import re
import shutil
import time
from pathlib import Path

import pytest
from bounds import fewest_in, most_strays
from harness import PERFLINE, ROOT, WORKLOADS, needs_x86_64, perf, perfline, run
from recorder_harness import command_of, recording, running, wait_for_cpu, wait_until

pytestmark = [pytest.mark.usefixtures("can_record"), needs_x86_64]
slow = pytest.mark.slow

JOB = WORKLOADS / "node/job.js"
ALL_NODES = ["node", *(pytest.param(major, marks=slow) for major in ("22", "24"))]
NODES = os.environ["NODES"].split(":") if "NODES" in os.environ else ALL_NODES
USERS_ENVIRONMENT = dict(os.environ)
KNOWN = (20, 22, 24)
CLOCK = ("-e", "cpu-clock")
MS = 300
# Else V8 collects several times after eight seconds, which a starved recorder may not have reached.
CALM = "--no-memory-reducer"

Frame = collections.namedtuple("Frame", "name place")
Sample = collections.namedtuple("Sample", "pid tid time frames")


@functools.cache
def major_of(node):
    return int(run(node, "--version").stdout[1:].split(".")[0])


@functools.cache
def from_conda(major):
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba")
    command = (ROOT / "tools/install-conda", f"node-{major}", f"nodejs={major}")
    return Path(run(*command, env=USERS_ENVIRONMENT, timeout=600).stdout.strip()) / "node"


@pytest.fixture(params=NODES)
def node(request):
    if request.param.isdigit():
        return from_conda(request.param)
    if not shutil.which(request.param) or major_of(request.param) not in KNOWN:
        pytest.skip("needs Node 20, 22 or 24")
    return request.param


def read_samples(*flags):
    """Frames come root first."""
    fields = "pid,tid,time,ip,sym,srcline"
    text = perfline("script", "--ns", "--max-stack", 1000, "-F", fields, *flags).stdout
    found = []
    for pid, tid, seconds, nanoseconds, stack in re.findall(
        r"^ *(\d+)/(\d+) +(\d+)\.(\d+): *\n((?:.+\n)*)", text, re.MULTILINE
    ):
        frames = re.findall(r"^\t *[0-9a-f]+ (.*)\n(?:  (.*)\n)?", stack, re.MULTILINE)
        when = int(seconds + nanoseconds)
        found.append(Sample(int(pid), int(tid), when, [Frame(*frame) for frame in frames[::-1]]))
    return found


def names_of(sample):
    return ";".join(frame.name for frame in sample.frames)


def let_it_burn(pid):
    """Until it has had MS of CPU time, and the recorder, however late, has read all of that."""
    wait_for_cpu(pid, MS / 1000)
    now = time.monotonic()

    def has_caught_up():
        times = perfline("script", "-G", "-F", "time", check=False).stdout.split()
        return times and float(times[-1].rstrip(":")) > now

    wait_until(has_caught_up, "the samples to be written")


def record_node(node, *arguments, record=CLOCK):
    """Gives the recorder's messages, and the lines that came before the command was ready."""
    with recording(*record, "--", node, CALM, *arguments) as recorder:
        lines = list(itertools.takewhile("ready\n".__ne__, recorder.stdout))
        let_it_burn(command_of(recorder))
    return recorder.messages, lines


def record_job(node, way, *flags):
    return record_node(node, *flags, JOB, way)[0]


def below(name, samples):
    """The frames from the last one with that name on, in each sample that has it."""
    found = []
    for sample in samples:
        names = [frame.name for frame in sample.frames]
        if name in names:
            found.append(sample.frames[len(names) - 1 - names[::-1].index(name) :])
    return found


def place(comment):
    lines = JOB.read_text().splitlines()
    return f"job.js:{next(n for n, line in enumerate(lines, 1) if line.endswith(comment))}"


def assert_mostly(found, is_right, share=0.05):
    wrong = [each for each in found if not is_right(each)]
    assert len(found) >= fewest_in(MS)
    assert len(wrong) <= most_strays(len(found), share), wrong[:5]


def assert_chain(samples, has_maglev=True):
    """Maglev gives a call that it has inlined in a loop the line of the loop."""
    calls = [place("// calls middle"), *[place("// loops")] * has_maglev]
    callees = [Frame("middle", place("// calls inner")), Frame("inner", place("// hot"))]

    def is_right(frames):
        return frames[0].place in calls and frames[1:3] == callees

    assert_mostly(below("outer", samples), is_right, share=0.15)


TIERS = {
    "every tier": (),
    "interpreter": ("--max-optimized-bytecode-size=0", "--no-sparkplug", "--no-maglev"),
    "baseline": ("--always-sparkplug", "--no-opt", "--no-maglev"),
    "maglev": ("--maglev", "--no-turbofan"),
    "turbofan": ("--no-maglev",),
    "perf map": ("--perf-basic-prof", "--interpreted-frames-native-stack", "--no-sparkplug"),
    "jitdump": ("--perf-prof",),
}
QUICK_TIERS = ("every tier", "interpreter")


@pytest.mark.parametrize(
    "tier", [tier if tier in QUICK_TIERS else pytest.param(tier, marks=slow) for tier in TIERS]
)
def test_functions_and_lines(node, tier):
    record_job(node, "plain", *TIERS[tier])
    samples = read_samples()
    Path(f"/tmp/perf-{samples[-1].pid}.map").unlink(missing_ok=True)
    assert_chain(samples, has_maglev="--no-maglev" not in TIERS[tier])
    whole = re.compile(r"node::Start;.*;Module\._compile;\(anonymous\);enter;plain;outer;middle")
    busy = [names for sample in samples if ";inner" in (names := names_of(sample))]
    assert_mostly(busy, whole.search)
    assert all(names.count("inner") == 1 for names in busy)


@slow
def test_the_interpreter_can_be_shown(node):
    record_job(node, "plain", *TIERS["interpreter"])
    assert_mostly(below("inner", read_samples()), lambda frames: len(frames) == 1, share=0.1)
    shown = below("inner", read_samples("--interpreter-frames"))
    assert_mostly(shown, lambda frames: len(frames) > 1)
    assert perf("script", "-G", "-F", "tid").stdout.count("\n") == len(read_samples())


@slow
@pytest.mark.parametrize(
    ("way", "order"),
    [
        ("names", r";größe𝛑;holder\.assigned;outer"),
        ("builtin", r";builtin;.*Builtins_ArrayPrototypeSort;(.*;)?compare;outer"),
        ("addon", r";addon;.*;call_from_c;napi_call_function;.*;callback;outer"),
    ],
)
def test_frames_in_their_order(node, workloads, monkeypatch, way, order):
    if way == "addon":
        addon = workloads.build("node/addon", "-shared", "-fPIC", name="addon.node")
        monkeypatch.setenv("ADDON", str(addon))
    record_job(node, way)
    busy = [names for sample in read_samples() if ";outer" in (names := names_of(sample))]
    assert_mostly(busy, re.compile(order).search)


@slow
def test_a_deep_stack_is_whole_or_has_a_remedy_that_works(node):
    whole = re.compile(r";enter;deep;(descend;){301}outer")

    def busy():
        return [names for sample in read_samples() if ";outer" in (names := names_of(sample))]

    record_job(node, "deep")
    report = perfline("report")
    if "--call-graph dwarf,65528" in report.stdout + report.stderr:
        record_node(node, JOB, "deep", record=(*CLOCK, "--call-graph", "dwarf,65528"))
    assert_mostly(busy(), whole.search)


@slow
def test_a_worker(node):
    record_job(node, "worker")
    samples = read_samples()
    assert not below("outer", [sample for sample in samples if sample.tid == sample.pid])
    assert_chain(samples)


@slow
@pytest.mark.parametrize("ending", ["\r\n", "\r", "\u2028"])
def test_a_module_with_an_odd_path_and_line_endings(node, ending):
    script = Path("ä b%20c/job.js")
    script.parent.mkdir()
    script.with_name("package.json").write_text('{"type": "module"}')
    source = JOB.read_text().replace("= require(", "= await import(")
    script.write_bytes(source.replace("\n", ending).encode())
    record_node(node, script, "plain")
    assert_chain(read_samples())
    assert "// hot" in perfline("annotate", "inner").stdout or ending != "\r\n"


def test_attached(node):
    with running(node, CALM, JOB, "plain") as job:
        job.stdout.readline()
        wait_for_cpu(job.pid, 0.1)
        with recording(*CLOCK, "-p", job.pid):
            let_it_burn(job.pid)
        assert job.poll() is None
    assert_chain(read_samples())


@slow
def test_a_wait(node):
    Path("wait.js").write_text(
        "const cell = new Int32Array(new SharedArrayBuffer(4));\n"
        "function doze() { Atomics.wait(cell, 0, 0, 40); }\n"
        "console.log('ready');\n"
        "for (let i = 0; i < 10; i++) doze();\n"
        "for (const end = Date.now() + 60000; Date.now() < end; );\n"
    )
    if perfline("record", "--off-cpu", "--", "true", check=False).returncode:
        pytest.skip("may not record waits")
    record_node(node, "wait.js", record=["--off-cpu"])
    # An ordinary user gets the stacks of long waits only, and without the kernel's frames.
    wanted = r";doze;.*;\w*schedule" if os.geteuid() == 0 else ";doze;.*(cond|futex)"
    assert any(re.search(wanted, names_of(sample)) for sample in read_samples())


@slow
def test_stacks_that_the_kernel_walked_get_a_notice(node):
    messages, _ = record_node(node, JOB, "plain", record=(*CLOCK, "--call-graph", "fp"))
    assert "Leave out --call-graph fp" in messages


@slow
def test_an_unknown_version_falls_back_on_its_perf_map():
    node = os.environ.get("UNKNOWN_NODE") or pytest.skip("needs another Node in $UNKNOWN_NODE")
    if major_of(node) in KNOWN:
        pytest.skip("perfline knows the Node in $UNKNOWN_NODE")
    messages = record_job(node, "plain", "--perf-basic-prof")
    samples = read_samples()
    Path(f"/tmp/perf-{samples[-1].pid}.map").unlink()
    assert "cannot read JavaScript frames from this build of V8" in messages
    assert sum("outer" in names_of(sample) for sample in samples) >= fewest_in(100)


@pytest.mark.parametrize(
    ("rounds", "flags"),
    [
        (14, ()),
        pytest.param(50, (), marks=slow),
        pytest.param(30, ("--compact-on-every-full-gc", "--always-sparkplug"), marks=slow),
    ],
)
def test_collected_and_deoptimised_code_never_gets_a_wrong_name(node, rounds, flags):
    churn = (*flags, "--expose-gc", "--allow-natives-syntax", WORKLOADS / "node/churn.js")
    starts = [int(line) for line in record_node(node, *churn, rounds)[1]]
    samples = read_samples()
    for sample in samples:
        running_round = bisect.bisect(starts, sample.time) - 1
        ours = re.findall(r"\b(top|via|leaf)_(\d{5})", names_of(sample))
        assert all(int(number) == running_round for _, number in ours), sample
        assert re.fullmatch("(top)?(via)?(leaf)?", "".join(name for name, _ in ours)), sample
    assert sum("leaf_" in names_of(sample) for sample in samples) >= fewest_in(MS / 2)


def test_a_folder_has_the_names_that_only_its_later_pieces_store(node):
    Path("steps.js").write_text(
        "for (let n = 0; ; n++) eval(`(function step_${n}() {\n"
        "  for (const end = Date.now() + 100; Date.now() < end; );\n"
        "})()`);\n"
    )

    def steps(path):
        text = perfline("script", "-i", path, "-F", "ip,sym", check=False).stdout
        return re.findall(r"step_\d+", text)

    def pieces():
        return sorted(Path("kept").glob("[!.]*"))

    def has_two_stories():
        return len({frozenset(steps(piece)) for piece in pieces()[-4:-2]} - {frozenset()}) == 2

    flags = (*CLOCK, "--keep", "1h", "--switch-output=300ms", "-o", "kept")
    with running(PERFLINE, "record", *flags, "--", node, "steps.js") as recorder:
        wait_until(has_two_stories, "two pieces with different functions")
        recorder.terminate()
        recorder.wait(60)
    assert steps("kept") == [step for piece in pieces() for step in steps(piece)]
