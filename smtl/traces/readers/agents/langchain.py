"""LangChain's messages and standard content blocks, and what LangGraph streams."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from smtl.traces.readers.agents.messages import (
    Other,
    Part,
    ToolCall,
    ToolResult,
    first,
    has_failed,
    listed,
    records,
    without,
)
from smtl.traces.readers.records import Record

_ROLES = {
    **{"human": "user", "ai": "assistant", "system": "system"},
    **{"tool": "tool", "function": "function", "chat": None},
}


def parts(block: Record) -> list[Part] | None:
    """What a block holds, or None if it is not LangChain's."""
    match block:
        case {"type": "invalid_tool_call"}:
            call = ToolCall(block.get("id"), block.get("name"), block.get("args"))
            return [call, ToolResult(call.id, call.tool, block.get("error"), True)]
        case {"type": "tool_call" | "server_tool_call"}:
            arguments = first(block, "args", "arguments", "input")
            return [ToolCall(first(block, "call_id", "id"), block.get("name"), arguments)]
        case {"type": "server_tool_result", "tool_call_id": call_id}:
            return [ToolResult(call_id, None, block.get("output"), has_failed(block))]
        case {"type": "text-plain"}:
            return [Other("file")]
    return None


def unwrapped(item: Record) -> list[Record] | None:
    """A message as `messages_to_dict`, `dumpd` or `model_dump` writes it, with a role."""
    match item:
        case {"lc": 1, "id": [*_, str(kind)], "kwargs": {"content": _} as fields}:
            pass
        case {"type": str(kind), "data": {"content": _} as fields}:
            pass
        case {"type": str(kind), "content": _} if "role" not in item:
            fields = item
        case _:
            return None
    kind = kind.strip().removesuffix("Chunk").removesuffix("Message").lower()
    if kind not in _ROLES:
        return None
    # The provider's own spelling of the calls is kept here, beside LangChain's or in its place.
    extra = next(iter(records(fields.get("additional_kwargs"))), {})
    invalid = [
        {**c, "type": "invalid_tool_call"} for c in records(fields.get("invalid_tool_calls"))
    ]
    calls = [*listed(fields.get("tool_calls")), *invalid]
    own = without(fields, "type", "additional_kwargs", "invalid_tool_calls", "tool_call_chunks")
    if calls:
        extra, own["tool_calls"] = without(extra, "tool_calls", "function_call"), calls
    else:
        own.pop("tool_calls", None)
    return [{"role": _ROLES[kind], **extra, **own}]


def streamed(items: Sequence[Record]) -> list[Record] | None:
    """The messages of one run of a graph, from its stream of updates or of whole states."""
    states = [item.get("messages") for item in items]
    if len(items) > 1 and all(_extends(before, after) for before, after in pairwise(states)):
        return [items[-1]]
    if not all(len(item) == 1 for item in items):
        return None
    updates = [
        (node, records(update.get("messages")) if isinstance(update, dict) else [])
        for item in items
        for node, update in item.items()
    ]
    # Whole runs, each under its id, would begin with a prompt.
    openings = [found[0]["role"] for _, sent in updates if sent and (found := unwrapped(sent[0]))]
    if not {"assistant", "tool"} & set(openings):
        return None
    messages = [
        {**plain, "node": node}
        for node, sent in updates
        for message in sent or [{"role": None}]
        for plain in unwrapped(message) or [message]
    ]
    return [{"messages": messages}]


def is_graph_trajectory(entries: Any) -> bool:
    """Whether these are the nodes that a graph visited, in a list for each turn."""
    return type(entries) is list and any(
        type(turn) is list and ("__start__" in turn or "__interrupt__" in turn) for turn in entries
    )


def _extends(before: Any, after: Any) -> bool:
    """Whether a state's messages, which the graph gave ids, are how the next one begins."""
    if type(before) is not list or type(after) is not list or not before:
        return False
    opening = unwrapped(before[0]) if isinstance(before[0], dict) else None
    return bool(opening and opening[0].get("id")) and after[: len(before)] == before
