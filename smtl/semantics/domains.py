"""The values of an expanded domain, on the data of one statement."""

from dataclasses import replace
from itertools import combinations

from smtl.semantics.features import atoms_of, matching_columns
from smtl.semantics.options import CUTS, Options
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import range_values
from smtl.syntax.errors import Error, suggest
from smtl.syntax.operators import OPPOSITES
from smtl.syntax.traversal import needs_an_event, walk
from smtl.traces.columns import Kind


def members(domain: n.Node, schema: Schema, cuts: int = CUTS.default) -> list[n.Expr]:
    """The distinct values of `domain`, in its order."""
    return list(dict.fromkeys(_members(domain, schema, cuts)))


def negation(formula: n.Expr) -> n.Expr:
    """In its plainest spelling: a comparison is turned round, unless it may fail both ways."""
    match formula:
        case n.Not(operand):
            return operand
        case n.Compare(op, left, right) if not needs_an_event(formula):
            return n.Compare(OPPOSITES[op], left, right)
    return n.Not(formula)


def literals(formulas: list[n.Expr]) -> list[n.Expr]:
    """The formulas and then their negations, each once."""
    return list(dict.fromkeys([*formulas, *map(negation, formulas)]))


def columns_of(*formulas: n.Node) -> list[str]:
    """The columns that checked formulas read."""
    names = (node.name for f in formulas for node in walk(f) if isinstance(node, n.Name))
    return list(dict.fromkeys(names))


def named_in_full(domain: n.Node, schema: Schema) -> set[str]:
    """The columns that an expanded domain spells out, and does not reach through a wildcard."""
    match domain:
        case s.Except(source, _) | s.Apply("literals", (source,)):
            return named_in_full(source, schema)
        case s.Apply(_, arguments):
            words = [a.text for a in arguments if isinstance(a, n.Label)]
        case _:
            words = columns_of(domain)
    return {name for word in words if (name := schema.spelling(word)) in schema}


def _members(domain: n.Node, schema: Schema, cuts: int) -> list[n.Expr]:
    match domain:
        case n.Enumeration(items):
            return [value for item in items for value in _item(item, schema)]
        case s.Apply("literals", (inner,)):
            return literals([schema.formula(f) for f in members(inner, schema, cuts)])
        case s.Apply(function, arguments):
            names = matching_columns([a for a in arguments if isinstance(a, n.Label)], schema)
            own = Options([CUTS], function, (a for a in arguments if isinstance(a, s.Option)))
            cuts = own.get(CUTS) or cuts
            if function == "features":
                return [atom for name in names for atom in atoms_of(name, schema, cuts)]
            return _comparisons(names, schema)
        case s.Except(source, removed):
            unwanted = {_respelled(value, schema) for value in members(removed, schema, cuts)}
            kept = members(source, schema, cuts)
            _check_removed(unwanted - set(kept), schema)
            kept = [value for value in kept if _respelled(value, schema) not in unwanted]
            columns = {value.name for value in unwanted if isinstance(value, n.Name)}
            return [v for v in kept if columns.isdisjoint(columns_of(v))]
    raise TypeError(domain)


def _item(item: n.Expr, schema: Schema) -> list[n.Expr]:
    match item:
        case n.Range():
            return list(range_values(item))
        case n.Name():
            return [item]  # a column, a label or `inf`: the place that it fills will tell
    return [schema.value(item)[0]]


def _respelled(value: n.Expr, schema: Schema) -> n.Expr:
    return replace(value, name=schema.spelling(value.name)) if isinstance(value, n.Name) else value


def _check_removed(values: set[n.Expr], schema: Schema) -> None:
    """A misspelt column would otherwise stay in the search, unnoticed."""
    for value in values:
        if isinstance(value, n.Name) and not any(value.name in t.columns for t in schema.sets):
            hint = suggest(value.name, schema.names, "columns")
            raise Error(f"there is no domain or column {value}", value.span, hint)


def _comparisons(names: list[str], schema: Schema) -> list[n.Expr]:
    numeric = [n.Name(name) for name in names if schema.type_of(name).kind is Kind.NUMBER]
    # Both ways round: with ties, `y < x` is not the negation of `x < y`.
    return [n.Compare("<", *pair) for x, y in combinations(numeric, 2) for pair in ((x, y), (y, x))]
