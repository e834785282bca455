import json

import pytest

import smtl
from tests.support import ROOT
from tests.traces.support import FORMATS, along, contents, refused

CASES = ROOT / "tests" / "cases"
STEPS = [{"episode": 1, "x": 1}, {"episode": 1, "x": 2.5}, {"episode": 2, "x": 3}]


@pytest.fixture
def parsed(load):
    return lambda value, **options: load(json.dumps(value), "run.json", **options)


@pytest.mark.parametrize(
    "document",
    [
        STEPS,
        {"version": 1, "data": STEPS},
        {"episode": [1, 1, 2], "x": [1, 2.5, 3]},
        {"episode": {"0": 1, "1": 1, "2": 2}, "x": {"0": 1, "1": 2.5, "2": 3}},
        [[{"x": 1}, {"x": 2.5}], [{"x": 3}]],
        [{"steps": [{"x": 1}, {"x": 2.5}]}, {"steps": [{"x": 3}]}],
        {"runs": [{"steps": [{"x": 1}, {"x": 2.5}]}, {"steps": [{"x": 3}]}]},
        {"a": {"steps": [{"x": 1}, {"x": 2.5}]}, "b": {"steps": [{"x": 3}]}},
        {"a": [{"x": 1}, {"x": 2.5}], "b": [{"x": 3}]},
        [
            {"x": [1, 2.5], "actions": [0, 0], "rewards": [0, 0]},
            {"x": [3], "actions": [0], "rewards": [0]},
        ],
    ],
)
def test_shapes(parsed, document):
    assert along(parsed(document), "x") == [[1, 2.5], [3]]


def test_lines_with_nested_fields_vectors_and_lists_of_labels():
    found = contents(smtl.load(FORMATS / "drives.jsonl"))
    assert found["car.speed"] == [[0.5, 1.5], [0.5]]
    assert found["car.at_1"] == [[0, 1], [0]]
    assert found["keys.left"] == [[False, True], [False]]


def test_the_list_of_steps_is_named_where_there_are_several(parsed):
    with refused('(?s)in players, moves.*steps = "'):
        smtl.load(FORMATS / "games.json")
    traces = smtl.load(FORMATS / "games.json", steps="moves")
    assert along(traces, "won") == [[True, True], [False]]
    assert along(parsed([{"out": {"log": ["a", "b"]}}], steps="out.log"), "event") == [["a", "b"]]
    with refused("run 2 of .* has no list log"):
        parsed([{"log": []}, {"lgo": []}], steps="log")


def test_a_run_without_steps_still_counts(parsed):
    traces = parsed([{"won": False, "steps": []}, {"won": True, "steps": [{"x": 1}]}])
    assert contents(traces) == {"x": [[None], [1]], "won": [[False], [True]]}


def test_fields_of_a_run_hide_none_of_its_steps(parsed):
    traces = parsed([{"reward": 9, "steps": 2, "history": [{"reward": 4}, {"reward": 5}]}] * 2)
    assert along(traces, "reward") == [[4, 5]] * 2
    assert along(traces, "run.reward") == [[9, 9]] * 2
    assert traces.step_column is None


def test_a_field_that_appears_or_changes_late(parsed, notices):
    traces = parsed([{"a": 1, "b": 1}] * 2000 + [{"a": 1.5, "b": "oops", "c": 2**70}])
    assert [along(traces, name)[0][-1] for name in "abc"] == [1.5, "oops", str(2**70)]
    assert "record 2,001 of run.json" in notices[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1}\n{"a": 2\n{"a": 3}\n', "line 2 of .* is not JSON"),
        ('{"a": 1}\n\n{"a": 2}\n{"a"', "line 4 of .* is not JSON"),
        ('[\n{"a": 1},\n{"a": 2}', "line 3 of .* is not JSON"),
        ('{"a": 1}\n7\n', "entry 2 of .* is not an object"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "has no rows"),
        ('```json\n{"a": 1}\n```', "(?s)line 1 .*Markdown"),
        ('{"a": 1}\n// b\n', "(?s)line 2 .*no comments"),
        ('[{"a": 1},\n]', "no comma before"),
        ("{'a': 1}", "how Python prints"),
        ('[{"a": 1}, {"a": ', "may be cut off"),
    ],
    ids=range(11),
)
def test_bad_json(load, text, cause):
    with refused(cause):
        load(text, "run.jsonl")


