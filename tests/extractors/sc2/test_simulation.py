import numpy as np
import polars as pl
import pytest

import smtl
from smtl_extractors.sc2.config import read_config
from smtl_extractors.sc2.extraction import extract
from smtl_extractors.sc2.simulation import agents, pixels, play, rules, senses, simulate
from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.scenario import sample


def scenarios(count):
    return sample(np.random.default_rng(seed) for seed in range(count))


def test_scenarios_have_the_papers_chances():
    battles = scenarios(1000)
    friends, enemies = agents.census(battles)
    arrivals = battles.worlds["hellbats_at"]
    coins = [
        *battles.worlds["blocked"].T,
        friends[:, w.MARINE] > 0,
        enemies[:, w.BASE, w.SIEGED_TANK] == 2,
        enemies[..., w.STARPORT].sum(axis=1),
        arrivals > 0,
    ]
    assert np.mean(coins, axis=1) == pytest.approx(0.5, abs=0.05)
    assert set(arrivals) == {-1, *range(20, 101)}
    assert set(friends @ w.COST) == {500}
    assert not (enemies[:, w.LEFT] * enemies[:, w.RIGHT]).any()  # drawn without replacement


def test_a_seed_fixes_the_episodes_whatever_the_threads(monkeypatch):
    table = simulate("random", 103, seed=4)
    monkeypatch.setenv("SMTL_THREADS", "1")
    assert table.equals(simulate("random", 103, seed=4))
    assert table["episode"].n_unique() == 103
    assert not table.head(300).equals(simulate("random", 103, seed=5).head(300))


def test_agents_meet_the_same_scenarios():
    starts = [play(name, range(1), 3).units.filter(frame=0)["type", "x"] for name in agents.AGENTS]
    assert starts[0].equals(starts[1]) and starts[0].equals(starts[2])


def test_the_sticky_agent_holds_uniform_orders_for_25_steps():
    battles, act, dice = scenarios(100), agents.sticky(), np.random.default_rng(0)
    played = []
    for step in range(200):
        battles.worlds["step"] = step
        played.append(act(battles, dice))
    changes = np.diff(played, axis=0).any(axis=3)
    assert changes.mean() == pytest.approx(1 / 25, rel=0.05)
    assert changes.all(axis=2).mean() < 0.001  # each type in its own time
    shares = np.bincount(np.array(played)[..., 0].ravel()) / (200 * 100 * w.COMMANDED)
    assert shares == pytest.approx([0.25] * 4, abs=0.03)


def test_the_pixel_map_draws_each_living_unit():
    battles = scenarios(20)
    for _ in range(45):
        rules.advance(battles, agents.expert(battles, None))
    battles.units["x"][0, 0], battles.units["y"][0, 0] = -1, w.HEIGHT + 1
    expected = np.zeros((20, 18, 12, 15))
    for picture, units in zip(expected, battles.units, strict=True):
        for unit in units[units["state"] == w.ALIVE]:
            type, side = unit["type"], "Friendly" if unit["is_friendly"] else "Enemy"
            row, column = min(int(unit["y"] / 5), 17), max(int(unit["x"] / 5), 0)
            is_building = type == w.COMMAND_CENTER or type >= w.BARRACKS
            picture[row, column, pixels.CHANNELS.index(f"{side}_{w.TYPE_NAMES[type]}")] += (
                unit["health"] / w.HEALTH[type] * (1 if is_building else w.COST[type] / 500)
            )
    assert expected.max() > 1
    np.testing.assert_allclose(pixels.pixel_map(battles), expected.clip(0, 1), atol=1e-6)


