"""Measures work by the clock and by processor time, and words the rows of a table. It needs Linux."""

import ctypes
import resource
import time
from contextlib import contextmanager, suppress
from statistics import median
from typing import NamedTuple

import psutil

HEADING = "| Work | Sidecar | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|"

_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    """In seconds. `cpu` is that of all the processes that did the work."""

    wall: float = 0
    cpu: float = 0

    def __str__(self):
        return f"{duration(self.wall)} ({duration(self.cpu)})"


def adopt_orphans():
    """A command's workers outlive it by a moment. As this process's children, they still count."""
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


@contextmanager
def measuring(costs, server=None):
    """Adds the block's cost to a list: that of a server's processes, or else of this process and all that it starts."""
    process = psutil.Process(server and server.process.pid)
    others = _cpu_below(process)
    own, start = _own_cpu(process), time.perf_counter()
    yield
    wall, own = time.perf_counter() - start, _own_cpu(process) - own
    costs.append(Cost(wall, own + _cpu_below(process) - others))


def cost(work, server=None):
    with measuring(costs := [], server):
        work()
    return costs[0]


def typical(costs):
    return Cost(*map(median, zip(*costs, strict=True)))


def duration(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def timed(work, ours, peer, theirs, target=None):
    """A target is met only if both ratios meet it."""
    ratios = ours.wall / theirs.wall, ours.cpu / theirs.cpu
    verdict = [f"{target:g}", max(ratios) <= target] if target else ["", None]
    return [work, str(ours), f"{peer}: {theirs}", "{:.2g} ({:.2g})".format(*ratios), *verdict]


def sized(work, size, target=None):
    return [work, f"{size:.0f} MB", "", "", *([f"{target} MB", size <= target] if target else ["", None])]


def print_rows(rows):
    for *cells, met in rows:
        print(f"| {' | '.join(cells)} | {'' if met is None else 'yes' if met else 'no'} |", flush=True)


def megabytes(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def _own_cpu(process):
    """Linux numbers the processor clock of each process so. Unlike /proc, it counts in nanoseconds."""
    return time.clock_gettime(~process.pid << 3 | 2)


def _cpu_below(process):
    total = _of_ended_children(process)
    for child in process.children(recursive=True):
        with suppress(psutil.Error, OSError):
            total += _own_cpu(child) + _of_ended_children(child)
    return total


def _of_ended_children(process):
    if process == psutil.Process():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime
    times = process.cpu_times()
    return times.children_user + times.children_system
