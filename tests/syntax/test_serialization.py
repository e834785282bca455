import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from smtl.syntax import Error, from_json, json_schema, parse, parse_script, to_json
from tests.syntax.generators import every_atom, random_formula, random_script

VALIDATOR = Draft202012Validator(json_schema())
seeds = st.integers(0, 2**32).map(random.Random)
formulas = seeds.map(lambda rng: random_formula(rng, atom=every_atom, depth=2))
scripts = seeds.map(lambda rng: parse_script(random_script(rng, comments=0.05)))
A = {"type": "Name", "name": "a"}


def number(text):
    return {"type": "Number", "value": text}


def test_the_format():
    assert json.loads(to_json(parse("F[0,inf] `a`"), spans=True)) == {
        "version": 1,
        "tree": {
            "type": "Window",
            "op": "F",
            "operand": A | {"quoted": True, "span": [9, 12]},
            "bounds": {
                "type": "Bounds",
                "low": number("0") | {"span": [2, 3]},
                "high": number("inf") | {"span": [4, 7]},
                "rate": None,
                "span": [2, 7],
            },
            "span": [0, 12],
        },
    }


@given(formulas | scripts, st.booleans())
def test_a_tree_is_read_back(tree, spans):
    copy = from_json(to_json(tree, spans=spans))
    assert (copy, to_json(copy)) == (tree, to_json(tree))


@settings(max_examples=15)
@given(formulas | scripts)
def test_what_is_written_fits_the_schema(tree):
    VALIDATOR.validate(json.loads(to_json(tree, spans=True)))


def test_trees_that_version_0_1_wrote_are_read_and_written_as_they_were():
    """`text` is how that version printed each one."""
    lines = Path(__file__).with_name("version_1.jsonl").read_text().splitlines()
    assert len(lines) > 25
    for case in map(json.loads, lines):
        written = json.dumps(case["document"])
        tree = from_json(written)
        assert to_json(tree) == re.sub(r', "span": \[\d+, \d+\]', "", written)
        assert str(tree) == case["text"].replace("[1]", "[1.0]").replace("[0.0,4.0]", "[0,4]")


@pytest.mark.parametrize(
    "text",
    [
        "check count[0,3](a) > 1 on s",
        "check a on s against t",
        "value v = x ^ 2",
        "value v = case { 1: a }",
    ],
)
def test_what_a_reader_of_version_1_could_misread_has_version_2(text):
    assert json.loads(to_json(parse_script(text)))["version"] == 2


def test_the_schema_is_one():
    Draft202012Validator.check_schema(json_schema())


def window(**bounds):
    absent = dict.fromkeys(["low", "high", "rate"])
    return {
        "type": "Window",
        "op": "F",
        "operand": A,
        "bounds": {"type": "Bounds", **absent, **bounds},
    }


@pytest.mark.parametrize(
    ("tree", "told", "is_told_by_the_schema"),
    [
        ({"type": "Nme", "name": "a"}, "did you mean Name?", True),
        ({"type": "Parameter", "name": "a"}, "no type of node Parameter", True),
        ({"type": "Not"}, 'a Not needs "operand"', True),
        (A | {"nam": "b"}, 'a Name has no "nam"', True),
        (A | {"name": 3}, 'the "name" of a Name is wrong', True),
        ({"type": "Shift", "op": "F", "operand": A}, '"enum": ["X", "WX", "Y"]', True),
        ({"type": "And", "operands": [A, 3]}, "a node is an object", True),
        (number(0.1), 'the "value" of a Number', True),
        (number("NaN"), 'the "value" of a Number', True),
        ({"type": "Enumeration", "items": []}, "a tree is a formula or a Script", True),
        ({"type": "And", "operands": [A]}, "no text parses to this tree", False),
        (window(low=number("1")), 'need both "low" and "high"', False),
        (window(rate=number("0.5")), "F takes no rate", False),
        (number("1e999"), "400 digits", False),
    ],
)
def test_a_wrong_tree_is_refused(tree, told, is_told_by_the_schema):
    document = {"version": 1, "tree": tree}
    with pytest.raises(Error) as failure:
        from_json(json.dumps(document))
    assert told in str(failure.value)
    assert VALIDATOR.is_valid(document) is not is_told_by_the_schema


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("{", "this is not JSON"),
        (b"\xff", "this is not JSON"),
        ("[]", 'with "version" and "tree"'),
        ('{"version": 3, "tree": {}}', "version 3"),
        ("[" * 100_000, "nested more than"),
    ],
    ids=range(5),
)
def test_a_wrong_document_is_refused(text, told):
    with pytest.raises(Error, match=told):
        from_json(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_in_any_encoding_of_json(encoding):
    assert from_json(to_json(parse("F a")).encode(encoding)) == parse("F a")
