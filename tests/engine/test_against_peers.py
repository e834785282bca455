"""Margins against rtamt and sentil, and quantifiers against reelay, where those define them."""

import random

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.engine.rows import column_of
from tests.support import needs

pytestmark = pytest.mark.filterwarnings("ignore:typing.io is deprecated")  # by rtamt

WORDS = {"F": "eventually", "G": "always", "O": "once", "H": "historically"}
WORDS |= {"U": "until", "S": "since", "&": "and", "|": "or", "->": "implies"}


def stl(rng, depth, unit=""):
    """The same formula in smtl's spelling and in theirs."""
    if not depth:
        atom = f"({rng.choice('xy')} {rng.choice(['<', '<=', '>', '>='])} {rng.choice([0, 0.5])})"
        return atom, atom
    (a, their_a), (b, their_b) = (stl(rng, rng.randrange(depth), unit) for _ in range(2))
    op, low = rng.choice([*WORDS, "!"]), rng.choice([0, 0, 2])
    high = low + rng.choice([1, 3, 8])
    ours, theirs = f"[{low}{unit},{high}{unit}]", f"[{low},{high}]"
    if op not in "FGOHUS" or rng.random() < 0.3:
        ours = theirs = ""
    if op == "!":
        return f"(!{a})", f"(not {their_a})"
    if op in "FGOH":
        return f"({op}{ours} {a})", f"({WORDS[op]}{theirs} {their_a})"
    return f"({a} {op}{ours} {b})", f"({their_a} {WORDS[op]}{theirs} {their_b})"


def signals(seed, ticks=(1,)):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, 30))
    return {"time": np.cumsum(rng.choice(ticks, 30)).astype(float), "x": x, "y": y}


def margins(text, columns):
    traces = smtl.load(pl.DataFrame(columns).with_columns(trace=0), trace="trace")
    return column_of(traces, smtl.parse(f"margin({text})")).values.tolist()


def test_rtamt_gives_our_margins():
    rtamt = needs("rtamt")
    for seed in range(60):
        (ours, theirs), columns = stl(random.Random(seed), 3), signals(seed)
        specification = rtamt.StlDiscreteTimeSpecification()
        for name in "xy":
            specification.declare_var(name, "float")
        specification.spec = theirs
        specification.parse()
        found = specification.evaluate({name: list(x) for name, x in columns.items()})
        assert margins(ours, columns) == [value for _, value in found], ours


@pytest.mark.parametrize(("unit", "ticks"), [("", [1]), ("s", [0.25, 0.5, 1, 3])])
def test_sentil_gives_our_margins(unit, ticks):
    sentil = needs("sentil")
    for seed in range(100):
        (ours, theirs), columns = stl(random.Random(seed), 3, unit), signals(seed, ticks)
        trace = sentil.Trace(columns["time"], {name: columns[name] for name in "xy"})
        found = sentil.Formula.parse(theirs).robustness_signal(trace)
        assert margins(ours, columns) == list(found), ours


OPEN, CLOSE = (f'{{event: "{event}", file: *f}}' for event in ("open", "close"))
OPENED, CLOSED = (f"(event = {event} & file = f)" for event in ("open", "close"))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            f"forall f in file: {CLOSED} -> Y(!{CLOSED} S {OPENED})",
            f"forall[f]. ({CLOSE} implies pre((not {CLOSE}) since {OPEN}))",
        ),
        (
            f"forall f in file: {CLOSED} -> O[0,30] {OPENED}",
            f"forall[f]. ({CLOSE} implies once[:30] {OPEN})",
        ),
        (
            f"exists f in file: {OPENED} & O[2,9] {OPENED}",
            f"exists[f]. ({OPEN} and once[2:9] {OPEN})",
        ),
        (
            f"exists f in file: O {CLOSED} & !O {OPENED}",
            f"exists[f]. ((once {CLOSE}) and (not (once {OPEN})))",
        ),
    ],
)
@pytest.mark.parametrize("files", [3, 20])
def test_reelay_gives_our_quantifiers(ours, theirs, files):
    reelay, rng = needs("reelay"), random.Random(files)
    rows = [{"event": "close", "file": "f0"}] + [
        {"event": rng.choice(["open", "close"]), "file": f"f{rng.randrange(files)}"}
        for _ in range(300)
    ]
    monitor = reelay.discrete_timed_monitor(theirs, condense=False)
    traces = smtl.load(pl.DataFrame(rows).with_columns(trace=0), trace="trace")
    assert smtl.evaluate(ours, traces)[0].tolist() == [monitor.update(r)["value"] for r in rows]
