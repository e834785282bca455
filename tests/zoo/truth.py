"""What is true of the zoo's agents, for tests and benchmarks to hold findings against."""

import re

import numpy as np
import polars as pl

import smtl

# The columns that each policy reads.
READS = {
    "mountaincar": {"velocity"},
    "cartpole": {"angle", "spin"},
    "acrobot": {"spin2"},
    "pendulum": {"cos", "sin", "spin"},
    "lander": {"x", "y", "vx", "vy", "angle", "spin", "leg_left", "leg_right"},
    "blackjack": {"total", "dealer", "soft"},
    "taxi": {
        "row",
        "col",
        "passenger",
        "destination",
        "carrying",
        "at_passenger",
        "at_destination",
    },
    "doorkey": {"x", "y", "facing", "front", "has_key", "door_open"},
    "thermostat": {"temp"},
    "delayed": {"cue"},
}
VARIANTS = [agent + slips for agent in READS for slips in ("", "_eps")]
NOT_STATE = ("episode", "step", "action", "reward", "terminated", "truncated")


def responses(table):
    """The rows of `strategies` that say that the agent responds to something."""
    is_rule = pl.col("role").is_in(["condition", "policy", "delay", "avoidance"])
    return table.filter(is_rule, pl.col("feature") != "true")


def columns_in(features, traces):
    return {word for f in features for word in re.findall(r"\w+", f) if word in traces.columns}


def logged_late(frame):
    """The same episodes, as `obs, … = env.step(a); log(obs, a)` would have written them."""
    later = pl.exclude(NOT_STATE).shift(-1).over("episode")
    return frame.with_columns(later).filter(pl.col("action").is_not_null())


def plain_count(row, traces):
    """A response's occasions, the share that it follows, and that at other steps, step by step."""
    counts = np.zeros((2, 2), int)
    d, formulas = row["d"], (row["feature"], row["action"], "!missing(action)")
    for c, a, acts in zip(*(smtl.evaluate(f, traces) for f in formulas), strict=True):
        for t in np.flatnonzero(acts):
            if row["role"] == "condition" and c[t] and t and c[t - 1]:
                continue
            if row["role"] == "condition":
                follows = a[t + 1 : t + 2 + d].sum() >= row["r"] * (d + 1) - 1e-9
            elif row["role"] == "delay":
                follows = t + d < len(a) and a[t + d]
            else:
                follows = a[t] != (row["role"] == "avoidance")
            counts[int(c[t])] += follows, 1
    return counts[1, 1], counts[1, 0] / counts[1, 1], counts[0, 0] / counts[0, 1]
