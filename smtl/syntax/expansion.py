"""Puts the bodies of definitions in place of their names.

A body means what its names meant where it was written. In an expanded tree a `Name` is a column
or a bare label, and a `Call` is a built-in function.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error, suggest
from smtl.syntax.functions import FUNCTIONS, RESERVED_FUNCTIONS
from smtl.syntax.limits import MAX_NODES
from smtl.syntax.parser import parse, parse_script
from smtl.syntax.traversal import fill, fold, rewrite, settled, too_large, walk, within_limits
from smtl.syntax.wellformed import check_form

# A larger body is built only when it is used. Until then its size alone is known, so a tower of
# templates that doubles at each storey is refused without building any of the upper ones.
_BUILT_AT_ONCE = 1000

# The least number of nodes of an expansion: under None its own, and under each parameter how many
# copies of the argument it holds.
Size = Counter[str | None]


@dataclass(eq=False, repr=False)
class Draft:
    """A tree as it was written, and the definitions that its names and calls stand for."""

    written: Any
    parameters: Collection[str] = ()
    links: dict[str, "Definition"] = field(default_factory=dict)
    size: Size = field(default_factory=Counter)
    expanded: Any = None

    def expansion(self) -> Any:
        pending = [self]
        while pending:
            draft = pending[-1]
            if unbuilt := [d.draft for d in draft.links.values() if d.draft.expanded is None]:
                pending += unbuilt
            elif pending.pop().expanded is None:
                draft.expanded = draft._build()
        return self.expanded

    def _build(self) -> n.Node:
        def expand(node: n.Node) -> n.Node:
            match node:
                case n.Name(name) if name in self.parameters:
                    return n.Parameter(name, span=node.span)
                case n.Name(name) if (found := self.links.get(name)) and not found.parameters:
                    return found.body
                case n.Call(name, arguments) if _is_defined(node, self.links):
                    return self.links[name].applied(arguments, node)
            return settled(node)

        expanded: n.Node = within_limits(rewrite(self.written, expand))
        if expanded is not self.written:
            # Arguments may have put a bad number into bounds.
            for part in expanded.children() if isinstance(expanded, n.Given) else [expanded]:
                check_form(part, [found.body for found in self.links.values()])
        return expanded


@dataclass(frozen=True, eq=False)
class Definition:
    """A formula, value, template or domain. `needs` are the definitions that it names."""

    kind: str
    name: str
    draft: Draft = field(repr=False)
    parameters: tuple[s.Binding, ...] = ()
    needs: tuple["Definition", ...] = field(default=(), repr=False)
    statement: s.Statement | None = field(default=None, repr=False)

    @property
    def body(self) -> Any:
        """The expanded tree."""
        return self.draft.expanded or self.draft.expansion()

    @property
    def doc(self) -> str:
        return self.statement.doc if self.statement else ""

    def applied(self, arguments: Iterable[n.Expr], call: n.Node) -> n.Node:
        names = [parameter.name.name for parameter in self.parameters]
        try:
            return fill(self.body, dict(zip(names, arguments, strict=True)))
        except Error as error:
            raise Error(error.message, call.span, error.hint) from None


Definitions = Mapping[str, Definition]


def expand(formula: n.Expr | str, definitions: Definitions | s.Script | str = "") -> n.Expr:
    """`formula` with formulas, values and templates written out. An unknown call is an error."""
    if not isinstance(definitions, Mapping):
        definitions = definitions_of(definitions)
    tree = formula if isinstance(formula, n.Expr) else parse(formula)
    return draft(tree, definitions).expansion()


def definitions_of(script: s.Script | str) -> dict[str, Definition]:
    """The formulas, values, templates and milestones of a script. No file is read."""
    found: dict[str, Definition] = {}
    for statement in (script if isinstance(script, s.Script) else parse_script(script)).statements:
        if isinstance(statement.command, s.Import):
            hint = "read the script with smtl.semantics.imports.definitions_in"
            raise Error("these definitions import others", statement.span, hint)
        if isinstance(statement.command, s.FORMULA_DEFINITIONS):
            definition = define(statement, found)
            found[definition.name] = definition
    return found


def define(statement: s.Statement, known: Definitions) -> Definition:
    """The definition that a statement makes. Its parameters' domains stay as they are written."""
    parameters: tuple[s.Binding, ...] = ()
    match command := statement.command:
        case s.DefineFormula(name, written) | s.DefineValue(name, written):
            pass
        case s.DefineMilestones(name, branches):
            written = next_milestone(branches)
        case s.DefineTemplate(name, parameters, written):
            if name.name in RESERVED_FUNCTIONS:
                raise Error(f"{name} is a built-in function", name.span, "pick another name")
            refuse_repeats(parameters)
        case _:
            raise TypeError(command)
    body = draft(written, known, {parameter.name.name for parameter in parameters})
    if body.size.total() <= _BUILT_AT_ONCE:
        body.expansion()
    needs = tuple(body.links.values())
    return Definition(command.keyword, name.name, body, parameters, needs, statement)


