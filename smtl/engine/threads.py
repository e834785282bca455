"""Runs bounded pieces of work on all cores, so that progress shows and Ctrl-C is heard."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from threading import Event, Lock, Thread
from typing import TypeVar

from smtl.syntax.errors import Error

T = TypeVar("T")


def thread_count() -> int:
    """The cores that this process may use, or fewer if `SMTL_THREADS` says so."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    cap = os.environ.get("SMTL_THREADS", "").strip() or str(cores)
    if not cap.isdecimal() or int(cap) < 1:
        raise Error(f"SMTL_THREADS is {cap}", hint="set it to a whole number from 1, or unset it")
    return min(cores, int(cap))


def for_each(items: Sequence[T], work: Callable[[T], object], parallel: bool = True) -> None:
    """Calls `work` on every item. A failure or an interrupt stops the items not yet begun."""
    helpers = min(thread_count(), len(items)) - 1 if parallel and len(items) > 1 else 0
    if not helpers:
        for item in items:
            work(item)
        return
    pending, lock, stop = list(reversed(items)), Lock(), Event()

    def drain() -> None:
        try:
            while not stop.is_set():
                with lock:
                    if not pending:
                        return
                    item = pending.pop()
                work(item)
        except BaseException:
            stop.set()
            raise

    # A pool for each call leaves no thread behind to be lost in a fork.
    with ThreadPoolExecutor(helpers, "smtl") as pool:
        try:
            # The context says who hears notices.
            futures = [pool.submit(copy_context().run, drain) for _ in range(helpers)]
            drain()
        finally:
            stop.set()
    for future in futures:
        future.result()


def interruptibly(work: Callable[[], T]) -> T:
    """Runs a library's long call aside, so that Ctrl-C is heard. It must release the GIL.

    After an interrupt the call runs on unheeded, and does not keep the process from ending.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, name="smtl", daemon=True).start()
    while not wait([outcome], 0.1).done:  # on Windows, a wait with no limit hears nothing
        pass
    return outcome.result()
