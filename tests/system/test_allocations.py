"""Each allocation fails in turn. The command gives an error or its whole result, and never crashes,
leaks or leaves a gap in silence. `make test` tries a seeded few, and `make test-slow` all."""

import os
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import PERFLINE, ROOT, perfline, run
from recorder_harness import running
from test_hangs import YAMA_SCOPE, hung

FEW = 12
EXTENTS = ["few", pytest.param("all", marks=pytest.mark.slow)]
SHORTAGE = re.compile(rb"memory", re.IGNORECASE)
STORED = ROOT / "tests/recordings/version-1"


class Outcome(NamedTuple):
    status: int
    result: bytes
    messages: bytes
    allocations: int
    blocks_left: int
    stack: str


@pytest.fixture(scope="module")
def failing(workloads):
    """`failing(number, *arguments)` runs perfline, or with "perf" first under that name.

    With 0, nothing fails.
    """
    if re.search(rb"__[atm]san_init", PERFLINE.read_bytes()):
        pytest.skip("a sanitizer has an allocator of its own")
    if "libc.so.6" not in run("ldd", PERFLINE, check=False).stdout:
        pytest.skip("needs a perfline that is linked with a shared glibc")
    library = workloads.build("failing_malloc", "-shared", "-fPIC")

    def attempt(number, *arguments, folder=Path()):
        for path in folder.glob("out*"):
            path.unlink()
        environment = os.environ | {
            "LD_PRELOAD": str(library),
            "FAIL_ALLOCATION": str(number),
            "ALLOCATION_LOG": "log",
            # glibc then spoils what is freed, and finds more of what is freed twice.
            "GLIBC_TUNABLES": "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0",
        }
        argv = arguments if arguments[0] == "perf" else (PERFLINE, *arguments)
        done = run(*argv, executable=PERFLINE, env=environment, cwd=folder, check=False, text=False)
        stack, _, counts = (folder / "log").read_text().partition("=")
        result = done.stdout + b"".join(path.read_bytes() for path in folder.glob("out*"))
        return Outcome(
            done.returncode, result, done.stderr, *map(int, (counts or "0 0").split()), stack
        )

    return attempt


def fault_of(outcome, clean, is_whole):
    if not outcome.allocations:
        return f"ended by signal {-outcome.status}"
    if outcome.blocks_left > clean.blocks_left:
        return "leaked"
    if outcome.status:
        return None if SHORTAGE.search(outcome.messages) else "failed without the cause"
    return None if SHORTAGE.search(outcome.messages) or is_whole(outcome) else "left a gap"


def place_of(stack):
    offsets = re.findall(rf"^{re.escape(str(PERFLINE))}\(\+(\w+)\)", stack, re.MULTILINE)
    return " < ".join(run("addr2line", "-fe", PERFLINE, *offsets[:6]).stdout.splitlines()[::2])


def fail_each(failing, extent, arguments, is_whole=None):
    """Without `is_whole`, the output must be the clean run's, and each core takes a share."""
    cores = 1 if is_whole or extent == "few" else len(os.sched_getaffinity(0))
    copies = [shutil.copytree(".", f"{Path.cwd()}-{core}") for core in range(1, cores)]
    folders = [Path(), *map(Path, copies)]
    clean = failing(0, *arguments)
    assert clean.status == 0 and clean.result and not SHORTAGE.search(clean.messages), clean
    is_whole = is_whole or (lambda o: (o.result, o.messages) == (clean.result, clean.messages))
    assert is_whole(clean)
    numbers = range(1, clean.allocations + 1)
    if extent == "few":
        numbers = random.Random(arguments[0]).sample(numbers, FEW)
    faults, injected = {}, []

    def take_share(core):
        for number in numbers[core::cores]:
            outcome = failing(number, *arguments, folder=folders[core])
            injected.append(bool(outcome.stack))
            if fault := fault_of(outcome, clean, is_whole):
                faults.setdefault((fault, outcome.stack), (number, outcome.messages[-120:]))

    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(take_share, range(cores)))
    told = {f"{fault}: {place_of(stack)}": first for (fault, stack), first in faults.items()}
    if told:
        pytest.fail("\n".join(f"{what} {first}" for what, first in told.items()))
    assert any(injected), "no allocation was made to fail"


