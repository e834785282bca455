"""SWE-agent's `.traj`, and the trajectories of mini-swe-agent."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from smtl.traces.readers.agents.messages import records, text_of, without
from smtl.traces.readers.records import Record

# Before version 2, mini-swe-agent kept a command and its outcome only within the text.
_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n(.*?)\n```", re.DOTALL)
_RETURN_CODE = re.compile(r"\s*<returncode>(-?\d{1,9})</returncode>")


def runs(log: Record) -> list[Record] | None:
    """The run as a chat, or None if neither agent wrote it."""
    match log:
        case {"trajectory_format": str(name)} if name.startswith("mini-swe-agent"):
            messages = _mini(records(log.get("messages")))
        case {"trajectory": [{"action": str(), "observation": _, "thought": _}, *_], "info": _} | {
            "trajectory": [],
            "history": _,
            "info": _,
        }:
            messages = (m for step in records(log["trajectory"]) for m in _turn(step))
        case _:
            return None
    facts = without(log, "trajectory", "history", "messages", "replay_config")
    if isinstance(info := facts.get("info"), dict):
        facts["info"] = without(info, "config")
    return [facts | {"messages": list(messages)}]


def _turn(step: Record) -> Iterator[Record]:
    """SWE-agent's tools are commands, so the first word of an action names its tool."""
    own = without(step, "action", "observation", "thought", "response", "query", "messages")
    if isinstance(own.get("state"), str):
        with suppress(ValueError):
            own["state"] = json.loads(own["state"])
    command = (text_of(step.get("action")) or "").strip()
    said = own | {"role": "assistant", "content": step.get("thought")}
    if command:
        yield said | {"tool_calls": [_call(command.split(maxsplit=1)[0], command)]}
        yield {"role": "tool", "content": step.get("observation")}
    else:
        yield said | {"result": step.get("observation")}


def _call(tool: str, command: Any) -> Record:
    return {"name": tool, "args": {"command": command}}


def _mini(messages: Sequence[Record]) -> Iterator[Record]:
    """Its one tool is bash. For a model without tool calls, the user's turn brings the output."""
    is_awaited = False
    for message in messages:
        extra = next(iter(records(message.get("extra"))), {})
        own = without(message, "extra", "provider_specific_fields")
        own |= {key: extra[key] for key in ("cost", "timestamp") if key in extra}
        text = text_of(message.get("content")) or ""
        code = extra.get("returncode")
        if code is None and is_awaited and (stated := _RETURN_CODE.match(text)):
            code = int(stated[1])
        if code is not None:
            own |= {"returncode": code, "is_error": code != 0}
            if own.get("role") == "user" and is_awaited:
                own["role"] = "tool"
        elif message.get("role") == "assistant" and not message.get("tool_calls"):
            commands = [action.get("command") for action in records(extra.get("actions"))]
            if "actions" not in extra and len(written := _COMMAND.findall(text)) == 1:
                commands = written  # it refuses a reply with several
            own["tool_calls"] = [_call("bash", command) for command in commands]
            is_awaited = bool(commands)
        yield own
