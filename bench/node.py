"""usage: node.py PERFLINE FOLDER TYPESCRIPT [NODE [ROUNDS]]

Records the TypeScript compiler, from the npm package in the folder TYPESCRIPT, and an HTTP server.
Prints how many stacks are whole and named, the slowdown, and the hottest functions beside those of
`node --cpu-prof`. With ROUNDS 0 the slowdown is left out.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from measure import Command, in_turns, print_heading, print_row

HERE = Path(__file__).resolve().parent
ROOTS = ("_start", "clone3", "clone", "__clone")
Stack = list[tuple[str, str]]


def output(*command: str | Path, folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout


def main_threads_stacks(perfline: Path, folder: Path) -> list[Stack]:
    """Each frame's function and object, leaf first, for the process that was started."""
    fields = "pid,tid,ip,sym,dso"
    text = output(perfline, "script", "--max-stack", "4096", "-F", fields, folder=folder)
    samples = re.findall(r"^ *(\d+)/(\d+) *\n((?:.+\n)*)", text, re.MULTILINE)
    return [
        re.findall(r"^\t *[0-9a-f]+ (.*) \((.*)\)$", stack, re.MULTILINE)
        for _, tid, stack in samples
        if tid == samples[0][0] and stack
    ]


def our_shares(stacks: list[Stack]) -> Counter[str]:
    """As V8's profiler does, gives native code to its caller and leaves the collector out."""
    counts: Counter[str] = Counter()
    for stack in stacks:
        if not any("Heap::CollectGarbage" in name for name, _ in stack):
            counts.update([name for name, where in stack if where == "[javascript]"][:1])
    return counts


def their_shares(path: Path) -> Counter[str]:
    """V8 names native functions too, without a script. They go to their callers here."""
    profile = json.loads(path.read_text())
    parents = {child: node for node in profile["nodes"] for child in node.get("children", [])}
    counts: Counter[str] = Counter()
    for node in profile["nodes"]:
        owner = node
        while owner and not owner["callFrame"]["url"]:
            owner = parents.get(owner["id"])
        if owner:
            counts[owner["callFrame"]["functionName"] or "(anonymous)"] += node["hitCount"]
    return counts


def percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}%"


def measure(perfline: Path, folder: Path, node: str, job: Command, rounds: int) -> None:
    record: Command = [perfline, "record", "-F", "1000", "--", node, *job]
    output(*record, folder=folder)
    stacks = main_threads_stacks(perfline, folder)
    whole = sum(stack[-1][0] in ROOTS for stack in stacks)
    unknown = sum(any("unknown JavaScript" in name for name, _ in stack) for stack in stacks)
    slowdown = "-"
    if rounds:
        alone, recorded = in_turns([[node, *job], record], folder, rounds)
        slowdown = f"{100 * (recorded.seconds / alone.seconds - 1):.0f}%"
    print_heading("Samples", "Reach the root", "With an unnamed frame", "Slowdown")
    print_row(len(stacks), percent(whole, len(stacks)), percent(unknown, len(stacks)), slowdown)

    output(node, "--cpu-prof", "--cpu-prof-name=peer.cpuprofile", *job, folder=folder)
    ours, theirs = our_shares(stacks), their_shares(folder / "peer.cpuprofile")
    print_heading("Function", "perfline", "--cpu-prof")
    for name in dict(ours.most_common(10) + theirs.most_common(10)):
        print_row(name, percent(ours[name], ours.total()), percent(theirs[name], theirs.total()))


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    perfline, folder, typescript = (Path(word).resolve() for word in sys.argv[1:4])
    node = sys.argv[4] if len(sys.argv) > 4 else "node"
    rounds = int(sys.argv[5]) if len(sys.argv) > 5 else 5
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "empty.ts").write_text("export {};\n")
    checks = ("--noEmit", "--target", "esnext", "--lib", "esnext,dom", "empty.ts")
    jobs: dict[str, Command] = {
        "tsc, checking its own library": [typescript / "lib/_tsc.js", *checks],
        "HTTP server": [HERE / "node_server.js", "10000"],
    }
    for name, job in jobs.items():
        print(f"\n{name}")
        measure(perfline, folder, node, job, rounds)


if __name__ == "__main__":
    main()
