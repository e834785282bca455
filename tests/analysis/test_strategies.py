import numpy as np
import polars as pl
import pytest

import smtl
from tests.analysis import planted
from tests.support import public_data

COLUMNS = planted.names(4, 3)


@pytest.fixture(scope="module")
def cartpole():
    return smtl.Session(
        expert=public_data("rl-episodes/imitation-cartpole/final.npz"),
        random=public_data("rl-episodes/agilerl-cartpole/cartpole_random_v1.1.0.h5"),
    )


@pytest.fixture(scope="module")
def racer():
    session = smtl.Session(runs=public_data("rl-episodes/deepracer/discrete/*-iteration.csv.gz"))
    session.run(
        'import "std/strategy"; let late = runs where episode >= 440; '
        "let early = runs where episode < 100"
    )
    return session


def test_the_robots_rules_are_found_with_and_without_a_baseline(robots):
    table = robots.run("strategies on agent against random")
    assert table.columns[:7] == ["group", "feature", "role", "action", "d", "r", "formula"]
    policies = table.filter(role="policy").select("feature", "action").rows()
    assert {("battery < 25", 'action = "charge"'), ("obstacle", 'action = "wait"')} <= set(policies)
    assert table.filter(feature='status = "delivered"')["caveat"].to_list() == ["ending"] * 2
    alone = robots.run("strategies on agent")
    assert alone.filter(role="policy").select("feature", "action").row(0) == (
        "obstacle",
        'action = "wait"',
    )
    assert set(alone["role"]) == {"condition", "policy"}
    assert robots.run("strategies on random").is_empty()


def test_q_shifted_when_and_otherwise_can_be_checked_by_hand(robots):
    for row in (
        robots.run("strategies on agent against random")
        .filter(pl.col("when").is_not_null())
        .to_dicts()
    ):
        shifted = robots.run(f"check {row['formula']} on shifted(agent, {{action}})")
        prompted = (
            row["feature"] if row["role"] == "policy" else f"O[1,{row['d'] + 1}]({row['feature']})"
        )
        known = "& !missing(action)" + " & step() > 0" * (row["role"] == "condition")
        pooled = robots.run(
            f"check {row['action']} given {prompted} {known}, "
            f"{row['action']} given !({prompted}) {known} on agent per step"
        )
        assert [*shifted["p"], *pooled["p"]] == pytest.approx(
            [row["q_shifted"], row["when"], row["otherwise"]]
        )


def test_the_papers_table_is_chosen_by_features_and_ranked_by_kl(robots):
    table = robots.run('strategies on agent against random top 2 with method = "paper"')
    robots.run('import "std/strategy"; let fs = literals(features("*") except action)')
    leaders = robots.run('infer F f for f in fs on agent against random with rank = "kl"')
    columns = leaders["f"].str.extract(r"(\w+)")
    assert (
        table.filter(role="feature")["feature"].to_list()
        == leaders.filter(columns.is_first_distinct())["f"].head(2).to_list()
    )
    for feature, formula in table.filter(role="condition").select("feature", "formula").rows():
        search = (
            f"infer condition_action for C in {{{feature}}}, "
            f'A in features("action") on agent against random with rank = "kl"'
        )
        assert robots.run(search)["formula"][0] == formula
    assert "policy" not in table["role"]
    assert table.columns[-1] == "english"


def test_a_habit_is_reported_as_one_and_not_as_a_response():
    rng = np.random.default_rng(0)
    agent = planted.noise(rng, 200)
    for matrix in agent:
        matrix[:, 4] = rng.random(len(matrix)) < 0.95
    session = planted.session_of(COLUMNS, x=agent, y=planted.noise(rng, 200))
    (result,) = session.execute("strategies on x against y with actions = acts")
    rules = result.table.filter(pl.col("role").is_in(["condition", "policy"]))
    assert rules.select("feature", "action").rows() == [("true", "a0")]
    assert "adds nothing" in result.notes[0]
    assert set(session.run("infer policy for C in conds, A in {a0} on x against y")["caveat"]) == {
        "timing"
    }


def test_what_an_action_earns_is_not_taken_for_its_cause():
    actions = np.random.default_rng(0).integers(3, size=(100, 30))
    traces = smtl.Traces.from_arrays(
        list(np.stack([actions, actions == 1], axis=2)), ["action", "reward"]
    )
    assert smtl.Session(x=traces).run("strategies on x").is_empty()


