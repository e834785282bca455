"""Chooses the rows of one group that `strategies` shows. The dear tests see only those."""

from collections import Counter
from functools import cached_property

import numpy as np
import polars as pl

from smtl.analysis.assess import examined
from smtl.analysis.independence import signals_of
from smtl.analysis.own_past import Signals
from smtl.analysis.rule import Rule
from smtl.analysis.scores import SIGNIFICANCE
from smtl.analysis.search.grids import best_numbers
from smtl.analysis.search.proxies import Claim, Source, proxies
from smtl.analysis.search.redundancy import once_each
from smtl.analysis.search.tactics import (
    EVERY_ROW,
    IS_HABIT,
    IS_POLICY,
    IS_RESPONSE,
    Tactics,
    of_features,
)
from smtl.analysis.subsampling import sampled
from smtl.engine.search import Search
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces

EVIDENCE = ("evidence", "own_evidence")  # columns, one for each family of the permutation test
KEPT_CAVEATS = ("ending", "length")  # such a row is true, and only duller than it looks
SAMPLED_STEPS = 10_000
FIRST_BATCH = 12  # rows beyond those that are due, in case some of those fail
MOST_CLAIMS, MOST_OF_A_SOURCE = 40, 6  # that are weighed against each other


class Shortlist:
    """`shown` are the rows; `left_out` counts the others that were looked at, by cause."""

    def __init__(
        self, tactics: Tactics, group: int, rows: pl.DataFrame, top: int, left_out: Counter[str]
    ) -> None:
        self.tactics, self.top, self.left_out = tactics, top, left_out
        self.comparison, self.roles = tactics.inquiry.comparison, tactics.inquiry.roles
        self.contrast = self.comparison.contrasts[group]
        self.selected: Rule | None = None  # the best that only picking the traces made
        self._proxies: dict[str, set[Source]] = {}
        rows = tactics.described(self._beyond_chance(best_numbers(rows)))
        self._rows = once_each(rows, self._where_they_hold)
        self.shown = self._standing(self._rows.with_row_index("row"))

    def _beyond_chance(self, rows: pl.DataFrame) -> pl.DataFrame:
        count, families = len(rows), self.tactics.inquiry.test.families
        for family, name in zip(families, EVIDENCE, strict=True):
            evidence = rows[name].to_numpy()
            rows = rows.filter(np.isnan(evidence) | (family.p_values(evidence) <= SIGNIFICANCE))
        self.left_out["chance"] += count - len(rows)
        return rows

    def _where_they_hold(self, rows: pl.DataFrame) -> Signals:
        """The steps of each row's feature; for `F f`, the traces of both sides that satisfy it."""
        tactics, samples = self.tactics, self.contrast.searched
        features = [
            tactics.part_of(number, candidate, tactics.kinds[number].feature)
            for number, candidate in rows.select("target", "candidate").iter_rows()
        ]
        if rows["role"][0] != "feature":
            return signals_of(self._sample, features, np.arange(self._sample.steps))
        search = Search([n.Window("F", f) for f in features], self.comparison.sets)
        both = np.flatnonzero(samples.ours | samples.theirs)
        return search.verdicts()[:, 0, both[:: 1 + len(both) // SAMPLED_STEPS]].astype(np.float32)

    def _standing(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows, spare = rows.with_columns(passed=False), FIRST_BATCH
        while not (shown := self._arranged(rows))["passed"].all():
            is_next = pl.col("row").is_in(shown["row"].implode()) | (pl.int_range(pl.len()) < spare)
            batch = rows.filter(~pl.col("passed")).filter(is_next)
            causes = self._objections(batch)
            self.left_out.update(causes.drop_nulls())
            rows = rows.join(
                batch.filter(causes.is_not_null()), "row", "anti", maintain_order="left"
            )
            rows = rows.with_columns(pl.col("passed") | pl.col("row").is_in(batch["row"].implode()))
            spare *= 3
        return shown

    def _arranged(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Features with their tactics, then policies, then the habits that need no condition."""
        tactics, policies = rows.filter(~IS_POLICY & ~IS_HABIT), rows.filter(IS_POLICY)
        habits = rows.filter(IS_HABIT).unique("action", keep="first", maintain_order=True)
        if self.top < EVERY_ROW:
            policies = policies.unique(["columns", "action"], keep="first", maintain_order=True)
            # A second action under the same condition comes after the other conditions.
            policies = policies.sort(pl.int_range(pl.len()).over("feature"), maintain_order=True)
        is_circumstance = pl.col("is_fact") & (pl.col("role") == "feature")
        tactics = tactics.sort(is_circumstance, maintain_order=True)
        tactics = of_features(tactics, tactics, self.top)
        return pl.concat([tactics, policies.head(self.top), habits.head(self.top)])

    def _objections(self, rows: pl.DataFrame) -> pl.Series:
        caveats = examined(self.tactics.proposed(rows), self.comparison, self.roles)["caveat"]
        causes = [None if caveat in KEPT_CAVEATS else caveat for caveat in caveats]
        for place, row in enumerate(rows.with_columns(responds=IS_RESPONSE).iter_rows(named=True)):
            if row["responds"] and causes[place] == "selection":
                self.selected = self.selected or self.tactics.rule(row["target"], row["candidate"])
            elif row["responds"] and causes[place] is None:
                claim = self._claim(row["target"], row["candidate"])
                if claim.source in self._proxies_for(row["action_columns"], claim):
                    causes[place] = "proxy"
        return pl.Series(causes, dtype=pl.String)

    def _proxies_for(self, action_columns: str, standing: Claim) -> set[Source]:
        """Weighs the best few responses to each column against each other."""
        if action_columns not in self._proxies:
            rows = self._rows.filter(IS_RESPONSE, action_columns=action_columns)
            rows = rows.sort("information", descending=True, maintain_order=True)
            place = pl.int_range(pl.len()).over("columns", pl.col("role") == "delay")
            best = rows.filter(place < MOST_OF_A_SOURCE).head(MOST_CLAIMS)
            claims = [self._claim(*row) for row in best.select("target", "candidate").iter_rows()]
            self._proxies[action_columns] = proxies([*claims, standing], self._sample, self.roles)
        return self._proxies[action_columns]

    def _claim(self, number: int, candidate: int) -> Claim:
        rule = self.tactics.rule(number, candidate)
        due = rule.window_after(rule.trigger)
        due = n.Or((rule.trigger, due)) if rule.is_existential else due
        return Claim(due, rule.action or rule.response, self.tactics.kinds[number].role == "delay")

    @cached_property
    def _sample(self) -> Traces:
        return sampled(self.comparison.traces(self.contrast.searched.ours), SAMPLED_STEPS)
