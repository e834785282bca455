"""Logs whose layout, and not their agent, ties a column to the action."""

from dataclasses import replace

import polars as pl
import pytest

import smtl
from smtl.analysis.responsiveness import late_columns
from smtl.semantics.roles import assign_roles
from tests.support import public_data
from tests.zoo import logs, zoo
from tests.zoo.logs import log_of
from tests.zoo.truth import NOT_STATE, VARIANTS, columns_in, logged_late, responses


def result_of(text, traces):
    *_, result = smtl.Session(x=traces).execute(text)
    return result


def first(name, count):
    return pl.read_parquet(zoo(name)).filter(pl.col("episode") < count)


@pytest.mark.parametrize("episode", logs.BLIND)
def test_a_blind_agent_gets_no_response(episode):
    result = result_of("strategies on x", log_of(episode))
    assert result.table.is_empty()
    assert result.headline[1].startswith("Nothing shows that it reads the state")


@pytest.mark.parametrize("episode", logs.READERS)
def test_its_seeing_twin_does(episode):
    traces = smtl.load(log_of(episode))
    features = responses(result_of("strategies on x", traces).table)["feature"]
    assert logs.READERS[episode] in columns_in(features, traces)


def test_episodes_that_all_but_repeat_count_once():
    frame = log_of(logs.reseeded)
    assert "in 4 distinct traces" in result_of("strategies on x", frame).headline[1]
    assert len(result_of("cluster x as g", frame).table) == 1


def test_a_hidden_clock_is_told_by_its_period():
    assert "repeats every 24 steps" in result_of("strategies on x", log_of(logs.timer)).headline[1]


def test_a_measure_is_named_and_the_user_can_overrule_that():
    frame = log_of(logs.timed_calls)
    assert "own effect: latency_ms" in result_of("strategies on x", frame).headline[1]
    asked = result_of('strategies on x with conditions = features("latency_ms")', frame)
    assert len(responses(asked.table))


@pytest.mark.parametrize("episode", [logs.repairs, logs.backoff])
def test_an_answer_to_the_last_result_counts_as_reading(episode):
    found = result_of("strategies on x", log_of(episode)).details
    assert "error" in found.roles.outcomes
    assert found.responsiveness.reads_state


def test_a_rule_that_answers_its_own_rows_result_is_flagged():
    rule = "infer G[0.9](action = api given latency_ms > 70) on x"
    assert result_of(rule, log_of(logs.timed_calls)).table["caveat"].to_list() == ["late"]


@pytest.mark.parametrize("episode", [logs.exact_thermostat, logs.flight])
def test_a_starting_phase_or_a_side_of_a_threshold_is_no_way_of_behaving(episode):
    assert len(result_of("cluster x as g", log_of(episode)).table) == 1


def test_a_state_whose_last_value_says_who_won_may_be_read_but_separates_nothing():
    sides, frame = "x where F reward = 1 against rest", log_of(logs.cliff)
    assert result_of(f"strategies on {sides}", frame).details.roles.conditions == ("x",)
    formulas = result_of(f"learn on {sides} with rounds = 2", frame).table["formula"]
    assert len(formulas) and not formulas.str.contains(r"\bx\b").any()


def test_fine_control_shows_among_a_few_large_moves():
    for name in ("pendulum", "pendulum_eps"):
        assert result_of("strategies on x", first(name, 20)).details.responsiveness.reads_state


def test_what_names_the_task_or_rates_the_run_separates_nothing():
    result = result_of("strategies on x where reward = 1 against rest", log_of(logs.repairs))
    assert result.details.roles.conditions == ("hard",)
    assert columns_in(result.table["formula"], result.details.comparison.sets[0]) <= {
        "tool",
        "error",
        "hard",
    }
    assert "submit" in result.headline[0]
    assert "For the whole trace, hard does not hold." in result.table["english"]


def test_tau_bench_winners_differ_in_what_they_call():
    traces = smtl.load(public_data("llm-agents/tau-bench/gpt-4o-airline.json.gz"))
    table = result_of("strategies on x where reward = 1 against rest top all", traces).table
    assert table["formula"][0] == 'F(tool = "transfer_to_human_agents")'
    assert not table["formula"].str.contains("info").any()


@pytest.mark.parametrize("episodes", [20, 200])
@pytest.mark.parametrize("name", VARIANTS)
def test_a_late_log_is_noticed_and_an_ordinary_one_is_not(name, episodes):
    frame = first(name, episodes)
    usual, late = smtl.load(frame), smtl.load(logged_late(frame))
    assert not late_columns(usual, assign_roles(usual))
    # The cues are not the agent's doing, and 20 hands of cards have few second steps.
    cannot_tell = name.startswith("delayed") or (name.startswith("blackjack") and episodes == 20)
    assert bool(late_columns(late, assign_roles(late))) != cannot_tell


@pytest.mark.parametrize("name", VARIANTS)
def test_a_late_log_read_as_one_gives_what_the_ordinary_log_does_without_first_states(name):
    frame = first(name, 200 if name.startswith("blackjack") else 20)
    lost = pl.exclude(*NOT_STATE, "outside", "destination", "dealer")  # those hold all episode
    unseen = frame.with_columns(pl.when(pl.col("step") > 0).then(lost))
    usual = result_of("strategies on x", replace(smtl.load(unseen), observed="after"))
    late = result_of("strategies on x", smtl.load(logged_late(frame), observed="after"))
    assert late.table.equals(usual.table)
    assert late.headline == usual.headline


@pytest.mark.parametrize("name", VARIANTS)
def test_with_a_row_for_each_reset_it_gives_all_that_the_ordinary_log_does(name):
    frame = first(name, 200 if name.startswith("blackjack") else 20)
    done = pl.col("action", "reward", "terminated", "truncated")
    late = smtl.load(frame.with_columns(done.shift().over("episode")), observed="after")
    usual = result_of("strategies on x", frame).table
    assert result_of("strategies on x", late).table.equals(usual)


def test_a_state_that_a_late_log_lacks_is_no_occasion():
    frame = first("doorkey", 30)
    traces = smtl.load(logged_late(frame), observed="after")
    later = frame.drop_nulls("action").filter(pl.col("step") > 0)
    rule = 'infer G[0.5](action = forward given front != "wall") on x'
    assert result_of(rule, traces).table["occasions"][0] == (later["front"] != "wall").sum()
    onset = result_of("infer F(x > 0 & X action = forward) on x top all", traces)
    assert onset.table["occasions"][0] == 30
