"""Takes from a row the values that formulas read, as plain Python values of the right kinds.

This is the careful way, which names what is wrong. From the rows that it accepts it learns a cast
for each type, with which the generated step function reads later rows by itself.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from math import nan
from typing import Any

from smtl.monitor.arithmetic import Single
from smtl.monitor.clock import nanoseconds_of_date
from smtl.semantics.sorts import Sorts
from smtl.semantics.units import check_units
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error, suggest
from smtl.syntax.kinds import Kind, check_kinds
from smtl.syntax.traversal import walk
from smtl.traces.clock_units import SECOND, unit_of
from smtl.traces.names import closing_marks

Row = Mapping[str, Any]
Cast = Callable[[Any], Any]

_TRUTHS = {0: False, 1: True}


class RowReader:
    """A missing value is NaN, and in a column of labels the empty label."""

    def __init__(self, roots: Sequence[n.Expr], are_formulas: bool) -> None:
        self.roots, self.are_formulas = roots, are_formulas
        self._check({})
        self.sorts = Sorts(roots, are_formulas)
        self.columns = self.sorts.columns
        tests = (node for root in roots for node in walk(root) if isinstance(node, n.Compare))
        self._timed_tests = [x for x in tests if any(isinstance(y, n.Duration) for y in walk(x))]
        self.casts: dict[str, dict[type, Cast]] = {name: {} for name in self.columns}
        self.kinds: dict[str, Kind] = {}  # as the rows have shown them
        self.blanks: dict[str | Kind, Any] = {}  # of the groups that rows have shown the sort of

    def restart(self, kinds: Mapping[str, Kind]) -> None:
        """Forgets what rows have shown, but for these kinds."""
        self.blanks.clear()
        self.kinds = {}
        self._learn(kinds)
        for name, casts in self.casts.items():
            if not self.sorts.kind(name):
                casts.clear()

    def read(self, row: Row) -> list[Any]:
        given, values, changed = {}, {}, {}
        for name, place in self.columns.items():
            try:
                given[name] = row[name]
            except KeyError:
                raise self._absent(place, row) from None
            value = values[name] = _plain(given[name], place)
            if value != value or (kind := _kind_of(value)) is (known := self.kinds.get(name)):
                continue
            if known and Kind.LABEL in (known, kind):
                raise Error(f"{place} was {known.phrase}, and now is {value!r:.60}", place.span)
            if known is not Kind.NUMBER:
                changed[name] = kind
        if changed:
            self._check(self.kinds | changed)
            self._check_groups(changed)
            self._check_units(values)
            self._learn(changed)
        return [self._cast(name, given[name], value) for name, value in values.items()]

    @property
    def awaits_units(self) -> bool:
        """Whether it has yet to check the units of columns that are compared with a time."""
        return bool(self._timed_tests) and not self.kinds

    def unshown(self) -> list[str]:
        """The columns whose sort neither their use nor any row has shown."""
        groups = {name: self.sorts.group(name) for name in self.columns}
        return [name for name, x in groups.items() if isinstance(x, str) and x not in self.blanks]

    def needed_of(self, row: Row, clock: str | None) -> Row:
        """A copy of the cells that a monitor looks at."""
        names = [*self.columns, *_marks(tuple(row.keys())), *filter(None, [clock])]
        return {name: copy(row[name]) for name in names}

    def blank(self, name: str) -> Any:
        group = self.sorts.group(name)
        return "" if group is Kind.LABEL else self.blanks.get(group, nan)

    def _cast(self, name: str, given: Any, value: Any) -> Any:
        is_truth, casts = self.sorts.kind(name) is Kind.BOOLEAN, self.casts[name]
        if value != value:
            if given is None and self.blank(name) == "":
                casts[type(given)] = _no_label
            return self.blank(name)
        if type(given) not in casts and not hasattr(given, "__setitem__"):  # unlike an array
            if is_truth:
                casts[type(given)] = _TRUTHS.__getitem__
            elif nanoseconds_of_date(given) is None or isinstance(given, str):
                casts[type(given)] = _CASTS[type(value)]
        return _TRUTHS[value] if is_truth else value

    def _check(self, kinds: Mapping[str, Kind]) -> None:
        for root in self.roots:
            check_kinds(root, kinds, is_value=not self.are_formulas)

    def _check_groups(self, kinds: Mapping[str, Kind]) -> None:
        """For columns that only a third one ties together."""
        labelled = {group: blank == "" for group, blank in self.blanks.items()}
        labelled |= {Kind.LABEL: True, Kind.NUMBER: False}
        for name, kind in kinds.items():
            is_label, needed = kind is Kind.LABEL, self.sorts.kind(name)
            is_wrong = needed is Kind.BOOLEAN and kind is not Kind.BOOLEAN
            if is_wrong or labelled.setdefault(self.sorts.group(name), is_label) != is_label:
                place, needed = (
                    self.columns[name],
                    needed or (Kind.NUMBER if is_label else Kind.LABEL),
                )
                raise Error(
                    f"{place} is {kind.phrase}, where {needed.phrase} is needed", place.span
                )

    def _check_units(self, values: Mapping[str, Any]) -> None:
        def unit(name: str) -> int:
            return SECOND if isinstance(values[name], str) else unit_of(name, values[name])

        for test in self._timed_tests:
            check_units(test, unit)

    def _learn(self, kinds: Mapping[str, Kind]) -> None:
        self.kinds |= kinds
        for name, kind in kinds.items():
            self.blanks[self.sorts.group(name)] = "" if kind is Kind.LABEL else nan

    def _absent(self, place: n.Name, row: Row) -> Error:
        # A monitor cannot know the labels to come, so a bare one could be a typo that never shows.
        nodes = (node for root in self.roots for node in walk(root))
        if any(
            place in walk(node.parts()[-1]) and isinstance(row.get(_subject(node)), str)
            for node in nodes
            if isinstance(node, n.Compare | n.Member)
        ):
            hint = f"if it is a label, write {n.Label(place.name)}"
        else:
            near = suggest(place.name, map(str, row.keys()), "columns") or "the row is empty"
            hint = f"{near} (a missing value is None)"
        return Error(f"this row has no column {place}", place.span, hint)


def may_close(row: Row) -> bool:
    """Whether it lacks its action, or its reward, as the row of a trace's last state does."""
    marks = (row[name] for name in _marks(tuple(row.keys())))
    return any(map(_is_empty, marks))


