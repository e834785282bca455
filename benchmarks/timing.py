"""Times rivals side by side."""

import os
import time
from contextlib import contextmanager


@contextmanager
def threads(count):
    before = os.environ.get("SMTL_THREADS", "")
    os.environ["SMTL_THREADS"] = str(count)
    try:
        yield
    finally:
        os.environ["SMTL_THREADS"] = before


def seconds(*works, runs=7):
    """The least wall time of each, after a run to warm up. They take turns, to share noise."""
    times = [[] for _ in works]
    for _ in range(runs + 1):
        for work, own in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            own.append(time.perf_counter() - start)
    return [min(own[1:]) for own in times]


def row(work, ours, rival, theirs, most):
    """A line of the table. `most` is the target for our time over the rival's."""
    ratio = ours / theirs
    verdict = "met" if ratio <= most else "**missed**"
    cells = work, _time(ours), rival, _time(theirs), f"{ratio:.2g}", f"{most:.3g}", verdict
    print(f"| {' | '.join(cells)} |", flush=True)


def _time(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"
