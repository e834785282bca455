"""What `strategies` and `infer` say of agents whose truth is known, read as a person would."""

import io
import re
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from rich.console import Console

import smtl
from smtl.cli.commands.strategies import command
from smtl.display import briefing
from smtl.display.briefing import show_briefing
from smtl.statements.framework import comparing
from tests.analysis.recounting import Recount
from tests.support import ROOT
from tests.zoo import zoo
from tests.zoo.blind import KINDS, blind
from tests.zoo.truth import READS, VARIANTS, columns_in, logged_late, responses

CASES = ROOT / "tests" / "cases" / "findings"
HACKS = [("taxi_hack", 200), ("lander_hack", 100)]  # which have two ways of behaving
TOO_FEW = [("blackjack", 20), ("blackjack_eps", 20), ("taxi", 20)]


def result_of(text, **sets):
    *_, result = smtl.Session(**sets).execute(text)
    return result


def first(name, count):
    return smtl.load(pl.read_parquet(zoo(name)).filter(pl.col("episode") < count))


def printed(result):
    return [*result.headline, *result.table.get_column("english", default=[]), *result.notes]


def screens(monkeypatch, *arguments):
    """What `smtl strategies` found; and its lines, unwrapped, with the baseline and without."""
    found = []
    monkeypatch.setattr(briefing, "show_briefing", lambda _, each: found.append(each))
    CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    texts = []
    for each in (found[0], replace(found[0], contrast=None, returns=None)):
        show_briefing(console := Console(file=io.StringIO(), width=1000), each)
        texts.append(console.file.getvalue().splitlines())
    return found[0], texts


@pytest.mark.parametrize(("name", "episodes"), [*product(VARIANTS, [20, 200]), *HACKS])
def test_every_printed_figure_is_a_plain_count(name, episodes, tmp_path, monkeypatch):
    agent = name.partition("_")[0]
    for side, source, count in ("x", name, episodes), ("y", f"{agent}_random", min(episodes, 60)):
        frame = pl.read_parquet(zoo(source)).filter(pl.col("episode") < count)
        frame.write_parquet(tmp_path / f"{side}.parquet")
    x, y = (smtl.load(tmp_path / f"{side}.parquet") for side in "xy")
    session = smtl.Session(x=x, y=y)
    (clusters,) = session.execute("cluster x as groups")
    found, texts = screens(monkeypatch, tmp_path / "x.parquet", "--against", tmp_path / "y.parquet")
    (policy,), members = found.rules.details.lists, session.sets["groups"].membership
    whole = Recount(
        x, y, found.contrast, found.plan, policy, found.clusters, members, clusters.details
    )
    assert all(whole.check(text) >= 4 for text in texts)
    marks = [f"Marks of {g}: {m}" for g, m in clusters.table.select("group", "marks").rows() if m]
    assert whole.check([*printed(clusters), *marks])
    assert bool(marks) == name.endswith("hack")

    (alone,) = session.execute("strategies on x")
    against = comparing.result_of(found.contrast, 3)
    for result, baseline in (alone, None), (against, y):
        assert Recount(x, baseline, result.details).check(printed(result))
        (chains,) = session.execute("chains on x" + " against y" * bool(baseline))
        routes = replace(chains.details, table=chains.table)
        Recount(x, baseline, routes, routes.plans[0]).check(printed(chains))
        for row in [*result.table.to_dicts(), *chains.table.to_dicts()]:
            assert row["p"] == pytest.approx(smtl.check(row["formula"], x).mean())
            assert not re.search(r"0\.00000|\d{12}", row["formula"])
        assert columns_in(responses(result.table)["feature"], x) <= READS[agent] | {"reward"}
    if (name, episodes) in TOO_FEW:
        assert "too little to show" in alone.headline[1]
    else:
        assert len(responses(alone.table))