def test_longer_traces_are_named_as_the_cause_and_a_horizon_removes_it():
    rng = np.random.default_rng(0)
    session = planted.session_of(
        COLUMNS,
        x=planted.noise(rng, 150, lengths=(150, 200)),
        y=planted.noise(rng, 150, lengths=(20, 30)),
    )
    (result,) = session.execute("strategies on x against y with actions = acts")
    assert set(result.table["caveat"]) == {"length"}
    assert "length() > 29" in result.headline[-1]
    assert session.run("strategies on x against y with actions = acts, horizon = 20").is_empty()


def test_identical_sets_have_no_strategies_and_the_result_says_so(robots):
    (result,) = robots.execute("strategies on agent against agent")
    assert result.table.is_empty()
    assert "No candidate" in result.headline[0]


def test_clusters_come_after_the_whole_set():
    rng = np.random.default_rng(0)
    agent, baseline = (planted.noise(rng, 200) for _ in "ab")
    for i, matrix in enumerate(agent):
        matrix[:, 4] = matrix[:, 0] if i < 120 else matrix[:, 1]
    session = planted.session_of(COLUMNS, x=agent, y=baseline)
    session.run("cluster x as groups with actions = acts")
    for baseline in ("against y", ""):
        (result,) = session.execute(f"strategies on groups {baseline} top 1 with actions = acts")
        assert result.preface.table["total"].unique().to_list() == [200]
        assert result.table.filter(role="policy").select("group", "feature", "action").rows() == [
            (0, "c0", "a0"),
            (1, "c1", "a0"),
        ]
    whole = session.run("strategies on groups with actions = acts, whole = true")
    assert whole["group"].unique(maintain_order=True).to_list() == [None, 0, 1]


def test_the_cartpole_expert_pushes_the_way_the_pole_turns(cartpole):
    rules = cartpole.run("strategies on expert").filter(
        pl.col("feature").str.contains("observation_3"), role="policy"
    )
    assert len(rules)
    for feature, action in rules.select("feature", "action").rows():
        assert action == ("action = 1" if ">" in feature else "action = 0")


def test_coin_flips_and_a_random_agent_have_no_tactics(cartpole):
    flips = planted.frame_with_actions(
        cartpole.sets["expert"].traces,
        lambda count: np.random.default_rng(0).integers(2, size=count),
    )
    assert smtl.Session(flips=flips).run("strategies on flips").is_empty()
    (result,) = cartpole.execute("strategies on random")
    assert result.table.is_empty()
    assert result.headline[0].startswith("No tactic")


def test_deepracer_counts(racer):
    assert racer.run("check F episode_status = lap_complete on runs").select(
        "satisfied", "total"
    ).row(0) == (42, 540)
    row = racer.run("infer condition_action(true, action = 12, 5, 0.8) on late against early").row(
        0, named=True
    )
    assert (row["satisfied"], row["total"], row["q"], round(row["score"], 4)) == (
        81,
        100,
        0,
        3.7937,
    )


def test_deepracer_rests_on_no_clock_and_states_the_lengths(racer):
    (result,) = racer.execute("strategies on late against early")
    assert len(result.table)
    assert not result.table["formula"].str.contains("tstamp|track_len|steer|throttle").any()
    assert "length() > 65 alone scores 4.0" in result.headline[-1]


def test_deepracer_leaves_the_track_at_waypoints_50_to_59(racer):
    racer.run("formula leaves = F[0,10] episode_status = off_track")
    risks = racer.run(
        "infer leaves given closest_waypoint >= w & closest_waypoint < w + 10 for w in "
        "{0..110 by 10} on runs per step"
    )
    assert risks["w"][0] == 50
    assert risks["p"][0] / racer.run("check leaves on runs per step")["p"][0] == pytest.approx(
        2, abs=0.2
    )


def test_clusters_of_a_random_agent_have_no_tactics(cartpole):
    cartpole.run("let half = sample(random, 0.5)")
    cartpole.run('cluster half by sgt(features("action")), counts(features("obs*")) as groups')
    assert cartpole.run("strategies on groups with whole = true").is_empty()


