"""Inspect AI: a trace for each sample and epoch of a log, in JSON or in an `.eval` archive."""

from collections.abc import Sequence
from typing import Any

from smtl.feedback import notice
from smtl.syntax.errors import Error
from smtl.traces.readers.agents.messages import (
    Other,
    Part,
    Thought,
    ToolCall,
    ToolResult,
    first,
    records,
    without,
)
from smtl.traces.readers.records import Record

# The first is written last, so a run that is still going or was killed lacks it.
_HEADERS = ("header.json", "_journal/start.json")
_ATTACHED = "attachment://"
_SHARED = ("model", "metadata")  # by samples and messages; the samples keep the plain names
# These repeat the messages, or are no facts about the sample.
_REPEATS = ("events", "events_data", "timelines", "attachments", "output", "error_retries")


def parts(block: Record) -> list[Part] | None:
    """What a block or a tool call holds, or None if it is not Inspect's."""
    match block:
        case {"function": str(tool)}:
            return [ToolCall(block.get("id"), tool, block.get("arguments"))]
        case {"type": "reasoning", "reasoning": str(text)}:
            return [Thought(block.get("summary") if block.get("redacted") else text)]
        case {"type": "tool_use", "tool_type": kind}:
            call = ToolCall(block.get("id"), block.get("name") or kind, block.get("arguments"))
            error = block.get("error")
            return [call, ToolResult(call.id, call.tool, error or block.get("result"), bool(error))]
        case {"type": "data"}:
            return [Other("data")]
    return None


def runs(log: Record, source: str) -> list[Record] | None:
    """The samples of `log`, or None if it is not Inspect's."""
    match log:
        case {"eval": {"task": task, "model": model}, "plan": _}:
            if not (samples := records(log.get("samples"))):
                raise Error(f"{source} holds no samples", hint="run Inspect with log_samples on")
            if (status := log.get("status", "started")) != "success":
                notice(f"{source} may lack samples, as its status is {status}")
            return [{"task": task, "model": model, **_sample(sample)} for sample in samples]
    return None


def is_needed(member: str) -> bool:
    """Whether a member of an `.eval` archive says what the others do not."""
    return member in _HEADERS or (member.startswith("samples/") and member.endswith(".json"))


def joined(members: Sequence[tuple[str, Any]]) -> Record:
    """The log that the JSON members of an `.eval` archive make up."""
    named = dict(members)  # a sample that was retried is written again, under the same name
    samples = records([value for name, value in named.items() if name.startswith("samples/")])
    header = next(iter(records(first(named, *_HEADERS))), {})
    return {**header, "samples": sorted(samples, key=_position)}


def _position(sample: Record) -> tuple[str, str]:
    """Inspect's own order: by epoch, then by id, with numbers padded."""
    epoch, name = (sample.get(key) for key in ("epoch", "id"))
    return str(epoch).zfill(20), name if isinstance(name, str) else str(name).zfill(20)


def _sample(sample: Record) -> Record:
    facts = without(sample, *_REPEATS, "error", "scores")
    if not isinstance(facts.get("input"), str):
        facts.pop("input", None)
    match sample.get("scores"):
        case dict(scores):
            facts["scores"] = {
                name: without(score, "history") if isinstance(score, dict) else score
                for name, score in scores.items()
            }
    match sample.get("error"):
        case {"message": message}:
            facts["run.error"] = message
    attached = next(iter(records(sample.get("attachments"))), {})
    messages = [
        {f"message.{key}" if key in _SHARED else key: value for key, value in message.items()}
        for message in records(sample.get("messages"))
    ]
    return facts | {"messages": _resolved(messages, attached) if attached else messages}


def _resolved(value: Any, attached: Record) -> Any:
    """Long texts are stored once, and referred to by their hash."""
    match value:
        case str() if value.startswith(_ATTACHED):
            return attached.get(value.removeprefix(_ATTACHED), value)
        case list():
            return [_resolved(entry, attached) for entry in value]
        case dict():
            return {key: _resolved(entry, attached) for key, entry in value.items()}
    return value