def test_runs_under_their_ids():
    for options in ({}, {"steps": "moves"}):
        traces = smtl.load(CASES / "agents/keyed.json", **options)
        assert along(traces, "move") == [["a", "b"]] * 3
        assert along(traces, "trace")[2] == ["t3", "t3"]


@pytest.mark.parametrize("wrap", [list, lambda runs: dict(enumerate(runs))])
def test_steps_may_be_named_within_a_wrapper(parsed, wrap):
    runs = wrap([{"moves": [{"x": x}], "players": [{"name": "p"}]} for x in (1, 2)])
    assert along(parsed({"version": 1, "games": runs}, steps="moves"), "x") == [[1], [2]]


@pytest.mark.parametrize("options", [{}, {"steps": "turn_history"}])
def test_a_list_for_each_field(options):
    traces = smtl.load(CASES / "agents/parallel-lists.json", **options)
    asked, picked = ["list", "answer"], ["list", "pick", "answer"]
    assert along(traces, "action") == [asked, picked, asked]
    assert along(traces, "summary.max_reward") == [[1, 1], [1, 1, 1], [0, 0]]


def test_lists_without_rewards_are_steps_where_their_lengths_vary_together(parsed):
    runs = [{"actions": ["a", None], "infos": [{"ok": 1}, {"ok": 2}]}, {"actions": ["b"]}]
    runs[1]["infos"] = [{"ok": 3}]
    found = contents(parsed(runs))
    assert (found["action"], found["info.ok"]) == ([["a", None], ["b"]], [[1, 2], [3]])
    steps = [{"actions": [0, 1], "speeds": [2, 3]}] * 3
    assert along(parsed(steps), "actions_1") == [[1, 1, 1]]


def test_lists_may_spell_numbers(parsed):
    found = contents(parsed({"actions": ["0", "1"], "rewards": ["0.5", "1"], "seed": "7"}))
    assert (found["action"], found["reward"], found["seed"]) == ([[0, 1]], [[0.5, 1]], [[7, 7]])


def test_flags_end_episodes(parsed):
    assert along(smtl.load(CASES / "episodes/flat.json"), "action") == [[0, 1], [0, 1]]
    flat = {"actions": [0, 1, 2], "rewards": [0, 0, 0], "dones": [True, False, True]}
    found = contents(parsed([flat | {"seed": 1}, flat | {"seed": 2}]))
    assert (found["action"], found["seed"]) == ([[0], [1, 2]] * 2, [[1], [1, 1], [2], [2, 2]])
    named = {"episode": [5, 5, 6], "actions": [0, 1, 2], "rewards": [0, 0, 0]}
    assert along(parsed(named), "action") == [[0, 1], [2]]


@pytest.mark.parametrize("orient", ["split", "records", "index", "columns", "table"])
def test_tables_as_pandas_writes_them(load, orient, notices):
    import pandas as pd

    traces = load(pd.DataFrame(STEPS).to_json(orient=orient), "run.json")
    assert along(traces, "x") == [[1, 2.5], [3]]
    assert not notices


def test_a_split_table(parsed):
    traces = smtl.load(CASES / "tables/pandas-split.json")
    assert along(traces, "x") == [[0.1, 0.2], [0.3, 0.4]]
    with refused("row 2 of .* each of its columns"):
        parsed({"columns": ["a", "b"], "data": [[1, 2], [3]]})
