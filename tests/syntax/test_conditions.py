import random

import pytest

from smtl.syntax import parse
from smtl.syntax.conditions import short_clause
from tests.syntax.generators import every_atom, random_formula

CLAUSES = {
    'prev(action) = "charge" & battery < 80': "it was charging, and battery < 80",
    '!(prev(action) = "turn_left")': "it was not turning left",
    'Y(action = "left")': "its last action was left",
    'prev(action) in {"a", "b"}': "its last action was a or b",
    'prev(prev(action)) = "stop"': "it was stopping 2 steps ago",
    "Y Y Y cue": "cue was on 3 steps ago",
    "O[3,3] cue": "cue was on 3 steps ago",
    "!prev(cue)": "cue was off a step ago",
    "Y Y(x > 3)": "x was above 3, 2 steps ago",
    "O[1,5] cue": "cue was on in the last 5 steps",
    "!O[1,5] cue": "cue was off for the last 5 steps",
    "O[0,5](x > 2)": "x > 2 now or in the last 5 steps",
    "O[2,5] cue": "cue was on 2 to 5 steps ago",
    "O[0,5s] cue": "cue was on in the last 5 seconds",
    "temp <= 22 & !wet & 18 < temp": "18 < temp <= 22 and not wet",
    "!(temp > 18 & temp <= 22)": "temp <= 18 or temp > 22",
    "dealer >= 2 & dealer <= 6": "dealer is 2 to 6",
    "x >= 1e40 & x <= 1e50": "x is 1e40 to 1e50",
    'dealer in {2..6} & k in {"a", "b", "c"}': "dealer is 2 to 6 and k is a, b or c",
    "temp <= 22 S temp < 18": "temp was below 18 and has not passed 22 since",
    "!(temp <= 22 S temp < 18)": "temp has passed 22 since it was last below 18, if ever",
    "x >= 1 S x > 3": "x was above 3 and has not fallen below 1 since",
    "!drop S key": "key was on, and drop has been off ever since",
    "x - prev(x) > 0": "x is rising",
    "x <= prev(x)": "x is not rising",
    "x - prev(x) <= -0.5": "x fell by at least 0.5",
    "x - prev(x) > -0.5": "x did not fall by at least 0.5",
    "x - prev(x) <= 0.5": "x did not rise by more than 0.5",
    "angle + 0.29 * spin > 0": "angle + 0.29 * spin > 0",
    "1 * a + -0.5 * b + -1 * c <= -10.000000000000004": "a - 0.5 * b - c <= -10",
    "step() < 10 & (a | b)": "step < 10, and (a or b)",
}


@pytest.mark.parametrize(("condition", "clause"), CLAUSES.items())
def test_clauses(condition, clause):
    assert short_clause(parse(condition), ["action"]) == clause


def test_any_formula_has_one():
    for seed in range(200):
        clause = short_clause(random_formula(random.Random(seed), atom=every_atom), ["a", "k"])
        assert clause.isprintable()
        assert "None" not in clause
