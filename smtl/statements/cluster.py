"""`cluster SET [by EMBEDDING, …] as NAME`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from smtl.feedback import notice
from smtl.semantics import options as o
from smtl.semantics.binder import arguments_of
from smtl.semantics.options import CUTS, SEED
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error, suggest

if TYPE_CHECKING:
    from smtl.analysis.clustering.embeddings import Embedding
    from smtl.semantics.atoms import Atoms
    from smtl.semantics.reading import Reading
    from smtl.traces.sets import TraceSet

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


def bind(command: s.Cluster, options: Options, binder: Binder) -> None:
    shape = binder.traces(command.subject)
    for written in command.embeddings:
        with binder.attempt(written):
            binder.domain(_parts(written)[1])
    binder.name_groups(command.name, shape)
    if not command.embeddings:
        binder.refuse_options(options, "is for `cluster` with `by`", GAMMA, KAPPA, METRIC, LINKAGE)
    elif not binder.faults:
        binder.refuse_options(options, "is for `cluster` without `by`", ACTIONS, CONDITIONS)
        unused = {GAMMA, KAPPA} - {EMBEDDINGS[_parts(each)[0]] for each in command.embeddings}
        binder.refuse_options(options, "does nothing: none of these embeddings has it", *unused)
        if options[LINKAGE] == "ward" and options[METRIC] == "cosine":
            raise options.refusal(METRIC, '"euclidean" with the linkage "ward"')


def run(command: s.Cluster, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.clustering import agglomerative, modes
    from smtl.analysis.clustering.nesting import nested
    from smtl.analysis.clustering.summary import summaries_of
    from smtl.display.sentences import cluster as sentences

    subject = workspace.traces(command.subject)
    traces, seed = subject.traces, options[SEED]
    reading = workspace.reading(subject, cuts=options[CUTS])
    ks = options[K] or list(agglomerative.KS if command.embeddings else modes.KS)
    if command.embeddings:
        embeddings = [_embedding(written, reading, options) for written in command.embeddings]
        linkage = options[LINKAGE]
        metric = options[METRIC] or ("euclidean" if linkage == "ward" else "cosine")
        partition = agglomerative.agglomerate(traces, embeddings, ks, metric, linkage, seed)
    else:
        partition = modes.find_modes(traces, *_roles(subject, reading, options), ks, seed)
    grouped = replace(
        subject,
        keys=tuple(range(len(partition.details.sizes))),
        membership=partition.clustering.members,
        rest=None,
        clustering=nested(subject.clustering, partition.clustering),
    )
    workspace.name_set(command.name, grouped)
    if subject.keys is not None:
        notice(f"{command.subject} is clustered as a whole, and {command.name} has no other groups")
    clusters = summaries_of(partition, seed)
    notes = tuple(sentences.notes(partition, clusters, min(ks)))
    return Result(
        sentences.table_of(clusters), (sentences.headline(partition),), notes, partition.details
    )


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
    from smtl.analysis.clustering.embeddings import Counts, DecayedPairs

    name, domain, inner = _parts(written)
    formulas, setting = tuple(reading.formulas(domain)), EMBEDDINGS[name]
    rate = (inner if setting in inner else outer)[setting]
    return (
        Counts(formulas, rate) if name == "counts" else DecayedPairs(formulas, rate, name == "sgt")
    )


def _roles(
    subject: "TraceSet", reading: "Reading", options: Options
) -> tuple[list[n.Expr], list[n.Expr]]:
    """The actions and conditions. With no action in sight, all that is no condition is one."""
    from smtl.semantics.atoms import atoms_by_role
    from smtl.semantics.domains import columns_of

    def atoms_with(**domains: n.Node | None) -> "Atoms":
        expanded = {role: d and reading.expander.domain(d) for role, d in domains.items()}
        return atoms_by_role(subject, schema=reading.schema, cuts=reading.cuts, **expanded)

    atoms = atoms_with(actions=options[ACTIONS], conditions=options[CONDITIONS])
    if atoms.roles.actions:
        return atoms.actions, atoms.conditions
    if CONDITIONS not in options:
        notice(
            "every feature counts as an action, so groups may be the world's and not the "
            "agent's; name the actions with the option actions"
        )
        return atoms.conditions, []
    taken = set(atoms.roles.conditions)
    return [f for f in atoms_with().conditions if taken.isdisjoint(columns_of(f))], atoms.conditions


STATEMENT = Description(
    usage="cluster SET [by EMBEDDING, …] as NAME",
    summary="Groups traces by behaviour.",
    example='cluster agent by counts(features("action")) as groups',
    options=(ACTIONS, CONDITIONS, K, GAMMA, KAPPA, METRIC, LINKAGE, CUTS, SEED),
    bind=bind,
    run=run,
    display=Display("Kinds of behaviour in {}", picture="cluster"),
)
