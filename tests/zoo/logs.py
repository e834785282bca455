"""Small logs of the kinds that people keep. Each function yields the rows of one episode."""

import numpy as np
import polars as pl


def log_of(episode, episodes=100, seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        {"episode": number, "step": step, **row}
        for number in range(episodes)
        for step, row in enumerate(episode(rng))
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def day(rng, hours=72):
    """From any hour on: the hour, and a temperature that follows it."""
    for hour in (rng.integers(24) + np.arange(hours)) % 24:
        yield hour, 15 + 8 * np.sin(hour / 24 * 2 * np.pi) + rng.normal()


# These never read the state.


def timer(rng):
    for hour, temp in day(rng):
        yield {"temp": temp, "action": "on" if (6 <= hour < 18) ^ (rng.random() < 0.05) else "off"}


def timed_calls(rng):
    for _ in range(30):
        action, usual = pick(rng, ("cache", 2), ("db", 30), ("api", 200))
        yield {"queue": rng.normal(), "action": action, "latency_ms": usual * rng.lognormal(0, 0.3)}


def step_info(rng):
    for _ in range(30):
        effort = rng.integers(3)
        info = {"info.energy": effort + rng.normal() / 3, "info.fell": rng.random() < effort / 3}
        yield {"x": rng.normal(), "action": effort, **info}


def flat_tools(rng):
    for _ in range(rng.integers(4, 20)):
        tool, tokens = pick(rng, ("search", 300), ("read", 2000), ("test", 50))
        yield {
            "load": rng.random(),
            "tool": tool,
            "path": pick(rng, "a.py", "b.py") if tool == "read" else None,
            "output_tokens": int(tokens * rng.lognormal(0, 0.4)),
            "exit_code": int(tool == "test" and rng.random() < 0.6),
        }


def padded(rng):
    length = rng.integers(10, 40)
    for is_real in np.arange(40) < length:
        x, y = rng.normal(5, 1, 2) * is_real
        yield {"x": x, "y": y, "action": rng.integers(3) * is_real}


def autoreset(rng):
    """A jump may end it. The row after the end has an action that the environment ignores."""
    is_over = False
    while not is_over:
        action = pick(rng, "walk", "duck", "jump")
        is_over = action == "jump" and rng.random() < 0.3
        yield {"x": rng.normal(), "action": action, "terminated": is_over}
    yield {"x": rng.normal(), "action": pick(rng, "walk", "duck", "jump"), "terminated": False}


def summed_up(rng):
    actions = rng.choice(["edit", "read", "test"], rng.integers(3, 9))
    for action in actions:
        yield {"x": rng.normal(), "action": action, "edits": (actions == "edit").sum()}


def flight(rng):
    """A timed climb, cruise and descent, at any rate of climb."""
    alt, rate = 0, rng.uniform(0.7, 1.3)
    for action, sign, steps in ("climb", 1, 10), ("cruise", 0, 20), ("descend", -1, 10):
        for _ in range(steps + rng.integers(-3, 4)):
            yield {"alt": alt, "action": action}
            alt += sign * rate + 0.02 * rng.normal()


def two_agents(rng):
    agent, health, boldness = pick(rng, ("red", 100, 0.85), ("blue", 50, 0.15))
    for _ in range(30):
        action = "attack" if rng.random() < boldness else "defend"
        yield {"agent": agent, "health": rng.normal(health, 5), "action": action}


def cliff(rng):
    x = 0
    while abs(x) < 4:
        move = pick(rng, -1, 1)
        yield {"x": x, "action": move, "reward": int(x + move == 4)}
        x += move
    yield {"x": x}


def smoothed(rng):
    """Filtered noise drives a joint, which so holds the last action."""
    target = 0
    for _ in range(50):
        joint, target = target + 0.01 * rng.normal(), 0.8 * target + 0.2 * rng.uniform(-1, 1)
        yield {"joint": joint, "action": target}


def reseeded(rng):
    """One of four seeds, with a noisy sensor. Late in the episode it goes its own way."""
    seeded, parting = np.random.default_rng(rng.integers(4)), rng.integers(25, 40)
    for step in range(40):
        source = seeded if step < parting else rng
        yield {"x": source.normal() + 0.01 * rng.normal(), "action": pick(source, "left", "right")}


BLIND = [timer, timed_calls, step_info, flat_tools, padded, autoreset, summed_up]
BLIND += [flight, two_agents, cliff, smoothed]

# These look much the same, and do.


def cooler(rng):
    for _, temp in day(rng):
        yield {"temp": temp, "action": "on" if (temp > 18) ^ (rng.random() < 0.03) else "off"}


def crossing(rng):
    for green in (rng.integers(20) + np.arange(80)) % 20 < 10:
        yield {"green": green, "action": "go" if green ^ (rng.random() < 0.05) else "stop"}


def exact_thermostat(rng):
    temp, is_on = rng.uniform(18, 22), rng.random() < 0.5
    for _ in range(150):
        is_on = temp < 18 or (is_on and temp <= 22)
        yield {"temp": temp, "action": "heat" if is_on else "off"}
        temp += is_on - 0.5 + 0.003 * rng.normal()


def autoscaler(rng):
    replicas, load = 3, rng.uniform(2, 6)
    for _ in range(60):
        load = max(0.5, load + 0.5 * rng.normal())
        latency = 120 * load / replicas * rng.lognormal(0, 0.1)
        change = 1 if latency > 200 else -(latency < 80 and replicas > 1)
        yield {"latency_ms": latency, "action": change}
        replicas += change


def edge_triggered(rng):
    flag, x = False, 0
    for _ in range(40):
        was, flag, x = flag, rng.random() < 0.4, 0.9 * x + rng.normal()
        yield {"flag": flag, "x": x, "action": "B" if was and not flag else "C" if x < 0 else "A"}


def backoff(rng):
    """It waits two steps after a send that failed."""
    pause = 0
    for _ in range(40):
        error = not pause and rng.random() < 0.3
        yield {"queue": rng.normal(), "action": "wait" if pause else "send", "error": error}
        pause = 2 if error else max(0, pause - 1)


def repairs(rng):
    """It edits until the tests pass, and is then marked. Each of 25 tasks comes several times."""
    task, calls = rng.integers(25), [("read", False)]
    for _ in range(4):
        passed = rng.random() < (0.6, 0.1)[task % 2]
        calls += [("edit", False), ("test", not passed)]
        if passed:
            break
    facts = {
        "task_id": task % 2,
        "repository": f"project {task}",
        "expected_hash": "ab"[task % 2],
        "base": ("9fceb02d0a", "e83c516331")[task % 2],
        "reward": int(passed),
        "judge_score": passed + rng.normal() / 2,
        "turns": len(calls) + 1,
        "total_cost": len(calls) * rng.lognormal(0, 0.1),
        "hard": task % 2 == 1,
    }
    for tool, error in [*calls, ("submit" if passed else "give_up", False)]:
        yield {"tool": tool, "error": error, **facts}


READERS = {
    cooler: "temp",
    crossing: "green",
    exact_thermostat: "temp",
    autoscaler: "latency_ms",
    edge_triggered: "x",
    repairs: "error",
}
