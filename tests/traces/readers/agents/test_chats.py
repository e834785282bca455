"""How messages become steps, on the shapes of each vendor."""

import json

import pytest

import smtl
from tests.support import ROOT
from tests.traces.support import along, contents

CASES = ROOT / "tests" / "cases" / "agents"


@pytest.fixture
def chat(load):
    """The columns of one chat."""

    def chat(messages, **options):
        traces = load(json.dumps(messages), "run.json", **options)
        return {name: only for name, (only,) in contents(traces).items()}

    return chat


def call(name, number="1", arguments="{}"):
    return {"id": number, "type": "function", "function": {"name": name, "arguments": arguments}}


def asks(*calls, **fields):
    return {"role": "assistant", "content": None, "tool_calls": list(calls), **fields}


def answer(number, content, **fields):
    return {"role": "tool", "tool_call_id": number, "content": content, **fields}


@pytest.mark.parametrize(
    ("name", "formula", "verdicts"),
    [
        *(
            (name, formula, verdicts)
            for name in ("inspect.json", "inspect.eval")
            for formula, verdicts in [
                ('F(tool = "look")', "1101"),
                ('G(tool != "move")', "0100"),
                ('F(error & result = "too slow")', "0011"),
                ('scores.match.value = "C"', "1101"),
            ]
        ),
        ("anthropic-mcp.jsonl", 'F(tool = "refund" & error & X content = "sorry")', "1"),
        ("responses-search.jsonl", 'F(tool = "refund")', "10"),
        ("responses-search.jsonl", 'F(tool = "web_search" & arguments.query = "q")', "01"),
        ("langchain.json", 'F(tool = "look" & error)', "1"),
        ("gemini.jsonl", 'content = "hi" & X(tool = "refund" & error)', "1"),
        ("thinking.json", 'F(matches(thinking, "*skip*") & tool = create_order)', "1"),
        ("orders.json", "exactly_1(tool = check_stock)", "1110"),
        ("orders.json", "F(arguments.qty > 100)", "0100"),
        ("openinference.json", 'F(operation = chat & input_tokens = 5 & X tool = "search")', "1"),
        ("spans-same-millisecond.json", "!(name = refund) U name = authorise", "1" * 50),
    ],
)
def test_known_answers(name, formula, verdicts):
    session = smtl.Session(log=smtl.load(CASES / name))
    if formula.startswith("exactly"):
        session.run('import "std/declare"')
    table = session.run(f"check {formula} on log per trace")
    assert "".join(str(int(holds)) for holds in table["holds"]) == verdicts


@pytest.mark.parametrize("options", [{}, {"steps": "outputs.steps"}])
def test_a_graphs_nodes_come_in_order(options):
    nodes = along(smtl.load(CASES / "langgraph.json", **options), "event")
    assert nodes == [["__start__", "plan", "act", "__interrupt__", "review"], ["__start__", "act"]]


OPENAI = [
    {"role": "user", "content": "yes"},
    asks(call("read"), call("write", "2")),
    answer("2", "Error: read-only"),
    answer("1", "Errors: none"),
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "yes"}]},
    {
        "role": "assistant",
        "content": [
            {"type": "tool_use", "id": "1", "name": "read", "input": {}},
            {"type": "tool_use", "id": "2", "name": "write", "input": {}},
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "2", "content": "no", "is_error": True},
            {"type": "tool_result", "tool_use_id": "1", "content": "Error log", "is_error": False},
        ],
    },
]
RESPONSES = [
    {"role": "user", "content": "yes"},
    {"type": "reasoning", "summary": [], "encrypted_content": "x"},
    {"type": "function_call", "id": "x", "call_id": "1", "name": "read", "arguments": "{}"},
    {"type": "function_call", "id": "y", "call_id": "2", "name": "write", "arguments": ""},
    {"type": "function_call_output", "call_id": "2", "output": '{"error": "read-only"}'},
    {"type": "function_call_output", "call_id": "1", "output": '{"error": null}'},
]
GEMINI = [
    {"parts": [{"text": "yes"}]},
    {"role": "model", "parts": [{"functionCall": {"name": name}} for name in ("read", "write")]},
    {
        "role": "function",
        "parts": [
            {"functionResponse": {"name": "write", "response": {"code": 1, "error": "no"}}},
            {"functionResponse": {"name": "read", "response": {"output": 1}}},
        ],
    },
]
OLLAMA = [
    {"role": "user", "content": "yes"},
    asks(*({"function": {"name": name, "arguments": {}}} for name in ("read", "write"))),
    {"role": "tool", "content": "fine"},
    {"role": "tool", "content": "error"},
]


