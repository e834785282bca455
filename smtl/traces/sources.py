"""Traces from what Python code gives, with hints that are spelled as Python."""

import inspect
import json
from typing import Any

from smtl.hints import Mention, respelled, respelling
from smtl.syntax.errors import Error
from smtl.traces import loading
from smtl.traces.traces import Traces

_OPTIONS = inspect.signature(loading.load).parameters
_NUMBERS = ("header",)


def _as_keyword(option: Mention) -> str:
    value = option.values[0]
    if value in ("true", "false") and not option.is_quoted:
        return f"{option.name} = {value.title()}"
    if option.name not in _NUMBERS:
        value = json.dumps(option.values if option.is_list else value, ensure_ascii=False)
    return f"{option.name} = {value}"


load = respelling(_OPTIONS, _as_keyword)(loading.load)


def as_traces(source: Any) -> Traces:
    """`source` itself, or what `load` makes of it with no options."""
    if isinstance(source, Traces):
        return source
    try:
        return load(source)
    except Error as error:
        if error.hint and respelled(error.hint, _OPTIONS, lambda option: "") != error.hint:
            error.hint += " (in a call of smtl.load, whose result may stand for the file)"
        raise
