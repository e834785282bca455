"""`rules` says what an agent works out in the terms that its author would use."""

import math

import numpy as np
import pytest

import smtl
from tests.zoo import everyday

# For each agent, its number of rules, and what one of the list's sentences must say.
AGENTS = {
    everyday.shortest_queue: (4, "queue_a <= min(queue_b, queue_c, queue_d), it chooses a"),
    everyday.chaser: (4, "abs(prey_x - x)"),
    everyday.three_strikes: (2, "failed is on now and for the last 2 steps"),
    everyday.trend_follower: (2, "the mean price"),
    everyday.weekly_inspector: (3, "step is 0, 7, 14 and so on"),
    everyday.power_limiter: (2, "volts * amps"),
    everyday.autoscaler: (2, "load / servers > 150"),
    everyday.router: (2, "it chooses the same as topic"),
    everyday.base_stock: (2, "sets action to about 50 - "),
    everyday.dead_band: (2, "-0.8 * error, within ±2"),
    everyday.three_hints: (2, "its action was hint in at most 2 steps before"),
    everyday.stair_light: (3, "up"),
    everyday.stop_loss: (2, "past_highest(price) - price"),
    everyday.budget_keeper: (2, "the total size"),
    everyday.pi_controller: (1, "sets action to about -0.8 * error - 0.1 * past_sum(error)"),
    everyday.lane_keeper: (1, "sets action to about -heading - 2 * (offset / speed)"),
    everyday.credit_scorer: (2, "income - 0.8 * debt + 0.7 * score"),
    everyday.video_player: (2, "the mean bandwidth over the 7 steps"),
    everyday.lift: (3, "target"),
    everyday.rate_limited_client: (2, "When status is 429"),
    everyday.seat_pricer: (3, "days_left"),
    everyday.congestion_window: (3, "lost is true, it sets action to about 0.5 * prev(action)"),
    everyday.smoother: (2, "about 0.8 * prev(action) + 0.2 * reading"),
    everyday.late_follower: (2, "about 1.5 * prev(demand)"),
    everyday.annealing_schedule: (1, "about 2 - 0.03 * step()"),
    everyday.drag_feeder: (1, "about 3 * slope + 0.02 * speed ^ 2"),
}


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.__name__)
def test_its_own_rules_come_back_and_run(agent):
    session, (size, words) = smtl.Session(t=everyday.log_of(agent)), AGENTS[agent]
    (result,) = session.execute("rules on t as policy")
    assert result.details.lists[0].score > 0.995
    assert len(result.table) == size
    assert words in " ".join(result.table["english"])
    is_amount = "sets action to" in result.table["english"][0]
    agrees = "abs(action - policy) < 0.001" if is_amount else "action = policy"
    assert session.run(f"check {agrees} on t per step")["p"][0] > 0.995


def test_an_echo_is_drawn(tmp_path):
    path = tmp_path / "rules.png"
    smtl.Session(t=everyday.log_of(everyday.router)).run(f'rules on t into "{path.as_posix()}"')
    assert path.read_bytes().startswith(b"\x89PNG")


def test_rules_that_give_one_action_show_how_they_differ():
    def mostly_waits(rng):
        for alarm in (rng.random(60) < 0.3).tolist():
            yield {"alarm": alarm, "action": "fire" if rng.random() < 0.08 * alarm else "wait"}

    (result,) = smtl.Session(t=everyday.log_of(mostly_waits)).execute("rules on t")
    assert ", fire " in str(result)


@pytest.mark.parametrize("share", [0.01, 0.3])
@pytest.mark.parametrize("nothing", [math.inf, -math.inf, None])
def test_a_sensor_with_nothing_in_range_gets_a_rule_and_stays_in_the_formula(nothing, share):
    def follower(rng):
        for gap, speed in rng.uniform(1, 50, (40, 2)).tolist():
            is_clear = rng.random() < share
            push = (30 if is_clear else gap / 2) - 0.2 * speed
            yield {"gap": nothing if is_clear else gap, "speed": speed, "action": push}

    table = smtl.Session(t=everyday.log_of(follower)).run("rules on t")
    assert set(table["action"]) == {"0.5 * gap - 0.2 * speed", "30 - 0.2 * speed"}
    assert len(table["condition"][0]) <= len("!missing(gap)")


def test_a_few_wild_amounts_do_not_hide_the_formula_of_the_others():
    def glitching(rng):
        for x in rng.normal(size=50).tolist():
            yield {"x": x, "action": 2 * x + (rng.random() < 0.02) * rng.normal(0, 20)}

    (result,) = smtl.Session(t=everyday.log_of(glitching)).execute("rules on t")
    (policy,) = result.details.lists
    steps = policy.traces.to_frame()
    share = ((steps["action"] - 2 * steps["x"]).abs() <= policy.near.bound).mean()
    assert result.table["action"].to_list() == ["2 * x"]
    assert policy.near.bound < 0.01
    assert f"At {share:.0%} of the steps the error is at most {policy.near.bound:g}." in str(result)


def test_an_amount_that_only_wanders_gets_no_formula():
    def wanderer(rng):
        push = 0
        for x in rng.normal(size=50).tolist():
            yield {"x": x, "action": (push := 0.9 * push + rng.normal())}

    (result,) = smtl.Session(t=everyday.log_of(wanderer)).execute("rules on t")
    assert result.table["action"].to_list() == ["0"]
    assert "It follows its own past" in str(result)


@pytest.mark.parametrize("seed", range(3))
def test_a_networks_list_has_no_rule_for_a_sliver(seed):
    rng = np.random.default_rng(seed)
    inner, outer = rng.normal(size=(3, 8)) / 2, rng.normal(size=(8, 3))

    def network(rng):
        for state in rng.normal(size=(100, 3)):
            choice = (np.tanh(state @ inner) @ outer).argmax()
            yield dict(zip("xyz", state.tolist(), strict=True)) | {"action": "abc"[choice]}

    (result,) = smtl.Session(t=everyday.log_of(network)).execute("rules on t")
    assert result.details.lists[0].score > 0.9
    assert result.table["share"].min() > 0.004


@pytest.mark.parametrize(
    ("starts_on", "latch"), [(False, "temp > 22 S temp > 28"), (True, "temp <= 28 S temp <= 22")]
)
def test_a_latch_is_found_under_slips_whichever_way_it_starts(starts_on, latch):
    def fan(rng):
        temp, is_on = rng.uniform(20, 28), starts_on
        for _ in range(60):
            is_on = temp > 28 or (is_on and temp > 22)
            cools = is_on if rng.random() > 0.1 else rng.random() < 0.5
            yield {"temp": temp, "action": "cool" if cools else "idle"}
            temp += rng.normal(0.4 - 0.9 * cools, 0.4)

    table = smtl.Session(t=everyday.log_of(fan)).run("rules on t")
    assert table["condition"].to_list() == [latch, "true"]
