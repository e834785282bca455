"""`import`, `let`, `formula`, `value`, `template` and `milestones`."""

from smtl.semantics.imports import with_suffix
from smtl.statements.framework import Binder, Description, Options, Result, Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s


def bind(command: s.Command, options: Options, binder: Binder) -> None:
    match command:
        case s.Import(path):
            binder.library(path)
        case s.Let(name, body) if not binder.is_domain(body):
            binder.name_set(name, binder.traces(body))
        case s.Let(name, body) | s.DefineFormula(name, body) | s.DefineValue(name, body):
            binder.define(name, body)
        case s.DefineTemplate(name, parameters, body):
            binder.define(name, body, holes=parameters)
        case s.DefineMilestones(name, branches):
            binder.define(name, *branches)


def run(command: s.Command, options: Options, workspace: Workspace) -> Result:
    """The binder has made the definitions, as they need no data. That leaves sets."""
    match command:
        case s.Let(name, body) if not workspace.scope.is_domain(body):
            workspace.name_set(name, workspace.traces(body))
        case s.Let(name):
            workspace.sets.pop(name.name, None)
    return Result()


def _reads(command: s.Command, options: Options) -> list[n.Label]:
    if isinstance(command, s.Import) and not command.path.text.startswith("std/"):
        return [n.Label(with_suffix(command.path.text), span=command.path.span)]
    return []


def _definition(usage: str, summary: str, example: str) -> Description[s.Command]:
    return Description(
        usage=usage, summary=summary, example=example, bind=bind, run=run, suffixes=(), reads=_reads
    )


STATEMENTS = {
    "formula": _definition("formula NAME = φ", "Names a formula.", "formula low = battery < 25"),
    "value": _definition(
        "value NAME = VALUE",
        "Names a number or a label that is computed at each step.",
        "value drain = prev(battery) - battery",
    ),
    "template": _definition(
        "template NAME(P [in DOMAIN], …) = φ",
        "Names a formula with holes, to call or to search.",
        "template reacts(C, A, d in {1..5}) = F C & G(C -> F[0,d] A)",
    ),
    "milestones": _definition(
        'milestones NAME = { "label": φ, … }',
        "Names a value: the milestone that comes next.",
        'milestones coming = { "flat": battery < 25, "there": distance = 0 }',
    ),
    "let": _definition(
        "let NAME = SET or DOMAIN",
        "Names a set of traces, or a domain.",
        'let crashes = agent where F(status = "crashed")',
    ),
    "import": _definition(
        'import "FILE"', "Reads definitions from a file or a library.", 'import "std/strategy"'
    ),
}