def draft(root: n.Node, known: Definitions, parameters: Collection[str] = ()) -> Draft:
    """Looks up the names under `root`, and refuses it if its expansion would be too large."""
    links: dict[str, Definition] = {}
    for node in walk(root):
        match node:
            case n.Name(name) if name not in parameters and name in known:
                if not known[name].parameters:
                    links[name] = known[name]
            case n.Call(name) if template := callee(node, known):
                links[name] = template

    def measure(node: n.Node, parts: list[Size]) -> Size:
        # Chains may merge and minus signs vanish, so neither counts towards the least size.
        size: Size = Counter({None: int(not isinstance(node, n.Chain | n.Minus))})
        copies = [1] * len(parts)
        match node:
            case n.Name(name) if name in parameters:
                return Counter([name])
            case n.Name(name) if name in links and not links[name].parameters:
                return links[name].draft.size
            case n.Call(name) if _is_defined(node, links):
                body = links[name].draft.size
                size[None], copies = body[None], [body[p.name.name] for p in links[name].parameters]
        for count, part in zip(copies, parts, strict=True):
            for key, nodes in part.items():
                size[key] += count * nodes
        if size.total() > MAX_NODES:
            raise too_large(node)
        return size

    if links or parameters:
        return Draft(root, parameters, links, fold(root, measure))
    return Draft(root, size=Counter({None: _least_size(root)}))


def callee(call: n.Call, known: Definitions) -> Definition | None:
    """The template that is called, or None for a built-in function."""
    if call.name in FUNCTIONS and not _is_defined(call, known):
        _check_count(call, FUNCTIONS[call.name].least, FUNCTIONS[call.name].most)
        return None
    if (found := known.get(call.name)) is None:
        hint = suggest(call.name, [*known, *FUNCTIONS], "functions and templates")
        if call.name.upper() in "XFGYOH" or set(call.name) <= set("XFGYOH"):
            hint = f"letter operators are capitals, set apart: {' '.join(call.name.upper())}(…)"
        elif call.name in ("condition_action", "action_goal", "policy"):
            hint = 'add import "std/strategy";'
        raise Error(f"there is no template or function {call.name}", call.span, hint)
    _check_count(call, len(found.parameters), len(found.parameters))
    return found


def _is_defined(call: n.Call, known: Definitions) -> bool:
    """Whether a definition is called. `value count = count(a)` leaves the function in sight."""
    if call.bounds or call.name in RESERVED_FUNCTIONS or call.name not in known:
        return False
    return bool(known[call.name].parameters) or not call.arguments


def reachable(definition: Definition, visited: set[Definition]) -> Iterator[Definition]:
    """A definition and all that it needs, but for those in `visited`, which grows."""
    pending = [definition]
    while pending:
        if (found := pending.pop()) not in visited:
            visited.add(found)
            pending += found.needs
            yield found


def refuse_repeats(bindings: Iterable[s.Binding]) -> None:
    """Refuses two parameters of one name."""
    seen: set[str] = set()
    for binding in bindings:
        if binding.name.name in seen:
            raise Error(f"there are two parameters {binding.name}", binding.name.span)
        seen.add(binding.name.name)


def next_milestone(branches: tuple[n.Branch, ...]) -> n.Case:
    """The label of the first milestone at a later step, or "none"."""
    conditions = tuple(branch.condition for branch in branches)
    nothing_yet = n.Not(n.disjunction(conditions))
    # Where several come at one step, `case` takes the first that is listed.
    firsts = [
        n.Branch(b.label, n.Shift("X", n.Until("U", nothing_yet, b.condition))) for b in branches
    ]
    return n.Case((*firsts, n.Branch(n.Label("none"), n.TRUE)), span=branches[0].span)


def _least_size(root: n.Node) -> int:
    return fold(root, lambda node, parts: sum(parts) + (not isinstance(node, n.Chain | n.Minus)))


def _check_count(call: n.Call, least: int, most: int | None) -> None:
    given = len(call.arguments)
    if given < least or (most is not None and given > most):
        wanted = f"{least} argument{'s' * (least != 1)}" + " or more" * (most is None)
        if most and most > least:
            wanted = f"{least} or {most} arguments"
        raise Error(f"{call.name} takes {wanted}, and this gives it {given}", call.span)
