"""OpenTelemetry spans as steps, in the order in which they start: a trace for each trace id.

OTLP's JSON, the SDK's own and Phoenix's exports are read. Attributes keep their names, and those
of the GenAI and OpenInference conventions that say most get short ones.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

import polars as pl

from smtl.syntax.errors import Error
from smtl.traces.readers.agents import chats
from smtl.traces.readers.agents.messages import first, text_of
from smtl.traces.readers.base import Table
from smtl.traces.readers.records import Record, fields_of, frame_from
from smtl.traces.structure import Structure

_SHORT = {
    "operation": "gen_ai.operation.name",
    "tool": "gen_ai.tool.name",
    "model": "gen_ai.request.model",
    "agent": "gen_ai.agent.name",
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
}
# Where other conventions keep the same. These attributes stay under their own names too.
_ALSO = {
    "model": ("llm.model_name",),
    "agent": ("agent.name",),
    "input_tokens": ("llm.token_count.prompt", "gen_ai.usage.prompt_tokens"),
    "output_tokens": ("llm.token_count.completion", "gen_ai.usage.completion_tokens"),
}
_OPERATIONS = {
    **{"llm": "chat", "tool": "execute_tool", "agent": "invoke_agent"},
    **{"embedding": "embeddings", "retriever": "retrieval"},
}
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "input.value")
_RESULTS = ("gen_ai.tool.call.result", "gen_ai.output", "output.value")
_FAILED = ("2", "2.0", "error", "status_code_error")
_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True, slots=True)
class _Span:
    id: Hashable
    parent: Hashable
    start: int
    rank: float  # among those that start with it
    row: Record


def are_spans(records: Sequence[Record]) -> bool:
    """Whether the records are spans, or hold them."""
    listed = records[0].get("spans")
    return "resourceSpans" in records[0] or any(
        map(_is_span, listed if type(listed) is list else records[:1])
    )


def _is_span(span: Any) -> bool:
    return isinstance(span, dict) and (
        {"traceId", "startTimeUnixNano"} <= span.keys()
        or {"context.trace_id", "start_time"} <= span.keys()
        or ({"context", "start_time"} <= span.keys() and isinstance(span["context"], dict))
    )


def table_of(records: Sequence[Record], source: str) -> Table:
    """A row for each span."""
    spans: list[_Span] = []
    try:
        for span, shared in _spans(records):
            spans.append(_read(_nested(span), shared))
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise Error(f"span {len(spans) + 1:,} of {source} cannot be read: {cause}") from None
    if not spans:
        raise Error(f"{source} has no spans")
    fields = fields_of(span.row for span in _in_order(spans))
    frame = frame_from(fields, len(spans), source, ("operation", "tool", "model", "agent"))
    frame = frame.with_columns(pl.col("start").cast(pl.Datetime("ns")))
    labels = ("name", *_SHORT, *chats.labels(fields))
    return Table(frame, Structure(("trace_id",), "start"), labels=labels)


def _in_order(spans: Sequence[_Span]) -> Iterator[_Span]:
    """By start. Of those that start together a parent leads its children; the rest go by end."""
    by_time = sorted(spans, key=lambda span: (span.start, span.rank))
    for _, group in groupby(by_time, lambda span: span.start):
        tied = list(group)
        ids = {span.id for span in tied}
        children: dict[Hashable, list[_Span]] = {}
        for span in tied:
            children.setdefault(span.parent if span.parent in ids else None, []).append(span)
        while children:
            # Spans that are each other's parents have no root.
            stack = children.pop(None if None in children else next(iter(children)))[::-1]
            while stack:
                yield (span := stack.pop())
                stack += children.pop(span.id, [])[::-1]


def _spans(records: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
    """Each span, with what its resource or its run says of it."""
    for record in records:
        if "resourceSpans" in record:
            for group in record["resourceSpans"]:
                shared = _attributes(group.get("resource"))
                for scope in group.get("scopeSpans", []):
                    yield from ((span, shared) for span in scope.get("spans", []))
        elif "spans" in record:
            shared = {key: value for key, value in record.items() if key != "spans"}
            yield from ((span, shared) for span in record["spans"])
        else:
            yield record, {}


def _nested(span: Record) -> Record:
    """A row of Phoenix's data frame, with `context.trace_id` and so on, as a span."""
    if "context.trace_id" not in span:
        return span
    return dict(span) | {
        group: {k.partition(".")[2]: v for k, v in span.items() if k.startswith(f"{group}.")}
        for group in ("context", "attributes")
    }


