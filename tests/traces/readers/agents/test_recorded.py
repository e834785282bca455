"""Files that the vendors' own libraries wrote; `record.py` says how."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

import smtl
from tests.traces.support import contents

RECORDED = Path(__file__).parent / "recorded"
STORIES = sorted(path.name for path in RECORDED.glob("*.*") if path.stem != "openinference")


def columns(name):
    return {key: only for key, (only,) in contents(smtl.load(RECORDED / name)).items()}


def calls(found, *names):
    rows = zip(found["tool"], *(found[name] for name in names), strict=True)
    return [row for row in rows if row[0] is not None]


@pytest.mark.parametrize("name", STORIES)
def test_every_vendor_tells_the_same_story(name, notices):
    found = columns(name)
    assert calls(found, "arguments", "error", "role") == [
        ("look", '{"shelf":1}', False, "assistant"),
        ("move", '{"boxes":2}', True, "assistant"),
    ]
    (_, seen), (_, refusal) = calls(found, "result")
    assert "dusty" in seen
    assert "too heavy" in refusal
    is_prompted = "updates" not in name  # a stream of updates leaves out the graph's input
    assert found["role"] == ["user"] * is_prompted + ["assistant"] * 3
    assert (found["content"][0] == "tidy", found["content"][-1]) == (is_prompted, "done")
    assert not notices


def test_inspects_two_formats_agree():
    assert columns("inspect.eval") == columns("inspect.json")
    assert columns("inspect.eval")["scores.includes.value"] == ["C"] * 4
    assert columns("inspect.eval")["model"] == ["mockllm/model"] * 4


def test_a_stream_of_updates_names_its_nodes():
    assert columns("langgraph-updates.jsonl")["node"] == ["agent"] * 3


def test_openinference():
    found = columns("openinference.jsonl")
    assert calls(found, "arguments", "error", "operation") == [
        ("look", '{"shelf":1}', False, "execute_tool"),
        ("move", '{"boxes":2}', True, "execute_tool"),
    ]
    assert (found["name"][0], found["operation"].count("chat")) == ("LangGraph", 3)


def test_every_kind_of_openais_tools(notices):
    found = columns("kinds/openai-responses.json")
    assert calls(found, "error", "result") == [
        ("look", False, "dusty"),
        ("sql", False, "1"),
        ("web_search", True, None),
        ("file_search", False, "found"),
        ("code_interpreter", False, "2"),
        ("image_generation", False, "[image]"),
        ("computer", False, "[image]"),
        ("local_shell", False, "a.py"),
        ("shell", True, '{"outcome":{"exit_code":1,"type":"exit"},"stderr":"no","stdout":""}'),
        ("apply_patch", True, "no such file"),
        ("tool_search", False, None),
        ("refund", False, "refunded"),
    ]
    assert (found["thinking"][1], found["arguments"][2]) == ("hm", "select 1")
    assert (found["arguments.code"][5], found["arguments.order"][-1]) == ("1 + 1", 7)
    assert found["type"][-4:-1] == [
        "mcp_list_tools",
        "mcp_approval_request",
        "mcp_approval_response",
    ]
    assert len(found["role"]) == 16
    assert not [notice for notice in notices if "known kind" in notice]


def test_every_kind_of_anthropics_tools(notices):
    found = columns("kinds/anthropic.json")
    tools = ["web_search", "web_fetch", "code_execution", "bash_code_execution", "refund"]
    assert (found["tool"], found["error"]) == (tools, [False, True, False, True, False])
    assert (found["thinking"][0], found["type"][0]) == ("hm", "redacted_thinking")
    assert "Shelves" in found["result"][0]
    assert not notices


@pytest.mark.parametrize("style", ["text", "calls", "responses"])
def test_mini_swe_agent(style):
    found = columns(f"kinds/mini-{style}.traj.json")
    assert calls(found, "arguments.command", "returncode", "error")[:2] == [
        ("bash", "echo dusty", 0, False),
        ("bash", "exit 2", 2, True),
    ]
    assert found["role"] == ["system", "user", *["assistant"] * 3, "exit"]
    assert found["cost"][2:5] == [1, 1, 1]
    assert found["info.exit_status"][0] == "Submitted"


def places(value):
    """Each list or object in `value`, with each of its keys."""
    keys = value if type(value) is dict else range(len(value)) if type(value) is list else ()
    for key in keys:
        if key not in ("events", "eval", "info"):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("path", sorted(RECORDED.rglob("*.json*")), ids=lambda path: path.name)
def test_a_damaged_log_is_read_or_refused_in_words(write, path, notices):
    text = path.read_text()
    for seed in range(8):
        rng = random.Random(seed)
        log = [json.loads(part) for part in (text.splitlines() if "l" in path.suffix else [text])]
        for holder, key in rng.sample(list(places(log)), 4):
            holder[key] = rng.choice([None, 1, 1.5, True, "x", [], {}, [1], [{}], [[]], {"a": []}])
        with suppress(smtl.Error):
            assert smtl.load(write("log.json", "\n".join(map(json.dumps, log)))).steps
