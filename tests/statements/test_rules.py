"""`rules` recovers policies that are known, and its figures are plain counts."""

import re

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.semantics.domains import columns_of
from tests.support import ROOT, SAMPLES, public_data
from tests.zoo import planted_lists, zoo
from tests.zoo.blind import blind

# The columns that each agent reads, its number of rules, and its number of actions.
AGENTS = {
    "mountaincar": ({"velocity"}, 2, 3),
    "cartpole": ({"angle", "spin"}, 2, 2),
    "acrobot": ({"spin2"}, 2, 3),
    "blackjack": ({"total", "dealer", "soft"}, 6, 2),
    "thermostat": ({"temp", "action"}, 3, 2),
    "delayed": ({"cue"}, 2, 2),
}


def ruled(source, options=""):
    (result,) = smtl.Session(t=source).execute(f"rules on t {options}")
    return result


def policy_of(source, options=""):
    (policy,) = ruled(source, options).details.lists
    return policy


def said(result):
    return list(result.table.select("condition", "action").iter_rows())


def made_up(episodes=60, steps=40, **columns):
    rng, size = np.random.default_rng(0), episodes * steps
    frame = pl.DataFrame(
        {
            "episode": np.repeat(np.arange(episodes), steps),
            "x": rng.normal(size=size),
            "y": rng.normal(size=size),
            "flag": rng.random(size) < 0.2,
        }
    )
    lots = pl.Series(rng.random(size))
    return frame.with_columns(**{name: make(lots) for name, make in columns.items()})


def left_if(condition):
    return lambda _: pl.when(condition).then(pl.lit("left")).otherwise(pl.lit("right"))


X, Y, FLAG = pl.col("x"), pl.col("y"), pl.col("flag")


@pytest.mark.parametrize("slips", ["", "_eps"])
@pytest.mark.parametrize("name", AGENTS)
def test_a_known_policy_is_recovered(name, slips):
    reads, rules, actions = AGENTS[name]
    policy = policy_of(zoo(name + slips))
    assert policy.is_unseen
    assert policy.score >= (1 - 0.1 * (actions - 1) / actions - 0.015 if slips else 0.99)
    assert set(columns_of(*(rule.condition for rule in policy.rules))) <= reads
    assert len(policy.rules) <= rules + 2


def test_the_robots_own_rules_come_back():
    assert said(ruled(SAMPLES / "agent.csv")) == [
        ('Y(action = "charge") & battery < 80', "charge"),
        ("battery < 25", "charge"),
        ("obstacle", "wait"),
        ("true", "move"),
    ]


@pytest.mark.parametrize(
    ("name", "condition"),
    [("cartpole_eps", "angle + 0.3 * spin > 0"), ("delayed_eps", "O[3,3] cue")],
)
def test_numbers_are_round_despite_slips(name, condition):
    assert said(ruled(zoo(name)))[0][0] == condition


def test_the_lander_is_mostly_explained():
    policy = policy_of(zoo("lander"))
    assert policy.score >= 0.9
    assert len(policy.rules) <= 8


def test_the_pendulum_has_its_linear_rule_near_upright():
    policy = policy_of(zoo("pendulum"))
    upright = max(policy.rules, key=lambda rule: rule.share)
    weights = {name: w for w, name in re.findall(r"([\d.]+) \* (\w+)", str(upright.gives[0]))}
    assert policy.score >= 0.85
    assert {name: float(w) for name, w in weights.items()} == pytest.approx(
        {"sin": 10, "spin": 2}, rel=0.1
    )


@pytest.mark.parametrize("name", ["cartpole", "blackjack", "pendulum", "taxi"])
def test_a_random_agent_gets_one_rule(name):
    result = ruled(zoo(f"{name}_random"))
    assert result.table["condition"].to_list() == ["true"]
    assert result.headline[0].startswith("No rule was found")


@pytest.mark.parametrize("kind", ["sticky", "held", "biased", "cycle", "smooth", "coin_late"])
def test_a_blind_agent_is_never_said_to_read_the_state(kind):
    result = ruled(blind(kind, 0))
    (policy,) = result.details.lists
    assert set(columns_of(policy.value())) <= {"action"}
    assert re.match("Nothing shows that it reads|No response can be stated", result.notes[0])


@pytest.mark.parametrize(
    ("truth", "condition"),
    [
        (X > Y, "x > y|y < x|x <= y|y >= x|y > x|y <= x"),
        (X.is_between(-0.5, 1), r"x > -0.5 & x <= 1"),
        (FLAG.cast(int).rolling_max(5, min_samples=1).over("episode") > 0, r"O\[0,4\] flag"),
        (pl.int_range(pl.len()).over("episode") < 10, r"step\(\) < 10"),
    ],
)
def test_each_kind_of_test_is_found(truth, condition):
    result = ruled(made_up(action=left_if(truth)))
    assert result.details.lists[0].score > 0.99
    assert len(result.table) == 2
    assert re.fullmatch(condition, result.table["condition"][0])