def _read(span: Record, shared: Record) -> _Span:
    attributes = _attributes(span)
    if "traceId" in span:
        trace, own, start = span["traceId"], span.get("spanId"), span["startTimeUnixNano"]
    else:
        context = span["context"]
        trace, own, start = context["trace_id"], context.get("span_id"), span["start_time"]
    trace = f"{trace:032x}" if isinstance(trace, int) else trace.lower().removeprefix("0x")
    parent = first(span, "parentSpanId", "parent_id") or (span.get("parent") or {}).get("span_id")
    start = _nanoseconds(start)
    end = _nanoseconds(time) if (time := first(span, "endTimeUnixNano", "end_time")) else None
    code = str(first(span.get("status") or span, "code", "status_code")).lower()
    row = {
        "trace_id": trace,
        "name": span.get("name"),
        **_conventional(span, attributes),
        "error": code in _FAILED or bool(attributes.get("error.type")),
        "start": start,
        "duration": None if end is None else (end - start) / 1e9,
    }
    others = {**shared, **_attributes(span.get("resource")), **attributes}
    row |= {
        f"attribute.{k}" if k in row else k: v
        for k, v in others.items()
        if k not in _SHORT.values()
    }
    # Without ids, all that tells a parent is that it outlasts its children.
    rank = (end or math.inf) * (-1 if own is None else 1)
    return _Span((trace, str(own)), (trace, str(parent or "")), start, rank, row)


def _conventional(span: Record, attributes: Record) -> dict[str, Any]:
    row = {short: first(attributes, name, *_ALSO.get(short, ())) for short, name in _SHORT.items()}
    kind = attributes.get("openinference.span.kind") or span.get("span_kind")
    if kind and row["operation"] is None:
        row["operation"] = _OPERATIONS.get(kind.lower(), kind.lower())
    row["tool"] = row["tool"] or attributes.get("tool.name")
    if row["operation"] == "execute_tool":
        row["tool"] = row["tool"] or span.get("name", "").removeprefix("execute_tool ")
        if (arguments := first(attributes, *_ARGUMENTS)) is not None:
            row |= chats.argument_columns(arguments)
        if (result := first(attributes, *_RESULTS)) is not None:
            row["result"] = text_of(result)
    return row


def _nanoseconds(time: int | str) -> int:
    if isinstance(time, str) and not time.isdecimal():
        moment = datetime.fromisoformat(time)
        since = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH
        time = since // timedelta(microseconds=1) * 1000
    elif 10**11 < int(time) < 10**14:  # pandas writes milliseconds
        time = int(time) * 10**6
    if not 0 <= int(time) < 2**63:
        raise ValueError(f"{time} is no time in nanoseconds")
    return int(time)


def _attributes(owner: Record | None) -> dict[str, Any]:
    given = (owner or {}).get("attributes") or {}
    return dict(_dotted(given if isinstance(given, dict) else _pairs(given), ""))


def _dotted(attributes: Record, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in attributes.items():
        if isinstance(value, dict) and prefix + key not in (*_ARGUMENTS, *_RESULTS):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _pairs(pairs: Sequence[Record]) -> dict[str, Any]:
    return {pair["key"]: _value(pair.get("value", {})) for pair in pairs}


def _value(value: Record) -> Any:
    """OTLP wraps each value in its type, and writes 64-bit integers as text."""
    match value:
        case {"intValue": number}:
            return int(number)
        case {"doubleValue": number}:
            return float(number)
        case {"arrayValue": array}:
            return [_value(item) for item in array.get("values", [])]
        case {"kvlistValue": pairs}:
            return _pairs(pairs.get("values", []))
    return next(iter(value.values()), None)
