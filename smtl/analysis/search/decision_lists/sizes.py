"""The price of each test, in units of one threshold, so that the plainer wins a tie."""

from typing import assert_never

from smtl.analysis.search.decision_lists import predicates as p
from smtl.syntax import nodes as n

RULE_SIZE = 0.3
FLAG_SIZE = 0.8  # nothing is fitted
_EXTRA_LABEL, _EXTRA_CUT, _EXTRA_TERM, _WEIGHT = 0.3, 0.8, 0.4, 0.6
_MEMORY, _NEGATION = 0.5, 0.02


def size_of(predicate: p.Predicate) -> float:
    """What it takes to describe the test."""
    match predicate:
        case p.Flag(n.Compare(_, _, n.Call("min" | "max", others))):
            return 1 + _EXTRA_TERM * len(others)
        case p.Flag(n.Compare(_, n.Name(), n.Name())):
            return 1 + _EXTRA_TERM
        case p.Flag(n.Or(flags)):
            return FLAG_SIZE * len(flags) + RULE_SIZE + _NEGATION  # two rules win a tie
        case p.Flag():
            return FLAG_SIZE
        case p.Among(_, labels):
            return FLAG_SIZE + _EXTRA_LABEL * (len(labels) - 1)
        case p.Intervals(p.Observable(is_whole=True) as quantity, (low, high)) if (
            p.first_above(high) == p.first_above(low) + 1
        ):
            return 1 + _EXTRA_LABEL / 3 + quantity.surcharge  # one number, and no range
        case p.Intervals(quantity, cuts):
            return 1 + _EXTRA_CUT * (len(cuts) - 1) + surcharge_of(quantity)
        case p.Negation(operand):
            return size_of(operand) + _NEGATION
        case p.Ago(operand, steps):
            return size_of(operand) + _MEMORY * (0.6 if steps == 1 else 1)
        case p.Lately(operand, steps):
            return size_of(operand) + (1.2 if steps else 1.1) * _MEMORY
        case p.Latch(trigger, hold):
            return size_of(trigger) + size_of(hold) + _MEMORY
    assert_never(predicate)


def reusable_part(predicate: p.Predicate) -> tuple[object, float] | None:
    """What a reader need take in only once, with its size: a sum, or the columns of an extreme."""
    match predicate:
        case p.Intervals(p.WeightedSum() as total):
            return total, surcharge_of(total)
        case p.Flag(n.Compare(op, column, n.Call("min" | "max", others))):
            return (op, frozenset([column, *others])), _EXTRA_TERM * len(others)
    return None


def surcharge_of(quantity: p.Quantity) -> float:
    """What it takes to describe beyond a plain column."""
    if isinstance(quantity, p.Observable):
        return quantity.surcharge
    fitted = sum(abs(weight) != 1 for weight in quantity.weights)
    own = _EXTRA_TERM * (len(quantity.weights) - 1) + _WEIGHT * fitted
    return own + sum(reading.surcharge for reading in quantity.readings)


def comparisons_in(predicate: p.Predicate) -> int:
    """The nodes that a tree would need for it: a range is two."""
    match predicate:
        case p.Intervals(_, parts) | p.Flag(n.Or(parts)):
            return len(parts)
        case p.Flag(n.Compare(_, _, n.Call("min" | "max", others))):
            return len(others)
        case p.Negation(operand) | p.Ago(operand) | p.Lately(operand):
            return comparisons_in(operand)
        case p.Latch(trigger, hold):
            return comparisons_in(trigger) + comparisons_in(hold)
    return 1
