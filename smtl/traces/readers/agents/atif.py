"""The Agent Trajectory Interchange Format, which Harbor writes."""

from collections.abc import Iterator

from smtl.traces.readers.agents.messages import records, without
from smtl.traces.readers.records import Record


def runs(log: Record) -> list[Record] | None:
    """The trajectory as a chat, then those of its subagents; None if it is not ATIF."""
    if not str(log.get("schema_version")).startswith("ATIF"):
        return None
    facts = without(log, "steps", "subagent_trajectories")
    if isinstance(agent := facts.get("agent"), dict):
        facts["agent"] = without(agent, "tool_definitions")
    messages = [message for step in records(log.get("steps")) for message in _messages(step)]
    found: list[Record] = [facts | {"subagent": False, "messages": messages}]
    for inner in records(log.get("subagent_trajectories")):
        inner = {"schema_version": log["schema_version"], **inner}
        found += [{**run, "subagent": True} for run in runs(inner) or ()]
    return found


def _messages(step: Record) -> Iterator[Record]:
    calls = [
        {"id": c.get("tool_call_id"), "name": c.get("function_name"), "args": c.get("arguments")}
        for c in records(step.get("tool_calls"))
    ]
    own = without(step, "source", "message", "tool_calls", "observation")
    if isinstance(metrics := own.get("metrics"), dict):
        own["metrics"] = without(metrics, "prompt_token_ids", "completion_token_ids", "logprobs")
    role = "assistant" if str(step.get("source")).strip().lower() == "agent" else step.get("source")
    yield own | {"role": role, "content": step.get("message"), "tool_calls": calls}
    for observation in records(step.get("observation")):
        for result in records(observation.get("results")):
            answer = {"role": "tool", "tool_call_id": result.get("source_call_id")}
            yield without(result, "source_call_id", "subagent_trajectory_ref") | answer
