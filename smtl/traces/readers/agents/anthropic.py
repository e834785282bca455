"""Anthropic: the content blocks of Messages."""

from typing import Any

from smtl.traces.readers.agents.messages import (
    Other,
    Part,
    Thought,
    ToolCall,
    ToolResult,
    has_failed,
    without,
)
from smtl.traces.readers.records import Record

_OTHERS = (
    *("document", "search_result", "container_upload", "compaction", "fallback"),
    *("tool_addition", "tool_removal", "mcp_tool_listing"),
)


def parts(block: Record) -> list[Part] | None:
    """What a block holds, or None if it is not Anthropic's."""
    match block:
        case {"type": "thinking", "thinking": str(text)}:
            return [Thought(text)]
        case {"type": "redacted_thinking"}:
            return [Other("redacted_thinking")]
        # With a prefix for the tools that run elsewhere: mcp_tool_use, web_search_tool_result.
        case {"type": str(kind)} if kind.endswith("tool_use"):
            return [ToolCall(block.get("id"), block.get("name"), block.get("input"))]
        case {"type": str(kind)} if kind.endswith("tool_result"):
            content = block.get("content")
            failed = _reports_failure(content) or has_failed(block)
            return [ToolResult(block.get("tool_use_id"), None, content, failed)]
        case {"type": str(kind)} if kind in _OTHERS:
            return [Other(kind)]
    return None


def unwrapped(item: Record) -> list[Record] | None:
    """The message in a line of a transcript, as the Agent SDK keeps them."""
    match item:
        case {"type": "user" | "assistant", "message": {"role": _, "content": _} as message}:
            return [without(item, "type", "message", "toolUseResult") | dict(message)]
    return None


def _reports_failure(content: Any) -> bool:
    """A server's tool has no flag, but a result of another type, or a return code."""
    return isinstance(content, dict) and (
        str(content.get("type")).endswith("_error") or bool(content.get("return_code"))
    )
