"""All that can be told of a script without its data: its faults, and what its names stand for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from smtl.semantics.binder import Binder, Diagnostic, SetShape
from smtl.semantics.scope import Scope
from smtl.semantics.symbols import Symbol, Symbols
from smtl.statements import described
from smtl.statements.framework.inputs import overwritten_inputs
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.syntax.recovery import Broken, recover

MOST_FINDINGS = 500
_NAME = r"`[^`\n]+`|[\w.]+"
_DEFINES = re.compile(
    rf"(?im)^\s*(?:(formula|value|template|milestones)|let|(?:load|split|cluster)\b[^;]*?\bas)\s+({_NAME})"
)


@dataclass
class Analysis:
    """A script whose statements were bound one after another, as a session binds them."""

    findings: list[Diagnostic] = field(default_factory=list)  # in the order of the text
    statements: list[s.Statement] = field(default_factory=list)
    symbols: Symbols = field(default_factory=Symbols)
    scope: Scope = field(default_factory=Scope)
    sets: dict[str, SetShape | None] = field(default_factory=dict)
    has_tables: bool = False


def analyse(text: str, name: str, folder: Path, sets: Iterable[str] = ()) -> Analysis:
    """`folder` is where imports start from, and `sets` are those that the script is given."""
    analysis = Analysis(sets={given: SetShape(given) for given in sets})
    for given in analysis.sets:
        analysis.symbols.add(Symbol(given, "set", None))
    for item in recover(text, name):
        if len(analysis.findings) >= MOST_FINDINGS:
            stop = Error(f"lint stops at {MOST_FINDINGS} findings, and has not read on", item.span)
            analysis.findings.append(Diagnostic("error", stop))
            break
        if isinstance(item, Broken):
            _pass_over(item, analysis)
        else:
            _bind(item, analysis, folder)
    else:
        errors = overwritten_inputs(analysis.statements, folder)
        analysis.findings += [Diagnostic("error", error) for error in errors]
        warnings = [Diagnostic("warning", error) for error in _oversights(analysis)]
        analysis.findings += warnings[:MOST_FINDINGS]
    analysis.findings.sort(key=lambda found: found.error.span.start if found.error.span else 0)
    return analysis


def _bind(statement: s.Statement, analysis: Analysis, folder: Path) -> None:
    binder = Binder(
        statement, analysis.scope, analysis.sets, folder, analysis.symbols, analysis.has_tables
    )
    description = described(statement.command.keyword)
    description.bound(binder)
    analysis.has_tables |= description.suffixes is None
    analysis.statements.append(statement)
    analysis.findings += map(_in_this_file, binder.diagnostics)
    analysis.scope.add(*binder.defined)
    if isinstance(statement.command, s.Let):
        analysis.sets.pop(statement.command.name.name, None)
    for name, shape in binder.named.items():
        analysis.scope.domains.pop(name, None)
        analysis.sets[name] = shape


def _in_this_file(found: Diagnostic) -> Diagnostic:
    """A fault in a library is shown where the script meets it."""
    inner, outer = found.error.span, found.place and found.place.span
    if not inner or not outer or inner.source is outer.source:
        return found
    message = f"in {inner.source.name}:{inner.line}:{inner.column}: {found.error.message}"
    return Diagnostic(found.severity, Error(message, outer, found.error.hint))


def _pass_over(broken: Broken, analysis: Analysis) -> None:
    """A statement that does not parse still gives and uses names."""
    analysis.findings.append(Diagnostic("error", broken.error))
    symbols, text = analysis.symbols, broken.span.text
    for word in set(re.findall(_NAME, text)):
        for table in (symbols.formulas, symbols.collections):
            if found := table.get(word.strip("`")):
                symbols.use(found)
    analysis.has_tables = True  # for all that is known
    symbols.lacks_library |= bool(re.search(r"(?im)^\s*import\b", text))
    if named := _DEFINES.search(text):
        kind = "formula" if named[1] else "set"
        symbols.add(Symbol(named[2].strip("`"), kind, None, is_sound=False))


def _oversights(analysis: Analysis) -> Iterator[Error]:
    symbols = analysis.symbols
    # What a library defines is there for other files to use.
    is_library = all(isinstance(each.command, s.DEFINITIONS) for each in analysis.statements)
    replaced = {symbol.replaces for symbol in symbols.own}
    for symbol in symbols.own:
        what = n.Label(symbol.name) if symbol.kind == "import" else n.Name(symbol.name)
        if (earlier := symbol.replaces) and earlier.span and not earlier.library:
            hint = f"from here on it loses the meaning that it has on line {earlier.span.line}"
            yield Error(f"{what} is defined twice", symbol.span, hint)
        elif symbol.is_used or symbol in replaced:
            continue
        elif symbol.kind == "parameter" or not is_library:
            yield Error(f"the {symbol.kind} {what} is never used", symbol.span)
    for name in symbols.columns:
        if name.name in symbols.formulas:
            hint = "a definition goes above its uses, and cannot use itself"
            yield Error(
                f"{name} is not defined yet, so here it is taken for a column", name.span, hint
            )