def test_a_reward_may_be_read_only_afterwards():
    frame = made_up(reward=lambda lots: (lots < 0.5).cast(float))
    later = frame.with_columns(action=left_if(pl.col("reward").shift().over("episode") > 0)(None))
    assert said(ruled(later)) == [("Y reward", "left"), ("true", "right")]
    at_once = frame.with_columns(action=left_if(pl.col("reward") > 0)(None))
    assert len(ruled(at_once).table) == 1


def test_a_rule_may_change_the_odds_alone():
    frame = made_up(100, 100, action=lambda lots: left_if(lots < 0.9 - 0.35 * FLAG)(None))
    policy = policy_of(frame)
    assert [str(rule.condition) for rule in policy.rules] == ["flag", "true"]
    assert [rule.odds[0][1] for rule in policy.rules] == pytest.approx([0.55, 0.9], abs=0.05)


def test_the_figures_are_plain_counts_and_the_name_gives_the_action():
    session = smtl.Session(t=SAMPLES / "agent.csv")
    table = session.run("rules on t as p with holdout = 0")
    frame = pl.read_csv(SAMPLES / "agent.csv").with_columns(
        last=pl.col("action").shift().over("episode")
    )
    rule = (
        pl.when(pl.col("last") == "charge", pl.col("battery") < 80).then(0)
        .when(pl.col("battery") < 25).then(1)
        .when(pl.col("obstacle") == 1).then(2)
        .otherwise(3)
    )  # fmt: skip
    frame = frame.drop_nulls("action").with_columns(rule=rule)
    right = frame["action"] == table["action"].gather(frame["rule"])
    assert table["steps"].to_list() == np.bincount(frame["rule"]).tolist()
    assert (table["steps"] * table["right"]).to_numpy() == pytest.approx(
        np.bincount(frame["rule"], right)
    )
    checked = session.run("check action = p on t per step")
    assert checked.select("satisfied", "total").row(0) == (right.sum(), len(frame))


def test_the_definition_is_written_and_read_back(tmp_path):
    path = (tmp_path / "policy.smtl").as_posix()
    smtl.Session(t=zoo("thermostat")).run(f'rules on t as heater into "{path}"')
    other = smtl.Session(t=zoo("thermostat_same"))
    assert other.run(f'import "{path}"; check action = heater on t per step')["p"][0] > 0.999


def test_a_few_combinations_are_one_action_and_many_get_a_list_each():
    joint = made_up(action_a=left_if(X > 0), action_b=lambda _: Y > 1)
    session = smtl.Session(t=joint)
    assert len(session.run("rules on t as p")) == 4
    both = "check action_a = p.action_a & action_b = p.action_b on t per step"
    assert session.run(both)["p"][0] > 0.99
    apart = made_up(
        action_a=lambda _: 2 * X - Y + 1, action_b=lambda _: pl.when(FLAG).then(3).otherwise(Y)
    )
    assert said(ruled(apart)) == [
        ("true", "action_a = 2 * x - y + 1"),
        ("flag", "action_b = 3"),
        ("true", "action_b = y"),
    ]


def test_each_group_has_its_list_and_no_name_can_hold_them_all():
    frame = made_up(
        action=left_if((X > 0.5) == (pl.col("episode") % 2 == 0)),
        odd=lambda _: pl.col("episode") % 2,
    )
    session = smtl.Session(t=frame)
    table = session.run("split t by odd as g; rules on g")
    assert table.select("group", "action").rows() == [
        (0, "left"),
        (0, "right"),
        (1, "right"),
        (1, "left"),
    ]
    with pytest.raises(smtl.Error, match="each group has its own list"):
        session.run("rules on g as p")


def test_size_caps_the_list():
    assert len(ruled(zoo("blackjack"), "with size = 3").table) == 3


def test_a_streamed_set_gives_the_same_rules():
    streamed = smtl.load(zoo("mountaincar"), stream=True)
    assert (
        said(ruled(streamed))
        == said(ruled(zoo("mountaincar")))
        == [("velocity < 0", "left"), ("true", "right")]
    )


@pytest.mark.parametrize(("episodes", "steps"), [(1, 1), (2, 3)])
def test_too_little_is_said_to_be_so(episodes, steps):
    assert "too little" in ruled(made_up(episodes, steps, action=left_if(X > 0))).notes[0]


def test_it_says_where_on_the_track_it_steers():
    result = ruled(ROOT / "tests/cases/findings/bands.csv.gz")
    assert re.match(
        "When waypoint is (10 to 19, 30 to 39|0 to 9, 20 to 29), ", result.table["english"][0]
    )


def test_one_test_explains_a_trained_cartpole_expert():
    policy = policy_of(public_data("rl-episodes/imitation-cartpole/final.npz"))
    assert policy.comparisons == 1
    assert policy.score >= 0.77


