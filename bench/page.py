"""How long the flame graph's page takes to answer, with a million samples.

usage: page.py PERFLINE FOLDER [chromium|firefox]...
"""

import subprocess
import sys
from pathlib import Path

import recordings


def main() -> None:
    perfline, folder = (Path(word).resolve() for word in sys.argv[1:3])
    bench = Path(__file__).resolve().parent
    tests, page = bench.parent / "tests/page", folder / "maze.html"
    folder.mkdir(parents=True, exist_ok=True)
    if not (tests / "node_modules").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit"], cwd=tests, check=True)
    data = recordings.maze(folder, 50)
    subprocess.run([perfline, "flamegraph", "-i", data, "-o", page], check=True)
    for browser in sys.argv[3:] or ["chromium", "firefox"]:
        subprocess.run(["node", bench / "page.mjs", page, browser], check=True)


if __name__ == "__main__":
    main()
