"""How often `rules` recovers a list drawn by lot.

python -m benchmarks.planted_lists [FIRST_SEED COUNT]
"""

import sys

import numpy as np

from tests.zoo.planted_lists import trial, trial_of_amounts


def report(trial, first, count):
    trials = [trial(seed) for seed in range(first, first + count)]
    for seed, each in enumerate(trials, first):
        if not each.is_recovered:
            print(f"seed {seed}, {each.lag:.1f} points behind")
            print("  planted", " | ".join(each.planted), "\n  found  ", " | ".join(each.found))
    lags, recovered = [each.lag for each in trials], sum(each.is_recovered for each in trials)
    print(
        f"{recovered} of {count} recovered; points behind: {np.mean(lags):.2f}, to {max(lags):.1f}"
    )


def main(first=1000, count=100):
    for title, each in (("Choices", trial), ("Amounts", trial_of_amounts)):
        print(title)
        report(each, first, count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
