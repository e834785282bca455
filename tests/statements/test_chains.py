import numpy as np
import polars as pl
import pytest

import smtl
from smtl_extractors.sc2.simulation import simulate

COMBAT = """
    let conditions = features("Between_*", "Defender_*", "Distance_*", "Present_*",
                              "RelativeCost_*", "UnderAttack_Friendly_*");
    let actions = features("Advancing_*", "Retreating_*", "AttackMove_*", "MoveGrid_*", "NoOp_*",
                           "Target_Air_*", "Target_Ground_*");
"""
DOMAINS = "with conditions = conditions, actions = actions"
RECIPE = [("chop", "wood"), ("build", "boat"), ("sail", "ashore")]
ACTIONS = [*(action for action, _ in RECIPE), "rest"]


def voyages(policy, count=150, seed=0):
    """A world in which each action, repeated, brings about its goal once the last one is met."""
    rng, rows = np.random.default_rng(seed), []
    for trace in range(count):
        stage, progress, action = 0, 0, None
        for _ in range(200):
            goals = {goal: i < stage for i, (_, goal) in enumerate(RECIPE)}
            action = policy(rng, stage, action) if stage < len(RECIPE) else None
            works = stage < len(RECIPE) and action == RECIPE[stage][0]
            rows.append(
                {
                    "trace": trace,
                    "action": action,
                    "rain": rng.random() < 0.3,
                    "paid": works,
                    **goals,
                }
            )
            if action is None:
                break
            progress += works
            if progress > 5 and works and rng.random() < 0.3:
                stage, progress = stage + 1, 0
    return pl.DataFrame(rows)


def skilled(rng, stage, last):
    return ACTIONS[rng.integers(4) if rng.random() < 0.05 else stage]


def aimless(rng, stage, last):
    return ACTIONS[rng.integers(4)]


def stubborn(rng, stage, last):
    return last if last and rng.random() < 0.9 else ACTIONS[rng.integers(4)]


def result_of(session, text):
    *_, result = session.execute(text)
    return result


def steps_of(chain):
    return [(str(stage.action), str(stage.goal)) for stage in chain.stages]


@pytest.fixture(scope="module")
def sailors():
    return smtl.Session(agent=voyages(skilled), random=voyages(aimless))


@pytest.fixture(scope="module")
def combat():
    session = smtl.Session(
        **{name: simulate(name, 300, 3, "experiment") for name in ("expert", "random")}
    )
    session.run(COMBAT)
    return session


@pytest.mark.parametrize("baseline", ["against random", ""])
def test_a_planted_chain_of_three(sailors, baseline):
    result = result_of(sailors, f'chains on agent {baseline} with ignore = features("paid")')
    assert [steps_of(chain) for chain in result.details.routes] == [
        [(f'action = "{action}"', goal) for action, goal in RECIPE]
    ]
    row = result.table.row(0, named=True)
    assert row["stages"] == 3
    assert row["p"] - row["q"] > 0.7
    assert row["p_value"] <= 0.01
    assert row["english"].startswith("First it chops")


def test_a_chain_is_a_formula_that_check_agrees_with(sailors):
    row = sailors.run("chains on agent against random").row(0, named=True)
    p, q = (
        sailors.run(f"check {row['formula']} on {name}")["p"][0] for name in ("agent", "random")
    )
    assert (row["p"], row["q"]) == (p, q)


@pytest.mark.parametrize("policy", [aimless, stubborn])
@pytest.mark.parametrize("baseline", ["against other", "against random", ""])
def test_an_agent_that_ignores_its_situation_has_no_chain(policy, baseline):
    """Its actions do bring about the goals, in order, and `paid` is on the row that earned it."""
    sets = {
        "agent": voyages(policy, seed=1),
        "other": voyages(policy, seed=2),
        "random": voyages(aimless),
    }
    result = result_of(smtl.Session(**sets), f"chains on agent {baseline}")
    assert result.table.is_empty()
    assert "No chain was found" in result.headline[0]


def test_a_reward_does_not_set_off_the_action_that_earned_it():
    session = smtl.Session(agent=voyages(stubborn, 1000, seed=2).rename({"paid": "reward"}))
    embeddings = 'counts(features("action")), pairs(features("action", "wood", "boat"))'
    session.run(f"cluster agent by {embeddings} as groups with k = 4")
    assert session.run("chains on groups").is_empty()


def test_a_chain_that_the_baseline_shares_is_not_a_finding():
    session = smtl.Session(agent=voyages(skilled), twin=voyages(skilled, seed=1))
    assert session.run("chains on agent against twin").is_empty()


def test_few_traces_leave_a_chain_untested(sailors):
    result = result_of(
        sailors, 'chains on sample(agent, 20) against random with ignore = features("paid")'
    )
    assert result.table["p_value"].to_list() == [None]
    assert "untested" in result.notes[0]


@pytest.mark.parametrize(
    "script",
    [
        f"chains on expert against random {DOMAINS}",
        f"chains on expert {DOMAINS}",
        f"cluster expert as groups {DOMAINS}, k = 4; chains on groups against random {DOMAINS}",
    ],
)
def test_the_experts_starport_chain(combat, script):
    result = result_of(combat, script)
    best = result.table["formula"].str.contains("Target_Air").arg_max()
    chain = result.details.routes[best]
    assert steps_of(chain)[-1] == ("Target_Air_CommandCenter", "!Present_Enemy_CommandCenter")
    gained = [{str(f) for f in (stage.goal, *stage.companions)} for stage in chain.stages]
    assert any({"!Present_Enemy_Starport", "Present_Friendly_Air"} <= each for each in gained)
    assert result.table["p_value"][best] <= 0.01


@pytest.mark.parametrize("globs", ['"AttackMove_*", "NoOp_*", "Target_*"', '"Target_Air_*"'])
def test_the_starport_route_shows_with_other_actions(combat, globs):
    text = f"chains on expert with conditions = conditions, actions = features({globs})"
    assert "Present_Enemy_Starport" in result_of(combat, text).headline[1]


def test_the_random_agents_clusters_have_no_chain(combat):
    script = f"cluster random as kinds {DOMAINS}, k = 3; chains on kinds {DOMAINS}"
    assert combat.run(script).is_empty()


@pytest.mark.parametrize(("subject", "text"), [("agent", "chop"), ("random", "No chain was found")])
def test_the_picture(sailors, tmp_path, subject, text):
    sailors.run(
        f'chains on {subject} with ignore = features("paid") into "{tmp_path / "chains.svg"}"'
    )
    assert text in (tmp_path / "chains.svg").read_text()
