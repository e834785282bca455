"""How often `strategies` finds something in nothing, and how often `infer` finds what was planted.

python -m benchmarks.trust [calibration] [power]
"""

import logging
import sys

import numpy as np

import smtl
from tests.analysis import planted
from tests.support import DATA

SPLITS, SEEDS = 200, 100
RANDOM_CARTPOLE = DATA / "rl-episodes/agilerl-cartpole/cartpole_random_v1.1.0.h5"
PAPER_CLUSTERS = 'cluster a by sgt(features("action")), counts(features("observation_*")) as groups'
AGAINST_HALF = {
    "against the other half": "strategies on a against b",
    "the same, after the default `cluster`": (
        "cluster a as groups with actions = {{action}}; strategies on groups against b"
    ),
    "the same, after the paper's `cluster`": PAPER_CLUSTERS + "; strategies on groups against b",
    "against `shifted`": "strategies on a",
    "the same, after the default `cluster` ": (
        "cluster a as groups with actions = {{action}}; strategies on groups"
    ),
    "the same, after the paper's `cluster` ": PAPER_CLUSTERS + "; strategies on groups",
    "the paper's method, against the other half": (
        'strategies on groups against b with method = "paper"'
    ),
}


def reports_anything(session, script, seed):
    last = script.rsplit(";", 1)[-1]
    *_, result = session.execute(
        f"{script.format()}{',' if 'with' in last else ' with'} seed = {seed}"
    )
    return bool(len(result.table) or (result.preface and len(result.preface.table)))


def calibration():
    episodes, found = smtl.load(RANDOM_CARTPOLE), dict.fromkeys(AGAINST_HALF, 0)
    for seed in range(SPLITS):
        session = smtl.Session(all=episodes)
        session.run(f"let a = sample(all, 0.5, seed = {seed}); let b = all except a")
        for label, script in AGAINST_HALF.items():
            found[label] += reports_anything(session, script, seed)
    for label, count in found.items():
        print(f"random CartPole, {label.strip()}: something in {count} of {SPLITS} splits")

    independent = 0
    for seed in range(SPLITS):
        session = planted.session_of(
            planted.names(4, 3), a=planted.noise(np.random.default_rng(seed), 500)
        )
        independent += reports_anything(session, "strategies on a with actions = acts", seed)
    print(f"noise with lasting actions, against `shifted`: something in {independent} of {SPLITS}")


def power():
    """60 literals, 28 actions and the template's 60 pairs of d and r: 100,800 candidates."""
    columns, first = planted.names(30, 28), 0
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        agent, baseline = (
            planted.brief(rng, planted.noise(rng, 500, 30, 28, (60, 250)), 30) for _ in "ab"
        )
        condition, action = rng.integers(30), rng.integers(28)
        planted.plant(rng, agent, 0.3, condition, 30 + action)
        session = planted.session_of(columns, agent=agent, baseline=baseline)
        search = (
            "infer condition_action for C in literals(conds), A in acts on agent against baseline"
        )
        row = session.run(f"{search} with seed = {seed}").row(0, named=True)
        first += (row["C"], row["A"]) == (f"c{condition}", f"a{action}") and row["p_value"] < 0.01
    print(f"the planted tactic is first, with p_value below 0.01, in {first} of {SEEDS} seeds")


if __name__ == "__main__":
    logging.getLogger("smtl").setLevel(logging.ERROR)
    for name in sys.argv[1:] or ["calibration", "power"]:
        {"calibration": calibration, "power": power}[name]()
