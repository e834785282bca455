"""Cuts a quantifier's body out of the graph, as a program that is run for each of its values."""

from dataclasses import dataclass, field
from math import inf

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.resting import steps_to_rest
from smtl.monitor.terms import Term, TermOp
from smtl.syntax import nodes as n

VARIABLE = t.given("variable")


@dataclass(frozen=True)
class Body:
    """`root` reads VARIABLE, and inputs numbered from 0 for what all the instances share.

    `compared` has the inputs that the variable is tested for equality with. It is None if the
    variable has any other use, so that no two values can be taken to behave alike. For
    `rests_after`, see `steps_to_rest`.
    """

    root: Term
    inputs: int
    compared: tuple[int, ...] | None
    rests_after: int | None
    is_verdict: bool
    node: n.Quantifier = field(compare=False)


def least_instance(
    node: n.Quantifier, variable: Term, domain: Term, root: Term, is_verdict: bool
) -> Term:
    """The least value of `root`, a truth value or a margin, as `variable` ranges over `domain`."""

    def is_own(found: Term) -> bool:
        return found.is_late or variable in found.variables

    shared: dict[Term, int] = {}
    own: dict[Term, Term] = {t.NOW: t.NOW, t.TICK: t.TICK, variable: VARIABLE}
    compared: set[Term] | None = None if root is variable else set()
    for found in t.in_order([root], lambda x: x.args if is_own(x) else ()):
        if found in own:
            continue
        if not is_own(found):
            is_constant = found.op is TermOp.CONSTANT
            own[found] = found if is_constant else t.given(shared.setdefault(found, len(shared)))
            continue
        own[found] = t.term(found.op, *(own[arg] for arg in found.args), data=found.data)
        if compared is not None and variable in found.args:
            others = [arg for arg in found.args if arg is not variable]
            is_equality = found.op is TermOp.APPLY and found.data[0] == t.EQUALS
            is_alike = is_equality and not any(map(is_own, others))
            compared = compared | {*others} if is_alike else None
    places = rests_after = None
    if compared is not None:
        rests_after = steps_to_rest(root, variable, compared, True if is_verdict else inf)
        if inward := _moved_inward(node, variable, domain, root):
            return inward
        places = tuple(sorted(shared.setdefault(other, len(shared)) for other in compared))
    body = Body(own[root], len(shared), places, rests_after, is_verdict, node)
    return t.term(TermOp.QUANTIFIER, domain, *shared, data=body)


def _moved_inward(node: n.Quantifier, variable: Term, domain: Term, root: Term) -> Term | None:
    """`forall v: G φ` as `G forall v: φ`, where that lets the instances rest."""
    if root.op is not TermOp.NOT or (until := root.args[0]).op is not TermOp.UNTIL:
        return None
    hold, goal = until.args
    if hold is not t.TRUE or goal.is_late:
        return None
    inner = least_instance(node, variable, domain, t.negated(goal), is_verdict=True)
    if inner.data.rests_after is None:
        return None
    return t.negated(p.somewhere(t.negated(inner), until.data))
