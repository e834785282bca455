"""Reads a message in any vendor's shape. A log may mix them, so each block is told by itself."""

from collections.abc import Iterator, Sequence
from typing import Any

from smtl.traces.readers.agents import (
    anthropic,
    atif,
    bedrock,
    gemini,
    inspect_ai,
    langchain,
    openai,
    swe_agent,
)
from smtl.traces.readers.agents.messages import (
    ROLES,
    Message,
    Other,
    Part,
    Text,
    Thought,
    ToolCall,
    ToolResult,
    first,
    has_failed,
    listed,
    records,
    role_of,
    text_of,
    without,
)
from smtl.traces.readers.records import Record

_MESSAGES = (langchain.unwrapped, anthropic.unwrapped)
_RESPONSES = (openai.unwrapped, gemini.unwrapped, bedrock.unwrapped)
# Those that go by whole names come before those that go by a name's ending.
_BLOCKS = (
    *(inspect_ai.parts, langchain.parts, anthropic.parts),
    *(openai.parts, bedrock.parts, gemini.parts),
)

_SPEAKERS = ("user", "assistant", "system")
_SAID = ("content", "parts", "tool_calls", "function_call")
_THOUGHTS = ("reasoning_content", "reasoning", "thinking")
_ANSWERS = ("tool_call_id", "tool_use_id", "call_id", "tool_call_ids")
_READ = {*_SAID, *_ANSWERS, "role", "id", "is_error", "thinking_blocks"}


def runs(items: Sequence[Record], source: str) -> list[Record] | None:
    """The runs in a framework's logs, each with its `messages`; None if they are no such logs."""
    if _runs_in(items[0], source) is None:
        return langchain.streamed(items)
    return [run for item in items for run in _runs_in(item, source) or [item]]


def _runs_in(log: Record, source: str) -> list[Record] | None:
    return inspect_ai.runs(log, source) or atif.runs(log) or swe_agent.runs(log)


def is_chat(items: Sequence[Record]) -> bool:
    """Whether these are messages. A `role` alone could be a player's in a game."""
    if any(_is_evident(item) for item in items if "role" in item or "type" in item or "lc" in item):
        return True
    return all("role" in item for item in items) and any(map(_says_something, items))


def may_be_messages(columns: Sequence[str]) -> bool:
    """Whether records with these fields, nested ones dotted, could make a chat."""
    return any(part in (*_SAID, "call_id") for name in columns for part in name.split(".")[:2])


def _says_something(item: Record) -> bool:
    return not item.keys().isdisjoint(_SAID)


def _is_evident(item: Record) -> bool:
    if "role" in item:
        return str(role_of(item["role"])) in ROLES and _says_something(item)
    if str(item.get("type")).endswith("_call") and ("call_id" in item or "status" in item):
        return not any(isinstance(part, Other) for part in openai.parts(item) or ())
    # Any log of events may have the types `system` and `tool`.
    return any(
        found[0]["role"] in ("user", "assistant") for read in _MESSAGES if (found := read(item))
    )


def messages(items: Sequence[Record]) -> Iterator[Message]:
    """The messages of a chat. An item of no known kind is one too, so that nothing is lost."""
    for item in items:
        if "role" in item:
            yield _message(item)
        else:
            opened = next(filter(None, (read(item) for read in (*_MESSAGES, *_RESPONSES))), None)
            yield from map(_message, opened or [item])


