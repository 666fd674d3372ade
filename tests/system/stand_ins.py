"""Stand-ins for machines with a PMU. Each has that machine's sysfs and its kernel's refusals, and
counts a nanosecond of CPU time for each hardware event. Nothing here skids, as a real PMU does."""

import os
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import PERFLINE, run

# Of each PMU: its type, and which CPUs it lists. The small kind of core is one CPU.
MACHINES = {
    "intel": {"cpu": (4, None)},
    "amd": {"cpu": (4, None), "ibs_op": (11, None)},
    "hybrid": {"cpu_core": (4, "big"), "cpu_atom": (10, "small")},
    "e_cores_off": {"cpu_core": (4, "all"), "cpu_atom": (10, "none")},
    "big_little": {"armv8_cortex_a76": (9, "big"), "armv8_cortex_a55": (10, "small")},  # Linux 6.1
    "virtual": {"cpu": (4, None)},  # it counts, and cannot sample
}


class Opened(NamedTuple):
    config: int
    period: int
    cpu: int
    precise: int
    stack_copy: int


class StandIn:
    """Whatever runs perfline needs `variables` in its environment."""

    def __init__(self, machine, workloads):
        if "libc.so.6" not in run("ldd", PERFLINE, check=False).stdout:
            pytest.skip("needs a perfline that is linked with a shared glibc")
        allowed = sorted(os.sched_getaffinity(0))
        if len(allowed) < 2 and any(cpus == "small" for _, cpus in MACHINES[machine].values()):
            pytest.skip("needs two CPUs")
        self.big_cpu, self.small_cpu = allowed[0], allowed[-1]
        every = range(os.sysconf("SC_NPROCESSORS_CONF"))
        big = [cpu for cpu in every if cpu != self.small_cpu]
        lists = {"all": every, "big": big, "small": [self.small_cpu], "none": []}
        devices = Path(machine).resolve()
        for name, (number, cpus) in {"software": (1, None), **MACHINES[machine]}.items():
            (devices / name).mkdir(parents=True)
            (devices / name / "type").write_text(f"{number}\n")
            if cpus:
                (devices / name / "cpus").write_text(",".join(map(str, lists[cpus])) + "\n")
        self.log = devices.with_suffix(".opened")
        self.log.touch()
        self.variables = {
            "STAND_IN": machine,
            "STAND_IN_DEVICES": str(devices),
            "STAND_IN_BIG_CPU": str(self.big_cpu),
            "STAND_IN_SMALL_CPU": str(self.small_cpu),
            "LD_PRELOAD": str(workloads.build("stand_in_pmu", "-shared", "-fPIC")),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }

    def perfline(self, *arguments, **options):
        return run(PERFLINE, *arguments, env=os.environ | self.variables, **options)

    def sampled(self):
        """The sampling hardware events that the kernel has allowed so far, trials included."""
        opened = (Opened(*map(int, line.split())) for line in self.log.read_text().splitlines())
        return [event for event in opened if event.period]
