"""The values in a file of JSON, or of JSON Lines."""

import json
import re
from typing import Any

import msgspec

from smtl.syntax.errors import Error
from smtl.traces.readers.base import Source

_MISTAKES = {
    r"```": "take away the Markdown fence around it",
    r"//|/\*|#": "JSON has no comments",
    r"'|True|False|None": "this is how Python prints; write it with json.dump",
}
_LAST_COMMA = re.compile(r",\s*[]}]")
_SPACE = re.compile(r"[\s\ufeff]*")


def values_in(source: Source, encoding: str | None) -> list[Any]:
    """The entries of the file's one list, or else its values, on however many lines each."""
    values = None if encoding else _strict_values(source.data())
    if values is None:
        values = _lenient_values(source, encoding)
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def _strict_values(data: bytes) -> list[Any] | None:
    """msgspec is the quicker parser, but takes only UTF-8, and no NaN, which Python writes."""
    try:
        return msgspec.json.Decoder().decode_lines(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _lenient_values(source: Source, encoding: str | None) -> list[Any]:
    text, decoder = source.text(encoding), json.JSONDecoder(strict=False)
    values: list[Any] = []
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, space.end())
        except ValueError as error:
            # What is cut off at the end of a line is at fault there, and not in the next line.
            where = len(text[: getattr(error, "pos", space.end()) + 1].rstrip())
            is_line = bool(values) and text.count("\n", 0, at) < len(values)
            line = text.count("\n", 0, space.end() if is_line else where) + 1
            raise Error(
                f"line {line:,} of {source.name} is not JSON: {getattr(error, 'msg', error)}",
                hint=_advice(text, getattr(error, "pos", space.end())),
            ) from None
        values.append(value)
    return values


def _advice(text: str, at: int) -> str:
    comma = _LAST_COMMA.match(text, text.rfind(",", 0, at + 1))
    if comma and comma.end() > at:
        return "JSON has no comma before a closing bracket"
    found = (advice for sign, advice in _MISTAKES.items() if re.match(sign, text[at : at + 5]))
    return next(found, "the file may be cut off")
