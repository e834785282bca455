"""Runs tasks here one after another, or on the Dask cluster that `SMTL_SCHEDULER` names."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from smtl.feedback import progress
from smtl.syntax.errors import Error

T = TypeVar("T")

CONNECT_SECONDS = 10
_clients: dict[str, Any] = {}  # by address


def scheduler() -> str:
    """The address of the cluster, or nothing if tasks run here."""
    return os.environ.get("SMTL_SCHEDULER", "").strip()


def results(tasks: Sequence[Callable[[], T]], label: str) -> Iterator[tuple[int, T]]:
    """Each task's position and result, in no fixed order. Tasks must be picklable."""
    remote = scheduler()
    with progress(label, len(tasks)) as advance:
        for done in _on_cluster(remote, tasks) if remote else enumerate(task() for task in tasks):
            advance(1)
            yield done


def in_order(tasks: Sequence[Callable[[], T]], label: str) -> list[T]:
    """The tasks' results in the tasks' own order, however they finish."""
    found = dict(results(tasks, label))
    return [found[position] for position in range(len(tasks))]


def _on_cluster(address: str, tasks: Sequence[Callable[[], T]]) -> Iterator[tuple[int, T]]:
    """The scheduler gives a lost worker's tasks to another, and each result is taken once."""
    client = _client(address)
    from distributed import CancelledError, KilledWorker, as_completed

    positions = {}
    try:
        positions = {future: i for i, future in enumerate(client.map(_call, tasks, pure=False))}
        for future in as_completed(list(positions), loop=client.loop):
            result = future.result()
            yield positions.pop(future), result
            future.release()
    except (KilledWorker, CancelledError, OSError) as error:
        _disconnect(address)
        raise Error(f"the cluster at {address} could not finish: {error}") from None
    finally:
        for future in positions:
            future.release()


def _call(task: Callable[[], T]) -> T:
    return task()


def _client(address: str) -> Any:
    """A client whose cluster answers now. The one from before is of no use after a restart."""
    try:
        from distributed import Client
    except ImportError:
        raise Error("a scheduler needs Dask", hint='pip install "smtl[dask]"') from None
    if address in _clients and _clients[address].status != "running":
        _disconnect(address)
    try:
        if address not in _clients:
            _clients[address] = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        _clients[address].wait_for_workers(1, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        _disconnect(address)
        hint = "start one with `dask scheduler`, and its workers with `dask worker ADDRESS`"
        raise Error(f"no Dask cluster answers at {address}: {error}", hint=hint) from None
    return _clients[address]


def _disconnect(address: str) -> None:
    if (client := _clients.pop(address, None)) is not None:
        with suppress(OSError):
            client.close(timeout=CONNECT_SECONDS)
