"""Writes drives.csv: a made-up cruise controller, at five gains, told to go from 20 to 30 m/s."""

import csv
import random
from pathlib import Path

GAINS = (0.4, 0.8, 1.2, 1.6, 2.0)


def drive(gain, rng):
    """A proportional controller and an engine that lags. The logger's clock is uneven."""
    tenths, speed, push, lag = 0, 20.0, 0.0, rng.uniform(0.6, 1.2)
    while tenths <= 200:
        target = 30 if tenths >= 20 else 20
        yield tenths / 10, target, round(speed + rng.gauss(0, 0.02), 2), round(push, 2)
        for _ in range(rng.choice([2, 3, 4])):
            push += 0.1 * (max(-3, min(3, gain * (target - speed))) - push) / lag
            speed += 0.1 * push
            tenths += 1


if __name__ == "__main__":
    rng = random.Random(0)
    with Path(__file__).with_name("drives.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["trace", "gain", "time", "target", "speed", "acceleration"])
        for trace, gain in enumerate(gain for gain in GAINS for _ in range(6)):
            writer.writerows((trace, gain, *row) for row in drive(gain, rng))
