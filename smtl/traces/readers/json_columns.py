"""JSON that is laid out by columns: a list for each field, or a table as pandas writes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from smtl.syntax.errors import Error
from smtl.traces.names import TRACE_NAMES, conventional
from smtl.traces.normalisation import distinctly_named
from smtl.traces.readers import episodes
from smtl.traces.readers.base import Settings, Table, stacked_lengths
from smtl.traces.readers.records import Record, frame_of
from smtl.traces.structure import Structure

_ACTIONS = ("actions", "acts")
_REWARDS = ("rewards", "rews")
_FLAGS = ("terminated", "truncated", "done", "episode_terminals", "episode_starts")


def rows_of(table: Record, source: str) -> list[Record] | None:
    """The rows of a table in one object, in any of pandas' orientations; None if it is none."""
    match table:
        case {"schema": {"fields": list()}, "data": list(rows)}:
            return rows
        case {"columns": list(names), "data": [list(), *_] as rows}:
            return _named(names, rows, table.get("index"), source)
    if all(map(str.isdecimal, table)) and all(map(_is_row, table.values())):
        return list(table.values())
    columns = [
        list(column.values())
        if type(column) is dict and all(map(str.isdecimal, column))
        else column
        for column in table.values()
    ]
    if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return None
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]


def _is_row(value: Any) -> bool:
    """Whether this is an object that holds no steps of its own."""
    return type(value) is dict and not any(
        type(field) is list and (name in _ACTIONS or any(type(entry) is dict for entry in field))
        for name, field in _leaves(value)
    )


def _named(names: list[Any], rows: list[Any], index: Any, source: str) -> list[Record]:
    keys = [str(name) for name in names]
    if len(set(keys)) < len(keys):
        raise Error(f"{source} has two columns named {max(keys, key=keys.count)}")
    for i, row in enumerate(rows, 1):
        if type(row) is not list or len(row) != len(keys):
            raise Error(f"row {i:,} of {source} does not have a value for each of its columns")
    found = [dict(zip(keys, row, strict=True)) for row in rows]
    if (
        type(index) is list
        and len(index) == len(rows)
        and any(str(v) != str(i) for i, v in enumerate(index))
    ):
        return [{"index": label} | row for label, row in zip(index, found, strict=True)]
    return [*found]


def _leaves(record: Record) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        yield from _leaves(value) if type(value) is dict else [(name, value)]


def path_of_lists(runs: Sequence[Record]) -> str | None:
    """Where these runs keep a list for each field of their steps: "" for in themselves."""
    inner = {name: value for name, value in runs[0].items() if type(value) is dict}
    for path, holder in {"": runs[0], **inner}.items():
        lists = [name for name, value in holder.items() if type(value) is list]
        if not (actions := next((name for name in (*_ACTIONS, "action") if name in lists), None)):
            continue
        if actions in _ACTIONS and set(_REWARDS) & set(lists):
            return path
        # A step may hold vectors too, but theirs keep one length, and its reward is no list.
        holders = [run.get(path) if path else run for run in runs]
        if any(_vary_together(holders, actions, name) for name in lists if name != actions):
            return path
    return None


def _vary_together(holders: Sequence[Any], actions: str, other: str) -> bool:
    lengths = set()
    for holder in holders:
        if type(holder) is not dict or {type(holder.get(n)) for n in (actions, other)} != {list}:
            return False
        if len(holder[other]) - len(holder[actions]) not in (0, 1):
            return False
        lengths.add(len(holder[actions]))
    return len(lengths) > 1


def episodes_of(runs: Sequence[Record], path: str, source: str, settings: Settings) -> Table:
    """Each run is an episode, or several that flags keep apart. Its other fields hold along it."""
    each, facts = [], []
    for i, run in enumerate(runs):
        holder = run.get(path) if path else run
        if type(holder) is not dict:
            raise Error(f"run {i + 1:,} of {source} has no lists in {path}")
        lists, rest = _parted(holder)
        facts.append({**run, path: rest} if path else rest)
        try:
            each.append(episodes.by_column({name: _array(v) for name, v in lists.items()}))
        except ValueError:
            raise Error(f"episode {i:,} of {source} has vectors of several lengths") from None
    if any(map(_holds_several, each)):
        tables = [episodes.from_flat(arrays, source, settings) for arrays in each]
        table, rows = _one_after_another(tables), np.array([len(t.frame) for t in tables])
    else:
        table = episodes.from_episodes(each, range(len(each)), source)
        assert table.lengths is not None
        rows = table.lengths
    own = frame_of(facts, source)
    steps = table.frame.drop("episode", strict=False) if "episode" in own else table.frame
    own = own.rename({name: f"run.{name}" for name in own.columns if name in steps})
    owner = np.repeat(np.arange(len(runs)), rows)
    steps = steps.with_columns(pl.col(pl.String).replace("", None))  # arrays of text have no null
    frame = distinctly_named([*steps, *(fact.gather(owner) for fact in own)])
    return replace(table, frame=frame, untyped=frame.columns)


def _holds_several(arrays: episodes.Arrays) -> bool:
    """Whether there are ids for each step, or a flag is set between the first and the last."""
    flags = [arrays[name][name == "episode_starts" : -1] for name in _FLAGS if name in arrays]
    is_set = any(flag.ndim == 1 and flag.dtype.kind in "biuf" and flag.any() for flag in flags)
    return is_set or conventional(TRACE_NAMES, list(arrays)) is not None


def _one_after_another(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    frame = pl.concat([table.frame for table in tables], how="diagonal_relaxed")
    if (lengths := stacked_lengths(tables)) is None:
        return Table(frame)
    numbers = np.repeat(np.arange(len(lengths)), lengths)
    return Table(frame.with_columns(episode=numbers), Structure(("episode",), ""), lengths)


def _parted(holder: Record, prefix: str = "") -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The lists at any depth, by their paths, and the other fields."""
    lists: dict[str, list[Any]] = {}
    rest = {}
    for name, value in holder.items():
        if type(value) is list and value and all(type(entry) is dict for entry in value):
            keys = dict.fromkeys(key for entry in value for key in entry)
            value = {key: [entry.get(key) for entry in value] for key in keys}
        if type(value) is dict:
            inner, rest[name] = _parted(value, f"{prefix}{name}/")
            lists |= inner
        elif type(value) is list:
            lists[prefix + name] = value
        else:
            rest[name] = value
    return lists, rest


def _array(values: list[Any]) -> np.ndarray:
    array = np.array(values)
    if array.dtype != object:
        return array
    if all(isinstance(v, int | float | None) for v in array.flat):
        return array.astype(float)
    is_text = all(isinstance(v, str | None) for v in array.flat)
    return np.where(np.equal(array, np.array(None)), "", array).astype(str) if is_text else array
