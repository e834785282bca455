"""JSON and JSON Lines: records that are steps, or runs that each hold a list of steps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from smtl.feedback import notice
from smtl.syntax.errors import Error, abridged, suggest
from smtl.traces.names import STEP_NAMES, TRACE_NAMES, action_columns, conventional, folded
from smtl.traces.normalisation import distinctly_named
from smtl.traces.readers import columnar, json_columns, json_lines, packed, rllib
from smtl.traces.readers.agents import chats, inspect_ai, langchain, spans, vendors
from smtl.traces.readers.base import Settings, Source, Table
from smtl.traces.readers.json_values import values_in
from smtl.traces.readers.records import Record, fields_of, frame_from, frame_of
from smtl.traces.structure import Structure

Run = tuple[Record, list[Record]]  # its own fields, and its steps

_USUAL_LISTS = ("steps", "messages", "traj", "trajectory", "transitions", "events", "history")


def read(source: Source, settings: Settings) -> Table:
    """A file of JSON or of JSON Lines."""
    try:
        if table := _large_table_of_steps(source, settings):
            return table
        return _table(values_in(source, settings.encoding), source, settings)
    except RecursionError:
        raise Error(f"{source.name} is nested too deeply") from None


def read_inspect(source: Source, settings: Settings) -> Table:
    """An `.eval` log of Inspect AI, which is a zip of JSON files."""
    members = [
        (name, value)
        for name, data in packed.zip_members(source, inspect_ai.is_needed)
        for value in values_in(Source(f"{source.name}/{name}", data, "json"), None)
    ]
    if (runs := inspect_ai.runs(inspect_ai.joined(members), source.name)) is None:
        raise Error(f"{source.name} is no log of Inspect AI: it has no header")
    return _runs_at("messages", runs, source, settings)


def _large_table_of_steps(source: Source, settings: Settings) -> Table | None:
    """The table, if polars can read it and each line is a step."""
    if settings.encoding or settings.steps or not (sample := json_lines.sample_of(source)):
        return None
    if (frame := json_lines.frame_of(source, sample)) is None:
        return None
    first = values_in(replace(source, content=sample), None)
    if settings.steps is None and _by_shape(first, source, settings):
        return None
    return Table(frame, untyped=frame.columns, place=_record)


def _record(row: int) -> str:
    return f"record {row + 1:,}"


def _table(items: list[Any], source: Source, settings: Settings) -> Table:
    if not items:
        return Table(pl.DataFrame())
    if all(isinstance(item, list) for item in items):
        return _runs([({}, _steps(item)) for item in items], source, settings)
    if strays := [i for i, item in enumerate(items) if not isinstance(item, dict)]:
        raise Error(f"entry {strays[0] + 1:,} of {source.name} is not an object with fields")
    if settings.steps in (None, "messages") and (runs := vendors.runs(items, source.name)):
        return _runs_at("messages", runs, source, settings)
    if settings.steps:
        return _runs_at(settings.steps, _holders(items, settings.steps), source, settings)
    if settings.steps is None and (table := _by_shape(items, source, settings)):
        return table
    if len(items) == 1 and settings.keyed and "columns" in items[0]:
        items = json_columns.rows_of(items[0], source.name) or items
    return _runs([({}, items)], source, settings)


def _by_shape(
    items: list[Record], source: Source, settings: Settings, are_runs: bool = False
) -> Table | None:
    """The table, unless the records are steps as they stand."""
    first = items[0]
    if {"total_episodes", "data_format"} <= first.keys() and isinstance(source.content, Path):
        return columnar.read_minari(source.content)
    if rllib.are_batches(items):
        return rllib.table_of(items, source.name)
    if spans.are_spans(items):
        return spans.table_of(items, source.name)
    if vendors.is_chat(items) or (_is_step(first, settings) and not are_runs):
        return None
    if (path := json_columns.path_of_lists(items)) is not None and not _chats(_lists(items)):
        return json_columns.episodes_of(items, path, source.name, settings)
    if len(items) == 1 and _are_alike(list(first.values())):
        return _runs([({"trace": key}, steps) for key, steps in first.items()], source, settings)
    if len(items) == 1 and "schema" in first and (rows := json_columns.rows_of(first, source.name)):
        return _table(rows, source, settings)
    keyed = _keyed(items) if len(first) > 1 else None
    if keyed is None and (path := _list_of_steps(items, source, are_runs)) is not None:
        runs = [_split(item, path, i, source) for i, item in enumerate(items)]
        # One object around the list of all the runs.
        if len(runs) == 1 and runs[0][1] and path not in _USUAL_LISTS:
            return _by_shape(runs[0][1], source, settings) or _runs(runs, source, settings)
        return _runs(runs, source, settings)
    if len(items) == 1 and (rows := json_columns.rows_of(first, source.name)):
        return _runs([({}, rows)], source, settings)
    if keyed:
        return _by_shape(keyed, source, settings, True) or _runs([({}, keyed)], source, settings)
    return None


def _is_step(record: Record, settings: Settings) -> bool:
    """A step may hold a list of records, such as its units, and is still no run."""
    names = [name for name, value in record.items() if not isinstance(value, list | dict)]
    usual = [name for name in STEP_NAMES if name != "steps"]  # in a run, that is their number
    return bool(settings.structure.step in names or conventional(usual, names))


def _are_alike(values: Sequence[Any]) -> bool:
    """Whether these are several lists of the same kind of record: traces, under their ids."""
    if not all(type(v) is list and all(type(step) is dict for step in v) for v in values):
        return False
    fields = [frozenset(steps[0]) for steps in values if steps]
    return len(fields) > 1 and len(set(fields)) == 1


def _keyed(items: Sequence[Record]) -> list[Record] | None:
    """The runs of one object that has each under its id. They have some field in common."""
    runs = list(items[0].values())
    if len(items) > 1 or not runs or not all(type(run) is dict for run in runs):
        return None
    if not set(runs[0]).intersection(*runs[1:]):
        return None
    return [{"trace": key, **run} for key, run in items[0].items()]


def _holders(items: list[Record], path: str) -> list[Record]:
    """The runs that have `path`: the items, or what the one object around them holds."""

    def has_path(run: Any) -> bool:
        return type(run) is dict and (path in run or path.partition(".")[0] in run)

    if len(items) > 1 or has_path(items[0]):
        return items
    inner = [_keyed(items), *items[0].values()]
    inner += [_keyed([value]) for value in items[0].values() if type(value) is dict]
    found = [runs for runs in inner if type(runs) is list and runs and has_path(runs[0])]
    return _steps(found[0]) if len(found) == 1 else items


def _runs_at(path: str, runs: Sequence[Record], source: Source, settings: Settings) -> Table:
    if type(runs[0].get(path)) is dict:
        return json_columns.episodes_of(runs, path, source.name, settings)
    return _runs([_split(run, path, i, source) for i, run in enumerate(runs)], source, settings)


def _lists(items: Sequence[Record]) -> dict[str, list[Any]]:
    """The lists of records in these items, and deeper down the chats and a graph's nodes."""
    lists: dict[str, list[Any]] = {}
    for item in items:
        for path, value in _lists_in(item, ""):
            lists.setdefault(path, value)
    return lists


