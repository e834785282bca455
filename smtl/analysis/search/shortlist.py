"""Chooses the rows of one group that `strategies` shows. The dear tests see only those."""

from collections import Counter
from functools import cached_property

import numpy as np
import polars as pl

from smtl.analysis.assess import examined
from smtl.analysis.independence import sampled, signals_of
from smtl.analysis.rule import Rule, reading, rule_of
from smtl.analysis.scores import SIGNIFICANCE
from smtl.analysis.search.grids import best_numbers
from smtl.analysis.search.proxies import Claim, Source, proxies
from smtl.analysis.search.tactics import Tactics, of_features
from smtl.analysis.search.twins import without_twins
from smtl.engine.search import Search
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces

KEPT_CAVEATS = ("ending", "length")  # such a row is true, and only duller than it looks
SAMPLED_STEPS = 10_000
EVERY_ROW = 10**9  # `top all`
FIRST_BATCH = 12
MOST_COMPARED = 150  # rows of each section, among which twins are looked for
MOST_CLAIMS, MOST_OF_A_SOURCE = 40, 6  # that are weighed against each other
LATER_BY = 1.5  # a lasting condition tells of later steps too, so a delay must tell this much more

_IS_HABIT = pl.col("feature") == "true"
_IS_POLICY = pl.col("role").is_in(["policy", "delay", "avoidance"]) & ~_IS_HABIT
_IS_RESPONSE = _IS_POLICY | ((pl.col("role") == "condition") & ~_IS_HABIT)


