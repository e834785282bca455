"""`report into "FILE.html"`."""

from smtl.semantics import options as o
from smtl.statements.framework import Binder, Description, Options, Result, Workspace
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.syntax.traversal import walk
from smtl.syntax.words import spell_name

TITLE = o.text("title", "the heading of the page")


def bind(command: s.Report, options: Options, binder: Binder) -> None:
    if binder.statement.into is None:
        raise Error("a report needs a file", hint='write report into "FILE.html"')
    if not binder.follows_table:
        raise Error("there are no results to report", hint="run `check` or `strategies` first")


def run(command: s.Report, options: Options, workspace: Workspace) -> Result:
    from smtl.display.pages.page import ReportPage

    assert workspace.running.into
    results = tuple(result for result in workspace.results if result.table is not None)
    given = "".join(f"# The set {spell_name(name)} came from Python.\n" for name in workspace.given)
    seeds = (
        str(node)
        for each in workspace.history
        for node in walk(each)
        if isinstance(node, s.Option) and node.name.name == "seed"
    )
    sources = {name: each.traces for name, each in workspace.sets.items() if not each.traces.origin}
    distinct = {id(traces): (name, traces) for name, traces in reversed(sources.items())}
    report = ReportPage(
        options[TITLE] or "What the agent does",
        results,
        tuple((name, len(t), t.steps) for name, t in sources.items() if distinct[id(t)][0] == name),
        given + workspace.script(),
        workspace.command_line,
        tuple(dict.fromkeys(seeds)),
    )
    return Result(notes=(f"The report is in {workspace.running.into.text}.",), details=report)


STATEMENT = Description(
    usage='report into "FILE.html"',
    summary="Writes all results so far as one page.",
    example='report into "robot.html"',
    options=(TITLE,),
    bind=bind,
    run=run,
    suffixes=(".html",),
)
