"""The atoms that a search builds on, by the role of the columns that they read."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from smtl.semantics.domains import columns_of, members, named_in_full
from smtl.semantics.features import DEFAULT_CUTS, as_choices, atoms_of, reason_to_pass
from smtl.semantics.roles import Roles, assign_roles
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import Kind
from smtl.traces.sets import TraceSet


@dataclass(frozen=True, eq=False)
class Atoms:
    """Checked formulas: the user's own where a domain was given, or each column's features."""

    roles: Roles
    schema: Schema
    cuts: int = DEFAULT_CUTS
    given_actions: tuple[n.Expr, ...] | None = None
    given_conditions: tuple[n.Expr, ...] | None = None

    @cached_property
    def actions(self) -> list[n.Expr]:
        """One for each choice."""
        if not self.roles.actions and not self.given_actions:
            hint = 'say with actions = features("GLOB")'
            raise Error("which columns are the agent's actions?", hint=hint)
        atoms = self._of(self.given_actions, self.roles.actions)
        return as_choices(atoms, self.schema, self.cuts)

    @cached_property
    def conditions(self) -> list[n.Expr]:
        """What may prompt an action. The user's own may read the action too."""
        if self.given_conditions is None:
            return self._of(None, self.roles.conditions)
        return self._of(self.given_conditions, {*self.roles.conditions, *self.roles.actions})

    @cached_property
    def numbers(self) -> list[str]:
        """The numeric conditions whose thresholds the user left open, for a search to fit."""
        types = {name: self.schema.type_of(name) for name in self.roles.conditions}
        numeric = [name for name, t in types.items() if t.kind is Kind.NUMBER and not t.is_boolean]
        if self.cuts != DEFAULT_CUTS:
            return []
        if self.given_conditions is None:
            return numeric
        given = set(self.given_conditions)
        return [name for name in numeric if given.issuperset(atoms_of(name, self.schema))]

    @cached_property
    def fixed_conditions(self) -> list[n.Expr]:
        """The conditions that are not the usual features of `numbers`."""
        if self.given_conditions is None:
            return self._of(None, [c for c in self.roles.conditions if c not in self.numbers])
        usual = set(self._of(None, self.numbers))
        return [atom for atom in self.conditions if atom not in usual]

    @cached_property
    def outcomes(self) -> list[n.Expr]:
        """What may be a goal or an ending, which is never what picked the sets."""
        unpicked = [name for name in self.roles.outcomes if name not in self.roles.picked]
        if self.given_conditions is None:
            return self._of(None, [c for c in unpicked if not reason_to_pass(c, self.schema)])
        usable = self._of(self.given_conditions, {*self.roles.conditions, *unpicked})
        return [atom for atom in usable if set(unpicked).intersection(columns_of(atom))]

    @cached_property
    def separators(self) -> list[n.Expr]:
        """All that may tell two sets apart: anything but bookkeeping and what picked them."""
        unwanted = {*self.roles.bookkeeping, *self.roles.picked, *self.roles.decisive}
        usable = [name for name in self.schema.names if name not in unwanted]
        if self.given_conditions is None:
            usable = [name for name in usable if not reason_to_pass(name, self.schema)]
        return self._of(self.given_conditions, usable)

    def _of(self, given: tuple[n.Expr, ...] | None, columns: Collection[str]) -> list[n.Expr]:
        if given is None:
            return [atom for name in columns for atom in atoms_of(name, self.schema, self.cuts)]
        return [self.schema.formula(a) for a in given if set(columns_of(a)).issubset(columns)]


def atoms_by_role(
    *sets: TraceSet | None,
    schema: Schema,
    actions: n.Node | None = None,
    conditions: n.Node | None = None,
    ignore: n.Node | None = None,
    cuts: int = DEFAULT_CUTS,
) -> Atoms:
    """The roles and their atoms, from the expanded domains of a statement's options."""

    def checked(domain: n.Node | None) -> tuple[n.Expr, ...] | None:
        if domain is None:
            return None
        if not (found := members(domain, schema, cuts)):
            raise Error(f"the domain {domain} is empty", domain.span)
        return tuple(schema.value(member)[0] for member in found)

    given_actions, given_conditions = checked(actions), checked(conditions)
    roles = assign_roles(
        *sets,
        actions=columns_of(*given_actions) if given_actions else None,
        conditions=columns_of(*given_conditions) if given_conditions else None,
        ignore=columns_of(*checked(ignore) or ()),
        named=named_in_full(conditions, schema) if conditions else (),
    )
    if ignore and given_actions and not roles.actions:
        raise Error("every action is ignored", ignore.span)
    return Atoms(roles, schema, cuts, given_actions, given_conditions)
