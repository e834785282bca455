"""Chats as steps: one for each message, or for each of its tool calls together with the result."""

import json
import re
from collections import deque
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from typing import Any

from smtl.feedback import notice
from smtl.syntax.errors import abridged
from smtl.traces.readers.agents import vendors
from smtl.traces.readers.agents.messages import (
    Message,
    Other,
    Text,
    Thought,
    ToolCall,
    ToolResult,
    canonical,
    first,
    text_of,
)
from smtl.traces.readers.records import Fields, Record

Step = dict[str, Any]

_TEXTS = ("role", "tool", "content", "arguments", "result", "thinking", "type")
# What a message cost goes on its first step alone, so that a sum counts it once.
_COSTS = ("usage", "usage_metadata", "response_metadata", "metrics", "cost")
_BLANK = {"tool": None, "error": False, "content": None, "arguments": None, "result": None}
_DECODER = json.JSONDecoder(strict=False)
_MAX_COORDINATES = 4  # a point or a box; a longer list of numbers is only text
_FAILURE = re.compile(r'\s*(error\b|\{\s*"error"\s*:\s*(?!\s|null|false|""))', re.IGNORECASE)


def steps_of(chats: Sequence[Sequence[Record]], ids: Sequence[str]) -> list[list[Step]]:
    """The steps of each chat. Where one list holds several chats, the fields `ids` part them."""
    read = [list(vendors.messages(chat)) for chat in chats]
    everything = [message for chat in read for message in chat]
    unknown = {p.kind for m in everything for p in m.parts if type(p) is Other and not p.is_known}
    if unknown:
        notice(f"of no known kind, and named in the column type: {abridged(sorted(unknown))}")
    taken = {*_TEXTS}.union(*(m.fields for m in everything for p in m.parts if type(p) is ToolCall))
    found = []
    for chat in read:
        steps: list[Step] = []
        threads: dict[str, _Thread] = {}
        for message in chat:
            key = repr([message.fields.get(name) for name in ids]) if ids else ""
            if key not in threads:
                threads[key] = _Thread(steps, taken)
            threads[key].add(message)
        found.append(steps)
    return found


def labels(fields: Fields) -> set[str]:
    """The columns whose text stays text. An argument that is a number elsewhere may spell one."""
    texts = (name for name in fields if name in _TEXTS or name.startswith("arguments."))
    return {name for name in texts if {int, float, bool}.isdisjoint(map(type, fields[name][1]))}


def argument_columns(given: Any) -> Step:
    """`arguments` as canonical JSON, and a column for each field. Other text stays as it is."""
    if isinstance(given, str):
        try:
            given = _DECODER.decode(given.strip() or "{}")
        except ValueError:
            return {"arguments": given}
    if given is None:
        given = {}
    columns = {"arguments": canonical(given)}
    if isinstance(given, dict):
        _flatten("arguments", given, columns)
    return columns


def _flatten(prefix: str, fields: Record, columns: Step) -> None:
    for key, value in fields.items():
        name = f"{prefix}.{key}"
        if isinstance(value, dict):
            _flatten(name, value, columns)
        elif isinstance(value, list):
            columns[name] = canonical(value)
            if len(value) <= _MAX_COORDINATES and all(type(v) in (int, float) for v in value):
                columns |= {f"{name}_{i}": entry for i, entry in enumerate(value)}
        else:
            columns[name] = value


class _Thread:
    """Adds one chat's messages to `steps`, and finds the call that each result answers."""

    def __init__(self, steps: list[Step], taken: Collection[str]) -> None:
        self._steps, self._taken = steps, taken
        self._by_id: dict[str, deque[Step]] = {}
        # The latest calls that were made together: by id, and by tool for results without one.
        self._batch: dict[Hashable, deque[Step]] = {}
        self._is_calling = False
        self._answered: set[int] = set()
        self._thought: Step | None = None  # the latest step, if it holds nothing else

    def add(self, message: Message) -> None:
        step, last_call, is_first = None, None, True
        for part in message.parts:
            if isinstance(part, ToolResult):
                self._answer(part, message)
                last_call, is_first = None, False
                continue
            if step is None and last_call is not None and not isinstance(part, ToolCall):
                _say(last_call, part)
                continue
            if step is None:
                step, is_first = self._step(message, is_first), False
            if isinstance(part, ToolCall):
                self._call(part, step)
                step, last_call = None, step
            else:
                _say(step, part)
        if is_first:
            self._step(message, is_first)
        if step is not None and set(map(type, message.parts)) == {Thought}:
            self._thought = step
        elif last_call is None:
            self._is_calling = False

    def _step(self, message: Message, is_first: bool) -> Step:
        """A new step. Reasoning that came as an item of its own joins what it led to."""
        step, self._thought = self._thought, None
        if step is None or step["role"] != message.role:
            step = {"role": message.role, **_BLANK}
            self._steps.append(step)
        for name, value in message.fields.items():
            if name == "error":
                step[name] = bool(value)
            elif name == "arguments":
                step |= {} if value is None else argument_columns(value)
            elif name in _TEXTS:
                _append(step, name, text_of(value))
            elif value is not None and (is_first or name not in _COSTS):
                step[name] = value
        return step

    def _call(self, call: ToolCall, step: Step) -> None:
        step |= {"tool": text_of(call.tool), **argument_columns(call.arguments)}
        if not self._is_calling:
            self._batch, self._is_calling = {}, True
        has_id = call.id not in (None, "")
        for key in {str(call.id), (has_id, step["tool"]), (has_id, None)}:
            self._batch.setdefault(key, deque()).append(step)
        if has_id:  # ids get reused, and then a call that went unanswered has no more claim
            self._by_id[str(call.id)] = self._batch[str(call.id)]

    def _answer(self, result: ToolResult, message: Message) -> None:
        step = self._caller(result)
        if step is None:
            self._thought = None
            step = self._step(Message("tool", (), message.fields), True)
            step["tool"] = text_of(result.tool)
        else:
            for name, value in message.fields.items():
                if value is not None and name != "error" and step.get(name) != value:
                    step[f"result.{name}" if name in self._taken else name] = value
        step["result"] = text_of(result.value)
        step["error"] = step["error"] or _has_failed(result, step["result"])
        self._is_calling = False

    def _caller(self, result: ToolResult) -> Step | None:
        tool = text_of(result.tool)
        if result.id in (None, ""):
            queues = [self._batch.get((False, tool)), self._batch.get((True, tool))]
        else:
            queues = [self._by_id.get(str(result.id)), self._batch.get((False, tool))]
        for queue in queues:
            while queue:
                if id(step := queue.popleft()) not in self._answered:
                    self._answered.add(id(step))
                    return step
        return None


def _say(step: Step, part: Text | Thought | Other) -> None:
    match part:
        case Text(text):
            _append(step, "content", text)
        case Thought(text):
            _append(step, "thinking", text)
        case Other(kind):
            if kind not in (step.get("type") or "").split("\n"):
                _append(step, "type", kind)


def _append(step: Step, name: str, text: str | None) -> None:
    if text:
        step[name] = f"{step[name]}\n{text}" if step.get(name) else text


def _has_failed(result: ToolResult, text: str | None) -> bool:
    """What the log says; failing that, what the result looks like."""
    if result.failed is not None:
        return result.failed
    if text and ('"error"' in text or '"isError"' in text) and text.lstrip().startswith("{"):
        with suppress(ValueError):
            return bool(first(_DECODER.decode(text), "isError", "error"))
    return bool(_FAILURE.match(text or ""))