def test_deepracer_is_told_by_its_place_on_the_track():
    policy = policy_of(public_data("rl-episodes/deepracer/discrete/*.csv.gz"))
    assert {"X", "Y", "closest_waypoint"} & set(columns_of(policy.value()))


def test_steps_without_an_action_are_said_to_be_left_out():
    frame = made_up(action=left_if(X > 0))
    assert "100% of the steps of 15 unseen" in ruled(frame).headline[0]
    silent = frame.with_columns(action=pl.when(~FLAG).then("action"))
    assert "100% of the steps that have one, in 15 unseen" in ruled(silent).headline[0]


def test_a_list_may_not_take_the_name_of_a_column():
    with pytest.raises(smtl.Error, match="x is a column of t"):
        ruled(made_up(action=left_if(X > 0)), "as x")


def test_the_headline_of_groups_speaks_of_groups():
    frame = made_up(episodes=200, action=left_if(X > 0), task=lambda _: pl.col("episode") % 2)
    *_, result = smtl.Session(t=frame).execute("split t by task as g; rules on g")
    assert result.headline == (
        "Each group has its own list. On unseen episodes the share right is 100%.",
    )


def test_an_agent_with_no_state_may_answer_its_last_calls_error():
    rng, rows = np.random.default_rng(0), []
    for episode in range(200):
        calls = [("search", False)] * rng.integers(1, 4)
        for failed in [*[True] * rng.integers(3), False]:
            calls += [("edit", False), ("test", failed)]
        rows += [(episode, *call) for call in [*calls, ("submit", False)]]
    policy = policy_of(pl.DataFrame(rows, ["episode", "tool", "error"], orient="row"))
    assert policy.blindness is None
    assert "error" in columns_of(*(rule.condition for rule in policy.rules))
    assert [rule.right for rule in policy.rules if rule.gives[0].text == "submit"] == [1]


def test_a_formula_may_read_a_column_that_has_gaps_elsewhere():
    frame = made_up(action=lambda _: pl.when(FLAG).then(0).otherwise(2 * X - Y))
    result = ruled(frame.with_columns(x=pl.when(~FLAG).then(X)).drop("flag"))
    assert sorted(result.table["action"]) == ["0", "2 * x - y"]
    assert result.details.lists[0].score == pytest.approx(1)


def test_win_stay_lose_shift():
    rng, rows = np.random.default_rng(0), []
    for episode in range(60):
        odds, arm = rng.random(2), rng.integers(2)
        for _ in range(40):
            reward = int(rng.random() < odds[arm])
            rows.append((episode, "AB"[arm], reward))
            arm = arm if reward else 1 - arm
    policy = policy_of(pl.DataFrame(rows, ["episode", "action", "reward"], orient="row"))
    assert policy.score > 0.98  # the first pull is a toss


def test_a_grudge_has_no_time_limit():
    ever = FLAG.shift(fill_value=False).cum_max().over("episode")
    result = ruled(made_up(steps=12, action=left_if(ever)))
    assert result.table["condition"][0].lstrip("!") == "O[1,inf] flag"
    assert result.details.leave_nothing


def test_a_controllers_derivative_term():
    rate = X - X.shift().over("episode")
    frame = made_up(action=lambda _: (X + 2 * rate).fill_null(0) - Y)
    result = ruled(smtl.load(frame, observed="before"))
    assert result.details.lists[0].score == pytest.approx(1)
    assert "prev(x)" in result.table["action"][-1]


@pytest.mark.parametrize("seed", [1, 3, 15, 19, 42])
def test_a_list_drawn_by_lot_is_recovered(seed):
    """Among them small rules with memory under slips, and lists that a greedy start spoils."""
    assert planted_lists.trial(seed).is_recovered


@pytest.mark.parametrize("seed", range(6))
def test_a_list_of_amounts_drawn_by_lot_is_recovered(seed):
    assert planted_lists.trial_of_amounts(seed).is_recovered


def test_a_toss_between_two_choices_gets_no_rule():
    result = ruled(ROOT / "tests/cases/findings/bands.csv.gz")
    assert len(result.table) == 2


def test_a_softmax_policys_weights_come_back():
    frame = made_up(200, 80, action=lambda lots: left_if(lots < 1 / (1 + (-X - Y / 2).exp()))(None))
    weight = re.fullmatch(r"x \+ ([\d.]+) \* y [<>]=? 0", ruled(frame).table["condition"][0])[1]
    assert float(weight) == pytest.approx(0.5, abs=0.04)


def test_a_black_box_that_halves_the_errors_does_better():
    frame = made_up(200, action=lambda _: X + pl.when(FLAG).then(0.3).otherwise(0))
    result = ruled(frame, "with size = 1")
    assert 0.98 < result.details.lists[0].score < 0.99
    assert result.notes[0].startswith("The black box does better")