def _lists_in(record: Record, prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for name, value in record.items():
        if type(value) is dict:
            yield from _lists_in(value, f"{prefix}{name}.")
        elif type(value) is list and value:
            are_records = all(type(entry) is dict for entry in value)
            if (are_records and not prefix) or _is_agents(value):
                yield prefix + name, value


def _is_agents(entries: list[Any]) -> bool:
    are_records = all(type(entry) is dict for entry in entries)
    return vendors.is_chat(entries) if are_records else langchain.is_graph_trajectory(entries)


def _chats(lists: dict[str, list[Any]]) -> list[str]:
    return [path for path, entries in lists.items() if _is_agents(entries)]


def _list_of_steps(items: Sequence[Record], source: Source, are_runs: bool) -> str | None:
    lists = _lists(items)
    found = _chats(lists)
    likely = (
        [path for path in found if "." not in path]
        or [path for path in lists if path in _USUAL_LISTS]
        or (found if not action_columns(items[0]) else [])
        or [path for path in lists if len(items) == 1 or are_runs]
    )
    if len(likely) == 1 or (not likely and all("." in path for path in lists)):
        return next(iter(likely), None)
    raise Error(
        f"the records of {source.name} hold lists of records, in {abridged(lists)}: "
        "which are the steps?",
        hint=f'say steps = "{next(iter(likely or lists))}", '
        'or steps = "" if each record is itself a step',
    )


def _split(run: Record, path: str, position: int, source: Source) -> Run:
    """A run's own fields, and its steps, which are at a path such as `output.messages`."""
    name, _, inner = (path, "", "") if path in run else path.partition(".")
    if inner and isinstance(run.get(name), dict):
        fields, steps = _split(run[name], inner, position, source)
        return {**run, name: fields}, steps
    if inner or name not in run or not isinstance(run[name], list | None):
        hint = suggest(path, [key for key, value in run.items() if type(value) is list], "lists")
        raise Error(f"run {position + 1:,} of {source.name} has no list {path}", hint=hint)
    return {key: v for key, v in run.items() if key != name}, _turns(run[name] or [], name)


def _turns(entries: list[Any], name: str) -> list[Record]:
    """The steps of a list, which may keep them in a list for each turn."""
    if entries and all(type(entry) is list for entry in entries):
        kinds = {type(step) for turn in entries for step in turn}
        if kinds == {dict} or langchain.is_graph_trajectory(entries):
            return [{"turn": i, **step} for i, turn in enumerate(entries) for step in _steps(turn)]
        if kinds == {str}:
            notice(f"each list in {name} is one step, at which all its labels hold")
    return _steps(entries)


def _steps(entries: list[Any]) -> list[Record]:
    return [entry if isinstance(entry, dict) else {"event": entry} for entry in entries]


def _runs(runs: Sequence[Run], source: Source, settings: Settings) -> Table:
    lists: Sequence[Sequence[Record]] = [steps for _, steps in runs]
    if is_chat := vendors.is_chat([step for steps in lists for step in steps]):
        names = set().union(*(step for steps in lists for step in steps))
        asked = {*map(folded, settings.structure.trace or TRACE_NAMES)}
        lists = chats.steps_of(lists, sorted(name for name in names if folded(name) in asked))
    lists = [steps or [{"error": False} if is_chat else {}] for steps in lists]
    lengths = np.array([len(steps) for steps in lists])
    columns = fields_of(step for steps in lists for step in steps)
    labels = chats.labels(columns) if is_chat else set()
    steps = frame_from(columns, int(lengths.sum()), source.name, labels)
    facts = frame_of((fields for fields, _ in runs), source.name)
    owner = np.repeat(np.arange(len(runs)), lengths)
    # A run's number of `steps` is no step column.
    taken = [name for name in facts.columns if name in steps or folded(name) in STEP_NAMES]
    facts = facts.rename({name: f"run.{name}" for name in taken if f"run.{name}" not in facts})
    frame = distinctly_named([*steps, *(fact.gather(owner) for fact in facts)])
    if not frame.width:
        frame = pl.DataFrame({"event": [None] * len(owner)})

    def place(row: int) -> str:
        step = f"step {row - int(lengths[: owner[row]].sum()) + 1:,}"
        return f"{step} in run {owner[row] + 1:,}" if len(runs) > 1 else _record(row)

    return Table(
        frame,
        Structure(None, "" if is_chat else None),
        lengths if len(runs) > 1 else None,
        untyped=[name for name in frame.columns if name not in labels],
        labels=labels,
        place=place,
    )
