"""Reads the formulas, values and domains of one statement against its data."""

from contextlib import suppress

from smtl.semantics.binder import way_to_use
from smtl.semantics.domains import members
from smtl.semantics.features import columns_like
from smtl.semantics.options import CUTS
from smtl.semantics.scope import Expander, Scope
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.syntax.kinds import Type
from smtl.traces.traces import Traces


class Reading:
    """Expands definitions and checks types. What it returns is ready for the engine."""

    def __init__(self, scope: Scope, *sets: Traces, cuts: int = CUTS.default) -> None:
        self.scope, self.schema = scope, Schema(*sets)
        self.expander = Expander(scope, self.schema)
        self.cuts = cuts

    def formula(self, written: n.Expr) -> n.Expr:
        self._refuse_bare_template(written)
        return self.schema.formula(self.expander.formula(written))

    def value(self, written: n.Expr) -> tuple[n.Expr, Type]:
        self._refuse_bare_template(written)
        return self.schema.value(self.expander.formula(written))

    def domain(self, written: n.Node) -> list[n.Expr]:
        """Its members, among which a bare name is still unchecked: it may be a label."""
        return self.members(self.expander.domain(written), written)

    def members(self, expanded: n.Node, written: n.Node) -> list[n.Expr]:
        if not (found := members(expanded, self.schema, self.cuts)):
            raise Error(f"the domain {written} is empty", written.span)
        return found

    def formulas(self, domain: n.Node) -> list[n.Expr]:
        return [self.schema.formula(member) for member in self.domain(domain)]

    def shown(self, written: n.Node) -> dict[str, n.Expr]:
        """A domain as the columns of a table, by heading. Globs give whole columns, and all."""
        names = self.value_names("formula")
        return {
            value.name if isinstance(value, n.Name) else str(names.get(value, value)): value
            for value in self._whole_columns(self.expander.domain(written))
        }

    def _whole_columns(self, domain: n.Node) -> list[n.Expr]:
        match domain:
            case s.Apply("features", arguments):
                globs = [argument for argument in arguments if isinstance(argument, n.Label)]
                return [n.Name(name) for glob in globs for name in columns_like(glob, self.schema)]
            case s.Except(source, removed):
                unwanted = set(self._whole_columns(removed))
                return [value for value in self._whole_columns(source) if value not in unwanted]
        return [self.schema.value(member)[0] for member in self.members(domain, domain)]

    def value_names(self, *other_kinds: str) -> dict[n.Node, n.Name]:
        """The name of each `value` that can be read on this data, by its checked body."""
        names: dict[n.Node, n.Name] = {}
        for name, definition in self.scope.formulas.items():
            if (
                definition.kind in ("value", "milestones", *other_kinds)
                and definition.body.size > 1
            ):
                with suppress(Error):
                    names[self.value(n.Name(name))[0]] = n.Name(name)
        return names

    def _refuse_bare_template(self, written: n.Expr) -> None:
        is_word = isinstance(written, n.Name) and written.name not in self.schema
        if is_word and (template := self.expander.template(written)):  # type: ignore[arg-type]
            raise Error(f"{written} is a template", written.span, way_to_use(template))
