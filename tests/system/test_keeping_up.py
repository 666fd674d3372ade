"""A recorder that falls behind lowers the rate and says so, and the weights stay right."""

import json
import os
import re
import subprocess
from collections import Counter

import pytest
from bounds import by_chance
from harness import PERFLINE, perf, perfline
from recorder_harness import CLOCK, wait_until

pytestmark = [pytest.mark.usefixtures("can_record", "own_folder"), pytest.mark.slow]

HZ = 4000
PERIOD = 10**9 // HZ
HIGHEST_FACTOR = 64
# Each child fills the stack that is copied, so the first one's samples fill half of the queue.
BURNS = {"early": 1400, "late": 1000}


@pytest.mark.skipif(os.cpu_count() > 64, reason="the queue grows with the machine")
def test_weights_stay_right_in_inherited_children_while_the_output_is_stuck(workloads):
    program = workloads.build("large_frame")
    for name in BURNS:
        os.symlink(program, name)
    script = "; ".join(f"./{name} {ms}" for name, ms in BURNS.items()) + "; : >done"
    flags = ("-F", str(HZ), "-m", "16M", "--no-cgroup") if not os.geteuid() else ("-F", str(HZ))
    argv = [PERFLINE, "record", *CLOCK, *flags, "-o", "-", "--", "sh", "-c", script]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, **pipes) as recorder:
        try:
            wait_until(lambda: os.path.exists("done"), "the command to end")
            data, messages = recorder.communicate(timeout=60)
        finally:
            recorder.kill()
    with open("perf.data", "wb") as file:
        file.write(data)
    assert b"the rate was lowered to keep up" in messages
    lost = re.search(rb"(\d+) records were lost", messages)

    for reader in (perfline, perf):
        lines = reader("script", "-G", "-F", "comm,period").stdout.splitlines()
        periods = [(comm, int(period) / PERIOD) for comm, period in map(str.split, lines)]
        assert {factor for _, factor in periods} <= {2**power for power in range(7)}
        weights = Counter()
        for comm, factor in periods:
            weights[comm] += factor
        assert sum(comm == "late" for comm, _ in periods) < weights["late"] / 2
        # A ring's last run, and one that two programs share, may be weighed in full or not at all.
        slack = 2 * HIGHEST_FACTOR * len(os.sched_getaffinity(0)) + (int(lost[1]) if lost else 0)
        for name, ms in BURNS.items():
            expected = by_chance(ms * HZ / 1000)
            assert expected.start - slack <= weights[name] <= expected.stop + slack
    assert "the counts are nanoseconds" in perfline("export", "--format", "folded").stderr

    # Those who read the file, or what is made of it, never saw the recorder's notice.
    thinned = int(re.search(rb"(\d+) samples \S+ were left out", messages)[1])
    words = f"{thinned} samples were left out"
    assert json.loads(perfline("info", "--json").stdout)["thinned_samples"] == thinned
    assert words in perfline("info").stdout
    perfline("repair", "-o", "copy.data")
    perfline("export", "-o", "copy.pb.gz")
    for path in ("perf.data", "copy.data", "copy.pb.gz"):
        assert words in perfline("report", "-i", path).stdout