def test_nothing_outruns_its_speed_and_only_aircraft_cross_obstacles():
    units = play("expert", range(60)).units
    walls = set(
        units.filter(type="SupplyDepot").select("frame", pl.col("x") // w.LANE_WIDTH).rows()
    )
    before = units.select(pl.col("frame") + 1, "tag", x0="x", y0="y")
    starts = play("expert", range(60)).frames["step"].eq(0).arg_true().to_list()
    moves = units.join(before, ["frame", "tag"]).filter(~pl.col("frame").is_in(starts))
    lengths = np.hypot(moves["x"] - moves["x0"], moves["y"] - moves["y0"])
    assert (lengths.to_numpy() <= w.SPEED[moves["type"].to_physical()] + 1e-9).all()
    crossings = moves.filter((pl.col("y") < w.WALL_Y) != (pl.col("y0") < w.WALL_Y))
    through = {
        t for t, f, x in crossings["type", "frame", "x"].rows() if (f, x // w.LANE_WIDTH) in walls
    }
    assert through == {"Banshee"}
    assert crossings["type"].n_unique() > 2


def test_the_rewards_add_up():
    battles, total = scenarios(50), 0
    while (battles.worlds["outcome"] == w.RUNNING).any():
        total += rules.advance(battles, agents.expert(battles, None))
    units, worlds = battles.units, battles.worlds
    dead = (units["state"] == w.DESTROYED) * w.COST[units["type"]]
    balance = np.where(units["is_friendly"], -dead, dead).sum(axis=1)
    assert total == pytest.approx(
        0.2 * balance + 1000 * (worlds["outcome"] == w.WON) - worlds["step"]
    )
    assert set(worlds["outcome"]) == {w.WON, w.LOST, w.TIMED_OUT}


def test_the_world_and_the_expert_keep_the_papers_rules():
    session = smtl.Session(expert=simulate("expert", 100))
    session.run("formula over = !Present_Enemy_CommandCenter | !Present_Friendly_Blue")
    claims = [
        "G(over -> !X true) & (length() = 251 | F over)",
        "F Present_Friendly_Air <-> Present_Enemy_Starport & F !Present_Enemy_Starport",
        "G(Present_Friendly_Air -> G Present_Friendly_Air)",
        "G(Present_Friendly_Air -> Target_Air_CommandCenter)",
        "G(Target_Ground_CommandCenter -> !Defender_CommandCenter_Red)",
        "G(Present_Friendly_Air & Defender_CommandCenter_Red -> NoOp_Friendly_Ground)",
        "G !MoveGrid_Friendly_Blue",
    ]
    table = session.run(f"check {', '.join(claims)} on expert")
    assert table["p"].to_list() == [1] * len(claims)


def arranged(blocked, tanks=False, left=None, right=None, air=False):
    """Ten Marines; `left` and `right` are a building and how many Marines defend it."""
    battles = scenarios(1)
    units = [(w.MARINE, True, w.NOWHERE)] * 10 + [(w.BANSHEE, True, w.NOWHERE)] * air
    units += [(w.COMMAND_CENTER, False, w.BASE)] + [(w.SIEGED_TANK, False, w.BASE)] * tanks
    for post, objective in enumerate((left, right)):
        if objective:
            units += [(objective[0], False, post)] + [(w.MARINE, False, post)] * objective[1]
    battles.units[:] = 0
    for unit, (type, is_friendly, post) in zip(battles.units[0], units, strict=False):
        unit["state"], unit["type"], unit["is_friendly"], unit["post"] = (
            w.ALIVE,
            type,
            is_friendly,
            post,
        )
    battles.worlds["blocked"] = blocked
    return battles


WEAK_PORT, STRONG_PORT, WEAK, STRONG = (
    (w.STARPORT, 9),
    (w.STARPORT, 11),
    (w.FACTORY, 2),
    (w.FACTORY, 11),
)
BASE, TANKS = ([w.TARGET, 0, w.TARGETS.index(type)] for type in (w.COMMAND_CENTER, w.SIEGED_TANK))
LEFT, RIGHT, WAIT = [w.ATTACK_MOVE, 8, 0], [w.ATTACK_MOVE, 11, 0], [w.NO_OP, 0, 0]


@pytest.mark.parametrize(
    ("scene", "marines", "banshees"),
    [
        (arranged(blocked=(1, 0, 1), left=WEAK_PORT, air=True), BASE, BASE),
        (arranged(blocked=(1, 1, 1), left=WEAK_PORT, air=True), WAIT, BASE),
        (arranged(blocked=(0, 0, 0), tanks=1, left=WEAK, right=WEAK_PORT), RIGHT, RIGHT),
        (arranged(blocked=(0, 0, 0), tanks=1, left=WEAK, right=STRONG_PORT), TANKS, TANKS),
        (arranged(blocked=(0, 1, 1), right=WEAK), BASE, BASE),
        (arranged(blocked=(0, 1, 1), left=WEAK, right=STRONG_PORT), LEFT, LEFT),
        (arranged(blocked=(0, 0, 0), tanks=5, left=STRONG, right=STRONG_PORT), WAIT, WAIT),
    ],
    ids=["1", "2", "3", "4", "4 by a lane that was won", "5", "6"],
)
def test_each_of_the_experts_rules(scene, marines, banshees):
    (action,) = agents.expert(scene, None).tolist()
    assert (action[w.MARINE], action[w.BANSHEE]) == (marines, banshees)


def test_the_compiled_step_is_the_python_one():
    fast, slow, dice = scenarios(6), scenarios(6), np.random.default_rng(0)
    for _ in range(60):
        actions = agents.expert(fast, dice) if dice.random() < 0.8 else agents.random(fast, dice)
        with pytest.MonkeyPatch.context() as patch:
            for name, value in vars(rules).items():
                if hasattr(value, "py_func"):
                    patch.setattr(rules, name, value.py_func)
            worlds, units = slow.worlds.view(np.recarray), slow.units.view(np.recarray)
            rules._advance(expected := np.zeros(len(worlds)), worlds, units, actions)
        assert rules.advance(fast, actions) == pytest.approx(expected)
    for field in ("state", "x", "y", "health"):
        assert fast.units[field] == pytest.approx(slow.units[field])
    assert (fast.units["state"] == w.DESTROYED).any()


@pytest.mark.parametrize("action", [[4, 0, 0] * 4, [0, -1, 0] * 4, [0.5] * 12, [0] * 11])
def test_a_bad_action_is_refused(action):
    with pytest.raises(smtl.Error, match="an action is"):
        simulate(lambda battles, generator: action, 1)


@pytest.mark.parametrize(("kind", "shape"), [("vector", (60,)), ("pixels", (18, 12, 15))])
def test_the_gymnasium_environment_plays_and_records_like_simulate(kind, shape):
    from gymnasium.utils.env_checker import check_env

    from smtl_extractors.sc2.simulation.environment import CombatEnv

    check_env(CombatEnv(observation=kind), skip_render_check=True)
    assert CombatEnv(observation=kind).observation_space.shape == shape
    assert CombatEnv().observation_space.shape == (60,)
    with pytest.raises(smtl.Error, match="no observation pixel"):
        CombatEnv(observation="pixel")

    def policy(observations):
        return np.tile([w.ATTACK_MOVE, int(observations.sum() * 100) % 24, 0], (1, 4))

    env = CombatEnv(repeat=7, observation=kind)
    env.np_random = np.random.default_rng([5, 0])
    observation, over = env.reset()[0], False
    while not over:
        observation, _, ended, timed_out, _ = env.step(policy(observation[None])[0])
        over = ended or timed_out
    table = extract(env.recording(), read_config("paper"))
    assert table.equals(simulate(senses.policy_agent(policy, 7, kind), 1, seed=5))
    with pytest.raises(smtl.Error, match="reset"):
        env.step(env.action_space.sample())
