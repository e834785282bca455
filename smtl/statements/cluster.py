"""`cluster SET [by EMBEDDING, …] as NAME`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from smtl.display.result import Display, Result
from smtl.feedback import notice
from smtl.semantics import options as o
from smtl.semantics.binder import Binder, arguments_of
from smtl.semantics.options import CUTS, SEED, Options
from smtl.statements.framework.description import Statement
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error, abridged, suggest

if TYPE_CHECKING:
    from smtl.analysis.clustering.embeddings import Embedding
    from smtl.semantics.reading import Reading

ACTIONS = o.domain("actions", "without `by`: what the agent does (all but the conditions)")
CONDITIONS = o.domain("conditions", "without `by`: what it may respond to (all but the actions)")
K = o.wholes("k", "the number of clusters, or a range (1..10; with `by`, 2..10)", 1, 100)
GAMMA = o.number("gamma", "the discount of `counts`", 0.99, most=1)
KAPPA = o.number("kappa", "how fast `sgt` and `pairs` forget", 1)
METRIC = o.choice("metric", "with `by`: the distance (cosine)", ["cosine", "euclidean"], None)
LINKAGE = o.choice(
    "linkage",
    "with `by`: how clusters merge",
    ["complete", "average", "single", "ward"],
    "complete",
)

EMBEDDINGS = {"counts": GAMMA, "sgt": KAPPA, "pairs": KAPPA}  # each with its one option
_ALL_FEATURES = s.Apply("features", (n.Label("*"),))


def bind(command: s.Cluster, options: Options, binder: Binder) -> None:
    def refuse(reason: str, *settings: o.Setting[Any]) -> None:
        for setting in settings:
            if setting in options:
                message = f"the option {setting.name} {reason}"
                binder.refuse(message, options.node(setting), "leave it out")

    shape = binder.traces(command.subject)
    for written in command.embeddings:
        with binder.attempt(written):
            binder.domain(_parts(written)[1])
    binder.name_groups(command.name, shape)
    if not command.embeddings:
        refuse("is for `cluster` with `by`", GAMMA, KAPPA, METRIC, LINKAGE)
    elif not binder.faults:
        refuse("is for `cluster` without `by`", ACTIONS, CONDITIONS)
        unused = {GAMMA, KAPPA} - {EMBEDDINGS[_parts(each)[0]] for each in command.embeddings}
        refuse("does nothing: none of these embeddings has it", *unused)
        if options[LINKAGE] == "ward" and options[METRIC] == "cosine":
            raise options.refusal(METRIC, '"euclidean" with the linkage "ward"')


def run(command: s.Cluster, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.clustering import agglomerative, modes
    from smtl.analysis.clustering.nesting import nested
    from smtl.analysis.clustering.summary import headline_of, notes_of, table_of

    subject = workspace.traces(command.subject)
    traces, seed = subject.traces, options[SEED]
    reading = workspace.reading(subject, cuts=options[CUTS])
    ks = options[K] or list(agglomerative.KS if command.embeddings else modes.KS)
    if command.embeddings:
        embeddings = [_embedding(written, reading, options) for written in command.embeddings]
        linkage = options[LINKAGE]
        metric = options[METRIC] or ("euclidean" if linkage == "ward" else "cosine")
        outcome = agglomerative.agglomerate(traces, embeddings, ks, metric, linkage, seed)
    else:
        outcome = modes.find_modes(traces, *_roles(reading, options), ks, seed)
    grouped = replace(
        subject,
        keys=tuple(range(len(outcome.details.sizes))),
        membership=outcome.clustering.members,
        rest=None,
        clustering=nested(subject.clustering, outcome.clustering),
    )
    workspace.name_set(command.name, grouped)
    if subject.keys is not None:
        notice(f"{command.subject} is clustered as a whole, and {command.name} has no other groups")
    table = table_of(outcome, seed)
    notes = notes_of(outcome, table, min(ks))
    return Result(table, (headline_of(outcome),), notes, outcome.details)


def _parts(written: n.Node) -> tuple[str, n.Node, Options]:
    """An embedding's name, domain and options."""
    if not isinstance(written, s.Apply) or written.name not in EMBEDDINGS:
        near = suggest(written.name, EMBEDDINGS) if isinstance(written, s.Apply) else None
        hint = near if near and near.endswith("?") else "write counts(D), sgt(D) or pairs(D)"
        raise Error(f"{written} is not an embedding", written.span, hint)
    name = written.name
    domains, options = arguments_of(written, EMBEDDINGS[name])
    if len(domains) != 1:
        hint = f'write {name}(features("a*", "b*")) or {name}({{a, b}})'
        raise Error(f"{name} takes one domain", written.span, hint)
    return name, domains[0], options


def _embedding(written: n.Node, reading: "Reading", outer: Options) -> "Embedding":
    """An option inside the call overrides the statement's."""
    from smtl.analysis.clustering.embeddings import Counts, Pairs

    name, domain, inner = _parts(written)
    formulas, setting = tuple(reading.formulas(domain)), EMBEDDINGS[name]
    rate = (inner if setting in inner else outer)[setting]
    return Counts(formulas, rate) if name == "counts" else Pairs(formulas, rate, name == "sgt")


def _roles(reading: "Reading", options: Options) -> tuple[list[n.Expr], list[n.Expr]]:
    """The actions and conditions. One that is not given has the columns that the other leaves."""
    from smtl.semantics.domains import columns_of, members
    from smtl.semantics.features import action_columns

    actions, conditions = (
        None if (domain := options[role]) is None else reading.formulas(domain)
        for role in (ACTIONS, CONDITIONS)
    )
    if actions and conditions:
        return actions, conditions
    schema = reading.schema
    everything = [schema.formula(f) for f in members(_ALL_FEATURES, schema, reading.cuts)]
    if not actions and not conditions:
        usual = set(action_columns(schema))
        actions = [f for f in everything if columns_of(f)[0] in usual]
        notice(
            f"the actions are taken to be {abridged(columns_of(*actions), 8)}"
            if actions
            else "every feature counts as an action, so groups may be the world's and not the "
            "agent's; name the actions with the option actions"
        )
    taken = set(columns_of(*(actions or conditions or [])))
    others = [feature for feature in everything if taken.isdisjoint(columns_of(feature))]
    return (actions, others) if actions else (others, conditions or [])


STATEMENT = Statement(
    usage="cluster SET [by EMBEDDING, …] as NAME",
    summary="Groups traces by behaviour.",
    example='cluster agent by counts(features("action")) as groups',
    options=(ACTIONS, CONDITIONS, K, GAMMA, KAPPA, METRIC, LINKAGE, CUTS, SEED),
    bind=bind,
    run=run,
    display=Display("Kinds of behaviour in {}", picture="cluster"),
)
