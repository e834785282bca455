"""Reads a formula as a rule: a trigger, and the response that it is said to set off."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from smtl.semantics.domains import columns_of, negation
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.normal_form import negation_normal_form
from smtl.syntax.traversal import walk

ActionTest = Callable[[n.Expr], bool]  # whether a formula reads what the agent does


@dataclass(frozen=True)
class Rule:
    """`G(trigger -> response)`, `G[r](response given trigger)` or `F(trigger & response)`."""

    trigger: n.Expr
    response: n.Expr
    is_existential: bool = False  # the last form, which one occasion satisfies

    @property
    def occasion(self) -> n.Expr:
        """The steps that call for the response: for `F`, those at which the trigger turns true."""
        if self.is_existential:
            held = n.And((self.trigger, n.Not(n.Call("missing", (self.trigger,)))))
            return n.And((self.trigger, n.Not(n.Shift("Y", held))))
        return self.trigger

    @property
    def action(self) -> n.Expr | None:
        """What the response comes to under its X, F and G; None if that is not about one step."""
        return None if _is_temporal(self._unwrapped[-1]) else self._unwrapped[-1]

    def window_after(self, steps: n.Expr) -> n.Expr:
        """The steps at which the action is due, if the trigger holds at these."""
        for layer in self._unwrapped[:-1]:
            if isinstance(layer, n.Window):
                steps = n.Window("O", steps, _unrated(layer.bounds))
            else:
                steps = n.Shift("Y", steps)
        return steps

    @cached_property
    def _unwrapped(self) -> list[n.Expr]:
        layers = [self.response]
        while True:
            match layers[-1]:
                case n.Shift("X" | "WX", inner) | n.Window("F" | "G", inner) if not isinstance(
                    inner, n.Given
                ):
                    layers.append(inner)
                case _:
                    return layers


def reading(actions: Collection[str]) -> ActionTest:
    """The test for formulas that have no parameters."""
    return lambda formula: not set(actions).isdisjoint(columns_of(formula))


def rule_of(formula: n.Expr, is_action: ActionTest = lambda _: False) -> Rule | None:
    """The same rule for every spelling that has the same negation normal form, in any order.

    Only a written `->` is kept, as nothing else tells a rule from its contrapositive.
    """
    match _outermost(formula):
        case n.Window("G", n.Given(response, trigger)):
            return Rule(trigger, _normal(response))
        case n.Window("G", body) if parts := _implication(body, is_action):
            return Rule(*parts)
        case n.Window("F", body) if not isinstance(body, n.Given):
            conjuncts = _operands(_normal(body), n.And)
            if parts := _parted(conjuncts, _looks_ahead, n.And):
                return Rule(*parts, is_existential=True)
    return None


def triggering(formula: n.Expr, is_action: ActionTest = lambda _: False) -> n.Expr | None:
    """For a formula that is true wherever nothing sets it off, the formula "something did"."""
    match _outermost(formula):
        case n.Given(inner, condition):
            trigger = triggering(inner, is_action)
            return trigger and n.And((trigger, condition))
        case n.Window("G" | "H" as op, body, bounds) if parts := _implication(body, is_action):
            return n.Window("F" if op == "G" else "O", parts[0], _unrated(bounds))
        case n.Quantifier("forall", variable, domain, body):
            trigger = triggering(body, is_action)
            return trigger and n.Quantifier("exists", variable, domain, trigger)
        case n.And(operands):
            triggers = [t for operand in operands if (t := triggering(operand, is_action))]
            return n.Or(tuple(triggers)) if len(triggers) == len(operands) else None
        case n.Implies() | n.Or() as body if parts := _implication(body, is_action):
            return parts[0]
    return None


def _normal(formula: n.Expr) -> n.Expr:
    try:
        return negation_normal_form(formula)
    except Error:  # nested `<->` doubles at each level, and so is left as it was written
        return formula


def _outermost(formula: n.Expr) -> n.Expr:
    while isinstance(formula, n.Not) and isinstance(formula.operand, n.Not):
        formula = formula.operand.operand
    return _normal(formula) if isinstance(formula, n.Not) else formula


def _implication(body: n.Expr, is_action: ActionTest) -> tuple[n.Expr, n.Expr] | None:
    """The trigger and the response of a formula that is an implication in some spelling."""
    match body := _outermost(body):
        case n.Given():
            return None
        case n.Implies(first, n.Implies(second, response)):
            return _implication(n.Implies(n.And((first, second)), response), is_action)
        case n.Implies(trigger, response) if _looks_ahead(response) or not _looks_ahead(trigger):
            return trigger, _normal(response)
    disjuncts = _operands(_normal(body), n.Or)
    for responds in (_looks_ahead, _is_affirmative, _is_temporal, is_action):
        if parts := _parted(disjuncts, responds, n.Or):
            excuses = _operands(parts[0], n.Or)
            trigger, response = _joined([negation(each) for each in excuses], n.And), parts[1]
            # "Not twice" limits a count, and answers nothing.
            return None if _is_denied_in(response, parts[0]) else (trigger, response)
    return body.parts() if isinstance(body, n.Implies) else None


def _parted(
    operands: Sequence[n.Expr], responds: ActionTest, kind: type[n.Chain]
) -> tuple[n.Expr, n.Expr] | None:
    others, responses = ([o for o in operands if responds(o) == side] for side in (False, True))
    if others and responses:
        return _joined(others, kind), _joined(responses, kind)
    return None


def _operands(formula: n.Expr, kind: type[n.Chain]) -> tuple[n.Expr, ...]:
    return formula.operands if isinstance(formula, kind) else (formula,)


def _joined(operands: Sequence[n.Expr], kind: type[n.Chain]) -> n.Expr:
    return kind(tuple(operands)) if len(operands) > 1 else operands[0]


def _is_denied_in(response: n.Expr, denial: n.Expr) -> bool:
    while isinstance(response, n.Shift | n.Window | n.Or) and response != denial:
        response = next(part for part in response.children() if isinstance(part, n.Expr))
    return response == denial


def _is_affirmative(formula: n.Expr) -> bool:
    match formula:
        case n.Not() | n.Compare("!="):
            return False
    return True


def _is_temporal(formula: n.Expr) -> bool:
    return any(isinstance(node, n.Temporal) for node in walk(formula))


def _looks_ahead(formula: n.Expr) -> bool:
    return any(isinstance(x, n.Temporal) and not x.operator.is_past for x in walk(formula))


def _unrated(bounds: n.Bounds | None) -> n.Bounds | None:
    return None if bounds is None or bounds.low is None else n.Bounds(bounds.low, bounds.high)
