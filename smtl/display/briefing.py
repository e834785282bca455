"""The main job on one screen: the rules, the plan, and only what adds something to those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rich.console import Console

from smtl.analysis.clustering.summary import ClusterSummary
from smtl.analysis.findings import Findings
from smtl.analysis.search.plans.stages import Plan
from smtl.analysis.search.rules.policy import Policies
from smtl.display.result import Result
from smtl.display.sentences import findings as tactics
from smtl.display.sentences.cluster import cluster_lines
from smtl.display.sentences.figures import amount
from smtl.display.sentences.plan import plan_lines
from smtl.display.sentences.roles import roles_line
from smtl.display.views.console import show_on
from smtl.display.views.layout import plain, trimmed, wrapped
from smtl.display.views.rules import summary_table
from smtl.semantics.domains import columns_of
from smtl.syntax.source import printable

SCREEN = 28  # lines, which leaves two for the notices of loading
_MOST_LISTS, _MOST_TACTICS = 2, 3
_MOSTLY = 0.5


@dataclass(frozen=True, eq=False)
class Briefing:
    """What the main job found. `contrast` is the agent against a baseline, if there is one."""

    rules: Result[Policies]
    plan: Plan
    clusters: Sequence[ClusterSummary] = ()
    contrast: Findings | None = None
    returns: tuple[float, float] | None = None  # the mean of each


def show_briefing(console: Console, briefing: Briefing) -> None:
    """Tactics are told as far as the screen has room, but one always is. Blank lines go last."""
    found, width = briefing.rules.details, console.width
    roles = wrapped(printable(roles_line(found.question.roles)), width)
    with console.capture() as own:
        _show_rules(console, replace(briefing.rules, notes=briefing.rules.notes[:-1]))
        _show_part(console, plan_lines(briefing.plan, width))
        _show_part(console, cluster_lines(briefing.clusters, found.question.roles.actions))
    with console.capture() as rest:
        if briefing.contrast:
            room = SCREEN - own.get().count("\n") - len(roles) - 2
            told = [f"  {sentence}" for sentence in _tactics(briefing, briefing.contrast)]
            fitting = np.cumsum([len(_lines(sentence, width)) for sentence in told]) <= room
            _show_part(console, [_against(briefing), *told[: max(1, fitting.sum())]])
        for line in roles:
            console.print(plain(line, "dim"))
    text = own.get() + rest.get()
    excess = text.count("\n") - SCREEN
    is_saved = 0 < excess <= text.count("\n\n")
    console.file.write(text.replace("\n\n", "\n", excess * is_saved))


def _against(briefing: Briefing) -> str:
    if briefing.returns is None:
        return "Against the baseline:"
    ours, theirs = map(amount, briefing.returns)
    return f"Against the baseline (mean return {ours} against {theirs}):"


def _show_rules(console: Console, rules: Result[Policies]) -> None:
    if len(rules.details.lists) <= _MOST_LISTS:
        show_on(console, rules)
        return
    _show_part(console, rules.headline, spaced=False)
    console.print(*trimmed(summary_table(rules.details), console.width), sep="\n")
    console.print(plain("--all prints each list.", "dim"))
    console.line()


def _show_part(console: Console, sentences: Sequence[str], spaced: bool = True) -> None:
    for place, sentence in enumerate(sentences):
        for line in _lines(sentence, console.width):
            console.print(plain(line, "" if place else "bold"))
    console.line(bool(sentences) and spaced)


def _lines(sentence: str, width: int) -> list[str]:
    """What runs on is indented further than the sentence is."""
    text = printable(sentence).lstrip(" ")
    indent = " " * (len(sentence) - len(sentence.lstrip(" ")))
    if len(indent + text) <= width:
        return [indent + text]
    first, *rest = wrapped(text, width - 2 * len(indent))
    return [indent + first, *(2 * indent + line for line in rest)]


def _tactics(briefing: Briefing, contrast: Findings) -> Iterator[str]:
    """One sound row for each column that neither the rules read nor the plan aims at."""
    lists, routes = briefing.rules.details.lists, briefing.plan.routes
    read = set(columns_of(*(rule.condition for policy in lists for rule in policy.rules)))
    goals = set(columns_of(*(s.goal for route in routes for s in route.stages if s.goal)))
    actions, fresh = set(contrast.roles.actions), dict[frozenset[str], int]()
    rows = zip(contrast.table.iter_rows(named=True), contrast.rows, strict=False)
    for place, (row, finding) in enumerate(rows):
        about = set(columns_of(finding.formula)) - actions
        is_told = about <= (goals if row["role"] == "feature" else read) and bool(about or read)
        # "It does A until B" is true of a stretch of any trace that gets to B, and says little.
        if not (is_told or row["caveat"] or row["role"] == "goal" or row["p"] < _MOSTLY):
            fresh.setdefault(frozenset(about), place)
    if fresh or contrast.table.is_empty():
        chosen = contrast.take(np.array(list(fresh.values()), np.int64))
        yield from tactics.headline(chosen, _MOST_TACTICS)[: min(len(fresh), _MOST_TACTICS) or 1]
    else:
        yield "No tactic adds to the above."