def test_a_wrong_figure_or_an_unknown_sentence_fails_the_recount():
    result = result_of("strategies on x", x=(traces := first("thermostat", 20)))
    recount, told = Recount(traces, None, result.details), result.headline[0]
    assert recount.check([told]) == 3
    for wrong in (told.replace("100%", "99%"), told.replace(" cases", "0 cases"), "It won 3."):
        with pytest.raises(AssertionError):
            recount.check([wrong])
    with pytest.raises(AssertionError, match="no way to count"):
        recount.check(["Of these, 12% are new."])


@pytest.mark.parametrize(
    ("agent", "episodes", "sentence"),
    [
        ("mountaincar", 20, "When velocity is at least 0, it chooses right in 100% of"),
        ("mountaincar", 50, "When velocity is at least 0, it chooses right in 100% of"),
        ("thermostat", 20, "When temp is above 22, it chooses off in 100% of"),
        ("delayed", 20, "When cue holds, it chooses press 3 steps later in 9"),
        ("blackjack", 5000, "When total is at most 16, it hits in 79% of 4,420 cases"),
    ],
)
def test_the_true_rule_is_told(agent, episodes, sentence):
    result = result_of("strategies on x", x=first(agent, episodes))
    assert any(line.startswith(sentence) for line in result.headline)


@pytest.mark.parametrize("kind", KINDS)
def test_a_blind_agent_gets_no_response_but_what_is_true_instead(kind):
    result = result_of("strategies on x", x=blind(kind, 0))
    truth = {"coin": "or that it follows", "copies": "5 distinct traces"}.get(kind, "its own past")
    assert result.table.is_empty()
    assert ('observed = "after"' if "late" in kind else truth) in result.headline[1]


def test_infer_flags_what_a_late_log_shows_with_no_baseline_too():
    result = result_of("infer G[0.7](action = right given v > 0) on x", x=blind("coin_late", 0))
    assert result.table["caveat"].to_list() == ["late"]
    assert 'observed = "after"' in result.headline[-1]


@pytest.mark.parametrize("agent", ["cartpole_eps", "thermostat", "mountaincar"])
def test_a_late_log_read_as_one_gives_the_rules_of_the_ordinary_log(agent):
    frame = pl.read_parquet(zoo(agent)).filter(pl.col("episode") < 60)
    tables = [
        smtl.Session(x=traces).run("strategies on x").filter(role="policy")
        for traces in (smtl.load(frame), smtl.load(logged_late(frame), observed="after"))
    ]
    usual, late = (table.head(2).sort("action") for table in tables)
    assert late["action"].equals(usual["action"])
    assert late["follows"].to_list() == pytest.approx(usual["follows"].to_list(), abs=0.02)


def test_what_only_tells_winners_from_losers_is_worded_as_that():
    cue, action = np.random.default_rng(0).random((2, 1500, 12)) < 0.5
    won = ((cue == action).sum(axis=1, keepdims=True) >= 8).repeat(12, axis=1)
    traces = smtl.Traces.from_arrays(
        list(np.stack([cue, action * 1, won], 2)), ["cue", "action", "won"]
    )
    for baseline in ("", "against rest"):
        result = result_of(f"strategies on x where won {baseline}", x=traces)
        assert responses(result.table).is_empty()
        assert "won" not in "".join(result.table["formula"])
        assert any("is no response" in line for line in result.headline)
    search = "infer G[0.6](action = 1 given cue), F won on x where won against rest"
    assert set(result_of(search, x=traces).table["caveat"]) == {"selection", "label"}


def test_a_real_rule_shows_in_a_subset_too():
    result = result_of("strategies on x where outside > 5", x=first("thermostat", 60))
    assert "temp > 22" in responses(result.table)["feature"]


def test_good_runs_never_guess():
    result = result_of(
        "strategies on x where reward = 1 against rest", x=CASES / "label-copies.json.gz"
    )
    assert (
        result.headline[0]
        == "It never calls guess (100% of 40 traces, against 30% in the baseline)."
    )
    assert not result.table["formula"].str.contains("reward").any()


