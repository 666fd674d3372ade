"""Reads the same recordings with perfline, perf and samply, and measures the floor.

Prints the tables of docs/performance.md. Needs perf, gcc, GNU time and a few minutes.
"""

import argparse
import shutil
import subprocess
from pathlib import Path

import recordings
from measure import Command, in_turns, print_heading, print_row

REPORT = "report --stdio --no-inline --sort comm,dso,sym"
FLAT = f"{REPORT} --no-children -g none"
INCLUSIVE = f"{REPORT} --children -g none"
GRAPH = f"{REPORT} --children -g graph,0.5,caller --percent-limit 0.5"
LINES = "report --stdio --no-inline --sort srcline --no-children -g none"


def against_perf(perfline: Path, folder: Path) -> None:
    large, small = recordings.maze(folder, 50), recordings.maze(folder, 2)
    compilers, python = recordings.compilers(folder), recordings.python(folder)
    cases = [
        ("Flat report, 1 million samples", FLAT, large),
        ("Inclusive report, 1 million samples", INCLUSIVE, large),
        ("Call graph, 40,000 samples", GRAPH, small),
        ("`script`, 1 million samples", "script --no-inline", large),
        ("Inclusive report, 1,500 processes", INCLUSIVE, compilers),
        ("Unwinding 20,000 stacks", "script --inline", python),
        ("Source lines, 20,000 samples", LINES, python),
    ]
    print_heading("Case", "perfline", "On one thread", "perf", "Times faster")
    for title, arguments, data in cases:
        words: Command = [*arguments.split(), "-i", data]
        commands = [[perfline, *words], [perfline, *words, "--jobs", "1"], ["perf", *words]]
        ours, alone, theirs = in_turns(commands, folder)
        print_row(title, ours, alone, theirs, f"{theirs.seconds / ours.seconds:.1f}")

    starts: list[tuple[str, list[str], str]] = [
        ("record", ["--no-bpf-event"], "-e cpu-clock --call-graph fp -o true.data -- true"),
        ("stat", [], "-e task-clock,page-faults -o true.txt -- true"),
    ]
    for name, perf_flags, arguments in starts:
        flags = arguments.split()
        ours, theirs = in_turns(
            [[perfline, name, *flags], ["perf", name, *perf_flags, *flags]], folder
        )
        print_row(f"`{name} -- true`", ours, "", theirs, f"{theirs.seconds / ours.seconds:.1f}")


def against_samply(perfline: Path, folder: Path) -> None:
    if not shutil.which("samply"):
        print("\nsamply is not installed, and is left out.")
        return
    data = recordings.maze(folder, 50)
    ours, page, theirs = in_turns(
        [
            [perfline, "export", "--format", "firefox", "-i", data, "-o", "ours.json"],
            [perfline, "flamegraph", "-i", data, "-o", "page.html"],
            ["samply", "import", "--save-only", "-o", "theirs.json", data],
        ],
        folder,
    )
    print_heading("1 million samples", "perfline", "`samply import`", "Times faster")
    for title, cost in (("`export --format firefox`", ours), ("`flamegraph`", page)):
        print_row(title, cost, theirs, f"{theirs.seconds / cost.seconds:.1f}")


def floor_of(folder: Path, mode: str, data: Path) -> float:
    floor, source = folder / "floor", Path(__file__).with_name("floor.c")
    subprocess.run(["gcc", "-O2", "-pthread", source, "-o", floor], check=True)
    runs = [subprocess.check_output([floor, mode, data]).split()[0] for _ in range(5)]
    return sorted(map(float, runs))[2]


def against_the_floor(perfline: Path, folder: Path) -> None:
    data = recordings.maze(folder, 50)
    print_heading("1 million samples", "perfline", "Floor", "Times the floor")
    for title, arguments, mode in (("Flat", FLAT, "touch"), ("Inclusive", INCLUSIVE, "hash")):
        least = floor_of(folder, mode, data)
        (ours,) = in_turns([[perfline, *arguments.split(), "-i", data]], folder)
        print_row(title, f"{ours.seconds:.3g} s", f"{least:.3g} s", f"{ours.seconds / least:.1f}")


def own_recording(perfline: Path, folder: Path) -> None:
    plain = recordings.own_maze(perfline, folder, 50)
    packed = recordings.own_maze(perfline, folder, 50, "-z")
    floor = floor_of(folder, "touch", plain)
    print_heading(
        "Our own million samples, flat", "Whole", "Times the floor", "One second", "Share"
    )
    for title, data in (("Plain", plain), ("Compressed", packed)):
        whole: Command = [perfline, *FLAT.split(), "-i", data]
        span: Command = [*whole, "--since", "+10s", "--until", "+11s"]
        all_of_it, second = (cost.seconds for cost in in_turns([whole, span], folder, rounds=15))
        times, share = f"{all_of_it / floor:.1f}", f"{second / all_of_it:.2f}"
        print_row(title, f"{all_of_it:.3g} s", times, f"{second:.3g} s", share)
    (start,) = in_turns([[perfline, "version"]], folder, rounds=15)
    print(f"\nThe floor is {floor:.3g} s. `perfline version` takes {start.seconds:.3g} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfline", type=Path)
    parser.add_argument("folder", type=Path, help="where the recordings are made and kept")
    parser.add_argument(
        "word", nargs="?", default="", help="only one table: perf, samply, floor, own"
    )
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for table in (against_perf, against_samply, against_the_floor, own_recording):
        if arguments.word in table.__name__:
            table(arguments.perfline.resolve(), arguments.folder.resolve())


if __name__ == "__main__":
    main()
