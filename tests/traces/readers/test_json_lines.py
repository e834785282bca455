"""The way through polars is held to the way through the standard library."""

import json
import random

import pytest

import smtl
from smtl.traces.readers import Source, json_lines
from tests.traces.support import contents

USUAL = {
    "n": [0, 1, -7, None],
    "x": [0.1, 1e-7, 2.0, 3, 0.30000000000000004],
    "ok": [True, False],
    "say": ["a", 'he said "a: b"', "é\\", "", "k:null", "k: no", ":", None],
    "at": [[1, 2.5], [0, 0]],
    "keys": [["up"], [], ["up", 'le":ft']],
    "car": [{"v": 1, "gear": "low"}, {"v": 2}, None],
}
ODD = [
    *(1, 2.0, 2**63, 2**70, True, "1", ":", "\ud83d", float("nan"), None),
    *([1], ["a"], [[1]], [None], [{"a": 1}], {}, {"v": "x"}, {"new": 1}),
]


def lines(rng, odd):
    names = rng.sample(list(USUAL), rng.randint(2, len(USUAL)))
    rows = [{n: rng.choice(USUAL[n]) for n in names if rng.random() < 0.9} for _ in range(60)]
    for _ in range(odd):
        rng.choice(rows[40:])[rng.choice([*names, "late", "car.v"])] = rng.choice(ODD)
    style = {"separators": rng.choice([None, (",", ":")]), "ensure_ascii": rng.random() < 0.5}
    text = rng.choice(["\n", "\r\n", "\n\n"]).join(json.dumps(row, **style) for row in rows)
    return text.encode(errors="backslashreplace")


def outcome(path):
    """The columns that have a value. A late field that is always null may be left out."""
    try:
        found = contents(smtl.load(path))
    except smtl.Error as error:
        return str(error)
    return {name: rows for name, rows in found.items() if set(rows[0]) != {None}}


@pytest.mark.parametrize(("odd", "least"), [(0, 50), (1, 5), (3, 0)])
def test_both_ways_agree(write, monkeypatch, odd, least):
    monkeypatch.setattr(json_lines, "_SAMPLE_BYTES", 900)
    monkeypatch.setattr(json_lines, "_BLOCK", 97)
    taken = 0
    for seed in range(60):
        path = write("run.jsonl", data := lines(random.Random(seed), odd))
        monkeypatch.setattr(json_lines, "MIN_BYTES", len(data) + 1)
        expected = outcome(path)
        monkeypatch.setattr(json_lines, "MIN_BYTES", 0)
        assert outcome(path) == expected, seed
        source = Source(path.name, data, "jsonl")
        taken += json_lines.frame_of(source, json_lines.sample_of(source)) is not None
    assert taken >= least


@pytest.mark.parametrize(
    "text",
    [
        b'{"a": 1}\n{"a": 2}\n{"a": 3',
        b'{"a": "x"}\n{"a": "y"}\n{"a": "\xe9"}\n',
        b'{"a": 1}\n{"a": 2}\n{"a": 3, "a": 4}\n',
        b'{"a": 1, "b": 1}\n{"a": 2, "b": 1}\n{"a": 3, "c" : 1}\n',
        b'{"a": "x"}\n{"a": "y"}\n{"a": 2.0, "b": 1}\n',
        b'{"a": "x"}\n{"a": "y"}\n{"a": {"b": ":"}}\n',
        b'{"role": "user", "content": "yes"}\n{"role": "user", "content": "no"}\n',
        b'{"actions": [1, 2], "rewards": [0, 1]}\n{"actions": [1, 2], "rewards": [0, 1]}\n',
    ],
    ids=range(8),
)
def test_what_polars_would_misread(write, monkeypatch, text):
    expected = outcome(path := write("run.jsonl", text))
    monkeypatch.setattr(json_lines, "MIN_BYTES", 0)
    monkeypatch.setattr(json_lines, "_SAMPLE_BYTES", text.index(b"\n", text.index(b"\n") + 1) + 1)
    assert outcome(path) == expected
