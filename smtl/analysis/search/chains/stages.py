"""What a chain is, as a formula and as a sentence."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

from smtl.semantics.domains import negation
from smtl.syntax import nodes as n
from smtl.syntax.english import english
from smtl.syntax.phrases import NAME_MARK, fact_of

RATES = tuple(n.Number(Decimal(rate)) for rate in ("0.7", "0.8", "0.9", "1.0"))


@dataclass(frozen=True)
class Stage:
    """The agent does `action` for a share `rate` of the steps, until `goal` or else to the end."""

    action: n.Expr
    goal: n.Expr | None
    rate: n.Expr

    def leading_to(self, then: n.Expr | None) -> n.Expr:
        """`then` must hold at the step where the goal does."""
        if self.goal is None:
            return n.Window("G", self.action, n.Bounds(rate=self.rate))
        striving = n.And((self.action, negation(self.goal)))
        reached = n.And((self.goal, then)) if then else self.goal
        return n.Until(
            "U", striving, reached, n.Bounds(n.Number(Decimal(1)), n.INFINITY, self.rate)
        )


def formula_of(stages: Sequence[Stage], start: n.Expr | None = None) -> n.Expr:
    """At some point the stages follow one another: from where `start` comes about, if given."""
    formula = None
    for stage in reversed(stages):
        formula = stage.leading_to(formula)
    assert formula
    return n.Window("F", n.And((onset(start), formula)) if start else formula)


def onset(condition: n.Expr) -> n.Expr:
    return n.And((condition, n.Shift("Y", n.Not(condition))))


def phase(start: n.Expr, goal: n.Expr) -> n.Expr:
    """The steps since `start` came about, until `goal`. It reads nothing from the future."""
    return n.Until("S", n.Not(goal), n.And((onset(start), n.Not(goal))))


def sentence_of(stages: Sequence[Stage], actions: Collection[str]) -> str:
    parts = [
        f"{clause(stage.action, actions)}{how_often(stage)} "
        + (f"until {clause(stage.goal, actions)}" if stage.goal else "to the end")
        for stage in stages
    ]
    return f"At some point {'; then '.join(parts)}."


def how_often(stage: Stage) -> str:
    assert isinstance(stage.rate, n.Number)
    return "" if stage.rate.value == 1 else f" for at least {stage.rate.value:.0%} of the steps"


def clause(formula: n.Expr, actions: Collection[str]) -> str:
    if fact := fact_of(formula, actions):
        return fact.said().replace(NAME_MARK, "")
    return f"({english(formula, actions).removesuffix('.')})"
