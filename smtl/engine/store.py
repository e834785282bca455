"""The packed rows of a trace set, kept for as long as the set lives."""

from collections.abc import Callable, Hashable
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from smtl.engine.layout import Bits, lay_out
from smtl.syntax.nodes import Expr
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces

MAX_KEPT_BYTES = 1 << 29
MAX_RECENT = 16
RECENT_BYTES_PER_STEP = 40  # a few arrays of 64-bit numbers

T = TypeVar("T")


class Store:
    """One set's layout, and the rows that formulas have had packed in it."""

    def __init__(self, offsets: Indices) -> None:
        self.layout = lay_out(offsets)
        self._rows: dict[tuple[Expr, bool], Bits] = {}
        self._lock = Lock()
        self._recent: dict[Hashable, Any] = {}
        fitting = MAX_KEPT_BYTES // (RECENT_BYTES_PER_STEP * max(1, int(offsets[-1])))
        self._most_recent = min(MAX_RECENT, max(2, fitting))

    @cached_property
    def exists(self) -> Bits:
        return self.layout.pack(np.ones(self.layout.lengths.sum(), bool))

    def get(self, formula: Expr, value: bool) -> Bits | None:
        """The steps at which `formula` has this value, if they are kept."""
        return self._rows.get((formula, value))

    def keep(self, formula: Expr, value: bool, row: Bits) -> Bits:
        with self._lock:
            if len(self._rows) * (row.nbytes + 500) > MAX_KEPT_BYTES:
                del self._rows[next(iter(self._rows))]
            self._rows[formula, value] = row
        return row

    def recall(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, of which the last few are kept: plans, windows and costly values.

        None of them may hold on to the trace set, which would then never be freed.
        """
        if (found := self._recent.get(key)) is None:
            found = make()
        with self._lock:
            self._recent.pop(key, None)
            self._recent[key] = found
            if len(self._recent) > self._most_recent:
                del self._recent[next(iter(self._recent))]
        return found


_stores: WeakKeyDictionary[Traces, Store] = WeakKeyDictionary()


def store_of(traces: Traces) -> Store:
    """The set's store, which is made on first use."""
    return _stores.get(traces) or _stores.setdefault(traces, Store(traces.offsets))
