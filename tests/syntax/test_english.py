from itertools import product

import pytest

from smtl.engine import reference
from smtl.syntax import english, parse

SENTENCES = """
F(!Starport & X G[0,50;0.7] Fire)
At some point Starport does not hold, and then it fires for at least 70% of the next 51 steps.
F(c & X G[0,0;0.7] Fire)
At some point c holds, and then it fires at the next step.
F(true & X G[0,5;1.0] Fire)
At some point it fires for the next 6 steps.
F(true & X G[0,0;0.7] Fire)
At some point after the first step, it fires.
F((Fire & !(x <= 3)) U[1,1000;0.8] x <= 3)
At some point it fires for at least 80% of the steps until x is at most 3.
F((Fire & !!c) U[1,1000;1.0] !c)
At some point it fires at every step until c does not hold.
F((Fire & c) U[1,9;1.0] !c)
At some point it fires at every step until c does not hold, at most 9 steps later.
G[0.9](Fire given x > 2)
When x is above 2, it fires at least 90% of the time.
G[1.0](!Fire given c)
When c holds, it avoids firing every time.
F[0,3] !c
c is false within 3 steps.
G[0.5](x != 2)
x is other than 2 at least 50% of the time.
G[0.55](Fire given true)
It fires at least 55% of the time.
G(c -> F[0,10] a)
Whenever c holds, a holds within 10 steps.
G(c -> X F a)
Whenever c holds, a holds at some later step.
G(c -> O[0,3] a)
Whenever c holds, a holds within the last 3 steps.
G(c -> a S b)
Whenever c holds, a holds at every step since a step where b holds.
G(status != "crashed")
status is never crashed.
!F Fire
It never fires.
!F(a & b)
It never happens that a holds and b holds.
F G(x > 0)
From some point on, x is above 0 at every step.
F a & F b
a holds at some point, and b holds at some point.
a W b
a holds at every step until b holds, or else to the end.
a R b
b holds up to and including the first step where a holds, or else to the end.
X X X a
a holds 3 steps later.
WX missing(x)
x is missing at the next step (if there is one).
prev(x) >= length()
The previous x is at least the length of the trace.
F[0,d] a
a holds within d steps.
a U[1,9] b
a holds at every step until b holds, within the next 9 steps.
H[1,5;0.5] b & O[1,3] c
b holds for at least 50% of the previous 5 steps, and c holds within the previous 3 steps.
G(stage = "triage" -> F[0,1h] stage = "drug")
Whenever stage is triage, stage is drug within 1 hour.
G[0,90s] a & H[0,1.5min;0.9] b
a holds throughout the 90 seconds from now, and b holds for at least 90% of the 1.5 minutes up to now.
X F[0,5s] a
At the next step, a holds within 5 seconds.
forall r in id: G(id = r -> Y open)
For each value r of id, whenever id is r, open holds at the previous step.
sum(reward) < 0
The total reward is below 0.
G(count[0,9](Fire) <= 3)
The number of times it fires over the 10 steps from then is always at most 3.
F(mean(x) > past_highest(x))
At some point the mean x from then on is above the highest x so far.
last(x, a) > last(x)
x at the latest step where a holds is above the last known x.
!(upcoming(x, a) < 3)
It is not the case that x at the next step where a holds is below 3.
margin(G(speed < 30)) > -10.000000000000004
The margin of G(speed < 30) is above -10.
G !contains(result, "error")
result never contains "error".
t > 1700000000.25
t is above 1700000000.25.
"""  # noqa: E501
LINES = SENTENCES.strip().splitlines()


@pytest.mark.parametrize(("formula", "sentence"), [*zip(LINES[::2], LINES[1::2], strict=True)])
def test_sentences(formula, sentence):
    assert english(parse(formula), ["Fire"]) == sentence


@pytest.mark.parametrize(
    ("formula", "actions", "sentence"),
    [
        ('act = "jump"', ["act"], "It jumps."),
        ('act = "TURN_LEFT"', ["act"], "It turns left."),
        ('act = "left"', ["act"], "It chooses left."),
        ('F[0,2](act != "stop")', ["act"], "It avoids stopping within 2 steps."),
        ('tool = "search_flights"', ["tool"], "It calls search_flights."),
        ("act != 2", ["act"], "It does not choose act 2."),
        ("!(act > 0.5)", ["act"], "It sets act to at most 0.5."),
        ('steer = "left"', ["steer", "speed"], "It sets steer to left."),
        ('act = "jump"', [], "act is jump."),
        ('act = "\\u{1b}\\u{0}"', [], "act is \\u{1b}\\u{0}."),
    ],
)
def test_actions_and_labels(formula, actions, sentence):
    assert english(parse(formula), actions) == sentence


def test_formulas_that_read_alike_mean_the_same():
    prefixes = [
        "!",
        "X",
        "WX",
        "Y",
        "F",
        "G",
        "O",
        "H",
        "F[0,1]",
        "F[1,1]",
        "G[0,1]",
        "G[1,2]",
        "H[0,1]",
        "F[1,2]",
        "G[1,2;1.0]",
        "G[0,1;0.5]",
        "G[0.5]",
    ]
    infixes = ["&", "|", "->", "<->", "U", "W", "R", "S", "U[0,1]", "U[0.5]"]
    shapes = [f"{p} {q} {r} a" for p, q, r in product(["", *prefixes], repeat=3)]
    for p, q, op in product(["", *prefixes], ["", "!", "X", "F", "G"], infixes):
        shapes += [f"{p} ({q} a {op} b)", f"{p} (a {op} {q} b)", f"{p} a {op} {q} b"]
    for one, other in product(infixes, repeat=2):
        shapes += [f"(a {one} b) {other} a", f"a {one} (b {other} a)"]
    readings = {}
    for formula in dict.fromkeys(map(parse, shapes)):
        readings.setdefault(english(formula), []).append(formula)
    steps = [{"a": a, "b": b} for a, b in product([False, True], repeat=2)]
    traces = [trace for length in (1, 2, 3) for trace in product(steps, repeat=length)]
    for sentence, formulas in readings.items():
        if len(formulas) > 1:
            meanings = {tuple(reference.evaluate(f, t)[0] for t in traces) for f in formulas}
            assert len(meanings) == 1, (sentence, list(map(str, formulas)))
