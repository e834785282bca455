"""`chains`: for each group, its chains of tactics, tested on traces that the search did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from smtl.analysis.comparison import Comparison
from smtl.analysis.findings import Findings
from smtl.analysis.search.chains.evidence import Evidence
from smtl.analysis.search.chains.legs import Legs
from smtl.analysis.search.chains.linking import Chain, Linker
from smtl.analysis.search.chains.stages import formula_of, sentence_of
from smtl.analysis.search.enumeration import holdout
from smtl.analysis.search.enumeration.vetting import Judged, vetted
from smtl.feedback import progress
from smtl.semantics.domains import columns_of, literals
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces

HOLDOUT = 0.3


@dataclass(frozen=True, eq=False)
class Chains(Findings):
    chains: tuple[Chain, ...] = ()  # one for each row


def chains(
    comparison: Comparison,
    schema: Schema,
    conditions: Sequence[n.Expr],
    actions: Sequence[n.Expr],
    top: int = 3,
    share: float | None = None,
) -> Chains:
    """`comparison` has a baseline, and no holdout of its own: `share` is how much to hold out."""
    comparison = holdout.held_out(comparison, share, HOLDOUT)
    everyone, events = _everyone(comparison), literals(list(conditions))
    found: list[Chain] = []
    groups, candidates = [], 0
    with progress("linking tactics", len(comparison.contrasts)) as advance:
        for contrast in comparison.contrasts:
            ours, theirs = map(comparison.traces, holdout.searched(contrast))
            legs = Legs(Evidence(ours, theirs, everyone, schema), events, actions)
            own = list(islice(Linker(legs).chains(), top))
            formulas = [formula_of(chain.stages) for chain in own]
            groups.append(Judged(comparison, contrast, schema, formulas))
            found += own
            candidates += legs.candidates
            advance(1)
    columns = columns_of(*actions)
    findings = vetted(groups, candidates, columns)
    table = findings.table.with_columns(
        english=pl.Series([sentence_of(chain.stages, columns) for chain in found], dtype=pl.String),
        stages=pl.Series([len(chain.stages) for chain in found], dtype=pl.Int64),
    )
    group = np.repeat(np.arange(len(groups)), [len(each.formulas) for each in groups])
    score = table["score"].to_numpy()
    is_sound = table["caveat"].ne_missing("chance").to_numpy() & (score > 0)
    kept = [int(row) for row in np.lexsort((-score, group)) if is_sound[row]]
    findings = replace(
        findings,
        table=table.select("group", "formula", "stages", pl.exclude("group", "formula", "stages"))[
            kept
        ],
        rows=tuple(findings.rows[row] for row in kept),
        left_out={"chance": len(found) - len(kept)},
    )
    return Chains(**vars(findings), chains=tuple(found[row] for row in kept))


def _everyone(comparison: Comparison) -> list[Traces]:
    """All the real traces that some search may see, and that no test uses."""
    seen = np.any([side for c in comparison.contrasts for side in holdout.searched(c)], axis=0)
    for contrast in comparison.contrasts:
        if held := contrast.held_out:
            seen &= ~(held.ours | held.theirs)
    parts = list(zip(comparison.sets, comparison.by_set(seen), strict=True))
    real = parts[:1] if comparison.contrasts[0].sides.paired else parts
    return [traces.take(chosen) for traces, chosen in real if chosen.any()]
