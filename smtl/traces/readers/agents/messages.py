"""What a chat is made of, whoever wrote it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from smtl.traces.readers.records import Record

ROLES = {
    **{role: role for role in ("user", "assistant", "system", "developer", "tool")},
    "model": "assistant",
}
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)
IMAGE = "[image]"  # in place of its data, in a result


@dataclass(frozen=True, slots=True)
class Text:
    """Something that was said."""

    text: str


@dataclass(frozen=True, slots=True)
class Thought:
    """A model's reasoning, apart from what it says."""

    text: str | None  # None where it is encrypted


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A request to run a tool. Its result has the same `id`."""

    id: Any
    tool: Any
    arguments: Any  # a value, or the JSON of one


@dataclass(frozen=True, slots=True)
class ToolResult:
    """What a tool gave back for the call with this `id`."""

    id: Any
    tool: Any
    value: Any
    failed: bool | None = None  # None where the log does not say


@dataclass(frozen=True, slots=True)
class Other:
    """Something with no column of its own, such as an image. Its step says that it was there."""

    kind: str
    is_known: bool = True


Part = Text | Thought | ToolCall | ToolResult | Other


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a chat: who speaks, and its parts in order."""

    role: Any
    parts: Sequence[Part]
    fields: Record = field(default_factory=dict)  # whatever else the log says of it


def first(record: Record, *keys: str) -> Any:
    """The first of these fields that has a value. SDKs write null for those that they lack."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def without(record: Record, *keys: str) -> dict[str, Any]:
    """The other fields of `record`."""
    return {key: value for key, value in record.items() if key not in keys}


def listed(value: Any) -> list[Any]:
    """The entries of a field that may also hold one value, or none."""
    return value if isinstance(value, list) else [] if value is None else [value]


def records(value: Any) -> list[Record]:
    """The objects among the entries of a field."""
    return [entry for entry in listed(value) if isinstance(entry, dict)]


def role_of(name: Any) -> Any:
    """The usual spelling of a role that every chat has. Any other stays as it is."""
    return ROLES.get(name.strip().lower(), name) if isinstance(name, str) else name


def has_failed(item: Record) -> bool | None:
    """What a result's own fields say. A status of success is often a default, and says nothing."""
    flag = first(item, "is_error", "isError", "error")
    if flag or item.get("status") in ("error", "failed"):
        return True
    return False if flag is False else None


def canonical(value: Any) -> str:
    """JSON that is the same for equal values: sorted keys, no spaces, and 1 for 1.0."""
    return _ENCODER.encode(_whole(value))


def _whole(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_whole, value))
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value


def text_of(value: Any) -> str | None:
    """Text as it is, text blocks joined, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value
    match value:
        case {"type": "computer_screenshot"}:
            return IMAGE
        case list() if all(isinstance(v, dict) for v in value):
            return "\n".join(map(_block_text, value)) or None
    return canonical(value)


def _block_text(block: Record) -> str:
    match block:
        case {"text": str(text)} | {"type": "logs", "logs": str(text)}:
            return text
        case {"type": "image" | "input_image" | "image_url"}:
            return IMAGE
    return canonical(block)
