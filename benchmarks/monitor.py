"""The monitor's time for a step, and whether it depends on the window."""

import random
import time

from smtl.monitor import StepMonitor

STEPS = 50_000
FORMULAS = [
    "c -> F[0,{}] g",
    "a U[1,{}] g",
    "G[0,{};0.9] a",
    "G[0,{};0.9](a given c)",
    "a U[0,{};0.9] g",
    "H[0,{};0.9] a",
    "a S[0,{};0.9] g",
]


def microseconds(formula, rows):
    monitor, start = StepMonitor(formula), time.process_time()
    for row in rows:
        monitor.step(row)
    monitor.finish()
    return (time.process_time() - start) / len(rows) * 1e6


def main():
    rng, shares = random.Random(0), {"a": 0.9, "c": 0.3, "g": 0.0002}
    rows = [{name: rng.random() < p for name, p in shares.items()} for _ in range(STEPS)]
    print(f"The verdict at each of {STEPS:,} steps: a window of 10, and one of 10,000 against it")
    for formula in FORMULAS:
        narrow, wide = (microseconds(formula.format(width), rows) for width in (10, 10_000))
        print(f"  {formula.format('w'):26} {narrow:5.1f} µs a step  {wide / narrow:5.2f} ×")


if __name__ == "__main__":
    main()
