"""What a tree may ask about, and what would give the answer away."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from smtl.semantics.domains import columns_of, members
from smtl.semantics.features import MAX_LABELS, matching_columns, tell_passed_over
from smtl.semantics.roles import RESTATES, WORKINGS, assign_roles
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import constant
from smtl.syntax.errors import Error
from smtl.syntax.traversal import fold
from smtl.traces.columns import Kind
from smtl.traces.profile import profile
from smtl.traces.sets import TraceSet

MAX_INPUTS = 25_000


@dataclass(frozen=True)
class Input:
    """A checked formula, or a checked number for which the tree finds thresholds."""

    expression: n.Expr
    is_formula: bool

    @property
    def is_label_test(self) -> bool:
        return self.value is not self.expression

    @property
    def value(self) -> n.Expr:
        """What is missing where the input is."""
        match self.expression:
            case n.Compare("=" | "!=", value, n.Label()):
                return value
        return self.expression


def inputs_of(domain: n.Node, schema: Schema, giveaways: Mapping[str, str]) -> list[Input]:
    """The members of an expanded domain. Its wildcards pass over the columns in `giveaways`."""
    found: list[Input] = []
    for member in members(_with_raw_numbers(domain, schema, giveaways), schema):
        value, type_ = schema.value(member)
        if isinstance(value, n.Number | n.Label | n.Truth):
            hint = 'a tree asks about columns and formulas, as in {speed, O hit} or features("*")'
            raise Error(f"{value} is the same at every step", value.span or domain.span, hint)
        if type_.kind is not Kind.LABEL:
            found.append(Input(value, type_.is_boolean))
        elif len(type_.labels) > MAX_LABELS:
            raise Error(f"{value} has over {MAX_LABELS} labels, which is the limit", domain.span)
        else:
            found += (Input(test, True) for test in _label_tests(value, type_.labels))
    _check_count(len(found), domain)
    return list(dict.fromkeys(found))


def _with_raw_numbers(domain: n.Node, schema: Schema, giveaways: Mapping[str, str]) -> n.Node:
    """Spells out the globs, with each numeric column whole where `features` would cut it up."""
    match domain:
        case s.Except(source, removed):
            return s.Except(
                _with_raw_numbers(source, schema, giveaways), _with_raw_numbers(removed, schema, {})
            )
        case s.Apply("literals", (inner,)):  # a split has both sides already
            return _with_raw_numbers(inner, schema, giveaways)
        case s.Apply(function, arguments):
            globs = [argument for argument in arguments if isinstance(argument, n.Label)]
            if option := next((a for a in arguments if isinstance(a, s.Option)), None):
                raise Error("a tree finds its own thresholds", option.span, f"leave out {option}")
            names, named = matching_columns(globs, schema), {glob.text for glob in globs}
            passed = {name: giveaways[name] for name in names if name in giveaways.keys() - named}
            tell_passed_over(globs, passed, "; name a column in full to keep it")
            names = [name for name in names if name not in passed]
            if function == "features":
                return n.Enumeration(tuple(v for name in names for v in _whole(name, schema)))
            numeric = [name for name in names if schema.type_of(name).kind is Kind.NUMBER]
            _check_count(len(numeric) * (len(numeric) - 1), domain)
            return s.Apply(function, tuple(map(n.Label, numeric)))
    return domain


def _whole(name: str, schema: Schema) -> list[n.Expr]:
    labels = schema.type_of(name).labels
    is_spelt_out = 0 < len(labels) <= MAX_LABELS  # so that `except` can remove a single label
    return _label_tests(n.Name(name), labels) if is_spelt_out else [n.Name(name)]


def _label_tests(value: n.Expr, labels: Collection[str]) -> list[n.Expr]:
    return [n.Compare("=", value, n.Label(label)) for label in sorted(labels)]


def _check_count(count: int, domain: n.Node) -> None:
    if count > MAX_INPUTS:
        message = f"this gives the tree {count:,} inputs, and the limit is {MAX_INPUTS:,}"
        raise Error(message, domain.span, "use narrower globs")


def giveaways_of(target: n.Expr, subject: TraceSet, per_step: bool) -> dict[str, str]:
    """The columns that would give the answer away, each with how.

    A column that the target reads only at other steps is fair evidence, unless it never changes.
    """

    def read_now(node: n.Node, parts: list[set[str]]) -> set[str]:
        match node:
            case n.Name(name):
                return {name}
            case n.Shift() | n.Call("prev" | "final" | "upcoming"):
                return set()
            case n.Window(_, _, bounds) | n.Until(_, _, _, bounds):
                if not per_step and not node.operator.is_past:
                    return set()  # how a trace starts is fair evidence of how it goes on
                if bounds and bounds.low and constant(bounds.low) > 0:
                    return parts[0] if isinstance(node, n.Until) else set()
        return set().union(*parts)

    now = fold(target, read_now)
    facts = {name for name in columns_of(target) if profile(subject.traces, name).is_fact}
    roles = assign_roles(replace(subject, picked_by=frozenset(facts)))
    found = dict.fromkeys(roles.picked, "says the same as what is predicted")
    if not (now - facts).issubset(roles.outcomes):
        found |= dict.fromkeys(roles.outcomes, "comes only after the row's action")
    spelling = [
        name for name, own in roles.assignments.items() if own.reason in (RESTATES, WORKINGS)
    ]
    if not now.isdisjoint([*roles.actions, *spelling]):
        found |= dict.fromkeys(
            spelling if now.isdisjoint(spelling) else [*spelling, *roles.actions], RESTATES
        )
    return found | dict.fromkeys(now | facts, "read by what is predicted")
