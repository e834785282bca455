"""Resolves the names in one statement, and finds each of its faults that needs no data.

A session binds every statement before it runs it, and lint binds them and runs none. So the two
cannot disagree. What only the data can tell is left to `Reading`.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from smtl.semantics.imports import import_into
from smtl.semantics.options import CUTS, SEED, Options, Setting, Takes
from smtl.semantics.scope import DOMAIN_FUNCTIONS, Expander, Scope
from smtl.semantics.symbols import Symbol, Symbols
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import with_sound_numbers
from smtl.syntax.errors import Error, suggest
from smtl.syntax.expansion import Definition, callee
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.kinds import check_kinds
from smtl.syntax.traversal import walk

REST = n.Name("rest")
SET_FUNCTIONS = {"sample": "count or share", "shifted": "DOMAIN"}  # and their second arguments

Parameters = Mapping[str, Symbol]


@dataclass(frozen=True)
class Diagnostic:
    """Something to tell the writer of a script. An error may lie in a file that `place` names."""

    severity: Literal["error", "warning", "note"]
    error: Error
    place: n.Node | None = None


@dataclass(frozen=True)
class SetShape:
    """What is known of a set of traces without the traces."""

    source: object  # the same for all sets that come from one `load`
    is_grouped: bool = False
    has_rest: bool = False  # whether `where` or `[key]` left something out


@dataclass
class Binder:
    """Changes neither `scope` nor `sets`: what the statement gives is in `defined` and `named`."""

    statement: s.Statement
    scope: Scope
    sets: Mapping[str, SetShape | None]  # None where nothing is known but the name
    folder: Path  # where imports start
    symbols: Symbols = field(default_factory=Symbols)  # an editor keeps these for a whole script
    follows_table: bool = False  # whether any earlier statement gave one
    diagnostics: list[Diagnostic] = field(default_factory=list)
    faults: int = 0  # errors, and uses of what has an error
    defined: list[Definition] = field(default_factory=list)
    named: dict[str, SetShape | None] = field(default_factory=dict)
    wanted: list[n.Name] = field(default_factory=list)  # every name that stands for a set
    imported: list[Path] = field(default_factory=list)

    def refuse(self, message: str, place: n.Node, hint: str | None = None) -> None:
        """Notes an error and goes on, so that lint can list the others too."""
        with self.attempt(place):
            raise Error(message, place.span, hint)

    def refuse_options(self, options: Options, reason: str, *settings: Setting[Any]) -> None:
        """Refuses those of `settings` that were written, where they would do nothing."""
        for setting in filter(options.__contains__, settings):
            message = f"the option {setting.name} {reason}"
            self.refuse(message, options.node(setting), "leave it out")

    def remark(
        self,
        severity: Literal["warning", "note"],
        text: str,
        place: n.Node,
        hint: str | None = None,
    ) -> None:
        """Notes something that only lint tells of."""
        self.diagnostics.append(Diagnostic(severity, Error(text, place.span, hint)))

    @contextmanager
    def attempt(self, place: n.Node) -> Iterator[None]:
        """Notes an error that is raised in the block, and goes on after it."""
        try:
            yield
        except Error as error:
            self.diagnostics.append(Diagnostic("error", error.at(place.span), place))
            self.faults += 1

    def options(self, known: tuple[Setting[Any], ...]) -> Options:
        """The statement's options, less those that are refused."""
        options = Options(known, f"`{self.statement.command.keyword}`")
        for option in self.statement.options:
            with self.attempt(option):
                setting = options.add(option)
                match setting.takes, options[setting]:
                    case Takes.DOMAIN, written:
                        self.domain(written)
                    case Takes.SET, written if written != REST:
                        self.traces(written)
                    case Takes.VALUE, n.Name() as name:
                        self.value(name)
        return options

    def clauses(self) -> None:
        """Binds the fields that mean the same in every statement that has them."""
        fields = vars(self.statement.command)
        for formula in filter(None, (fields.get("formula"), *fields.get("queries", ()))):
            self.formula(formula)
        for value in fields.get("values", ()):
            self.value(value)
        if domain := fields.get("domain"):
            self.domain(domain)
        self.traces(fields["subject"], fields.get("baseline"))
        self.top(fields.get("top"))

    def formula(self, written: n.Expr, parameters: Parameters | None = None) -> n.Expr | None:
        """Its expansion, if it has no fault. `parameters` are for the target of a search."""
        if parameters is None:
            self._warn_of_bare_template(written)
        return self._expansion(written, parameters or {}, is_value=False)

    def value(self, written: n.Expr) -> n.Expr | None:
        """As `formula`, for what may also be a number or a label."""
        return self._expansion(written, {}, is_value=True)

    def domain(self, written: n.Node) -> n.Node | None:
        """Its expansion, if it has no fault."""
        before = self.faults
        self._mention(written)
        if self.faults == before:
            with self.attempt(written):
                return with_sound_numbers(Expander(self.scope).domain(written))
        return None

    def is_domain(self, written: n.Node) -> bool:
        """Whether the body of a `let` is a domain, and not a set of traces."""
        return self.scope.is_domain(written, self._is_in_doubt)

    def traces(self, written: n.Node, baseline: n.Node | None = None) -> SetShape | None:
        """Binds a set, and any that it is compared with. Returns the first's shape, if known."""
        shape = self._shape(written)
        if baseline == REST:
            self._check_rest(shape, baseline)
        elif baseline:
            self._shape(baseline)
        return shape

    def top(self, top: s.Top | None, parameters: Collection[str] | None = None) -> None:
        """`top K per P` needs the `parameters` of a search."""
        if top and top.per and parameters is None:
            self.refuse(f"`{self.statement.command.keyword}` takes no `per`", top.per)
        elif top and top.per and top.per.name not in (parameters or ()):
            hint = suggest(top.per.name, parameters or (), "parameters")
            self.refuse(f"{top.per} is not a parameter", top.per, hint)

    def name_set(self, name: n.Name, shape: SetShape | None) -> None:
        """Gives a name to the set that the statement will make."""
        with self.attempt(name):
            check_set_name(name)
        self.named[name.name] = shape
        self.symbols.add(Symbol(name.name, "set", name.span))

    def name_groups(self, name: n.Name, whole: SetShape | None) -> None:
        """As `name_set`, for a statement that groups a set. Its table is use enough for it."""
        self.name_set(name, whole and SetShape(whole.source, is_grouped=True))
        self.symbols.use(self.symbols.collections[name.name])

    def name_value(self, name: n.Name) -> None:
        """Gives a name to a value that the statement will find in the data."""
        self.symbols.use(self.symbols.add(Symbol(name.name, "value", name.span)))

    def parameters(self, bindings: tuple[s.Binding, ...]) -> dict[str, Symbol]:
        """Gives names to the holes of a template or a search."""
        names = (binding.name for binding in bindings)
        return {p.name: self.symbols.add(Symbol(p.name, "parameter", p.span)) for p in names}

    def define(self, name: n.Name, *bodies: n.Node, holes: tuple[s.Binding, ...] = ()) -> None:
        """Binds a statement that defines `name` as a formula, value, template or domain."""
        is_domain, found = isinstance(self.statement.command, s.Let), None
        parameters = self.parameters(holes)
        for domain in [*bodies] if is_domain else filter(None, (hole.domain for hole in holes)):
            self.domain(domain)
        for body in () if is_domain else bodies:
            self._resolve(body, parameters)
        if not self.faults:
            with self.attempt(self.statement.command):
                found = self.scope.definition(self.statement)
                if not is_domain and found.draft.expanded:  # a large body is built when it is used
                    check_kinds(with_sound_numbers(found.body), {}, is_value=True)
                self.defined.append(found)
        kind = "domain" if is_domain else self.statement.command.keyword
        self.symbols.add(Symbol(name.name, kind, name.span, found, is_sound=not self.faults))

    def library(self, path: n.Label) -> None:
        """Reads the definitions of a file, or of a standard library."""
        imported = Scope()
        with self.attempt(path):
            self.imported = import_into(imported, path, self.folder)
        if not self.imported:
            self.symbols.lacks_library = True
            return
        library = self.symbols.add(Symbol(path.text, "import", path.span))
        self.defined = imported.definitions()
        for found in self.defined:
            assert found.statement
            span = next(found.statement.command.children()).span  # of its name
            kind = "domain" if found.kind == "let" else found.kind
            self.symbols.add(Symbol(found.name, kind, span, found, library=library))

    def _expansion(self, written: n.Expr, parameters: Parameters, is_value: bool) -> n.Expr | None:
        before = self.faults
        self._resolve(written, parameters)
        if self.faults == before:
            with self.attempt(written):
                expanded = Expander(self.scope).formula(written, parameters)
                check_kinds(with_sound_numbers(expanded), {}, is_value)
                return expanded
        return None

    def _warn_of_bare_template(self, written: n.Expr) -> None:
        found = self.scope.formulas.get(written.name) if isinstance(written, n.Name) else None
        if found and found.parameters:
            message = f"{written} is a template, so here it is taken for a column"
            self.remark("warning", message, written, way_to_use(found))

    def _shape(self, written: n.Node) -> SetShape | None:
        match written:
            case n.Name():
                return self._named_shape(written)
            case s.Where(source, condition):
                shape = self._shape(source)
                self.formula(condition)
                return shape and replace(shape, has_rest=True)
            case s.Except(source, removed):
                shape, other = self._shape(source), self._shape(removed)
                if shape and other and shape.source is not other.source:
                    hint = "`except` works on sets that come from one `load`"
                    self.refuse(f"{source} and {removed} were loaded apart", written, hint)
                return shape and replace(shape, has_rest=False)
            case s.Index(source, key):
                if (shape := self._shape(source)) and not shape.is_grouped:
                    hint = "group it with `split` or `cluster`"
                    self.refuse(f"{source} has no groups", key, hint)
                return shape and SetShape(shape.source, has_rest=True)
            case s.Apply(function) if function in SET_FUNCTIONS:
                with self.attempt(written):
                    shape = self._applied(written)
                    return shape and replace(shape, has_rest=False)
                return None
        hint = "write NAME, SET where φ, SET except SET, groups[0], sample(SET, n), shifted(SET, D)"
        self.refuse(f"{written} is not a set of traces", written, hint)
        return None

    def _named_shape(self, written: n.Name) -> SetShape | None:
        self.wanted.append(written)
        symbol = self.symbols.collections.get(written.name)
        if symbol:
            self.symbols.use(symbol, written)
        if written.name in self.sets or (symbol and not symbol.is_sound):
            return self.sets.get(written.name)
        hint = (
            suggest(written.name, self.sets, "sets") or f'read one with load "FILE" as {written};'
        )
        if written.name in self.scope.domains:
            self.refuse(f"{written} is a domain, and not a set of traces", written, hint)
        else:
            self.refuse(f"there is no set {written}", written, hint)
        return None

    def _applied(self, call: s.Apply) -> SetShape | None:
        match call.name, arguments_of(call, SEED)[0]:
            case "sample", [source, n.Number(size) as written]:
                if size <= 0 or not size.is_finite() or (size > 1 and not written.is_whole):
                    hint = "give a whole number from 1, or a share such as 0.1"
                    self.refuse(f"cannot sample {written} traces", written, hint)
                return self._shape(source)
            case "shifted", [source, domain]:
                self.domain(domain)
                return self._shape(source)
        raise Error(f"{call.name} is written {call.name}(SET, {SET_FUNCTIONS[call.name]})")

    def _check_rest(self, subject: SetShape | None, rest: n.Node) -> None:
        if subject and subject.is_grouped and subject.has_rest:
            message = "`rest` could mean the other groups, or the traces that `where` left out"
            self.refuse(message, rest, "name the baseline, or filter the set before you group it")
        elif subject and not (subject.is_grouped or subject.has_rest):
            self.refuse("there is no rest here", rest, "`rest` needs a set with `where`, or groups")

    def _mention(self, domain: n.Node) -> None:
        match domain:
            case n.Name(name):
                if found := self.symbols.collections.get(name) or self.symbols.formulas.get(name):
                    self._use(found, domain)
                self.faults += self._is_in_doubt(domain)
            case n.Enumeration():
                self._resolve(domain, {})
            case s.Apply(function) if function in DOMAIN_FUNCTIONS:
                with self.attempt(domain):
                    for argument in arguments_of(domain, CUTS)[0]:
                        self._mention(argument)
            case _:
                for child in domain.children():
                    self._mention(child)

    def _resolve(self, written: n.Node, parameters: Parameters) -> None:
        formulas = self.symbols.formulas
        for node in walk(written):
            match node:
                case n.Name(name) if found := parameters.get(name) or formulas.get(name):
                    self._use(found, node)
                case n.Name():
                    self.symbols.columns.append(node)
                case n.Call(name):
                    found = None if name in FUNCTIONS else formulas.get(name)
                    if found:
                        self._use(found, node)
                    if not found and name not in FUNCTIONS and self.symbols.lacks_library:
                        self.faults += 1
                    elif not found or found.is_sound:
                        with self.attempt(node):
                            callee(node, self.scope.formulas)

    def _use(self, symbol: Symbol, place: n.Node) -> None:
        self.symbols.use(symbol, place)
        self.faults += not symbol.is_sound

    def _is_in_doubt(self, name: n.Name) -> bool:
        """Whether an earlier fault leaves it open what a set's or domain's name stands for."""
        found = self.symbols.collections.get(name.name)
        return not found.is_sound if found else self.symbols.lacks_library


def arguments_of(call: s.Apply, *known: Setting[Any]) -> tuple[list[n.Node], Options]:
    """The plain arguments of a function of sets or domains, and its options."""
    plain = [argument for argument in call.arguments if not isinstance(argument, s.Option)]
    named = (argument for argument in call.arguments if isinstance(argument, s.Option))
    return plain, Options(known, call.name, named)


def check_set_name(name: n.Name) -> None:
    """Refuses a name that no set can have."""
    if name == REST:
        raise Error("`rest` has a meaning already, after `against`", name.span, "pick another name")


def way_to_use(template: Definition) -> str:
    """The hint for a template that is named with no arguments."""
    holes = ", ".join(str(parameter.name) for parameter in template.parameters)
    return f"fill it in, as {n.Name(template.name)}({holes}), or search it with `infer`"
