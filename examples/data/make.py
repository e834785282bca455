"""Writes the logs of a small delivery robot, for the manual's examples.

The scripted robot waits at obstacles, and charges until it is nearly full once its battery is low.
Its retrained checkpoint has one flaw: near the goal, it drives through obstacles.
"""

import csv
import random
from pathlib import Path

ACTIONS = ["move", "wait", "charge"]
COLUMNS = ["episode", "step", "battery", "distance", "obstacle", "status", "action"]


def scripted(rng, battery, distance, obstacle, last):
    if rng.random() < 0.03:
        return rng.choice(ACTIONS)
    if battery < 25 or (last == "charge" and battery < 80):
        return "charge"
    return "wait" if obstacle else "move"


def retrained(rng, battery, distance, obstacle, last):
    return scripted(rng, battery, distance, obstacle and distance > 8, last)


def aimless(rng, battery, distance, obstacle, last):
    return rng.choice(ACTIONS)


def episode(rng, policy):
    battery, distance, action = rng.randint(30, 90), rng.randint(12, 20), None
    for step in range(40):
        obstacle = rng.random() < 0.2
        action = policy(rng, battery, distance, obstacle, action)
        yield step, battery, distance, int(obstacle), "driving", action
        battery = min(100, battery + {"move": -6, "wait": -1, "charge": 8}[action])
        distance -= action == "move"
        crashed = obstacle and action == "move" and rng.random() < 0.25
        if crashed or distance == 0 or battery <= 0:
            break
    status = "crashed" if crashed else "stranded" if distance else "delivered"
    yield step + 1, max(battery, 0), distance, 0, status, ""


AGENTS = {"agent": scripted, "random": aimless, "checkpoints/retrained": retrained}

if __name__ == "__main__":
    for name, policy in AGENTS.items():
        rng = random.Random(name)
        with (Path(__file__).parent / f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(COLUMNS)
            writer.writerows((i, *row) for i in range(100) for row in episode(rng, policy))