def _message(item: Record) -> Message:
    if len(item) == 2 and item.get("role") in _SPEAKERS and type(item.get("content")) is str:
        return Message(item["role"], [Text(item["content"])])  # most are this plain
    kind = item.get("type")
    if _says_something(item) + ("role" in item) + (kind in (None, "message")) < 2:
        return _bare(item)
    role = role_of(item.get("role") or ("user" if "parts" in item else None))  # Gemini's default
    content = first(item, "content", "parts")
    parts: list[Part] = [Text(content)] if type(content) is str else _all_parts(listed(content))
    fields = {key: value for key, value in item.items() if key not in _READ}
    if kind == "message":
        del fields["type"]
    if role in ("tool", "function") and not any(isinstance(part, ToolResult) for part in parts):
        return _answer(item, content, fields)
    if isinstance(content, dict) and parts == _unknown(content):
        parts = [Text(text_of(content) or "")]
    for key in _THOUGHTS:
        if isinstance(fields.get(key), str):
            parts.insert(0, Thought(fields.pop(key)))
    if "thinking_blocks" in item and not any(isinstance(part, Thought) for part in parts):
        parts[:0] = _all_parts(records(item["thinking_blocks"]))
    if isinstance(fields.get("refusal"), str):
        parts += [Other("refusal"), Text(fields["refusal"])]
    # LangChain lists the calls that are among the blocks once more.
    blocks = {str(part.id) for part in parts if isinstance(part, ToolCall) and part.id is not None}
    for call in (*listed(item.get("tool_calls")), *listed(item.get("function_call"))):
        if isinstance(call, dict) and str(call.get("id")) not in blocks:
            parts += _listed_call(call)
    if isinstance(fields.get("tool"), str) and not any(isinstance(p, ToolCall) for p in parts):
        parts.append(
            ToolCall(first(item, *_ANSWERS), fields.pop("tool"), fields.pop("arguments", None))
        )
    fields["error"] = bool(has_failed(item))
    return Message(role, parts, fields)


def _bare(item: Record) -> Message:
    """A block that stands among the messages, as the items of OpenAI's Responses do."""
    parts = _parts(item)
    if all(isinstance(part, Other) for part in parts):
        return Message(item.get("role"), parts, without(item, "type", "role", "id"))
    fields = without(item, *_READ, *_THOUGHTS, *openai.READ, "text")
    return Message(item.get("role", "assistant"), parts, fields)


def _answer(item: Record, content: Any, fields: Record) -> Message:
    """A message that is a tool's result."""
    value = content if content not in (None, "") else first(item, "output", "response", "result")
    match value, item.get("error"):
        case None, {"message": str(why)} | str(why):
            value = why
    call_id = next(iter(listed(first(item, *_ANSWERS))), None)
    tool = first(item, "name", "tool", "tool_name", "function")
    own = without(fields, "name", "tool", "function", "error", "output", "response", "result")
    return Message("tool", [ToolResult(call_id, tool, value, has_failed(item))], own)


def _listed_call(call: Record) -> list[Part]:
    parts = (call.get("type") == "function" and openai.parts(call)) or _parts(call)  # most are
    if any(isinstance(part, ToolCall) for part in parts) or not first(call, "name", "tool"):
        return parts
    arguments = first(call, "arguments", "args", "input", "parameters")
    return [ToolCall(first(call, "call_id", "id"), first(call, "name", "tool"), arguments)]


def _all_parts(blocks: Sequence[Any]) -> list[Part]:
    return [part for block in blocks for part in _parts(block)]


def _parts(block: Any) -> list[Part]:
    match block:
        case {"type": "text"}:
            return [Text(text_of(first(block, "text", "content")) or "")]
        case {"type": "image" | "audio" | "video" | "file" as kind}:
            return [Other(kind)]
        case {"type": "tool_call_response"}:  # OpenTelemetry's GenAI conventions
            value = first(block, "response", "result", "content", "output")
            return [ToolResult(first(block, *_ANSWERS, "id"), None, value, has_failed(block))]
        case dict():
            for read in _BLOCKS:
                if (parts := read(block)) is not None:
                    return parts
            return _unknown(block)
    return [Text(text_of(block) or "")]


def _unknown(block: Record) -> list[Part]:
    kind = block.get("type") or next((k for k, v in block.items() if v is not None), None)
    return [] if kind is None else [Other(str(kind), is_known=False)]
