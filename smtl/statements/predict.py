"""`predict VALUE or φ on SET from DOMAIN`."""

from smtl.semantics import options as o
from smtl.semantics import search_options
from smtl.semantics.binder import REST
from smtl.semantics.options import SEED
from smtl.semantics.scope import Scope
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.syntax.functions import FUNCTIONS, Sort

MAX_GROUPS = 100

DEPTH = o.whole("depth", "the most questions on the way to a leaf", 4, least=1, most=30)
MIN_GAIN = o.number(
    "min_gain",
    "the least decrease in Gini impurity that earns a split",
    None,
    most=1,
    may_be_zero=True,
)
BALANCED = o.flag("balanced", "weigh the labels equally, however rare", False)
TEST = o.trace_set("test", "the set to score the tree on, in place of held-out traces")
HOLDOUT = search_options.holdout(0.25)
PER = o.choice(
    "per", "by default a value goes by step, and a formula by trace", ["step", "trace"], None
)


def bind(command: s.Predict, options: Options, binder: Binder) -> None:
    binder.value(command.target)
    binder.traces(command.subject, options[TEST] if options[TEST] == REST else None)
    binder.domain(command.domain)
    if TEST in options and HOLDOUT in options:
        raise Error("give `test` or `holdout`, and not both")


def run(command: s.Predict, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.trees import groups
    from smtl.analysis.trees.examples import Predictand
    from smtl.analysis.trees.fitting import TreeSettings
    from smtl.analysis.trees.inputs import giveaways_of, inputs_of
    from smtl.display.sentences import predict as sentences

    subject = workspace.traces(command.subject)
    test = workspace.baseline(written, subject) if (written := options[TEST]) else None
    if len(subject.keys or ()) > MAX_GROUPS:
        raise Error(f"there may be a tree for at most {MAX_GROUPS} groups", command.subject.span)
    reading = workspace.reading(subject, test)
    expression, type_ = reading.value(command.target)
    is_formula = type_.is_boolean and _is_formula(command.target, workspace.scope)
    per_step = options[PER] == "step" if PER in options else not is_formula
    target = Predictand(expression, per_step, is_formula)
    giveaways = giveaways_of(expression, subject, per_step)
    inputs = inputs_of(reading.expander.domain(command.domain), reading.schema, giveaways)
    if not inputs:
        raise Error(f"{command.domain} leaves the tree nothing to ask about", command.domain.span)
    settings = TreeSettings(
        options[DEPTH], options[MIN_GAIN], options[BALANCED], options[HOLDOUT], options[SEED]
    )
    models, failures = groups.models_by_group(target, inputs, subject, test, settings)
    found = groups.Prediction(command.target, subject, models, failures)
    headline, notes = sentences.headline(found), sentences.notes(found, PER in options)
    return Result(sentences.table_of(found), tuple(headline), tuple(notes), found)


def _is_formula(written: n.Expr, scope: Scope) -> bool:
    """Whether a Boolean target is written as a formula, and not as a value."""
    match written:
        case n.Name(name):
            return name in scope.formulas and scope.formulas[name].kind == "formula"
        case n.Call(name):
            is_template = name in scope.formulas and scope.formulas[name].kind == "template"
            return is_template or name not in FUNCTIONS or FUNCTIONS[name].result is Sort.FORMULA
    return True


STATEMENT = Description(
    usage="predict VALUE or φ on SET from DOMAIN",
    summary="Fits a decision tree, and scores it on unseen traces.",
    example='predict action on agent from features("battery", "obstacle")',
    options=(DEPTH, MIN_GAIN, BALANCED, TEST, HOLDOUT, PER, SEED),
    bind=bind,
    run=run,
    display=Display("What can be predicted in {}", view="predict", picture="predict"),
)
