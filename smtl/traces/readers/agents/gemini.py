"""Gemini: the parts of a Content, in the REST API's camel case or the Python SDK's snake case."""

from smtl.traces.names import folded
from smtl.traces.readers.agents.messages import (
    Other,
    Part,
    Text,
    Thought,
    ToolCall,
    ToolResult,
    first,
)
from smtl.traces.readers.records import Record

_CODE = "code_execution"


def parts(block: Record) -> list[Part] | None:
    """What a part holds, or None if it is not Gemini's."""
    match _fields(block):
        case {"type": _}:
            return None
        case {"functioncall": dict(call)} | {"toolcall": dict(call)}:
            tool = first(_fields(call), "name", "toolname", "tooltype")
            return [ToolCall(call.get("id"), tool, call.get("args", {}))]
        case {"functionresponse": dict(result)} | {"toolresponse": dict(result)}:
            return [ToolResult(result.get("id"), result.get("name"), result.get("response"))]
        case {"executablecode": dict(code)}:
            return [ToolCall(code.get("id"), _CODE, {"code": code.get("code")})]
        case {"codeexecutionresult": dict(result)}:
            failed = result.get("outcome") not in (None, "OUTCOME_OK")
            return [ToolResult(result.get("id"), _CODE, result.get("output"), failed)]
        case {"text": str(text), "thought": True}:
            return [Thought(text)]
        case {"text": str(text)}:
            return [Text(text)]
        case {"inlinedata": _} | {"filedata": _}:
            return [Other("file")]
        case {"thoughtsignature": _}:
            return []
    return None


def unwrapped(item: Record) -> list[Record] | None:
    """The Content in a whole response."""
    match item:
        case {"candidates": [{"content": {"parts": _} as content}, *_]}:
            return [{"role": "model", **content}]
    return None


def _fields(record: Record) -> Record:
    return {folded(key): value for key, value in record.items() if value is not None}
