import json
import random

import smtl
from tests.traces.support import FORMATS, along, contents, refused


def test_otlp_spans_come_in_start_order():
    found = contents(smtl.load(FORMATS / "spans.json"))
    assert found["operation"] == [["chat", "execute_tool"]]
    assert found["tool"] == [[None, "search"]]
    assert found["error"] == [[False, True]]
    assert found["input_tokens"] == [[120, None]]
    assert found["duration"] == [[1, 0.5]]


def span(trace, name, start, end=59, parent=None):
    times = {"start_time": start, "end_time": end}
    times = {key: f"2024-01-01T00:00:{second:02}.000000Z" for key, second in times.items()}
    context = {"trace_id": trace, "span_id": name}
    return {"name": name, "context": context, "parent_id": parent, **times}


def test_the_sdks_spans_of_one_trace_may_lie_in_two_files(write, tmp_path):
    spans = [span("0x1", "child", 1, 2, "root"), span("0x2", "other", 3), span("0x1", "root", 1)]
    write("a.json", "\n".join(json.dumps(each, indent=4) for each in spans))
    write("b.json", json.dumps(span("0x1", "late", 5)))
    assert along(smtl.load(tmp_path / "*.json"), "name") == [["root", "child", "late"], ["other"]]


def test_spans_that_start_together_go_by_parentage_and_then_by_their_ends(load):
    family = [("root", 9, None), ("a", 3, "root"), ("a1", 2, "a"), ("a2", 8, "a"), ("b", 4, "root")]
    spans = [span("0x1", name, 1, end, parent) for name, end, parent in family]
    for seed in range(5):
        random.Random(seed).shuffle(spans)
        names = along(load(json.dumps(spans), "run.json"), "name")
        assert names == [["root", "a", "a1", "a2", "b"]]


def test_without_ids_the_longer_span_is_taken_for_the_parent(load):
    spans = [span("0x1", "child", 1, 2), span("0x1", "root", 1)]
    text = json.dumps([each | {"context": {"trace_id": "0x1"}} for each in spans])
    assert along(load(text, "run.json"), "name") == [["root", "child"]]


def test_spans_that_are_each_others_parents_are_kept(load):
    spans = [span("0x1", "a", 1, 2, "b"), span("0x1", "b", 1, 3, "a"), span("0x1", "c", 1, 4, "c")]
    assert sorted(*along(load(json.dumps(spans), "run.json"), "name")) == ["a", "b", "c"]


def test_a_data_frame_of_spans(load):
    row = {"name": "find", "span_kind": "TOOL", "status_code": "ERROR", "context.trace_id": "ab"}
    row |= {"start_time": 1704067200000, "end_time": 1704067200500}
    found = contents(load(json.dumps([row | {"attributes.input.value": '{"q": 2}'}]), "run.json"))
    values = [found[name][0][0] for name in ("tool", "error", "duration", "arguments.q")]
    assert values == ["find", True, 0.5, 2]


def test_a_span_without_a_start_is_refused(load):
    with refused("span 2 of .* has no 'start_time'"):
        load(json.dumps([span("0x1", "a", 1), {"context": {"trace_id": "0x1"}}]), "run.json")
