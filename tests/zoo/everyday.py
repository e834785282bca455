"""Agents of the kind that people write, each with something to work out before it chooses."""

import numpy as np
import polars as pl

TOPICS = ["billing", "sales", "legal", "people", "ops", "press", "security", "travel", "returns"]


def log_of(agent, episodes=80):
    rng = np.random.default_rng(1)
    rows = [{"episode": episode, **row} for episode in range(episodes) for row in agent(rng)]
    return pl.DataFrame(rows, infer_schema_length=None)


def shortest_queue(rng):
    queues = rng.integers(0, 6, 4)
    for _ in range(40):
        state = {f"queue_{name}": int(size) for name, size in zip("abcd", queues, strict=True)}
        yield state | {"action": "abcd"[queues.argmin()]}
        queues[queues.argmin()] += rng.integers(1, 5)
        queues = np.maximum(0, queues - (rng.random(4) < 0.6))


def chaser(rng):
    moves = {"east": (1, 0), "west": (-1, 0), "north": (0, 1), "south": (0, -1)}
    own, prey = rng.integers(0, 20, (2, 2))
    for _ in range(50):
        if (own == prey).all() or rng.random() < 0.1:
            prey = rng.integers(0, 20, 2)
        dx, dy = prey - own
        across, along = ("east" if dx > 0 else "west"), ("north" if dy > 0 else "south")
        action = across if abs(dx) > abs(dy) else along
        state = dict(zip(("x", "y", "prey_x", "prey_y"), map(int, (*own, *prey)), strict=True))
        yield state | {"action": action}
        own = own + moves[action]


def three_strikes(rng):
    strikes = 0
    for failed in (rng.random(40) < 0.5).tolist():
        strikes = strikes + 1 if failed else 0
        yield {"failed": failed, "action": "escalate" if strikes >= 3 else "retry"}


def trend_follower(rng):
    prices = (100 + rng.normal(size=60).cumsum()).tolist()
    for step, price in enumerate(prices):
        is_high = price > np.mean(prices[max(0, step - 9) : step + 1])
        yield {"price": price, "action": "long" if is_high else "flat"}


def weekly_inspector(rng):
    for step, wear in enumerate(rng.uniform(0, 8, 50).tolist()):
        yield {
            "wear": wear,
            "action": "inspect" if step % 7 == 0 else "mend" if wear > 6 else "run",
        }


def power_limiter(rng):
    for volts, amps in rng.uniform((1, 0.1), (24, 10), (40, 2)).tolist():
        yield {"volts": volts, "amps": amps, "action": "throttle" if volts * amps > 60 else "run"}


def autoscaler(rng):
    for _ in range(40):
        load, servers = rng.uniform(50, 900), int(rng.integers(1, 12))
        yield {
            "load": load,
            "servers": servers,
            "action": "add" if load / servers > 150 else "wait",
        }


def router(rng):
    for _ in range(30):
        topic, trust = str(rng.choice(TOPICS)), rng.random()
        yield {"topic": topic, "trust": trust, "action": "human" if trust < 0.2 else topic}


def base_stock(rng):
    stock, orders = 30, [0, 0]
    for _ in range(40):
        order = 50 - stock - sum(orders) if stock + sum(orders) < 35 else 0
        yield {"stock": stock, "on_order": sum(orders), "action": order}
        stock, orders = max(0, stock + orders[0] - int(rng.poisson(8))), [orders[1], order]


def dead_band(rng):
    error = 3 * rng.normal()
    for _ in range(60):
        push = 0.0 if abs(error) < 0.5 else float(np.clip(-0.8 * error, -2, 2))
        yield {"error": error, "action": push}
        error += 0.5 * push + 0.5 * rng.normal()


def three_hints(rng):
    left = 3
    for difficulty in rng.random(30).tolist():
        asks = difficulty > 0.7 and left > 0
        left -= asks
        yield {"difficulty": difficulty, "action": "hint" if asks else "answer"}


def stair_light(rng):
    for up, down in (rng.random((30, 2)) < 0.5).tolist():
        yield {"up": up, "down": down, "action": "on" if up != down else "off"}


def stop_loss(rng):
    prices = 100 + rng.normal(size=60).cumsum()
    for price, peak in zip(prices.tolist(), np.maximum.accumulate(prices), strict=True):
        yield {"price": price, "action": "sell" if price < peak - 4 else "hold"}


def budget_keeper(rng):
    spent = 0
    for cost in rng.uniform(0, 2, 30).tolist():
        yield {"size": cost, "action": "large" if spent < 15 else "small"}
        spent += cost


def pi_controller(rng):
    error, total = 3 * rng.normal(), 0
    for _ in range(60):
        total += error
        push = -0.8 * error - 0.1 * total
        yield {"error": error, "action": push}
        error += 0.4 * push + 0.3 * rng.normal()


def lane_keeper(rng):
    for offset, heading, speed in rng.uniform((-2, -0.3, 2), (2, 0.3, 20), (40, 3)).tolist():
        steer = -heading - 2 * offset / speed
        yield {"offset": offset, "heading": heading, "speed": speed, "action": steer}


def credit_scorer(rng):
    names, weights = (
        ["income", "debt", "age", "score", "tenure", "loans"],
        [1, -0.8, 0.3, 0.7, 0.4, -0.6],
    )
    for values in rng.normal(size=(60, 6)):
        state = dict(zip(names, values.tolist(), strict=True))
        yield state | {"action": "approve" if values @ weights > 0.2 else "deny"}


def lift(rng):
    floor, target = 0, int(rng.integers(12))
    for _ in range(50):
        yield {
            "floor": floor,
            "target": target,
            "action": ["open", "up", "down"][np.sign(target - floor)],
        }
        floor, target = (
            floor + int(np.sign(target - floor)),
            target if target != floor else int(rng.integers(12)),
        )


def video_player(rng):
    speeds = rng.lognormal(1, 0.5, 50)
    for step, speed in enumerate(speeds.tolist()):
        is_fast = speeds[max(0, step - 6) : step + 1].mean() > 3
        yield {"bandwidth": speed, "action": "sharp" if is_fast else "coarse"}


def seat_pricer(rng):
    for days in range(40, 0, -1):
        seats, rival = int(rng.integers(1, 80)), rng.uniform(80, 200)
        price = 1.2 * rival if seats < 15 else rival - 30 if days < 8 else 0.9 * rival + 10
        yield {"seats": seats, "days_left": days, "rival": rival, "action": price}


def congestion_window(rng):
    window = 10.0
    for step, lost in enumerate((rng.random(60) < 0.1).tolist()):
        window = (window / 2 if lost else window + 1) if step else window
        yield {"lost": lost, "action": window}


def smoother(rng):
    output = 0
    for reading in rng.normal(size=50).tolist():
        output = 0.8 * output + 0.2 * reading
        yield {"reading": reading, "action": output}


def late_follower(rng):
    before = 0
    for demand in rng.uniform(10, 90, 40).tolist():
        yield {"demand": demand, "action": 1.5 * before}
        before = demand


def annealing_schedule(rng):
    for step, loss in enumerate(rng.random(50).tolist()):
        yield {"loss": loss, "action": 2 - 0.03 * step}


def drag_feeder(rng):
    for speed, slope in rng.uniform((0, -1), (30, 1), (40, 2)).tolist():
        yield {"speed": speed, "slope": slope, "action": 0.02 * speed**2 + 3 * slope}


def rate_limited_client(rng):
    for status in rng.choice([200, 404, 429, 500, 503], 40).tolist():
        yield {"status": status, "action": "wait" if status == 429 else "go"}
