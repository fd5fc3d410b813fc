"""How every benchmark measures: CPU seconds on one core, and the process's peak memory."""

import resource
import sys
import time
from collections.abc import Callable
from statistics import median

from threadpoolctl import threadpool_limits


def cpu_seconds(work: Callable[[], object], repeats: int = 5, warm_up: bool = True) -> float:
    """Give the median CPU time of a call. A first, untimed call pays for the imports."""
    if warm_up:
        work()
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
    return median(times)


def peak_megabytes() -> float:
    """Give the largest resident memory of this process so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)
