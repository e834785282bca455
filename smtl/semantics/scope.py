"""Names of formulas and of domains, and what they stand for. Needs no data."""

from collections.abc import Callable, Collection, Container
from dataclasses import dataclass, field, replace

from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error, suggest
from smtl.syntax.expansion import Definition, Draft, define, draft, reachable, refuse_repeats
from smtl.syntax.traversal import N, walk, with_children

DOMAIN_FUNCTIONS = ("features", "literals", "comparisons")


@dataclass
class Scope:
    """The definitions that a script has made or imported so far."""

    # Apart, as their places in a statement are: a domain `actions` may list a column `actions`.
    formulas: dict[str, Definition] = field(default_factory=dict)
    domains: dict[str, Definition] = field(default_factory=dict)

    def define(self, statement: s.Statement) -> None:
        """Adds a formula, value, template, milestones or domain."""
        self.add(self.definition(statement))

    def definition(self, statement: s.Statement) -> Definition:
        """What a statement defines, given the names so far. Nothing is added."""
        expander = Expander(self)
        if isinstance(command := statement.command, s.Let):
            body = Draft(command.body, expanded=expander.domain(command.body))
            return Definition("let", command.name.name, body, (), tuple(expander.used), statement)
        found = define(statement, self.formulas)
        parameters = expander.bindings(found.parameters)
        return replace(found, parameters=parameters, needs=(*found.needs, *expander.used))

    def add(self, *definitions: Definition) -> None:
        """Each takes the place of any earlier one of its name."""
        for found in definitions:
            (self.domains if found.kind == "let" else self.formulas)[found.name] = found

    def definitions(self) -> list[Definition]:
        """The formulas, and then the domains."""
        return [*self.formulas.values(), *self.domains.values()]

    def is_domain(self, node: n.Node, is_in_doubt: Callable[[n.Name], bool] | None = None) -> bool:
        """Whether the body of a `let` is a domain, and not a set of traces."""
        while isinstance(node, s.Except):
            node = node.source
        match node:
            case n.Name(name):
                return name in self.domains or bool(is_in_doubt and is_in_doubt(node))
            case s.Apply(name):
                return name in DOMAIN_FUNCTIONS
        return isinstance(node, n.Enumeration)


class Expander:
    """Expands the parts of one statement. `columns` are those of the data that it will read."""

    def __init__(self, scope: Scope, columns: Container[str] = ()) -> None:
        self.scope = scope
        self.columns = columns
        self.used: list[Definition] = []
        self._cleared: set[Definition] = set()

    def formula(self, root: N, parameters: Collection[str] = ()) -> N:
        drafted = draft(root, self.scope.formulas, parameters)
        for name, found in drafted.links.items():
            self._use(found, root, name)
        return drafted.expansion()

    def template(self, name: n.Name) -> Definition | None:
        """The template that a bare name stands for, as the target of a search."""
        found = self.scope.formulas.get(name.name)
        if found and found.parameters:
            self._use(found, name, name.name)
            return found
        return None

    def bindings(self, declared: tuple[s.Binding, ...]) -> tuple[s.Binding, ...]:
        refuse_repeats(declared)
        return tuple(
            s.Binding(b.name, b.domain and self.domain(b.domain), span=b.span) for b in declared
        )

    def domain(self, node: n.Node) -> n.Node:
        match node:
            case n.Name(name) if found := self.scope.domains.get(name):
                self._use(found, node, name)
                return found.body
            case n.Name(name):
                hint = (
                    suggest(name, self.scope.domains, "domains") or f"for a column write {{{node}}}"
                )
                raise Error(f"there is no domain {node}", node.span, hint)
            case n.Enumeration():
                return self.formula(node)
            case s.Apply("features" | "comparisons", arguments):
                for argument in arguments or [node]:
                    if not isinstance(argument, n.Label | s.Option):
                        hint = f'write {node.name}("Target_*")'
                        raise Error(f"{node.name} takes globs in quotes", argument.span, hint)
                return node
            case s.Apply("literals", (inner,)):
                return with_children(node, [self.domain(inner)])
            case s.Except(source, n.Name(name) as column) if name not in self.scope.domains:
                removed = n.Enumeration((self.formula(column),), span=column.span)
                return with_children(node, [self.domain(source), removed])
            case s.Except(source, removed):
                return with_children(node, [self.domain(source), self.domain(removed)])
        raise Error(
            f"{node} is not a domain",
            node.span,
            'write {a, b}, {0..50 by 10}, features("glob"), literals(D) or comparisons("glob")',
        )

    def _use(self, definition: Definition, root: n.Node, name: str) -> None:
        self.used.append(definition)
        if self.columns == ():
            return
        for needed in reachable(definition, self._cleared):
            if needed.kind != "let" and not needed.parameters and needed.name in self.columns:
                self._cleared.clear()
                places = (
                    p for p in walk(root) if isinstance(p, n.Name | n.Call) and p.name == name
                )
                raise Error(
                    f"{needed.name} is both a definition and a column of these traces",
                    next(places).span,
                    "give the definition another name",
                )
