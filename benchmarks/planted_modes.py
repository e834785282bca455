"""How well each way of clustering recovers planted modes, and keeps one group without them.

python -m benchmarks.planted_modes [SEEDS [TRACES]]      prints the figures behind docs/accuracy.md
"""

import logging
import sys

import numpy as np
from sklearn.metrics import adjusted_rand_score

import smtl
from tests.analysis.clustering.held_out import HELD_OUT
from tests.analysis.clustering.planted import FAMILIES

FIRST_SEED = 1000  # the method was designed on seeds below this
METHODS = {
    "default": 'as groups with actions = features("action")',
    "`sgt`, `counts`": 'by sgt(features("action")), counts(features("c*")) as groups',
    "`pairs`, `counts`": 'by pairs(features("action")), counts(features("c*")) as groups',
}


def trial(family, seed, count):
    """For each method: its Rand index, whether k is right, and how often `assign` agrees."""
    traces, modes = family.draw(seed, count)
    session, found = smtl.Session(runs=traces), []
    for method in METHODS.values():
        session.run(f"cluster runs {method}")
        groups = session.sets["groups"]
        agreement = np.mean(groups.clustering.assign(traces) == groups.membership)
        is_right = len(groups.keys) == len(set(modes))
        found.append((adjusted_rand_score(modes, groups.membership), is_right, agreement))
    return found


def main(seeds=20, count=300):
    logging.disable(logging.WARNING)
    agreements = []
    for title, families in (("Designed on", FAMILIES), ("Held out", HELD_OUT)):
        print(f"\n| {title} | Modes | {' | '.join(METHODS)} |\n{'|---' * (2 + len(METHODS))}|")
        for name, family in families.items():
            trials = np.array([trial(family, FIRST_SEED + i, count) for i in range(seeds)])
            indices, right, agreement = trials.T
            agreements.append(agreement)
            if len(family.shares) > 1:
                cells = [f"{each.mean():z.2f} ({each.min():z.2f})" for each in indices]
            else:
                cells = [f"one group in {each.sum():.0f} of {seeds}" for each in right]
            print(f"| {name} | {len(family.shares)} | {' | '.join(cells)} |", flush=True)
    for method, each in zip(METHODS, np.hstack(agreements), strict=True):
        print(f"{method}: assign agrees on {each.mean():.1%} of traces, at worst {each.min():.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
