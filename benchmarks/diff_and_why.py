"""How often `diff` and `why` report something that is not there, and their time beside `rules`'.

python -m benchmarks.diff_and_why [false_alarms [SEEDS] | times]
"""

import sys
import time
from collections import Counter

import numpy as np
import polars as pl

import smtl
from tests.zoo import zoo

EPISODES = 50  # on each side
# For each agent, a number at the first step by which the second set starts from other states.
STARTS = {
    "cartpole": "angle",
    "thermostat_eps": "outside",
    "lander": "vx",
    "taxi": "row",
    "pendulum": "cos",
}


def episodes_of(frame, chosen):
    return frame.filter(pl.col("episode").is_in(chosen.tolist()))


def reports(statement, **sets):
    return not smtl.Session(**sets).run(statement).is_empty()


def false_alarms(seeds=100):
    """Each seed draws its episodes from one log of the agent. The agents take turns."""
    cases = "diff, same starts", "diff, other starts", "why, failures by a coin"
    counts = {case: Counter() for case in cases}
    for seed in range(seeds):
        name, start = list(STARTS.items())[seed % len(STARTS)]
        frame, rng = pl.read_parquet(zoo(name)), np.random.default_rng(seed)
        firsts = frame.filter(step=0)
        ids = firsts["episode"].to_numpy()
        value = firsts[start].to_numpy()
        shifted = np.argsort((value - value.mean()) / value.std() + 0.5 * rng.normal(size=len(ids)))
        orders = rng.permutation(ids), ids[shifted]
        for case, order in zip(counts, orders, strict=False):
            old, new = (episodes_of(frame, part) for part in (order[:EPISODES], order[-EPISODES:]))
            counts[case][name] += reports("diff new against old", new=new, old=old)
        losers = rng.permutation(ids)[: len(ids) // 3].tolist()
        failed = pl.col("episode").is_last_distinct() & pl.col("episode").is_in(losers)
        some = episodes_of(frame, rng.permutation(ids)[: 2 * EPISODES]).with_columns(failed=failed)
        counts[cases[2]][name] += reports("why F failed on t", t=some)
    for case, count in counts.items():
        print(f"{case}: {count.total()} of {seeds}", dict(+count))


def times():
    """Processor time on about 100,000 steps in all: the least of three runs."""
    cases = {
        "lander": ("lander_bug", 250, "lander", 200, "F(reward = -100)"),
        "thermostat": ("thermostat_b", 500, "thermostat", 500, "sum(reward) < -130"),
        "cartpole": ("cartpole_b", 250, "cartpole", 250, "F(abs(x) > 0.5)"),
    }
    for case, (new, count, old, old_count, failure) in cases.items():
        session = smtl.Session(
            new=zoo(new, episodes=count),
            old=zoo(old, episodes=old_count),
            t=zoo(new, episodes=count + old_count),
        )
        spent = []
        for statement in ("rules on t", "diff new against old", f"why {failure} on t"):
            runs = []
            for _ in range(3):
                start = time.process_time()
                session.run(statement)
                runs.append(time.process_time() - start)
            spent.append(min(runs))
        steps = session.sets["t"].traces.steps
        print(f"{case}, {steps:,} steps: rules {spent[0]:.2f} s", end="; ")
        print(f"diff {spent[1] / spent[0]:.1f} times that, why {spent[2] / spent[0]:.1f}")


if __name__ == "__main__":
    if sys.argv[1:2] != ["times"]:
        false_alarms(*map(int, sys.argv[2:]))
    if sys.argv[1:2] != ["false_alarms"]:
        times()
