"""Java's stacks on real programs: how many are whole, how many cannot be, and what they cost.

usage: run.py PERFLINE JDK FOLDER [javac] [tomcat] [jfr] [cost]
JDK is a home with lib/src.zip, of version 17 or later. Tomcat is Debian's libtomcat10-embed-java.
"""

import itertools
import re
import subprocess
import sys
import zipfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
TOMCAT = "/usr/share/java/tomcat10-embed-core.jar:/usr/share/java/tomcat10-annotations-api.jar"
METHOD = re.compile(r"[a-z]\w*\.[\w.$]+\.[\w$<>]+|Server\.\w+")
PERFLINE, JDK, FOLDER = (Path(word).resolve() for word in sys.argv[1:4])
Stacks = Counter[tuple[str, ...]]


def run(*command: object, check: bool = True) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=FOLDER, capture_output=True, text=True, check=check)
    return done.stdout


def record(*command: object) -> Stacks:
    run(PERFLINE, "record", "-F", 1000, "--", "timeout", 600, *command)
    return read_stacks()


def read_stacks() -> Stacks:
    """Those that hold one of Java's frames, from the root."""
    stacks: Stacks = Counter()
    for block in run(PERFLINE, "script", "--max-stack", 4096, "-F", "ip,sym,dso").split("\n\n"):
        frames = re.findall(r"^\s+[0-9a-f]+ (.*) \((.*)\)$", block, re.MULTILINE)[::-1]
        if any(path == "[java]" or path.endswith(".map") for _, path in frames):
            names = (n.split(" (")[0] if p == "[java]" else f"native {n}" for n, p in frames)
            stacks[tuple(names)] += 1
    return stacks


def calls_of(classes: set[str]) -> dict[str, set[str]]:
    """The names that each method's bytecode invokes, as javap reads them."""
    calls: dict[str, set[str]] = defaultdict(set)
    owner = method = ""
    text = run(JDK / "bin/javap", "-p", "-c", "-cp", f"{TOMCAT}:.", *sorted(classes), check=False)
    for line in text.splitlines():
        if found := re.match(r"(?:\w+ )*(?:class|interface) ([\w.$]+)", line):
            owner = found[1]
        elif found := re.match(r"  (?:\S.*? )??([\w.$]+)\(|  static \{\}", line):
            name = "<clinit>" if not found[1] else "<init>" if found[1] == owner else found[1]
            method = f"{owner}.{name}"
        elif found := re.search(r'// \w*Method (?:\S*\.)?"?([\w$<>]+)"?:', line):
            calls[method].add(found[1])
    return calls


def report(title: str, stacks: Stacks) -> None:
    calls = calls_of({f.rpartition(".")[0] for s in stacks for f in s if METHOD.fullmatch(f)})

    def cannot_be(caller: str, callee: str) -> bool:
        """Method handles call by no name."""
        if "java.lang.invoke." in caller + callee or not METHOD.fullmatch(callee):
            return False
        return caller in calls and callee.rpartition(".")[2] not in calls[caller]

    total = stacks.total()
    whole = sum(n for s, n in stacks.items() if "clone" in s[0])
    unnamed = sum(n for s, n in stacks.items() if "[unknown]" in s)
    wrong = sum(n for s, n in stacks.items() if any(cannot_be(*p) for p in itertools.pairwise(s)))
    shares = (f"{100 * count / total:.2f}%" for count in (whole, wrong, unnamed))
    print(title, total, "samples: whole {}, cannot be {}, with an unnamed frame {}".format(*shares))


def javac(*options: str) -> list[object]:
    """Compiles its own sources."""
    with zipfile.ZipFile(JDK / "lib/src.zip") as sources:
        names = [name for name in sources.namelist() if name.startswith("jdk.compiler/com/")]
        sources.extractall(FOLDER, names)
    (FOLDER / "sources").write_text("\n".join(n for n in names if n.endswith(".java")))
    patch = ("--patch-module", "jdk.compiler=jdk.compiler")
    flags = (f"-J{option}" for option in options)
    return [JDK / "bin/javac", *flags, "-nowarn", "-proc:none", "-d", "out", *patch, "@sources"]


def tomcat(*options: str) -> list[object]:
    run(JDK / "bin/javac", "-cp", TOMCAT, "-d", ".", HERE / "Server.java")
    return [JDK / "bin/java", *options, "-cp", f"{TOMCAT}:.", "Server", 10000]


def compare_with_flight_recorder() -> None:
    """Both watch one run. Flight Recorder samples only threads that are in Java's code."""
    Path(FOLDER / "often.jfc").write_text(
        '<configuration version="2.0"><event name="jdk.ExecutionSample">'
        '<setting name="enabled">true</setting><setting name="period">2 ms</setting>'
        "</event></configuration>"
    )
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
    options.append("-XX:StartFlightRecording=settings=often.jfc,filename=run.jfr")
    for job in (javac, tomcat):
        ours: Counter[str] = Counter()
        for stack, count in record(*job(*options)).items():
            if METHOD.fullmatch(stack[-1]):
                ours[stack[-1]] += count
        text = run(JDK / "bin/jfr", "print", "--stack-depth", 1, "run.jfr")
        theirs = Counter(re.findall(r"stackTrace = \[\n\s+([^(\n]+)\(", text))
        print(job.__name__, ours.total(), "samples, and Flight Recorder's", theirs.total())
        hottest = [name for counts in (ours, theirs) for name, _ in counts.most_common(10)]
        for name in dict.fromkeys(hottest):
            print(*(f"{100 * c[name] / c.total():6.2f}%" for c in (ours, theirs)), name)


def cost() -> None:
    run(JDK / "bin/javac", "-d", ".", HERE / "Steady.java")
    job = (JDK / "bin/java", "-cp", ".", "Steady")
    ratios = [
        int(run(PERFLINE, "record", "-F", 1000, "--", *job).split()[0]) / int(run(*job).split()[0])
        for _ in range(5)
    ]
    print(f"CPU time at 1 kHz: {median(ratios):.3f} times, {min(ratios):.3f} to {max(ratios):.3f}")


def main() -> None:
    parts = {
        "javac": lambda: report("javac", record(*javac())),
        "tomcat": lambda: report("Tomcat", record(*tomcat())),
        "jfr": compare_with_flight_recorder,
        "cost": cost,
    }
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[4:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