@pytest.mark.parametrize("messages", [OPENAI, ANTHROPIC, RESPONSES, GEMINI, OLLAMA])
@pytest.mark.parametrize(
    "wrap",
    [list, lambda m: [{"log": m, "tools": [call("read")]}], lambda m: {"out": {"state": m}}],
)
def test_a_call_and_its_result_are_one_step(chat, messages, wrap):
    found = chat(wrap(messages))
    assert found["role"] == ["user", "assistant", "assistant"]
    assert found["tool"] == [None, "read", "write"]
    assert found["error"] == [False, False, True]
    assert (found["content"], found["arguments"]) == (["yes", None, None], [None, "{}", "{}"])


def test_arguments_are_canonical_and_keep_their_types(chat):
    spellings = [
        '{"b": 1.0, "a": {"id": "007", "ok": "no"}, "at": [1, 2], "to": ["é"]}',
        '{"to":["\\u00e9"],"at":[1,2],"a":{"ok":"no","id":"007"},"b":1}',
        '{"b": "7"}',
        '{"b": ',
    ]
    found = chat([asks(call("f", arguments=text)) for text in spellings])
    same = '{"a":{"id":"007","ok":"no"},"at":[1,2],"b":1,"to":["é"]}'
    assert found["arguments"] == [same, same, '{"b":"7"}', '{"b":']
    assert found["arguments.b"] == [1, 1, 7, None]
    names = ("a.id", "a.ok", "at_1", "to")
    assert [found[f"arguments.{name}"][0] for name in names] == ["007", "no", 2, '["é"]']


def test_an_argument_whose_keys_are_data_costs_no_other(chat, notices):
    given = {"n": 1, "files": {f"f{i}": "" for i in range(3000)}}
    assert chat([asks(call("f", arguments=json.dumps(given)))])["arguments.n"] == [1]
    assert "arguments.files.*" in notices[0]


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ('{"ok": false, "error": "no"}', True),
        ('{"isError": true, "content": []}', True),
        ('{"error": "cut o', True),
        ('{"job": {"error": "old"}, "status": "failed"}', False),
        ("No error", False),
    ],
)
def test_what_looks_like_a_failure(chat, result, failed):
    assert chat([asks(call("f")), answer("1", result)])["error"] == [failed]


def test_a_chat_without_calls_can_be_asked_about_them(load):
    traces = load('{"role": "USER", "content": "hi"}', "run.json")
    assert smtl.check('role = user & !F(tool = "f")', traces).tolist() == [True]


def test_an_id_that_is_used_again_belongs_to_the_latest_call(chat):
    user = {"role": "user", "content": "stop"}
    found = chat(
        [asks(call("a")), user, asks(call("b")), answer("1", "\ud83d"), answer("1", "late")]
    )
    assert found["result"] == [None, None, "?", "late"]
    assert found["role"] == ["assistant", "user", "assistant", "tool"]


def test_chats_that_share_a_list_keep_their_results(load):
    lines = [asks(call("a"), episode=1), asks(call("b"), episode=2)]
    lines += [answer("1", "to b", episode=2), answer("1", "to a", episode=1)]
    traces = load("\n".join(map(json.dumps, lines)), "run.jsonl")
    assert along(traces, "result") == [["to a"], ["to b"]]


