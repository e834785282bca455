"""`learn [from DOMAIN] on SET against SET [top K]`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

from smtl.analysis.comparison import Guards, compare
from smtl.analysis.search.enumeration import inspection, sentences
from smtl.analysis.search.enumeration.learner import MOST_ROWS, Limits, learn
from smtl.analysis.search.enumeration.search import LAST_ROUND
from smtl.display.result import Result
from smtl.feedback import notice
from smtl.query import comparing
from smtl.query.options import Options
from smtl.query.reading import Reading
from smtl.query.session import Session
from smtl.semantics.domains import columns_of, members
from smtl.semantics.scope import Expander
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error, abridged

OPTIONS = {
    "seconds": "stop after this long, with the best so far (10)",
    "rounds": "do this many rounds, each four times the last; that repeats on any machine",
    **comparing.OPTIONS,
    "holdout": "the share of traces kept from the search, to test its answer (0.2); 0 for none",
}


def run(session: Session, statement: s.Statement, options: Options) -> Result:
    command = statement.command
    assert isinstance(command, s.Learn)
    if command.top and command.top.per:
        raise Error("`learn` takes no `per`", command.top.per.span)
    subject, baseline, reading = comparing.sets_of(
        session, command.subject, command.baseline, options
    )
    guards, share = guards_and_holdout(statement, options, reading)
    limits = Limits(
        options.number("seconds", 10, most=10**6),
        options.integer("rounds", 0, 1, LAST_ROUND) or None,
        min(comparing.count_of(command.top, 5) or MOST_ROWS, MOST_ROWS),
        share,
    )
    if command.domain:
        atoms = reading.formulas(command.domain)
    else:
        atoms = _all_but_labels(session, command, reading)
    learned = learn(compare(subject, baseline, guards), reading.schema, atoms, limits)
    findings = learned.findings
    notes = *sentences.notes(learned), *sentences.on_lengths(findings)
    return Result(findings.table, tuple(sentences.headline(learned)), notes, findings)


def guards_and_holdout(
    statement: s.Statement, options: Options, reading: Reading
) -> tuple[Guards, float | None]:
    """For a search that holds traces out unless it is told not to."""
    others = (option for option in statement.options if option.name.name != "holdout")
    names = [option.name.name for option in statement.options]
    guards = comparing.guards_of(Options(others, names, ""), reading)
    if "holdout" not in options:
        return guards, None
    if options.node("holdout") == n.Number(Decimal(0)):
        return guards, 0
    return guards, options.number("holdout", 0, most=0.9)


def _all_but_labels(session: Session, command: s.Learn, reading: Reading) -> list[n.Expr]:
    """Every feature, but for the labels and outcomes by which the sets were picked."""
    atoms = members(s.Apply("features", (n.Label("*"),)), reading.schema, reading.cuts)
    if not atoms:
        hint = "name some, as in learn from {length() > 10} on …"
        raise Error("there are no features to build from: every column was passed over", hint=hint)
    read, schema = set[str](), reading.schema
    for side in (command.subject, command.baseline):
        for pick in _picks(side, session.history):
            with suppress(Error):  # a template in it may have been redefined since
                read.update(columns_of(Expander(session.scope).formula(pick)))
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
