"""Questions about public logs, each in one statement. The answers were counted in plain Python."""

import pytest

import smtl
from tests.support import ROOT, public_data

CHANGES = '(tool = cancel_reservation | matches(tool, "update_reservation_*"))'
TRIAGE = 'Activity = "ER Sepsis Triage"'


@pytest.fixture(scope="module")
def logs():
    return smtl.Session(
        runs=public_data("llm-agents/tau-bench/gpt-4o-airline.json.gz"),
        cases=public_data("event-logs/sepsis/sepsis_events.csv"),
        spans=public_data("llm-agents/otel-any-agent/*.json"),
    )


@pytest.mark.parametrize(
    ("statement", "runs"),
    [
        (
            f"find exists r in arguments.reservation_id: {CHANGES} & arguments.reservation_id = r"
            " & !O(tool = get_reservation_details & arguments.reservation_id = r) on runs",
            [104, 141, 150, 160],
        ),
        (
            "find exists t in tool, a in arguments:"
            " past_count(tool = t & arguments = a) >= 3 on runs",
            [13, 58, 109, 111],
        ),
        ("find tool = send_certificate & arguments.amount > 100 on runs", [37, 166]),
    ],
)
def test_the_runs_that_break_a_rule(logs, statement, runs):
    assert logs.run(statement)["trace"].unique().sort().to_list() == runs


@pytest.mark.parametrize(
    ("statement", "counts"),
    [
        (
            f"check G(tool = book_reservation | {CHANGES}"
            r' -> regex(last(content, role = user), "(?i)\byes\b")) on runs',
            (159, 200),
        ),
        ("check count(!missing(tool)) <= 10 on runs", (166, 200)),
        (
            f'check G({TRIAGE} -> F[0,1h] Activity = "IV Antibiotics") given F {TRIAGE} on cases',
            (342, 1049),
        ),
        (
            f"check G({TRIAGE} -> F[0,3h] Activity = LacticAcid) given F {TRIAGE} on cases",
            (711, 1049),
        ),
    ],
)
def test_how_many_keep_a_rule(logs, statement, counts):
    assert logs.run(statement)["satisfied", "total"].rows() == [counts]


@pytest.mark.parametrize(("reward", "mean"), [(1, 4.131), (0, 7.043)])
def test_the_mean_number_of_calls(logs, reward, mean):
    table = logs.run(f"measure count(!missing(tool)) on runs where reward = {reward}")
    assert round(table["mean"][0], 3) == mean


def test_the_median_delay_to_antibiotics(logs):
    time = "`Complete Timestamp`"
    delay = f'upcoming({time} - last({time}, {TRIAGE}), Activity = "IV Antibiotics")'
    (result,) = logs.execute(f"measure {delay} on cases")
    assert result.table["median"][0] == 5523
    assert result.notes[0].endswith("its figures are of the other 823.")


def test_the_tokens_of_each_framework(logs):
    table = logs.run("split spans by file as frameworks; measure sum(input_tokens) on frameworks")
    assert {file.partition("_")[0]: tokens for file, tokens in table["group", "mean"].rows()} == {
        "GOOGLE": 2251,
        "LANGCHAIN": 1262,
        "OPENAI": 1020,
        "SMOLAGENTS": 2294,
        "TINYAGENT": 1369,
    }


@pytest.mark.parametrize(
    ("file", "formula", "satisfied"),
    [
        ("tenths", "G[0,4s](x <= 6)", 0),
        ("period", "G(req -> F[0,2s] gnt)", 0),
        ("sparse", "F(last(x) = 1 & last(y) = 1)", 1),
    ],
)
def test_signals(file, formula, satisfied):
    session = smtl.Session(signal=ROOT / "tests" / "cases" / "signals" / f"{file}.csv")
    assert session.run(f"check {formula} on signal")["satisfied", "total"].rows() == [
        (satisfied, 1)
    ]
