"""What the statements that compare a set with a baseline have in common."""

from dataclasses import replace

from smtl.analysis import sentences
from smtl.analysis.comparison import Guards
from smtl.analysis.findings import Findings
from smtl.analysis.restating import restating_columns
from smtl.display.result import Result
from smtl.semantics.domains import columns_of
from smtl.semantics.features import action_columns, as_choices
from smtl.semantics.options import CUTS, SEED, Options
from smtl.semantics.reading import Reading
from smtl.statements.framework.searching import (
    ACTIONS,
    CONDITIONS,
    HORIZON,
    IGNORE,
    PERMUTATIONS,
    WITHIN,
)
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.traces.sets import TraceSet


def sets_of(
    workspace: Workspace, subject: n.Node, baseline: n.Node | None, options: Options
) -> tuple[TraceSet, TraceSet | None, Reading]:
    """The two sets, and a reading of formulas against both."""
    ours = workspace.traces(subject)
    theirs = None if baseline is None else workspace.baseline(baseline, ours)
    sets = [ours] if theirs is None or theirs is ours else [ours, theirs]
    cut = (each.cut(options[HORIZON] or 0) for each in sets)
    return ours, theirs, workspace.reading(*cut, cuts=options[CUTS])


def guards_of(options: Options, reading: Reading, holdout: float = 0) -> Guards:
    """How the options ask for findings to be tested."""
    within = options[WITHIN]
    strata = reading.value(within)[0] if within else None
    return Guards(options[PERMUTATIONS], options[SEED], options[HORIZON] or 0, holdout, strata)


def tactic_domains(options: Options, reading: Reading) -> tuple[list[n.Expr], list[n.Expr]]:
    """The conditions and the actions."""
    schema, usual = reading.schema, action_columns(reading.schema)
    if ACTIONS not in options and not usual:
        raise Error(
            "which columns are the agent's actions?", hint='say with actions = features("GLOB")'
        )
    actions = reading.formulas(options[ACTIONS] or s.Apply("features", tuple(map(n.Label, usual))))
    written = options[IGNORE]
    ignored = columns_of(*(reading.value(v)[0] for v in reading.domain(written))) if written else []
    if not (actions := _without(actions, ignored)):
        raise Error("every action is ignored", written.span if written else None)
    actions = as_choices(actions, schema, reading.cuts)
    if written := options[CONDITIONS]:
        return _without(reading.formulas(written), ignored), actions
    everything = reading.formulas(s.Apply("features", (n.Label("*"),)))
    conditions = _without(everything, [*ignored, *columns_of(*actions)])
    return _without(conditions, restating_columns(conditions, actions, schema)), actions


def _without(formulas: list[n.Expr], columns: list[str]) -> list[n.Expr]:
    unwanted = set(columns)
    return [formula for formula in formulas if unwanted.isdisjoint(columns_of(formula))]


def result_of(findings: Findings, most_told: int) -> Result[Findings]:
    result = Result(
        findings.table,
        tuple(sentences.headline(findings, most_told)),
        tuple(sentences.notes(findings)),
        findings,
    )
    if findings.overview is None:
        return result
    return replace(result, preface=result_of(findings.overview, most_told))
