"""Looks for duller explanations of the rows that a search is about to show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from smtl.analysis import scores
from smtl.analysis.guards import lengths, timing
from smtl.analysis.guards.chance import SIGNIFICANCE
from smtl.analysis.links import Links
from smtl.analysis.responses import Response, response_of
from smtl.analysis.scores import Floats
from smtl.analysis.scoring import Scorer
from smtl.analysis.targets import Target
from smtl.engine.grid import Grid
from smtl.engine.lowering import CONNECTIVES
from smtl.engine.search import Search
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.rotation import Rotation
from smtl.traces.traces import Traces

IS_CHANCE = (pl.col("p_value") > SIGNIFICANCE).fill_null(False)
_LITERAL = n.Parameter("literal")
_KNOWN = n.Or((_LITERAL, n.Not(_LITERAL)))
_EARLY_AND_LATE = [
    n.Window("F", n.And((first, n.Shift("X", n.Window("F", then)))))
    for first, then in ((_LITERAL, _KNOWN), (_KNOWN, _LITERAL))
]


class Examiner:
    """For the rows of one contrast. `actions` are the columns that the agent controls, if known."""

    def __init__(
        self, scorer: Scorer, group: int, targets: Sequence[Target], actions: Sequence[str]
    ) -> None:
        self.scorer, self.targets, self.actions = scorer, targets, actions
        self.comparison, self.schema = scorer.comparison, scorer.schema
        self.contrast = self.comparison.contrasts[group]
        self.sides = self.contrast.sides
        self._rotated: dict[frozenset[str], Traces] = {}

    @cached_property
    def ours(self) -> Traces:
        return self.comparison.traces(self.sides.ours)

    @cached_property
    def theirs(self) -> Traces:
        return self.comparison.traces(self.sides.theirs)

    @cached_property
    def gap(self) -> lengths.LengthGap:
        every = self.comparison.lengths
        return lengths.length_gap(every[self.sides.ours], every[self.sides.theirs])

    def with_timing(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds `q_shifted`, `when`, `otherwise` and `_mistimed` to the rows that are rules."""
        parts = [self._timed(target, part) for target, part in self._by_target(rows)]
        return _rejoined(parts) if parts else rows.with_columns(_mistimed=False)

    def with_caveats(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For rows that have their p-values and their timing."""
        parts = [
            part.with_columns(
                _ending=self._endings(target, part), _length=self._rest_on_length(target, part)
            )
            for target, part in self._by_target(rows)
        ]
        if not parts:
            return rows.with_columns(caveat=pl.lit(None, pl.String))
        caveat = pl.when(IS_CHANCE).then(pl.lit("chance"))
        for flag, name in (("_mistimed", "timing"), ("_ending", "ending"), ("_length", "length")):
            caveat = caveat.when(flag).then(pl.lit(name))  # type: ignore[assignment]
        return _rejoined(parts).with_columns(caveat=caveat)

    def _by_target(self, rows: pl.DataFrame) -> Iterator[tuple[Target, pl.DataFrame]]:
        for part in rows.with_row_index("_place").partition_by("_target"):
            yield self.targets[part["_target"][0]], part

    def _timed(self, target: Target, rows: pl.DataFrame) -> pl.DataFrame:
        response = None if self.scorer.per_step else response_of(target.query)
        if response is None:
            return rows.with_columns(_mistimed=False)
        candidates = rows["_candidate"].to_numpy()
        shares, beats = self._against_shifted(target, response, candidates)
        when, otherwise, differ = timing.pooled(
            target, response, candidates, self.ours, self.schema
        )
        conditions = target.of_each(response.condition, lambda f: f, candidates, object)
        is_habit = np.asarray(conditions == n.TRUE)
        if (doubtful := differ & ~beats).any():
            beats[doubtful] = timing.never_change(
                conditions[doubtful].tolist(), self.comparison.sets[0], self.schema
            )
        stands = beats & differ
        if stands.any():
            stands[stands] = self._links.stand(
                target, response, candidates[stands], either_way=False
            )
        # A cluster collects the traces in which, by luck, condition and action went together.
        if stands.any() and (everyone := self._unpicked_links):
            stands[stands] = everyone.stand(target, response, candidates[stands], either_way=True)
        return rows.with_columns(
            q_shifted=pl.Series(shares, nan_to_null=True),
            when=pl.Series(np.where(is_habit, np.nan, when), nan_to_null=True),
            otherwise=pl.Series(np.where(is_habit, np.nan, otherwise), nan_to_null=True),
            _mistimed=~(is_habit | stands),
        )

    @cached_property
    def _links(self) -> Links:
        return Links(self.ours, self.schema)

    @cached_property
    def _unpicked_links(self) -> Links | None:
        """For a cluster, those of all the traces that were clustered."""
        if self.contrast.unpicked:
            return Links(self.comparison.traces(self.contrast.unpicked.ours), self.schema)
        return None if self.contrast.testable else Links(self.comparison.sets[0], self.schema)

    def _against_shifted(
        self, target: Target, response: Response, candidates: Indices
    ) -> tuple[Floats, Mask]:
        """A condition that reads the action's own column would move with it, so it is excused."""
        conditions, actions = (
            target.of_each(part, self._columns_of, candidates, object)
            for part in (response.condition, response.action)
        )
        every_action = frozenset(self.actions).union(*set(actions))
        rows_by_columns = defaultdict(list)
        for row, (condition, action) in enumerate(zip(conditions, actions, strict=True)):
            if action and condition.isdisjoint(action):
                rows_by_columns[
                    every_action if condition.isdisjoint(every_action) else action
                ].append(row)
        shares, beats = np.full(len(candidates), np.nan), np.ones(len(candidates), bool)
        for columns, rows in rows_by_columns.items():
            sets = self.ours, self.theirs if self.sides.paired else self._shifted(columns)
            shares[rows], beats[rows] = timing.against_shifted(
                target, response, candidates[rows], sets, self.schema
            )
        return shares, beats

    def _columns_of(self, formula: n.Expr) -> frozenset[str]:
        return frozenset(columns_of(self.schema.formula(formula)))

    def _shifted(self, columns: frozenset[str]) -> Traces:
        if columns not in self._rotated:
            rotation = Rotation(tuple(sorted(columns)), self.comparison.guards.seed)
            self._rotated[columns] = rotation.apply(self.ours)
        return self._rotated[columns]

    def _endings(self, target: Target, rows: pl.DataFrame) -> Mask:
        """Rows with a literal that occurs, but never before its last value, nor only at step 0."""
        found, wanted = np.zeros(len(rows), bool), ~rows.select(IS_CHANCE).to_series().to_numpy()
        if not wanted.any() or not (literals := _literals(target.query)):
            return found
        listed = target.listed(rows["_candidate"].to_numpy()[wanted])
        instances = [listed.instances(literal) for literal in literals]
        distinct = list(dict.fromkeys(instance for some in instances for instance in some))
        search = Search(_EARLY_AND_LATE, [self.ours], Grid({"literal": distinct}), self.schema)
        early, late = search.counts(np.ones((1, len(self.ours)), bool))[:, 0]
        endings = set(compress(distinct, (late > 0) & (early == 0)))
        for some in instances:
            found[wanted] |= [instance in endings for instance in some]
        return found

    def _rest_on_length(self, target: Target, rows: pl.DataFrame) -> Mask:
        """Rows that do no better than length alone, and that fade once the lengths are made equal:
        they lose half their lead, or chance could explain what is left."""
        suspect = rows.select(pl.col("score").is_between(0, self.gap.score, "right") & ~IS_CHANCE)
        found = suspect.to_series().to_numpy() & self.gap.is_significant
        if found.any():
            part = rows.filter(found)
            candidates, lead = part["_candidate"].to_numpy(), (part["p"] - part["q"]).to_numpy()
            counts = lengths.recount(
                target, candidates, self._equalised, self.schema, self.scorer.per_step
            )
            stands = scores.share(*counts[:2]) - scores.share(*counts[2:]) >= lead / 2
            if (chance := self.scorer.chance).is_active:
                stands &= chance.main.p_values(scores.evidence(*counts)) <= SIGNIFICANCE
            found[found] = ~stands
        return found

    @cached_property
    def _equalised(self) -> tuple[Traces, Traces]:
        return lengths.equalised(self.ours, self.theirs)


def _rejoined(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts, how="diagonal_relaxed").sort("_place").drop("_place")


def _literals(query: n.Expr) -> set[n.Expr]:
    """Its atoms and formula parameters, each with the `!` that stands directly before it."""
    found, pending = set(), [query]
    while pending:
        node = pending.pop()
        atom = node.operand if isinstance(node, n.Not) else node
        if isinstance(atom, (*CONNECTIVES, n.Given)):
            pending += [child for child in node.children() if isinstance(child, n.Expr)]
        elif not isinstance(atom, n.Truth):
            found.add(node)
    return found
