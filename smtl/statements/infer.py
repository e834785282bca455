"""`infer TARGET, … [for P in DOMAIN, …] on SET [against SET] [per step] [having …] [top …]`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from smtl.feedback import counted
from smtl.semantics import options as o
from smtl.semantics import search_options
from smtl.semantics.candidates import count_candidates
from smtl.semantics.scope import Expander, Scope
from smtl.semantics.symbols import Symbol
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import range_values
from smtl.syntax.expansion import refuse_repeats
from smtl.syntax.limits import MAX_CANDIDATES
from smtl.syntax.traversal import parameters_of, walk

if TYPE_CHECKING:
    from smtl.analysis.targets import Target
    from smtl.semantics.reading import Reading

RANK = o.choice("rank", '"kl" ranks as the paper does', ["score", "kl"], "score")
REPEATS = o.flag("repeats", "keep candidates that give two formula parameters one value", False)
ACTIONS = replace(
    search_options.ACTIONS, about="what the agent does, for the English and `q_shifted`"
)
HOLDOUT = search_options.holdout(0)

Parameters = dict[str, s.Binding]


def bind(command: s.Infer, options: Options, binder: Binder) -> None:
    binder.traces(command.subject, command.baseline)
    if command.unit == "trace":
        hint = "it counts traces unless you write `per step`; `check … per trace` lists them"
        binder.refuse("`infer` takes no `per trace`", command, hint)
    is_conditional = command.unit == "step" or any(isinstance(q, n.Given) for q in command.queries)
    if search_options.WITHIN in options and (command.baseline is None or is_conditional):
        hint = "add `against`; in place of `given`, filter both sets with `where`"
        binder.refuse("`within` compares the shares of whole traces in two sets", command, hint)
    if command.having:
        _bind_having(command.having, command.baseline is not None, binder)
    if (grids := _bind_targets(command, binder)) is not None:
        binder.top(command.top, [name for grid in grids for name in grid])
        if not binder.faults:
            _count(command, grids, binder)


def run(command: s.Infer, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.search.templates import Selection, infer
    from smtl.statements.framework.comparing import result_of, set_up

    setup = set_up(workspace, command.subject, command.baseline, options)
    targets = _targets(command, setup.reading, options[REPEATS])
    selection = Selection(
        search_options.count_of(command.top, 10),
        command.top.per.name if command.top and command.top.per else None,
        command.having and Expander(Scope()).formula(command.having),
        options[RANK],
    )
    comparison, per_step = setup.comparison(HOLDOUT), command.unit == "step"
    roles = setup.atoms(reading_only={name for target in targets for name in target.columns}).roles
    findings = infer(targets, comparison, roles, selection, per_step)
    return result_of(findings, most_told=1)


def _bind_having(condition: n.Expr, has_baseline: bool, binder: Binder) -> None:
    for node in walk(Expander(Scope()).formula(condition)):
        match node:
            case (
                n.Shift()
                | n.Window()
                | n.Until()
                | n.Call("prev" | "initial" | "final" | "upcoming" | "step" | "length")
            ):
                binder.refuse("`having` tests the columns of one row, and has no time", node)
            case n.Name("q" | "kl") if not has_baseline:
                binder.refuse(f"there is no {node} without a baseline", node, "add `against`")


def _bind_targets(command: s.Infer, binder: Binder) -> list[Parameters] | None:
    """The parameters of each target, unless a fault leaves them in doubt."""
    before = binder.faults
    refuse_repeats(command.bindings)
    given = {
        b.name.name: s.Binding(b.name, b.domain and binder.domain(b.domain))
        for b in command.bindings
    }
    holes = binder.parameters(command.bindings)
    for symbol in holes.values():
        binder.symbols.use(symbol)  # one that is not is an error, below
    for query in command.queries:
        formula, *conditions = query.parts() if isinstance(query, n.Given) else [query]
        binder.formula(formula, holes)
        own = _own_parameters(formula, given, Expander(binder.scope))
        inner = {name: Symbol(name, "parameter", b.name.span) for name, b in own.items()}
        for condition in conditions:
            binder.formula(condition, inner | holes)
    if binder.faults > before or binder.symbols.lacks_library:
        return None
    grids = [_expanded(query, given, Expander(binder.scope))[1] for query in command.queries]
    for query, grid in zip(command.queries, grids, strict=True):
        _bind_parameters(query, grid, given, binder)
    for name, binding in given.items():
        if not any(name in grid for grid in grids):
            binder.refuse(f"nothing here has a parameter {name}", binding.name)
    return grids


def _bind_parameters(query: n.Expr, grid: Parameters, given: Parameters, binder: Binder) -> None:
    from smtl.analysis.assess import RESULT_COLUMNS
    from smtl.analysis.targets import MAX_PARAMETERS

    if len(grid) > MAX_PARAMETERS:
        binder.refuse(f"a search may have {MAX_PARAMETERS} parameters, which is the limit", query)
    for name, binding in grid.items():
        place = binding.name if name in given else query
        if name in RESULT_COLUMNS:
            message = f"the parameter {name} has the name of a column of the result"
            binder.refuse(message, place, "give it another name")
        elif not name[:1].isalpha():
            binder.refuse("a parameter of a search starts with a letter", place)
        elif binding.domain is None:
            binder.refuse(f"the parameter {name} has no domain", query, f"add: for {name} in {{…}}")


def _count(search: s.Infer, grids: list[Parameters], binder: Binder) -> None:
    counts = [count_candidates(b.domain for b in grid.values() if b.domain) for grid in grids]
    total, is_known = sum(count for count, _ in counts), not any(unknown for _, unknown in counts)
    size = counted(total, "candidate")
    if any(count == 0 for count, _ in counts):
        binder.refuse("a domain of this search is empty", search)
    elif total > MAX_CANDIDATES:
        message = f"this search has {'at least ' * (not is_known)}{size}"
        hint = "narrow a domain, or search one part of the formula at a time"
        binder.refuse(f"{message}, and the limit is {MAX_CANDIDATES:,}", search, hint)
    elif is_known:
        binder.remark("note", f"this search has {size}", search.queries[0])
    elif len(counts) == 1 and total > 1:
        message = f"this search has {size} for each choice from the data"
        binder.remark("note", message, search.queries[0])


def _targets(command: s.Infer, reading: "Reading", repeats: bool) -> "list[Target]":
    from smtl.analysis.targets import Target
    from smtl.engine.grid import Grid

    given = {binding.name.name: binding for binding in reading.expander.bindings(command.bindings)}
    domains: dict[n.Node, Sequence[n.Expr]] = {}
    targets = []
    for written in command.queries:
        query, bindings = _expanded(written, given, reading.expander)
        grid = {}
        for name, binding in bindings.items():
            assert binding.domain
            if binding.domain not in domains:
                domains[binding.domain] = _values(binding.domain, reading)
            grid[name] = domains[binding.domain]
        targets.append(
            Target(reading.schema.formula(query), Grid(grid), repeats, reading.value_names())
        )
    return targets


def _values(domain: n.Node, reading: "Reading") -> Sequence[n.Expr]:
    match domain:
        case n.Enumeration((n.Range() as numbers,)):
            return range_values(numbers)  # of which a sweep makes only the few that it shows
    return reading.members(domain, domain)


def _own_parameters(formula: n.Expr, given: Parameters, expander: Expander) -> Parameters:
    """Those of the template, where a target is a template's bare name."""
    if isinstance(formula, n.Name) and formula.name not in given:
        template = expander.template(formula)
        return {binding.name.name: binding for binding in template.parameters} if template else {}
    return {}


def _expanded(written: n.Expr, given: Parameters, expander: Expander) -> tuple[n.Expr, Parameters]:
    """A target with its parameters: a template's own in their order, then those of `for`."""
    formula = written.formula if isinstance(written, n.Given) else written
    own = _own_parameters(formula, given, expander)
    if own and isinstance(formula, n.Name):
        query: n.Expr = expander.scope.formulas[formula.name].body
    else:
        query = expander.formula(formula, given)
    if isinstance(written, n.Given):
        query = n.Given(query, expander.formula(written.condition, own | given))
    used = parameters_of(query)
    return query, own | {name: b for name, b in given.items() if name in used or name in own}


STATEMENT = Description(
    usage="infer TARGET [given ψ], … [for P in DOMAIN, …] on SET [against SET] [per step] "
    "[having COND] [top K [per P]]",
    summary="Searches for the best ways to fill in a template.",
    example='infer G[0.9](A given obstacle) for A in features("action") on agent against random',
    options=(RANK, REPEATS, ACTIONS, HOLDOUT, *search_options.TEST_OPTIONS),
    bind=bind,
    run=run,
    display=Display("Patterns in {}", view="findings", picture="findings"),
)
