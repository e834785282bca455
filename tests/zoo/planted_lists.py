"""Agents that follow a list drawn by lot.

A list has 2 to 6 rules of 1 to 3 tests on 12 drifting columns, and is followed for 100 episodes of
100 steps; every second agent slips at a tenth of them. It counts as recovered if `rules` comes
within half a point of it on unseen episodes, reads no other column, and has at most one rule more.

Others set an amount, by a constant or a formula of up to three terms for each of 2 to 5 rules. In
turn they are exact, noisy, and wild at 3% of the steps. Their lists count as recovered if they have
no rule more, and come within a hundredth of the variance of the planted amounts.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.signal import lfilter

import smtl
from smtl.engine.rows import column_of
from smtl.semantics.domains import columns_of

EPISODES, STEPS, ACTIONS = 100, 100, 4


def world(rng):
    def drift(memory):
        noise = rng.normal(size=(EPISODES, 50 + STEPS))
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)[:, 50:].ravel()

    columns = {f"x{i}": drift(rng.choice([0.5, 0.9])).round(4) for i in range(5)}
    columns |= {f"n{i}": np.rint(6 + 3 * drift(0.8)).clip(0, 12).astype(int) for i in range(2)}
    columns |= {f"flag{i}": drift(0.6) > rng.uniform(0, 1.2) for i in range(3)}
    for i in range(2):
        columns[f"tag{i}"] = np.array(list("abcde"))[(drift(0.9) * 2).astype(int) % 5]
    return pl.DataFrame({"episode": np.arange(EPISODES).repeat(STEPS), **columns})


def draw_test(rng):
    x, y = (f"x{i}" for i in rng.choice(5, 2, replace=False))
    whole, flag, tag = f"n{rng.integers(2)}", f"flag{rng.integers(3)}", f"tag{rng.integers(2)}"
    side, cut, low = rng.choice(["<", ">"]), round(rng.normal(0, 0.6), 1), rng.integers(3, 8)
    first, second = rng.choice(list("abcde"), 2, replace=False)
    plain = [f"{x} {side} {cut}", f"{whole} {side} {low}", rng.choice([flag, f"!{flag}"])]
    others = [
        f'{tag} = "{first}"',
        f'{tag} in {{"{first}", "{second}"}}',
        f"{whole} in {{{low}..{low + 3}}}",
        f"{x} > {y}",
        f"{x} + {round(rng.uniform(0.3, 0.9), 1)} * {y} {side} {cut}",
        rng.choice([f"O[{low - 2},{low - 2}] {flag}", f"O[1,3] {flag}"]),
    ]
    return str(rng.choice([*plain, *plain, *others]))


def draw_list(rng, frame, most):
    """Its conditions, and at each step the place of the first that holds, or -1."""
    traces, wanted = smtl.load(frame), rng.integers(1, most + 1)
    planned, conditions = np.full(len(frame), -1), []
    for _ in range(200):
        condition = " & ".join(draw_test(rng) for _ in range(rng.integers(1, 4)))
        takes = np.concatenate(smtl.evaluate(condition, traces)) & (planned < 0)
        if 0.03 < takes.mean() < (planned < 0).mean() / 2 and len(conditions) < wanted:
            planned[takes] = len(conditions)
            conditions.append(condition)
    return conditions, planned


def agent(seed):
    """Its log, its conditions, and whether it followed them at each step."""
    rng = np.random.default_rng(seed)
    frame = world(rng)
    conditions, places = draw_list(rng, frame, 5)
    planned = np.where(places < 0, 0, 1 + places % (ACTIONS - 1))
    slips = rng.random(len(frame)) < 0.1 * (seed % 2)
    done = np.where(slips, rng.integers(ACTIONS, size=len(frame)), planned)
    return frame.with_columns(action=np.array(list("ABCD"))[done]), conditions, done == planned


def draw_formula(rng):
    names = rng.choice(["x0", "x1", "x2", "x3", "x4", "n0"], rng.integers(4), replace=False)
    weights = rng.choice([-2, -1, -0.5, 0.5, 1, 1.5], len(names)) / np.where(names == "n0", 5, 1)
    terms = (f"{weight:g} * {name}" for weight, name in zip(weights, names, strict=True))
    return " + ".join([*terms, str(rng.integers(-3, 4))])


def setter(seed):
    """Its log, its rules in words, and the amounts that they give."""
    rng = np.random.default_rng(seed)
    frame = world(rng)
    conditions, places = draw_list(rng, frame, 4)
    formulas, traces = [draw_formula(rng) for _ in range(len(conditions) + 1)], smtl.load(frame)
    amounts = np.array([column_of(traces, smtl.parse(f)).floats() for f in formulas])
    planned = amounts[places, np.arange(len(frame))]
    done = planned + rng.normal(0, 0.2 if seed % 3 == 1 else 1e-5, len(frame))
    done += (rng.random(len(frame)) < 0.03 * (seed % 3 == 2)) * rng.normal(0, 10, len(frame))
    rules = [f"{c}: {f}" for c, f in zip([*conditions, "true"], formulas, strict=True)]
    return frame.with_columns(action=done.round(3)), rules, planned


@dataclass(frozen=True)
class Trial:
    planted: list
    found: list
    lag: float  # in points
    is_recovered: bool


def learned(traces):
    """The result, its list, and the steps that scored it."""
    (result,) = smtl.Session(t=traces).execute("rules on t")
    (policy,) = result.details.lists
    return result, policy, traces.at_each_step(traces.positions_in(policy.traces) >= 0)


def trial(seed):
    frame, conditions, follows = agent(seed)
    result, policy, unseen = learned(smtl.load(frame))
    lag, found = 100 * (follows[unseen].mean() - policy.score), result.table["condition"].to_list()
    is_plain = set(columns_of(policy.value())) <= set(columns_of(*map(smtl.parse, conditions)))
    return Trial(
        conditions, found, lag, lag <= 0.5 and is_plain and len(found) <= len(conditions) + 2
    )


def trial_of_amounts(seed):
    frame, rules, planned = setter(seed)
    result, policy, unseen = learned(traces := smtl.load(frame))
    given = column_of(traces, policy.value()).floats()
    lag = 100 * ((given - planned)[unseen] ** 2).mean() / planned.var()
    found = [f"{c}: {f}" for c, f in result.table.select("condition", "action").rows()]
    return Trial(rules, found, lag, lag <= 1 and len(found) <= len(rules))
