"""Makes the benchmarks' workloads, and records them. Each is made once in a folder."""

import os
import random
import subprocess
import sys
from pathlib import Path

LAYERS = 32
FUNCTIONS_IN_A_LAYER = 150

PYTHON_JOB = """
import collections, decimal, pickle, pprint, statistics, textwrap, time, tokenize, io, inspect
text = inspect.getsource(statistics)
while time.process_time() < 5:
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    words = collections.Counter(token.string for token in tokens)
    pprint.pformat(pickle.loads(pickle.dumps(words)))
    textwrap.fill(text[:20000])
    sum(decimal.Decimal(n).sqrt() for n in range(2000))
"""

MAZE_FRAME = """
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#define STEP(state) (state = state * 6364136223846793005u + 1442695040888963407u)
#define ROOM __attribute__((noinline)) uint64_t
%s
static long budget;
static void *wander(void *start)
{
    uint64_t state = (uintptr_t)start;
    while (clock() / CLOCKS_PER_SEC < budget)
        for (int trip = 0; trip < 500; trip++)
            state = room_0_0(state);
    return (void *)state;
}
int main(int argc, char **argv)
{
    pthread_t second;
    budget = atol(argv[argc - 1]);
    pthread_create(&second, NULL, wander, argv);
    wander(NULL);
    return pthread_join(second, NULL);
}
"""


def maze_source() -> str:
    """Layers of functions, each of which works a little and mostly calls the same next one."""
    chance = random.Random(7)
    rooms = []
    for layer in range(LAYERS - 1, -1, -1):
        for number in range(FUNCTIONS_IN_A_LAYER):
            usual, rare = (chance.randrange(FUNCTIONS_IN_A_LAYER) for _ in range(2))
            onward = (
                f"state >> 61 ? room_{layer + 1}_{usual}(state) : room_{layer + 1}_{rare}(state)"
            )
            rooms.append(
                f"ROOM room_{layer}_{number}(uint64_t state) {{\n"
                f"  for (int turn = 0; turn < {chance.randint(4, 90)}; turn++) STEP(state);\n"
                f"  return {number} ^ ({onward if layer + 1 < LAYERS else 'state'});\n}}"
            )
    return MAZE_FRAME % "\n".join(rooms)


def record(folder: Path, name: str, *arguments: str, tool: str | Path = "perf") -> Path:
    path = folder / f"{name}.data"
    if not path.exists():
        print(f"recording {path.name}", file=sys.stderr)
        command = [tool, "record", "-q", "-e", "cpu-clock", "-o", "partial", *arguments]
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        subprocess.run(command, cwd=folder, env=environment, check=True, timeout=900)
        (folder / "partial").rename(path)
    return path


def build_maze(folder: Path) -> Path:
    if not (folder / "maze").exists():
        (folder / "maze.c").write_text(maze_source())
        flags = ["-O1", "-g", "-fno-omit-frame-pointer", "-pthread"]
        subprocess.run(["gcc", *flags, "maze.c", "-o", "maze"], cwd=folder, check=True)
    return folder / "maze"


def maze(folder: Path, seconds: int) -> Path:
    """20,000 samples for each second, with frame-pointer stacks of up to 35 frames."""
    build_maze(folder)
    return record(folder, f"maze-{seconds}", "-F", "20000", "-g", "--", "./maze", str(seconds))


def own_maze(perfline: Path, folder: Path, seconds: int, *flags: str) -> Path:
    """The same, as perfline records it."""
    build_maze(folder)
    words = ("-F", "20000", "--call-graph", "fp", *flags, "--", "./maze", str(seconds))
    return record(folder, f"own-maze-{seconds}{''.join(flags)}", *words, tool=perfline)


def compilers(folder: Path) -> Path:
    """1,500 short processes: gcc, cc1 and as, 500 times."""
    (folder / "unit.c").write_text(
        "#include <string.h>\n"
        "size_t words(const char *s) { size_t n = 0; while ((s = strchr(s + 1, ' '))) n++;"
        " return n; }\n"
    )
    loop = "seq 500 | xargs -P 2 -I @ gcc -O2 -c unit.c -o unit.o"
    return record(folder, "compilers", "-g", "--", "sh", "-c", loop)


def python(folder: Path) -> Path:
    """20,000 copies of the interpreter's stack, for the reader to unwind."""
    flags = ("-F", "4000", "--call-graph", "dwarf")
    return record(folder, "python", *flags, "--", sys.executable, "-c", PYTHON_JOB)
