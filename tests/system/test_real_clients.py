"""perf2bolt, hotspot's parser and 0x, unchanged. .ci/steps/65-clients installs them."""

import json
import os
import re
from pathlib import Path

import pytest
from bounds import fewest_in, samples_in
from harness import ROOT, needs_tool, needs_x86_64, perf, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("can_record")]

# Under the name perf2bolt-16 it takes itself for llvm-bolt.
PERF2BOLT = Path("/usr/lib/llvm-16/bin/perf2bolt")
PERFPARSER = next(Path("/usr/lib").glob("*/libexec/hotspot-perfparser"), None)
ZERO_X = ROOT / "tests/clients/node_modules/0x/cmd.js"


def path_with(*folders):
    return os.environ | {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}


@needs_x86_64
@pytest.mark.skipif(not PERF2BOLT.exists(), reason="needs bolt-16")
def test_perf2bolt_makes_the_profile_that_it_makes_with_perf(link, workloads):
    program = workloads.build("two_programs", "-Wl,--emit-relocs")
    run(link, "record", "-e", "cycles:u", "-F", 999, "-o", "perf.data", program)
    perf("--version")
    for name, environment in (("ours", path_with(link.parent)), ("theirs", os.environ)):
        done = run(PERF2BOLT, "-nl", "-p", "perf.data", "-o", name, program, env=environment)
        assert "matched build-id and file name" in done.stdout
    ours, theirs = (sorted(Path(name).read_text().splitlines()) for name in ("ours", "theirs"))
    assert ours == theirs
    assert sum(int(row.split()[3]) for row in ours if row.startswith("1 heavy ")) in samples_in(240)


@pytest.mark.skipif(not PERFPARSER, reason="needs hotspot")
@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_hotspots_parser_counts_and_unwinds_the_samples(link, workloads, output):
    """hotspot chooses its flags by the help and by the build options."""
    assert "aio: [ on  ]" in run(link, "version", "--build-options").stdout
    assert "--sample-cpu" in run(link, "record", "--help").stdout
    program = workloads.build("one_burn", "-fomit-frame-pointer")
    flags = ("--call-graph", "dwarf", "--aio", "--sample-cpu", "--switch-events", "-F", 999)
    piped = run(link, "record", "-o", output, *flags, program, 100, text=False).stdout
    source = {"input": piped} if output == "-" else {}
    parser = (PERFPARSER, *(() if source else ("--input", output)))
    count = int(
        re.search(rb"samples: (\d+)", run(*parser, "--print-stats", text=False, **source).stdout)[1]
    )
    judged = perf("script", "-i", output, "-G", "-F", "tid", text=False, **source).stdout
    assert count == len(judged.splitlines()) >= fewest_in(100)
    stream = run(*parser, text=False, **source).stdout
    # Each name is sent once, after its length, when a frame first needs it.
    for caller in (b"main", b"_start"):
        assert len(caller).to_bytes(4, "big") + caller in stream


@needs_tool("node")
@pytest.mark.skipif(not ZERO_X.exists(), reason="needs `npm ci` in tests/clients")
def test_0x_draws_javascript_from_the_kernels_stacks(link):
    # 0x runs perf by sudo, which would choose its own PATH. One's own child needs no privilege.
    Path("sudo").write_text('#!/bin/sh\n[ "$1" != -E ] || shift\necho "$@" >>log\nexec "$@"\n')
    Path("sudo").chmod(0o755)
    Path("job.js").write_text(
        "function spin(end) {\n"
        "  while (process.cpuUsage().user < end) for (let i = 0; i < 3e6; i++);\n}\n"
        "function outer() { spin(process.cpuUsage().user + 600e3); return 1; }\n"
        "outer();\n"
    )
    flags = ("--kernel-tracing", "--write-ticks", "--output-dir", "out")
    run("node", ZERO_X, *flags, "job.js", env=path_with(Path.cwd(), link.parent), timeout=300)
    recording = re.search(r"^perf script -i (.*)", Path("log").read_text(), re.M)[1]
    header = run(link, "report", "--header-only", "-i", recording).stdout
    os.unlink(recording)
    assert "perfline" in header
    ticks = json.loads(Path("out/ticks.json").read_text())
    spinning = [tick for tick in ticks if tick and re.search(r"spin .*job\.js", tick[-1]["name"])]
    assert len(spinning) >= fewest_in(500, 99)
    assert "job.js" in Path("out/flamegraph.html").read_text()
