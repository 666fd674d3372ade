"""How many samples a live test may expect: the bounds on counts that fall by chance.

A count is taken to follow the Poisson distribution, whose mean is the CPU time that the workload
measured on its own clock times the frequency. A timer spreads less than that. So a sound recorder
fails a check less than once in a million runs, however loaded the machine is.
"""

import itertools
import math

FALSE_ALARMS = 1e-6
DEFAULT_HZ = 999


def by_chance(mean):
    """The range of counts that leaves out less than half of FALSE_ALARMS at each end."""
    below, low = 0.0, 0
    for count in itertools.count():
        below += math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
        if below < FALSE_ALARMS / 2:
            low = count + 1
        if 1 - below < FALSE_ALARMS / 2:
            return range(low, count + 1)


def samples_in(cpu_ms, hz=DEFAULT_HZ):
    """The counts that so much CPU time may get: `assert count in samples_in(60)`."""
    counts = by_chance(cpu_ms * hz / 1000)
    assert counts.start > 0, "too little CPU time: no samples at all would pass"
    return counts


def fewest_in(cpu_ms, hz=DEFAULT_HZ):
    """For a workload that ran at least so long."""
    return samples_in(cpu_ms, hz).start


def most_strays(count, share):
    """How many of `count` samples may fall in code that takes at most `share` of the time."""
    most = by_chance(max(count, 1) * share)[-1]
    assert most < count, "too few samples: all of them could be strays"
    return most
