"""`rules` says what an agent works out in the terms that its author would use."""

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
}


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.__name__)
def test_its_own_rules_come_back_and_run(agent):
    session, (size, words) = smtl.Session(t=everyday.log_of(agent)), AGENTS[agent]
    (result,) = session.execute("rules on t as policy")
    assert result.details.lists[0].score > 0.995
    assert len(result.table) == size
    assert words in " ".join(result.table["english"])
    agrees = (
        "abs(action - policy) < 0.001" if "about" in words or "±" in words else "action = policy"
    )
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
