"""Amazon Bedrock: the content blocks of Converse, each an object with one field."""

from smtl.traces.readers.agents.messages import (
    Other,
    Part,
    Text,
    Thought,
    ToolCall,
    ToolResult,
    has_failed,
    records,
    text_of,
)
from smtl.traces.readers.records import Record

_OTHERS = ("image", "document", "video", "audio", "searchResult", "toolAddition", "toolRemoval")


def parts(block: Record) -> list[Part] | None:
    """What a block holds, or None if it is not Bedrock's."""
    match block:
        case {"toolUse": dict(call)}:
            return [ToolCall(call.get("toolUseId"), call.get("name"), call.get("input"))]
        case {"toolResult": dict(result)}:
            values = [entry.get("json", [entry]) for entry in records(result.get("content"))]
            text = "\n".join(filter(None, map(text_of, values)))
            return [ToolResult(result.get("toolUseId"), None, text, has_failed(result))]
        case {"reasoningContent": {"reasoningText": {"text": str(text)}}}:
            return [Thought(text)]
        case {"reasoningContent": _}:
            return [Other("redacted_thinking")]
        case {"citationsContent": {"content": content}}:
            return [Text(text_of(content) or "")]
        case {"guardContent": {"text": {"text": str(text)}}}:
            return [Text(text)]
        case {"cachePoint": _}:
            return []
    return [Other(kind) for kind in _OTHERS if kind in block and len(block) == 1] or None


def unwrapped(item: Record) -> list[Record] | None:
    """The message in a whole response."""
    match item:
        case {"output": {"message": dict(message)}, "stopReason": reason}:
            return [{**message, "stopReason": reason, "usage": item.get("usage")}]
    return None