class Shortlist:
    """`shown` are the rows; `left_out` counts the others that were looked at, by cause."""

    def __init__(
        self, tactics: Tactics, group: int, rows: pl.DataFrame, top: int, left_out: Counter[str]
    ) -> None:
        self.tactics, self.top, self.left_out = tactics, top, left_out
        self.comparison, self.roles = tactics.inquiry.comparison, tactics.inquiry.roles
        self.contrast = self.comparison.contrasts[group]
        self.selected: Rule | None = None  # the best that only picking the traces made
        self._proxies: dict[tuple[str, ...], set[Source]] = {}
        self._rows = self._once_each(tactics.described(self._beyond_chance(best_numbers(rows))))
        self.shown = self._standing(self._rows.with_row_index("row"))

    def _beyond_chance(self, rows: pl.DataFrame) -> pl.DataFrame:
        count = len(rows)
        for family, name in zip(
            self.tactics.inquiry.test.families, ("first", "second"), strict=True
        ):
            evidence = rows[name].to_numpy()
            rows = rows.filter(np.isnan(evidence) | (family.p_values(evidence) <= SIGNIFICANCE))
        self.left_out["chance"] += count - len(rows)
        return rows

    def _once_each(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Policies go by how much they tell about the action, and all else by its score."""
        information, role = pl.col("information"), pl.col("role")
        at_once = information.filter(role == "policy").max().over("columns", "action").fill_null(0)
        rows = rows.filter((role != "delay") | (information > LATER_BY * at_once))
        # What it does where a condition holds says what it avoids there, and elsewhere.
        rows = rows.filter(
            ~(
                _IS_POLICY
                & (role == "avoidance")
                & (
                    (role == "policy").any().over("feature")
                    | (role == "policy").any().over("columns", "action")
                )
            )
        )
        rows = rows.with_columns(
            worth=pl.when(_IS_POLICY).then(information).otherwise("merit"),
            twins=pl.lit(None, pl.String),
        )
        sections = [
            rows.filter(_IS_POLICY).sort("worth", descending=True, maintain_order=True),
            rows.filter(~_IS_POLICY & ~_IS_HABIT & (role != "feature")),
            rows.filter(role == "feature"),
        ]
        parts = [rows.filter(_IS_HABIT)]
        for section in filter(len, sections):
            head = section.head(MOST_COMPARED)
            parts += [without_twins(head, self._where_they_hold(head)), section[MOST_COMPARED:]]
        rows = pl.concat(parts)
        # A stable sort, which keeps the policies' order, as they have no rivals but each other.
        order = pl.when(_IS_POLICY).then(np.inf).otherwise("merit")
        return rows.sort(order, descending=True, maintain_order=True)

    def _where_they_hold(self, rows: pl.DataFrame) -> np.ndarray:
        """The steps of each row's feature; for `F f`, the traces of both sides that satisfy it."""
        comparison, samples = self.comparison, self.contrast.searched
        features = [
            comparison.schema.formula(
                self.tactics.targets[t].distinct(self.tactics.feature_of(t), np.array([c]))[0][0]
            )
            for t, c in rows.select("target", "candidate").iter_rows()
        ]
        if rows["role"][0] != "feature":
            return signals_of(self._sample, features, np.arange(self._sample.steps))
        search = Search(
            [n.Window("F", f) for f in features], comparison.sets, schema=comparison.schema
        )
        return search.verdicts()[:, 0, samples.ours | samples.theirs].astype(np.float32)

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
        tactics, policies = rows.filter(~_IS_POLICY & ~_IS_HABIT), rows.filter(_IS_POLICY)
        habits = rows.filter(_IS_HABIT).unique("action", keep="first", maintain_order=True)
        if self.top < EVERY_ROW:
            policies = policies.unique(["columns", "action"], keep="first", maintain_order=True)
            # A second action under the same condition comes after the other conditions.
            policies = policies.sort(pl.int_range(pl.len()).over("feature"), maintain_order=True)
        tactics = of_features(tactics, tactics, self.top)
        return pl.concat([tactics, policies.head(self.top), habits.head(self.top)])

    def _objections(self, rows: pl.DataFrame) -> pl.Series:
        caveats = examined(self.tactics.proposed(rows), self.comparison, self.roles)["caveat"]
        causes = [None if caveat in KEPT_CAVEATS else caveat for caveat in caveats]
        responses = rows.with_row_index("place").filter(_IS_RESPONSE)
        for place, target, candidate in responses.select(
            "place", "target", "candidate"
        ).iter_rows():
            if causes[place] == "selection":
                self.selected = self.selected or self._rule(target, candidate)
            elif causes[place] is None and self._is_proxy(self._claim(target, candidate)):
                causes[place] = "proxy"
        return pl.Series(causes, dtype=pl.String)

    def _is_proxy(self, claim: Claim) -> bool:
        if (own := tuple(columns_of(claim.action))) not in self._proxies:
            rivals = [each for each in self._claims if tuple(columns_of(each.action)) == own]
            self._proxies[own] = proxies([*rivals[:MOST_CLAIMS], claim], self._sample, self.roles)
        return claim.source in self._proxies[own]

    @cached_property
    def _claims(self) -> list[Claim]:
        """The best few responses to each column."""
        rows = self._rows.filter(_IS_RESPONSE).sort(
            "information", descending=True, maintain_order=True
        )
        column = pl.col("action").str.extract(r"([^ ]+)")
        rows = rows.filter(
            pl.int_range(pl.len()).over("columns", column, pl.col("role") == "delay")
            < MOST_OF_A_SOURCE
        )
        rows = rows.filter(pl.int_range(pl.len()).over(column) < MOST_CLAIMS)
        return [self._claim(*row) for row in rows.select("target", "candidate").iter_rows()]

    @cached_property
    def _sample(self) -> Traces:
        return sampled(self.comparison.traces(self.contrast.searched.ours), SAMPLED_STEPS)

    def _rule(self, target: int, candidate: int) -> Rule:
        formula = self.comparison.schema.formula(self.tactics.targets[target].instance(candidate))
        rule = rule_of(formula, reading(self.roles.actions))
        assert rule
        return rule

    def _claim(self, target: int, candidate: int) -> Claim:
        rule = self._rule(target, candidate)
        due = rule.window_after(rule.trigger)
        return Claim(
            n.Or((rule.trigger, due)) if rule.is_existential else due,
            rule.action or rule.response,
            self.tactics.kinds[target].role == "delay",
        )
