"""`infer TARGET, … [for P in DOMAIN, …] on SET [against SET] [per step] [having …] [top …]`."""

from smtl.analysis.comparison import compare
from smtl.analysis.findings import RESULT_COLUMNS
from smtl.analysis.search.templates import Selection, infer
from smtl.analysis.targets import MAX_PARAMETERS, Target
from smtl.display.result import Result
from smtl.engine.grid import Grid
from smtl.query import comparing
from smtl.query.options import Options
from smtl.query.reading import Reading
from smtl.query.session import Session
from smtl.semantics.domains import columns_of
from smtl.semantics.features import action_columns
from smtl.semantics.scope import Expander, Scope
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error, suggest
from smtl.syntax.traversal import parameters_of

OPTIONS = {
    "rank": '"score" (the default), or "kl" as in the paper',
    "repeats": "keep candidates that give two formula parameters the same value (false)",
    "actions": "what the agent does, for the English and for `q_shifted`",
    **comparing.OPTIONS,
}


def run(session: Session, statement: s.Statement, options: Options) -> Result:
    command = statement.command
    assert isinstance(command, s.Infer)
    subject, baseline, reading = comparing.sets_of(
        session, command.subject, command.baseline, options
    )
    targets = _targets(command, reading, options.flag("repeats"))
    guards, per_step = comparing.guards_of(options, reading), command.unit == "step"
    if guards.within and (
        baseline is None or per_step or any(isinstance(t.query, n.Given) for t in targets)
    ):
        hint = "add `against`; in place of `given`, filter both sets with `where`"
        raise Error(
            "`within` compares the shares of whole traces in two sets", statement.span, hint
        )
    parameters = [name for target in targets for name in target.grid.domains]
    per = command.top and command.top.per
    if per and per.name not in parameters:
        raise Error(
            f"{per} is not a parameter", per.span, suggest(per.name, parameters, "parameters")
        )
    selection = Selection(
        comparing.count_of(command.top, 10),
        per.name if per else None,
        command.having and Expander(Scope()).formula(command.having),
        options.choice("rank", ["score", "kl"], "score"),
    )
    written = options.node("actions")
    actions = columns_of(*reading.formulas(written)) if written else action_columns(reading.schema)
    comparison = compare(subject, baseline, guards)
    findings = infer(targets, comparison, reading.schema, selection, per_step, actions)
    return comparing.result_of(findings, most_told=1)


def _targets(command: s.Infer, reading: Reading, repeats: bool) -> list[Target]:
    given = {binding.name.name: binding for binding in reading.expander.bindings(command.bindings)}
    domains: dict[n.Node, list[n.Expr]] = {}
    targets = []
    for written in command.queries:
        query, bindings = _expanded(written, given, reading)
        if len(bindings) > MAX_PARAMETERS:
            raise Error(
                f"a search may have {MAX_PARAMETERS} parameters, which is the limit", written.span
            )
        grid = {}
        for name, binding in bindings.items():
            if name in RESULT_COLUMNS:
                message = f"the parameter {name} has the name of a column of the result"
                raise Error(message, binding.name.span, "give it another name")
            if not name[:1].isalpha():
                raise Error("a parameter of a search starts with a letter", binding.name.span)
            if binding.domain is None:
                raise Error(
                    f"the parameter {name} has no domain", written.span, f"add: for {name} in {{…}}"
                )
            if binding.domain not in domains:
                domains[binding.domain] = reading.members(binding.domain, binding.domain)
            grid[name] = domains[binding.domain]
        targets.append(
            Target(reading.schema.formula(query), Grid(grid), repeats, reading.value_names())
        )
    for name, binding in given.items():
        if not any(name in target.grid.domains for target in targets):
            raise Error(f"nothing here has a parameter {name}", binding.name.span)
    return targets


def _expanded(
    written: n.Expr, given: dict[str, s.Binding], reading: Reading
) -> tuple[n.Expr, dict[str, s.Binding]]:
    """A target with its parameters: a template's own in their order, then those of `for`."""
    formula = written.formula if isinstance(written, n.Given) else written
    own: dict[str, s.Binding] = {}
    is_word = isinstance(formula, n.Name) and formula.name not in given
    if is_word and (template := reading.expander.template(formula)):  # type: ignore[arg-type]
        own = {binding.name.name: binding for binding in template.parameters}
        query: n.Expr = template.body
    else:
        query = reading.expander.formula(formula, given)
    if isinstance(written, n.Given):
        query = n.Given(query, reading.expander.formula(written.condition, {**own, **given}))
    used = parameters_of(query)
    return query, own | {
        name: binding for name, binding in given.items() if name in used or name in own
    }
