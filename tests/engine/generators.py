"""Seeded random formulas over the whole language, and traces with a clock and ids."""

import random

import numpy as np
import polars as pl

import smtl
from tests.strategies import SCHEMA, random_trace

TICKS = [0, 0.1, 0.1, 0.2, 0.5, 1.3]
IDS = ["p", "q", "r", "s", "t"]


def trace(rng, length, ticks=TICKS, missing=0.1):
    """`random_trace`, with `time`, a label `id` and a number `key`."""
    rows = random_trace(np.random.default_rng(rng.getrandbits(32)), length, missing)
    time, sparse = rng.choice([0, 7.3]), rng.choice([0, 0.7])
    for row in rows:
        time = round(time + rng.choice(ticks), 1)
        row["time"] = float(time)
        row["id"] = "" if rng.random() < sparse else rng.choice(IDS)
        row["key"] = None if rng.random() < missing / 2 else float(rng.randrange(5))
    return rows


def frame(traces):
    rows = [{"trace": i, **row} for i, trace in enumerate(traces) for row in trace]
    extra = {"time": pl.Float64, "id": pl.String, "key": pl.Float64}
    table = pl.DataFrame(rows, {"trace": pl.Int64, **SCHEMA, **extra})
    return table.with_columns(pl.col("k", "id").replace("", None))


def loaded(traces):
    return smtl.load(frame(traces), trace="trace")


class Formulas:
    """`timed` is the share of windows that are on the clock."""

    def __init__(self, seed, timed=0.5, rates=True):
        self.rng, self.timed, self.rates = random.Random(seed), timed, rates
        self.pick = self.rng.choice

    def bounds(self, rated=False):
        rate = f";{self.pick(['0.28', '0.5', '0.7', '1.0'])}" if rated else ""
        if self.rng.random() < 0.3:
            return f"[{rate[1:]}]" if rated else ""
        if self.rng.random() < self.timed:
            low, width = self.pick([0, 0, 1, 3, 12]), self.pick([0, 1, 3, 10, 25, 900, None])
            high = "inf" if width is None else f"{(low + width) / 10}s"
            return f"[{low * 100}ms,{high}{rate}]"
        low, width = self.pick([0, 0, 1, 3]), self.pick([0, 1, 4, 90, None])
        return f"[{low},{'inf' if width is None else low + width}{rate}]"

    def formula(self, depth, leaf):
        if not depth:
            return f"({leaf()})"

        def inner():
            return self.formula(self.rng.randrange(depth), leaf)

        makers = [
            lambda: f"{self.pick(['!', 'X ', 'WX ', 'Y '])}{inner()}",
            lambda: f"{inner()} {self.pick(['&', '&', '|', '->', '->', '<->', 'W'])} {inner()}",
            lambda: f"{self.pick('FGOH')}{self.bounds()} {inner()}",
            lambda: f"{inner()} {self.pick('USR')}{self.bounds()} {inner()}",
        ]
        rated = [
            lambda: f"{self.pick('GH')}{self.bounds(True)} {inner()}",
            lambda: f"{self.pick('GH')}{self.bounds(True)}({inner()} given {inner()})",
            lambda: f"{inner()} {self.pick('US')}{self.bounds(True)} {inner()}",
        ]
        return f"({self.pick(makers + rated * self.rates)()})"

    def flag(self):
        return self.pick("abc")

    def inequality(self):
        sides = self.pick([("x", "1"), ("0.5", "y"), ("x", "y"), ("time", "x + 2"), ("key", "2")])
        test = f" {self.pick(['<', '<=', '>', '>='])} ".join(sides)
        return self.pick([test, test, test, test, "a", "x = 1", "upcoming(x, b) > 0"])

    def value(self, depth=2):
        if not depth:
            return self.pick(["x", "y", "key", "2", "-0.5", "step()"])

        def inner():
            return self.value(self.rng.randrange(depth))

        def event():
            return self.formula(self.rng.randrange(2), self.flag)

        past = self.pick(["", "past_"])
        return self.pick(
            [
                lambda: f"{past}count{self.bounds()}({event()})",
                lambda: f"{past}{self.pick(['sum', 'mean'])}{self.bounds()}({inner()})",
                lambda: f"{past}{self.pick(['highest', 'lowest'])}{self.bounds()}({inner()})",
                lambda: f"{self.pick(['last', 'prev', 'sign', 'log', 'sin', 'cos'])}({inner()})",
                lambda: f"{self.pick(['last', 'upcoming'])}({inner()}, {event()})",
                lambda: f"({inner()}) {self.pick('+-*/')} ({inner()})",
                lambda: f"({self.value(0)}) ^ ({self.value(0)})",
                lambda: f"mod({self.value(0)}, {self.value(0)})",
                lambda: f"atan2({self.value(0)}, exp({self.value(0)}))",
                lambda: f"case {{ {inner()}: {event()}, {inner()}: {event()} }}",
            ]
        )()

    def label_test(self):
        label = self.pick(["k", "last(k)", "last(k, a)", 'case { k: a, "red": b, id: c }'])
        tests = ['{} = "red"', "{} != k", 'contains({}, "RE")', 'regex({}, "^(r|g).e")']
        return self.pick(tests).format(label)

    def event_of(self, variable, column):
        """Mostly a test of the kind that lets a trace be sliced."""
        event = f"{self.flag()} & {column} = {variable}"
        others = [
            f"!({event})",
            f"{variable} != {column}",
            f"prev({column}) = {variable}",
            f"{self.pick(['count', 'past_count'])}{self.bounds()}({event}) >= 2",
            f"{self.pick(['last', 'upcoming'])}(x, {event}) > 0",
            self.flag(),
        ]
        return self.pick([event] * 5 + others)

    def quantified(self, depth=2):
        column, op = self.pick(["id", "id", "key"]), self.pick(["forall", "exists"])
        if self.rng.random() < 0.2:
            body = self.formula(depth, lambda: f"k = w & ({self.event_of('v', column)})")
            body = f"{self.pick(['forall', 'exists'])} w in k: {body}"
        else:
            body = self.formula(depth, lambda: self.event_of("v", column))
        guard = self.pick(["", f"{column} = v {'->' if op == 'forall' else '&'} "])
        return f"{op} v in {column}: {self.pick(['', '', 'G[0,3]', 'O'])}({guard}({body}))"
