"""`learn [from DOMAIN] on SET against SET [top K]`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from smtl.display.result import Display, Result
from smtl.feedback import notice
from smtl.semantics import options as o
from smtl.semantics.binder import Binder
from smtl.semantics.options import Options
from smtl.semantics.scope import Expander
from smtl.statements.framework import searching
from smtl.statements.framework.description import Statement
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error, abridged

if TYPE_CHECKING:
    from smtl.semantics.reading import Reading

SECONDS = o.number("seconds", "stop after this long, with the best so far", 10, most=10**6)
ROUNDS = o.whole(
    "rounds",
    "do this many rounds, each four times the last; that repeats on any machine",
    None,
    least=1,
    most=12,
)
HOLDOUT = searching.holdout(0.2)


def bind(command: s.Learn, options: Options, binder: Binder) -> None:
    if command.domain:
        binder.domain(command.domain)
    binder.traces(command.subject, command.baseline)
    binder.top(command.top)


def run(command: s.Learn, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.search.enumeration.learner import MOST_ROWS, Limits, learn
    from smtl.display.sentences import learn as sentences
    from smtl.statements.framework.comparing import set_up

    setup = set_up(workspace, command.subject, command.baseline, options)
    reading = setup.reading
    limits = Limits(
        options[SECONDS],
        options[ROUNDS],
        min(searching.count_of(command.top, 5) or MOST_ROWS, MOST_ROWS),
    )
    if command.domain:
        atoms = reading.formulas(command.domain)
    else:
        atoms = _all_but_labels(workspace, command, reading)
    learned = learn(setup.comparison(HOLDOUT), setup.atoms().roles, atoms, limits)
    findings = learned.findings
    notes = *sentences.notes(learned), *sentences.on_lengths(findings)
    return Result(findings.table, tuple(sentences.headline(learned)), notes, findings)


def _all_but_labels(workspace: Workspace, command: s.Learn, reading: "Reading") -> list[n.Expr]:
    """Every feature, but for the labels and outcomes by which the sets were picked."""
    from smtl.analysis.search.enumeration import inspection
    from smtl.semantics.domains import columns_of, members

    atoms = members(s.Apply("features", (n.Label("*"),)), reading.schema, reading.cuts)
    if not atoms:
        hint = "name some, as in learn from {length() > 10} on …"
        raise Error("there are no features to build from: every column was passed over", hint=hint)
    read, schema = set[str](), reading.schema
    for side in (command.subject, command.baseline):
        for pick in _picks(side, workspace.history):
            with suppress(Error):  # a template in it may have been redefined since
                read.update(columns_of(Expander(workspace.scope).formula(pick)))
    labels = [
        name
        for name in columns_of(*atoms)
        if name in read and inspection.is_fact(n.Name(name), schema.sets)
    ]
    kept = [atom for atom in atoms if set(labels).isdisjoint(columns_of(atom))]
    if kept and len(kept) < len(atoms):
        notice(f"learn passes over {abridged(labels, 8)}, by which the sets were picked")
    return kept or atoms


def _picks(node: n.Node, history: Sequence[s.Statement]) -> Iterator[n.Expr]:
    """The conditions of `where` and the values of `split` that went into a set."""
    match node:
        case s.Where(source, condition):
            yield condition
            yield from _picks(source, history)
        case n.Name():
            for place in reversed(range(len(history))):
                match history[place].command:
                    case s.Split(source, value, name) if name == node:
                        yield value
                    case s.Let(name, source) | s.Cluster(source, _, name) if name == node:
                        pass
                    case s.Load(_, name) if name == node:
                        return
                    case _:
                        continue
                yield from _picks(source, history[:place])
                return
        case s.Except(source, removed):
            yield from _picks(source, history)
            yield from _picks(removed, history)
        case s.Index(source, _) | s.Apply(_, (source, *_)):
            yield from _picks(source, history)


STATEMENT = Statement(
    usage="learn [from DOMAIN] on SET against SET [top K]",
    summary="Finds formulas that tell two sets apart, with no template.",
    example='learn from features("action", "obstacle") on agent against random with rounds = 1',
    options=(SECONDS, ROUNDS, HOLDOUT, *searching.TEST_OPTIONS),
    bind=bind,
    run=run,
    display=Display("What sets apart {}", view="findings", picture="findings"),
)
