"""OpenAI: the tool calls of Chat Completions, and the items of Responses."""

from typing import Any

from smtl.traces.readers.agents.messages import (
    IMAGE,
    Other,
    Part,
    Text,
    Thought,
    ToolCall,
    ToolResult,
    first,
    has_failed,
    records,
    text_of,
    without,
)
from smtl.traces.readers.records import Record

# An item `NAME_call` calls one of these, and `NAME_call_output` answers it.
_TOOLS = (
    *("function", "custom_tool", "mcp", "web_search", "file_search", "tool_search", "computer"),
    *("code_interpreter", "image_generation", "shell", "local_shell", "apply_patch", "clock"),
    *("video_metadata", "video_read"),
)
_OTHERS = (
    *("image_url", "input_image", "input_audio", "input_file", "input_video", "item_reference"),
    *("mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "additional_tools"),
    *("compaction_trigger", "configuration_update", "reasoning_deadline", "current_time_reminder"),
)
_ARGUMENTS = ("arguments", "input", "args", "action", "operation")
_RESULTS = ("output", "outputs", "results", "result", "response", "tools")
_BOOKKEEPING = ("type", "id", "call_id", "status", "error", "caller", "created_by")
READ = (*_ARGUMENTS, *_RESULTS, *_BOOKKEEPING, "name", "summary", "encrypted_content")


def parts(item: Record) -> list[Part] | None:
    """What a block or an item holds, or None if it is not OpenAI's."""
    match item:
        case {"type": "input_text" | "output_text", "text": str(text)}:
            return [Text(text)]
        case {"type": "refusal", "refusal": str(text)}:
            return [Other("refusal"), Text(text)]
        case {"type": "reasoning"}:
            texts = (text_of(item.get(key)) for key in ("content", "summary", "text"))
            return [Thought(next(filter(None, texts), None))]
        case {"function": dict(call)} | {"type": "custom", "custom": dict(call)}:
            return [ToolCall(item.get("id"), call.get("name"), first(call, *_ARGUMENTS))]
        case {"type": "program"}:
            return [ToolCall(_id(item), "program", {"code": item.get("code")})]
        case {"type": "program_output" | "tool_search_output" | "function_result"}:
            return [_result(item)]
        case {"type": str(kind)} if kind in _OTHERS:
            return [Other(kind)]
        case {"type": str(kind)} if kind.endswith(("_call", "_call_output")):
            tool = kind.removesuffix("_output").removesuffix("_call")
            found: list[Part] = [_result(item)] if kind.endswith("_output") else _call(item, tool)
            return found if tool in _TOOLS else [Other(kind, is_known=False), *found]
    return None


def unwrapped(item: Record) -> list[Record] | None:
    """The messages in a whole response. What it says of itself goes with the first."""
    match item:
        case {"object": "response", "output": [dict(head), *rest]}:
            return [_beside(item, head), *records(rest)]
        case {"choices": [{"message": dict(message)}, *_]}:
            return [_beside(item, message)]
    return None


def _beside(response: Record, message: Record) -> Record:
    return {
        key: response[key] for key in ("model", "usage", "cost", "timestamp") if key in response
    } | dict(message)


def _id(item: Record) -> Any:
    return first(item, "call_id", "id")


def _call(item: Record, tool: str) -> list[Part]:
    arguments = first(item, *_ARGUMENTS)
    if arguments is None:
        rest = without(item, *READ, "namespace")
        arguments = {key: value for key, value in rest.items() if value is not None}
    call = ToolCall(_id(item), item.get("name") or tool, arguments)
    # The tools that OpenAI runs itself have their result in the same item.
    is_answered = first(item, *_RESULTS) is not None or has_failed(item)
    return [call, _result(item)] if is_answered else [call]


def _result(item: Record) -> ToolResult:
    value, failed = first(item, *_RESULTS, "error"), has_failed(item)
    if item["type"] == "image_generation_call" and not failed:
        value = IMAGE
    if outcomes := [entry["outcome"] for entry in records(value) if "outcome" in entry]:
        failed = failed or any(end.get("exit_code") != 0 for end in records(outcomes))
    return ToolResult(_id(item), item.get("name"), value, failed)
