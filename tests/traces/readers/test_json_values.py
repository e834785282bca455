"""The quick parser is held to the standard library's."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.traces.readers import Source
from smtl.traces.readers.json_values import values_in

texts = st.text(st.characters(exclude_categories=()), max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**80), 2**80) | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.lists(values, min_size=2, max_size=3), st.sampled_from([None, 1]))
def test_it_reads_what_python_wrote(written, indent):
    lines = [json.dumps(value, indent=indent) for value in written]
    found = values_in(Source("run.jsonl", "\r\n".join(lines).encode(), "jsonl"), None)
    assert repr(found) == repr(list(map(json.loads, lines)))


@pytest.mark.parametrize(
    "text", ["1e999", "-0", "-0.0", "1E2", "9223372036854775808", '{"a": 1, "a": 2}', '"a\tb"']
)
def test_edge_cases_are_read_as_python_reads_them(text):
    found = values_in(Source("run.json", f"[{text}]".encode(), "json"), None)
    assert repr(found) == repr([json.loads(text, strict=False)])


def test_a_vector_of_decimals_in_quotes_is_numbers_and_a_list_of_ids_is_labels(write):
    rows = b'{"at": ["0.5", "2"], "ids": ["7"]}\n{"at": ["-1.5", "3"], "ids": []}'
    frame = smtl.load(write("run.jsonl", rows)).to_frame()
    assert frame.select("at_0", "at_1", "ids.7").rows() == [(0.5, 2, True), (-1.5, 3, False)]