def test_the_fields_of_calls_and_results(chat):
    made = asks(call("a"), call("b", "2"), at=1, usage={"tokens": 9})
    found = chat([made, answer("1", "x", at=2, seconds=5), answer("2", "y", at=3)])
    assert (found["at"], found["result.at"], found["seconds"]) == ([1, 1], [2, 3], [5, None])
    assert found["usage.tokens"] == [9, None]


def test_what_is_of_no_known_kind_is_named(chat, notices):
    blocks = [{"type": "smell"}, {"type": "text", "text": "hi"}, {"type": "image", "source": {}}]
    items = [{"role": "user", "content": blocks}, {"type": "dream", "depth": 3}]
    items += [{"type": "teleport_call", "id": "t", "to": "Mars"}, {"role": "user", "parts": []}]
    items[-1]["parts"] = [{"hologram": {}}]
    found = chat(items + OPENAI)
    assert found["type"][:4] == ["smell\nimage", "dream", "teleport_call", "hologram"]
    assert (found["content"][0], found["depth"][1], found["arguments.to"][2]) == ("hi", 3, "Mars")
    assert [tool for tool in found["tool"] if tool] == ["teleport", "read", "write"]
    assert notices == [
        "of no known kind, and named in the column type: dream, hologram, smell, teleport_call"
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"role": "seer", "type": "vote"},
        {"type": "system", "content": "boot"},
        {"type": "tool_call", "tool": "saw", "status": "ok"},
        {"type": "phone_call", "status": "ok"},
    ],
)
def test_other_records_make_no_chat(chat, record):
    assert list(chat([record])) == list(record)


def test_whole_responses_among_the_messages(chat):
    found = chat(
        [
            {"role": "user", "content": "go"},
            {"choices": [{"message": asks(call("a"))}], "usage": {"total_tokens": 4}},
            {"object": "response", "output": RESPONSES[1:3]},
            {"candidates": [{"content": {"parts": [{"functionCall": {"name": "c"}}]}}]},
            {"stopReason": "end_turn", "output": {"message": asks(content=[{"text": "bye"}])}},
        ]
    )
    assert (found["tool"], found["content"][-1]) == ([None, "a", "read", "c", None], "bye")
    assert found["usage.total_tokens"][1] == 4


def test_swe_agent(load):
    step = {"thought": "Look.", "response": "Look. ls", "state": '{"open_file": "a.py"}\n'}
    steps = [
        step | {"action": "ls -F\n", "observation": "a.py", "query": OPENAI},
        step | {"action": "edit 1:1\nx\nend_of_edit", "observation": ""},
        step | {"action": "", "observation": "Exit due to cost limit"},
    ]
    log = {"trajectory": steps, "history": OPENAI, "info": {"exit_status": "exit_cost"}}
    found = contents(load(json.dumps(log), "task.traj"))
    assert found["tool"] == [["ls", "edit", None]]
    assert found["result"] == [["a.py", None, "Exit due to cost limit"]]
    assert (found["arguments.command"][0][0], found["state.open_file"][0][0]) == ("ls -F", "a.py")
    assert found["info.exit_status"] == [["exit_cost"] * 3]


def test_mini_swe_agent_before_version_2(chat):
    texts = ["Fix it", "THOUGHT: a\n\n```bash\nls x\n```", "<returncode>2</returncode>\n<output>"]
    texts += ["```bash\na\n```\n```bash\nb\n```", "Please give one action"]
    roles = ["user", "assistant", "user", "assistant", "user"]
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
    found = chat({"messages": messages, "trajectory_format": "mini-swe-agent-1"})
    assert found["arguments.command"] == [None, "ls x", None, None]
    assert (found["error"][1], found["returncode"][1]) == (True, 2)
