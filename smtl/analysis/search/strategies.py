"""`strategies`: which conditions an agent brings about, and how it acts on them."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from smtl.analysis import scores
from smtl.analysis.comparison import Comparison
from smtl.analysis.counting import Counted, Inquiry, scan
from smtl.analysis.findings import Findings
from smtl.analysis.guards.seldom import MOSTLY
from smtl.analysis.guards.timing import is_habit
from smtl.analysis.max_t import MaxT
from smtl.analysis.scores import SIGNIFICANCE
from smtl.analysis.search.conditions import Vocabulary, is_level, vocabulary
from smtl.analysis.search.grids import best_numbers, ranked, rows_of
from smtl.analysis.search.shortlist import EVIDENCE, Shortlist
from smtl.analysis.search.tactics import Tactic, Tactics
from smtl.feedback import notice
from smtl.semantics.atoms import Atoms
from smtl.syntax import nodes as n
from smtl.syntax.errors import abridged
from smtl.traces.columns import Mask
from smtl.traces.profile import profile

# By so much a response must be commoner after its trigger, to be worth a row. Any rhythm makes a
# faint echo some steps later, so a delayed one must lead by more.
LEAST_LEAD, LEAST_DELAYED_LEAD = 0.15, 0.4
MOST_AVOIDED = 64  # actions. Among more, nearly every one is avoided nearly everywhere


def strategies(comparison: Comparison, atoms: Atoms, top: int = 3) -> list[Findings]:
    """The tactics of each group; before them, where it is clustered, those of the whole set.

    Streamed traces are searched in a sample, and the rows that it gives are counted on them all.
    """
    whole, comparison = comparison, comparison.in_memory
    _mention_facts(comparison, atoms)
    inquiry = Inquiry(comparison, atoms.roles, MaxT(comparison))
    tactics = Tactics(_kinds(vocabulary(comparison, atoms), comparison), inquiry)
    left_out = [Counter[str]() for _ in comparison.contrasts]
    parts = [
        _rows(counted, number, tactics.kinds[number].role, left_out[counted.group])
        for number, target in enumerate(tactics.targets)
        for counted in scan(inquiry, target)
    ]
    rows = ranked(pl.concat(parts), "information")
    lists = [
        Shortlist(tactics, g, rows.filter(group=g), top, own) for g, own in enumerate(left_out)
    ]
    if whole is not comparison:
        tactics = Tactics(
            tactics.kinds, Inquiry(whole, atoms.roles, inquiry.test.applied_to(whole))
        )
    found = []
    for is_overview in dict.fromkeys(contrast.is_overview for contrast in whole.contrasts):
        own = [each for each in lists if each.contrast.is_overview == is_overview]
        shown = pl.concat(each.shown for each in own)
        findings = tactics.findings(shown)
        findings = findings.with_columns(shown.select("twins"), after=findings.table.columns[-1])
        dropped = sum((each.left_out for each in own), Counter[str]())
        selected = next((each.selected for each in own if each.selected), None)
        found.append(
            replace(findings, left_out=dropped, is_overview=is_overview, selected=selected)
        )
    return found


def _mention_facts(comparison: Comparison, atoms: Atoms) -> None:
    traces = comparison.sets[0]
    if comparison.is_paired and (
        facts := [name for name in atoms.roles.conditions if profile(traces, name).is_fact]
    ):
        notice(
            f"{abridged(facts)}: constant along each trace, so shifting cannot show a response to "
            "that; give a baseline, or split by it and compare against rest"
        )


def _kinds(words: Vocabulary, comparison: Comparison) -> list[Tactic]:
    # Of two choices, to avoid one is to take the other. A level of a quantity has its opposite too.
    choices = [
        action for action in words.actions if not (is_level(action) or isinstance(action, n.Member))
    ]
    avoidable = choices if 2 < len(choices) <= MOST_AVOIDED else []
    habit = [] if comparison.is_paired or n.TRUE in words.prompts else [n.TRUE]
    # Shifting breaks the world's dynamics too, so any agent would seem to pursue what it causes.
    goals = [] if comparison.is_paired else words.goals
    domains = {
        "feature": (goals, words.actions),
        "goal": (goals, words.actions),
        "condition": (words.events + habit, words.actions),
        "policy": (words.prompts + habit, words.actions),
        "delay": (words.cues, words.actions),
        "avoidance": (words.prompts, avoidable),
    }
    kinds = [Tactic.of(role, *own, comparison.schema) for role, own in domains.items()]
    return kinds if comparison.is_paired else kinds + Tactic.unconditional(choices)


def _rows(counted: Counted, number: int, role: str, left_out: Counter[str]) -> pl.DataFrame:
    """The best numbers of each candidate that may yet stand. What is cheap to see is seen here."""
    counted = counted.take(counted.ranking(counted.contrast.searched) > 0)
    choices = counted.target.choices(counted.candidates)
    kept = np.ones(len(counted), bool)

    def drop(flagged: Mask, cause: str) -> None:
        """`flagged` is for those that are still kept. A choice is lost with its last numbers."""
        before = len(np.unique(choices[kept]))
        kept[kept] = ~flagged
        left_out[cause] += before - len(np.unique(choices[kept]))

    # The null maxima only rise as the search goes on, so what chance explains now it always will.
    drop(counted.p_values() > SIGNIFICANCE, "chance")
    information, follows, lead = np.zeros((3, len(counted)))
    if counted.rule and kept.any():
        counts, responds = counted.take(kept).narrowed().by_occasion(), ~is_habit(counted)
        information[kept] = scores.z_score(*counts) ** 2 / 2 * responds[kept]
        follows[kept], lead[kept] = counts.shares[0], np.subtract(*counts.shares)
        least = LEAST_DELAYED_LEAD if role == "delay" else LEAST_LEAD
        drop((responds & ~(lead >= least))[kept], "timing")
        drop((responds & (follows < MOSTLY))[kept], "seldom")
    counted = counted.take(kept)
    evidence: dict[str, Any] = dict(
        zip(EVIDENCE, [*counted.evidence(), np.nan, np.nan], strict=False)
    )
    rows = rows_of(counted, number).with_columns(information=information[kept], **evidence)
    # Short traces often keep a higher rate by luck than the agent does on the whole.
    overstated = (pl.col("rate") > pl.lit(follows[kept]) + 0.05) & (pl.col("information") > 0)
    rows = ranked(rows.with_columns(overstated=overstated), "information")
    if counted.rule and not counted.rule.is_existential:
        rows = rows.sort(-pl.col("information"), "overstated", maintain_order=True)
    return best_numbers(rows).drop("overstated")