def _is_empty(value: Any) -> bool:
    if _is_null(value):
        return True
    return not hasattr(value, "__setitem__") and bool(value != value or value == "")


def _is_null(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType")  # of pandas


@lru_cache(16)
def _marks(keys: tuple[Any, ...]) -> list[str]:
    return closing_marks([key for key in keys if isinstance(key, str)])


def _subject(test: n.Compare | n.Member) -> str:
    return getattr(next(test.children()), "name", "")


def _kind_of(value: Any) -> Kind:
    return Kind.LABEL if type(value) is str else Kind.BOOLEAN if value in (0, 1) else Kind.NUMBER


def _plain(value: Any, place: n.Name) -> Any:
    if _is_null(value):
        return nan
    if type(value) not in (bool, int, float, str):
        if not isinstance(value, str) and (date := nanoseconds_of_date(value)) is not None:
            return date / SECOND
        is_single = str(getattr(value, "dtype", "")).endswith(("float32", "float16"))
        if hasattr(value, "item") and math.prod(getattr(value, "shape", ())) == 1:
            value = value.item()
        if not isinstance(value, int | float | str):
            message = f"{place} is of type {type(value).__name__}"
            raise Error(message, place.span, "a value is one Boolean, number or label, or None")
        plain = next(kind for kind in (bool, int, float, str) if isinstance(value, kind))
        value = Single(value) if is_single else str.__str__(value) if plain is str else plain(value)
    if type(value) is int and value.bit_length() > 64:
        raise Error(f"{place} does not fit in 64 bits", place.span)
    return value


def _whole(value: Any) -> int | float:
    """One that is too wide becomes NaN, which sends its row the careful way."""
    whole = int(value)
    return whole if whole.bit_length() <= 64 else nan


def _no_label(value: None) -> str:
    return ""


_CASTS: dict[type, Cast] = {bool: bool, int: _whole, float: float, Single: Single, str: str.__str__}
