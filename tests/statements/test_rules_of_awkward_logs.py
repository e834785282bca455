"""`rules` on amounts of any size, on echoes that are not exact, and on steps with no action."""

import numpy as np
import polars as pl
import pytest

import smtl

pytestmark = pytest.mark.filterwarnings("error")

STEPS = 1600
_RNG = np.random.default_rng(0)
X, Y, LOTS = _RNG.uniform(-1, 1, (3, STEPS))
TOPIC, OTHER = _RNG.choice(list("abcdef"), (2, STEPS))
COUNT = _RNG.integers(12, size=STEPS)
ACTS = np.arange(STEPS) % 2 == 1


def ruled(**columns):
    frame = pl.DataFrame({"episode": np.arange(STEPS) // 40, **columns})
    (result,) = smtl.Session(t=frame).execute("rules on t")
    return result


def said(result):
    return list(result.table.select("condition", "action").iter_rows())


def only_at(steps, values):
    return pl.Series(values).scatter(np.flatnonzero(~steps), None)


@pytest.mark.parametrize("unit", ["1e200", "1e-200"])
def test_an_amount_has_the_same_rules_in_any_unit(unit):
    result = ruled(x=X, y=Y, action=np.where(Y > 0, X, 3) * float(unit))
    assert set(result.table["action"]) == {f"{unit} * x", "3" + unit[1:]}
    assert "an R² of 1.00" in str(result)
    assert result.details.lists[0].yardsticks.repeating < 0


@pytest.mark.parametrize("wild", [1e6, 1e200])
def test_a_wild_amount_leaves_the_words_true_and_the_figures_short(wild):
    told = str(ruled(x=X, action=np.where(np.arange(STEPS) % 400 == 7, wild, X)))
    assert "goes on as it was" not in told
    assert "nan" not in told
    assert max(map(len, told.split())) < 20


def test_an_echo_with_slips_is_one_rule():
    assert said(ruled(topic=TOPIC, action=np.where(LOTS > 0, OTHER, TOPIC))) == [("true", "topic")]


def test_a_choice_that_happens_to_equal_the_echo_needs_no_test():
    result = ruled(want=COUNT, urgent=X > 0.6, action=np.where(X > 0.6, 0, COUNT))
    assert said(result) == [("urgent", "0"), ("true", "want")]


def test_a_number_with_gaps_is_echoed():
    want = np.where(LOTS > 0.7, np.nan, COUNT * 7 % 23)
    result = ruled(want=want, urgent=X > 0, action=np.where(X > 0, 99, np.nan_to_num(want, nan=3)))
    assert "want" in result.table["action"]
    assert result.details.lists[0].score == 1


def test_the_black_box_may_echo_too():
    (policy,) = ruled(topic=TOPIC, action=np.roll(TOPIC, 1)).details.lists
    assert policy.yardsticks.black_box > 0.95


@pytest.mark.parametrize(
    ("reply", "condition"),
    [
        ({"error": (COUNT < 3) & ~ACTS}, "Y error"),
        ({"hits": only_at(~ACTS, COUNT)}, "Y(hits"),
    ],
)
def test_a_reply_on_a_step_of_its_own_is_read(reply, condition):
    calls = np.where(np.roll(COUNT, 1) < 3, "retry", "search")
    result = ruled(**reply, tool=only_at(ACTS, calls))
    assert len(result.table) == 2
    assert condition in result.table["condition"][0]
    assert result.details.lists[0].score == 1


def test_a_message_is_echoed_only_by_an_agent_that_reads_it():
    topic = only_at(~ACTS, TOPIC)
    reading = ruled(topic=topic, tool=only_at(ACTS, np.roll(TOPIC, 1)))
    assert said(reading) == [("true", "prev(topic)")]
    assert "No rule was found" in str(ruled(topic=topic, tool=only_at(ACTS, OTHER)))
