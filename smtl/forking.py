"""Tells a forked child at once that it cannot use polars, where it would wait for ever.

polars starts its threads on first use. A child inherits the pool, but not the threads in it.
"""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_THREADS = Path("/proc/self/task")
_parent_used_polars = False
_lost_threads = False


def refuse_if_forked() -> None:
    """For code that is about to call polars."""
    if _lost_threads:
        from smtl.syntax.errors import Error  # `import smtl` alone loads no parser

        raise Error(
            "this process was forked after polars started its threads, and would hang without them",
            hint='start processes with multiprocessing.get_context("spawn")',
        )


def _has_polars_threads() -> bool:
    if "polars" not in sys.modules or not _THREADS.is_dir():
        return "polars" in sys.modules
    for thread in _THREADS.iterdir():
        with suppress(OSError):  # it has just ended
            if re.match(rb"polars-\d|async-executor", (thread / "comm").read_bytes()):
                return True
    return False


def _before_fork() -> None:
    global _parent_used_polars
    _parent_used_polars = _has_polars_threads()


def _in_child() -> None:
    global _lost_threads
    _lost_threads |= _parent_used_polars


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
