import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from smtl.syntax import Error, from_json, json_schema, parse, parse_script, to_json
from tests.syntax.generators import any_atom, random_formula, random_script

VALIDATOR = Draft202012Validator(json_schema())
seeds = st.integers(0, 2**32).map(random.Random)
formulas = seeds.map(lambda rng: random_formula(rng, atom=any_atom, depth=2))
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
