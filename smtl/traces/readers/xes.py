"""XES event logs (IEEE 1849). A trace's attributes get the prefix `case:`, as in pm4py.

A document that declares entities is refused: XES has no use for them, and they can be made to
fill the memory or to read other files.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

import numpy as np

from smtl.feedback import counted, notice
from smtl.syntax.errors import Error, abridged
from smtl.traces.readers.base import Settings, Source, Table
from smtl.traces.readers.records import Fields, frame_from
from smtl.traces.structure import Structure

_CASE = "case:concept:name"
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_TYPES: dict[str, Callable[[str], Any] | None] = {
    "string": None,
    "id": None,
    "date": None,
    "int": int,
    "float": float,
    "boolean": lambda text: _TRUTHS[text.strip().lower()],
}
# For each tag and key, the text of the value in each event or trace that has it.
_Cells = dict[tuple[str, str], dict[int, str | None]]


@dataclass
class _Log:
    events: _Cells = field(default_factory=lambda: defaultdict(dict))
    cases: _Cells = field(default_factory=lambda: defaultdict(dict))
    firsts: list[int] = field(default_factory=list)  # the first row of each trace
    offsets: list[int] = field(default_factory=list)  # the byte at which each row starts
    loose_events: int = 0


@dataclass(frozen=True)
class _Document:
    name: str
    data: bytes
    encoding: str | None

    def parser(self) -> expat.XMLParserType:
        def refuse(*_: object) -> None:
            what = "declares an XML entity, and those are never expanded"
            raise self.fault(parser.CurrentLineNumber, what)

        parser = expat.ParserCreate(self.encoding)
        parser.EntityDeclHandler = refuse
        parser.StartDoctypeDeclHandler = lambda name, system, *_: refuse() if system else None
        return parser

    def parse(self, parser: expat.XMLParserType) -> None:
        try:
            parser.Parse(self.data, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise Error(
                f"line {error.lineno:,} of {self.name} is not well-formed XML: {cause}",
                hint="the file may be cut off",
            ) from None
        except (LookupError, ValueError) as error:
            raise Error(f"cannot read {self.name}: {error}", hint='try encoding = "…"') from None

    def fault(self, line: int, what: str) -> Error:
        return Error(f"line {line:,} of {self.name} {what}")


def read(source: Source, settings: Settings) -> Table:
    """A row for each event, and one for each trace that has none."""
    if settings.encoding:
        document = _Document(source.name, source.text(settings.encoding).encode(), "utf-8")
    else:
        document = _Document(source.name, source.data(), None)
    log = _parsed(document)
    if not log.firsts:
        raise Error(f"{source.name} has no traces")
    if log.loose_events:
        notice(f"passed over in {source.name}: {counted(log.loose_events, 'event')} of no trace")
    tags = {(_local(tag), key) for tag, key in log.events}
    tags |= {(_local(tag), f"case:{key}") for tag, key in log.cases}
    if nested := sorted({name for tag, name in tags if tag not in _TYPES}):
        notice(f"left out, as they are lists of attributes: {abridged(nested)}")
    dates = {name for tag, name in tags if tag == "date"}
    lengths = np.diff(log.firsts, append=len(log.offsets))
    facts = _fields(log.cases, "case:", document)
    named = dict(zip(*facts.get(_CASE, ((), ())), strict=True))
    traces = list(range(len(lengths)))
    facts[_CASE] = traces, [named.get(trace, str(trace)) for trace in traces]
    cases = frame_from(facts, len(lengths), source.name)[np.repeat(traces, lengths)]
    events = frame_from(_fields(log.events, "", document), len(log.offsets), source.name)
    frame = events.with_columns(*cases) if events.width else cases
    if "concept:name" in frame:
        frame = frame.rename({"activity": "event:activity"}, strict=False)
        frame = frame.rename({"concept:name": "activity"})

    def place(row: int) -> str:
        line = document.data.count(b"\n", 0, log.offsets[row]) + 1
        return f"the event in line {line:,}"

    labels = [name for name in frame.columns if name not in dates]
    return Table(frame, Structure((_CASE,), ""), lengths, dates, labels, place)


def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


def _parsed(document: _Document) -> _Log:
    """Most of the time goes into calls from expat, so there is one for each element, and short."""
    log, parser = _Log(), document.parser()
    events, offsets = log.events, log.offsets
    closed: list[str] = []
    opened, row = 0, -1
    in_trace = in_event = is_empty = False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal opened, row, in_trace, in_event, is_empty
        opened += 1
        depth = opened - len(closed)
        if depth == 4:
            if in_event:
                try:
                    events[tag, attributes["key"]][row] = attributes["value"]
                except KeyError:
                    events[tag, attributes.get("key", "")][row] = attributes.get("value")
        elif depth == 3:
            in_event = in_trace and (tag == "event" or _local(tag) == "event")
            if in_event and is_empty:  # it takes the row that its trace was given
                offsets[row], is_empty = parser.CurrentByteIndex, False
            elif in_event:
                offsets.append(parser.CurrentByteIndex)
                row += 1
            elif in_trace:
                cells = log.cases[tag, attributes.get("key", "")]
                cells[len(log.firsts) - 1] = attributes.get("value")
        elif depth == 2:
            opened = 2
            closed.clear()
            log.loose_events += _local(tag) == "event"
            if in_trace := _local(tag) == "trace":
                row, is_empty = row + 1, True
                log.firsts.append(row)
                offsets.append(parser.CurrentByteIndex)
        elif depth == 1 and _local(tag) != "log":
            what = f"starts with <{_local(tag)}>, where XES has <log>"
            raise document.fault(parser.CurrentLineNumber, what)

    parser.StartElementHandler, parser.EndElementHandler = start, closed.append
    document.parse(parser)
    return log


def _fields(cells: _Cells, prefix: str, document: _Document) -> Fields:
    fields: Fields = {}
    for (tag, key), texts in cells.items():
        if _local(tag) not in _TYPES:
            continue
        rows, values = list(texts), _typed(tag, list(texts.values()))
        if values is None:
            raise _first_fault(document, tag, key, prefix)
        if earlier := fields.get(prefix + key):  # the same key, with another type
            merged = dict(zip(earlier[0] + rows, earlier[1] + values, strict=True))
            rows = sorted(merged)
            values = [merged[row] for row in rows]
        fields[prefix + key] = rows, values
    return fields


def _typed(tag: str, texts: list[Any]) -> list[Any] | None:
    """The values that the texts spell, or None if one is absent or not of its type."""
    convert = _TYPES[_local(tag)]
    try:
        return None if None in texts else list(map(convert, texts)) if convert else texts
    except (KeyError, ValueError):
        return None


def _first_fault(document: _Document, tag: str, key: str, prefix: str) -> Error:
    """Reads the document again, to say where a bad value is."""
    parser, lines = document.parser(), []

    def start(name: str, attributes: dict[str, str]) -> None:
        is_meant = (name, attributes.get("key", "")) == (tag, key)
        if is_meant and _typed(tag, [attributes.get("value")]) is None:
            lines.append(parser.CurrentLineNumber)

    parser.StartElementHandler = start
    document.parse(parser)
    return document.fault(lines[0], f"has no {_local(tag)} as the value of {prefix}{key}")