def test_bands_of_a_track_are_one_condition():
    options = 'with actions = features("steer", "throttle")'
    result = result_of(f"strategies on x {options}", x=CASES / "action-index.csv.gz")
    odd = "10..19, 30..39, 50..59, 70..79, 90..99, 110..119"
    assert any(odd in line and "sets steer to 30 in 80%" in line for line in result.headline)
    assert not re.search("action|000000004", result.table.select("formula", "english").write_csv())
    by_index = result_of("strategies on x", x=CASES / "bands.csv.gz")
    assert any("10..19" in line and "action 2 or 3" in line for line in by_index.headline)


def test_a_rule_is_ranked_by_the_traces_that_trigger_it():
    traces = smtl.load(CASES / "rare-trigger.txt", format="texada")
    events = 'x in features("event"), y in features("event")'
    table = result_of(
        f'import "std/texada"; infer always_followed_by for {events} on t top all', t=traces
    ).table
    assert table.select("x", "y", "triggered").row(0) == ('event = "open"', 'event = "close"', 100)
    once = table.filter(triggered=1, p=1)
    assert len(once) and once["p_low"].max() < 0.25


def test_one_long_trace_does_not_hide_the_rule_of_all():
    rng = np.random.default_rng(0)
    cues = [rng.random(length) < 0.3 for length in [20] * 999 + [20_000]]
    traces = smtl.Traces.from_arrays(
        [np.c_[c, c ^ (rng.random(len(c)) < 0.1)] for c in cues], ["c", "action"]
    )
    assert "in 90% of" in result_of("strategies on x", x=traces).headline[0]


def test_a_rare_trigger_is_found_among_many_steps():
    rng = np.random.default_rng(0)
    alarm, idle = rng.random((2, 600, 400)) < [[[0.0004]], [[0.2]]]
    traces = smtl.Traces.from_arrays(list(np.stack([alarm, alarm | idle], 2)), ["alarm", "action"])
    assert result_of("infer G(alarm -> action) on x", x=traces).table["caveat"].to_list() == [None]


def test_a_rule_by_episode_is_told_by_occasion():
    search = "infer G[1.0](action = hit given total <= 17) on x"
    result = result_of(search, x=zoo("blackjack"))
    low = pl.read_parquet(zoo("blackjack")).drop_nulls("action").filter(pl.col("total") <= 17)
    assert f"in {(low['action'] == 'hit').mean():.0%} of {len(low):,} cases" in result.headline[0]
    assert "In 42% of the traces, when total" in result._repr_html_()


def test_a_response_that_mostly_does_not_follow_is_no_finding():
    search = "infer F(cue & X G[0,2;1.0] action = press) on x"
    (row,) = result_of(search, x=zoo("delayed")).table.to_dicts()
    assert (row["caveat"], row["follows"] < 0.02) == ("seldom", True)


def test_twins_are_named_and_the_simplest_is_kept():
    cue, slip = np.random.default_rng(0).random((2, 80, 30)) < [[[0.3]], [[0.05]]]
    frame = smtl.Traces.from_arrays(
        list(np.stack([cue * 7, cue, cue ^ slip], 2)), ["lamp", "cue", "action"]
    )
    rows = result_of("strategies on x", x=frame).table.filter(role="policy", action="action = 1")
    assert rows.select("feature", "twins").rows() == [("cue", "lamp = 7")]


@pytest.mark.parametrize("theirs", [["LEFT", "RIGHT"], ["0", "one"], ["Left", "right"]])
@pytest.mark.parametrize("search", ["strategies", "learn", "infer F action = left"])
def test_sides_that_name_their_actions_differently_are_refused(search, theirs):
    x, y = blind("coin", 0, 30), blind("coin", 1, 30)
    y = y.with_columns(pl.col("action").replace(["left", "right"], theirs))
    with pytest.raises(smtl.Error, match="name their actions differently"):
        result_of(f"{search} on x against y", x=x, y=y)
    assert len(result_of("infer F v > 0 on x against y top all", x=x, y=y).table) == 1