@pytest.mark.parametrize("extent", EXTENTS)
@pytest.mark.parametrize(
    "line",
    [
        "info -i pipe.data",
        "repair -i compressed-pipe.data -o out",
        "report -i file.data",
        "report -i compressed.data --stdio --children -g graph --sort comm,sym",
        "report -i off-cpu.data --json --lines --group-by thread",
        "report -i merged.pb.gz --callers main",
        "report -i folded",
        "report -i script.txt --callees main",
        "script -i file.data --inline -F +srcline --show-task-events --show-mmap-events",
        "tasks -i file.data -S burn_first --json",
        "list page-faults",
        "buildid-list -H -i pipe.data",
        "evlist -v -i two-events.data",
        "inject -b -i file.data -o out",
        "report --stats -i file.data",
        "report --tasks -i file.data",
        "perf diff -p file.data compressed.data file.data",
        "perf annotate -i off-cpu.data",
        "calls -i calls.data --tree --histogram --slowest",
        "waits -i off-cpu.data",
        "annotate -i off-cpu.data",
        "diff file.data compressed.data",
        "merge -o out file.data merged.pb.gz",
        "flamegraph -i file.data -o out",
        "flamegraph -i file.data -o out.svg",
        "flamegraph -i off-cpu.data --time 0%-90% -o out",
        "diff --children -S work folded folded -o out",
        *(
            f"export -i file.data --format {f} -o out"
            for f in ("folded", "pprof", "firefox", "csv")
        ),
    ],
)
def test_reading_and_each_view(failing, extent, line):
    for name in line.split():
        if (STORED / name).exists():
            shutil.copy(STORED / name, name)
    Path("folded").write_text("main;work 3.5\nmain;rest 1\n")
    long_name = "std::vector<int, std::allocator<int> >::push_back"
    Path("script.txt").write_text(f"a 1/2 3.000000: cycles:\n\t1 {long_name}\n\t2 main (/a)\n")
    fail_each(failing, extent, line.split())


@pytest.mark.slow
def test_stacks_of_a_process(failing, workloads):
    """Only a few: each run loads the C library's debug information."""
    if YAMA_SCOPE > 1:
        pytest.skip("needs the right to trace")
    with hung(workloads.build("hangs", "-O2"), "locks") as child:
        fail_each(failing, "few", ("stacks", "-p", child.pid))


@pytest.mark.parametrize("extent", EXTENTS)
def test_names_of_jit_code(failing, can_record, workloads, extent):
    perfline("record", "-e", "cpu-clock:u", "-F", 200, workloads.build("compiler"), "dump")
    fail_each(failing, extent, ("script",))


@pytest.fixture(scope="module")
def unnamed(can_record, workloads, tmp_path_factory):
    """Raw stacks of a program that was stripped, and whose debug file came afterwards."""
    whole = workloads.build("inlined", "-O2", "-fomit-frame-pointer", "-Wl,--build-id")
    program = tmp_path_factory.mktemp("unnamed") / "inlined"
    run("strip", whole, "-o", program)
    flags = ("-e", "cpu-clock:u", "--call-graph", "raw,2048", "-o", f"{program}.data")
    perfline("record", *flags, program)
    (program.parent / ".debug").mkdir()
    packing = ("--only-keep-debug", "--compress-debug-sections=zlib")
    run("objcopy", *packing, whole, program.parent / ".debug/inlined")
    return f"{program}.data"


@pytest.mark.parametrize("extent", EXTENTS)
@pytest.mark.parametrize("line", ["script --inline -F +srcline", "report --lines", "annotate"])
def test_symbols_lines_and_unwind_tables_from_files(failing, unnamed, extent, line):
    fail_each(failing, extent, (*line.split(), "-i", unnamed))


@pytest.mark.parametrize("extent", EXTENTS)
@pytest.mark.parametrize("more", [(), ("-z", "--switch-events")], ids=["plain", "packed"])
def test_recording(failing, can_record, workloads, extent, more):
    """Page faults are counted exactly. The program is gone by the time that they are read."""
    program = workloads.build("faults", "-static", "-fomit-frame-pointer")

    def is_whole(_):
        Path("empty").mkdir(exist_ok=True)
        fields = ("--inline", "-F", "comm,ip,sym,srcline", "--symfs", "empty")
        text = perfline("script", "-i", "out", *fields).stdout
        stack = r"^faults *\n.* touch\n +faults.c:\d+\n.* main\n +faults.c:\d+\n(?:.+\n)*.* _start$"
        return len(re.findall(stack, text, re.MULTILINE)) == 5

    flags = ("-e", "page-faults:u", "-c", 1, "-m", "1M", *more, "-o", "out")
    fail_each(failing, extent, ("record", *flags, program), is_whole)


@pytest.mark.parametrize("extent", EXTENTS)
def test_attaching(failing, can_record, workloads, extent):
    program = workloads.build("herd")

    def is_whole(_):
        text = perfline("script", "-i", "out", "--show-task-events", "--show-mmap-events").stdout
        maps = Path(f"/proc/{target.pid}/maps").read_text()
        files = re.findall(r"r-xp .* (/.*)", maps)
        tids = set(re.findall(r"PERF_RECORD_COMM.*/(\d+)$", text, re.MULTILINE))
        has_tasks = tids == set(os.listdir(f"/proc/{target.pid}/task"))
        has_arguments = "herd idle 3" in perfline("tasks", "-i", "out").stdout
        return has_tasks and has_arguments and all(file in text for file in files)

    with running(program, "idle", 3) as target:
        assert target.stdout.readline() == "ready\n"
        fail_each(failing, extent, ("record", "-p", target.pid, "-o", "out", "true"), is_whole)