def test_clusters_with_opposite_rules_are_found_though_they_cancel_out():
    agent = planted.noise(np.random.default_rng(0), 200)
    for i, matrix in enumerate(agent):
        matrix[:, 4] = matrix[:, 0] ^ (i % 2)
    session = planted.session_of(COLUMNS, x=agent)
    session.run("cluster x as groups with actions = acts")
    rules = session.run("strategies on groups top 1 with actions = acts").filter(role="policy")
    assert sorted(rules.select("feature", "action").rows()) == [("!c0", "a0"), ("c0", "a0")]


def test_a_condition_that_always_holds_adds_nothing_to_a_long_run():
    """Rotation cuts the run in two, and the action is never taken at step 0."""
    rng = np.random.default_rng(0)
    agent, baseline = (planted.noise(rng, 200, lengths=(58, 62)) for _ in "ab")
    for matrix in agent:
        matrix[:, 4] = (np.arange(len(matrix)) > 0) & (np.arange(len(matrix)) < 53)
        matrix[:-1, 0] = True
    session = planted.session_of(COLUMNS, x=agent, y=baseline)
    for against in ("against y", ""):
        table = session.run(f"strategies on x {against} top all with actions = acts")
        assert table.filter(role="condition", feature="c0").is_empty()


def session_of(names, **sets):
    """Each set is a list of columns, by trace and step."""
    return smtl.Session(
        **{k: smtl.Traces.from_arrays(list(np.stack(v, axis=2)), names) for k, v in sets.items()}
    )


@pytest.mark.parametrize("stickiness", [0.25, 0.6])
def test_a_blind_agent_that_repeats_its_actions_responds_to_nothing(stickiness):
    rng = np.random.default_rng(0)
    actions, speeds = np.zeros((2, 200, 50))
    for t in range(50):
        actions[:, t] = np.where(
            rng.random(200) < stickiness * (t > 0), actions[:, t - 1], rng.integers(2, size=200)
        )
        if t:
            speeds[:, t] = 0.8 * speeds[:, t - 1] + 2 * actions[:, t - 1] - 1 + rng.normal(size=200)
    assert session_of(["speed", "action"], x=[speeds, actions]).run("strategies on x").is_empty()


def test_a_habit_that_drifts_responds_to_nothing_else_that_does():
    rng = np.random.default_rng(0)
    distances = np.abs(rng.normal(size=(300, 80)).cumsum(axis=1))
    actions = rng.random((300, 80)) < np.linspace(0.1, 0.9, 80)
    assert (
        session_of(["distance", "action"], x=[distances, actions]).run("strategies on x").is_empty()
    )


@pytest.mark.parametrize("length", [1, 30])
def test_a_response_to_a_cue_that_lasts_the_whole_trace(length, caplog):
    rng = np.random.default_rng(0)
    cues = rng.integers(2, size=(200, 1)).repeat(length, axis=1)
    follows, ignores = (cues ^ (rng.random(cues.shape) < errors) for errors in (0.1, 0.5))
    session = session_of(["cue", "action"], x=[cues, follows], y=[cues, ignores])
    rules = (
        session.run("strategies on x against y").filter(role="policy").select("feature", "action")
    )
    assert {("cue", "action = 1"), ("!cue", "action = 0")} <= set(rules.rows())
    session.run("strategies on x")
    assert "cue: constant along each trace" in caplog.text


def test_many_numbered_actions_are_choices_and_not_a_quantity():
    rng = np.random.default_rng(0)
    flags = rng.random((100, 60)) < 0.3
    session = session_of(
        ["c", "action"], x=[flags, np.where(flags, 7, rng.integers(18, size=flags.shape))]
    )
    assert session.run("strategies on x").filter(role="policy").select("feature", "action").row(
        0
    ) == ("c", "action = 7")


def test_a_rule_that_never_fails_is_kept_and_a_decoded_action_is_not(racer):
    flags = np.random.default_rng(0).random((50, 40)) < 0.3
    assert (
        len(
            session_of(["c", "action"], x=[flags, flags])
            .run("strategies on x")
            .filter(role="policy")
        )
        == 2
    )
    assert not racer.run("strategies on late")["formula"].str.contains("steer|throttle").any()
