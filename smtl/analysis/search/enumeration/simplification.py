"""Rewrites a term as the smallest that plain identities give. All hold with missing values too."""

from collections.abc import Callable, Mapping
from functools import cache

from smtl.analysis.search.enumeration.terms import CodedTerm, apply, leaf
from smtl.engine.term_codes import AND, EVERY, IMPLIES, LEAF, NEXT, NOT, OR, SOME

_DUALS = {SOME: EVERY, EVERY: SOME, AND: OR, OR: AND}
_FACTORS = {AND: (EVERY, NEXT), OR: (SOME, NEXT)}  # G a & G b is G(a & b), and so on

Forms = tuple[CodedTerm, CodedTerm]  # of a formula, and of its negation


def tidier(opposites: Mapping[int, int]) -> Callable[[CodedTerm], CodedTerm]:
    """`opposites` pairs the leaves that are each other's negation."""

    @cache
    def forms(term: CodedTerm) -> Forms:
        if term.op != LEAF:
            return _forms(term, [forms(operand) for operand in term.operands])
        return term, leaf(opposites[term.number]) if term.number in opposites else apply(NOT, term)

    return lambda term: forms(term)[0]


def _forms(term: CodedTerm, parts: list[Forms]) -> Forms:
    if term.op == NOT:
        return parts[0][::-1]
    if term.op == AND:
        plain, negated = _all_of(parts), _any_of([part[::-1] for part in parts])
    elif term.op in (OR, IMPLIES):
        parts[0] = parts[0][::-1] if term.op == IMPLIES else parts[0]
        plain, negated = _any_of(parts), _all_of([part[::-1] for part in parts])
    else:
        plain = apply(term.op, *(part[0] for part in parts), bounds=term.number)
        if term.op not in _DUALS:
            return plain, apply(NOT, plain)
        negated = apply(_DUALS[term.op], parts[0][1], bounds=term.number)
    return _smallest(plain, apply(NOT, negated)), _smallest(negated, apply(NOT, plain))


def _all_of(parts: list[Forms]) -> CodedTerm:
    return _chain(AND, parts[0][0], parts[1][0])


def _any_of(parts: list[Forms]) -> CodedTerm:
    (a, not_a), (b, not_b) = parts
    return _smallest(_chain(OR, a, b), apply(IMPLIES, not_a, b), apply(IMPLIES, not_b, a))


def _chain(op: int, *operands: CodedTerm) -> CodedTerm:
    """In a fixed order, with each operand once and common operators taken out."""
    alike: dict[object, CodedTerm] = {}
    pending = list(operands)
    while pending:
        if (term := pending.pop()).op == op:
            pending += term.operands
            continue
        key = (term.op, term.number) if term.op in _FACTORS[op] else term
        if (other := alike.get(key, term)) != term:
            term = apply(term.op, _chain(op, *term.operands, *other.operands), bounds=term.number)
        alike[key] = term
    result, *others = sorted(alike.values())
    for term in others:
        result = apply(op, result, term)
    return result


def _smallest(*terms: CodedTerm) -> CodedTerm:
    return min(terms, key=lambda term: term.size)
