"""`chains`: for each group, its chains of tactics, tested on traces that the search did not see."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from smtl.analysis.assess import assess
from smtl.analysis.comparison import Comparison
from smtl.analysis.findings import Candidates, Findings
from smtl.analysis.search.chains.evidence import Evidence
from smtl.analysis.search.chains.legs import Legs
from smtl.analysis.search.chains.linking import Chain, Linker
from smtl.analysis.search.chains.stages import formula_of, sentence_of
from smtl.feedback import progress
from smtl.semantics.atoms import Atoms
from smtl.semantics.domains import literals
from smtl.traces.traces import Traces


@dataclass(frozen=True, eq=False)
class Chains(Findings):
    chains: tuple[Chain, ...] = ()  # one for each row


def chains(comparison: Comparison, atoms: Atoms, top: int = 3) -> Chains:
    """`comparison` has a baseline."""
    everyone, events = _everyone(comparison), literals(atoms.conditions + atoms.outcomes)
    groups, tried = [], 0
    with progress("linking tactics", len(comparison.contrasts)) as advance:
        for contrast in comparison.contrasts:
            ours, theirs = map(
                comparison.traces, (contrast.searched.ours, contrast.searched.theirs)
            )
            evidence = Evidence(ours, theirs, everyone, comparison.schema)
            legs = Legs(evidence, events, atoms.actions, comparison, atoms.roles)
            groups.append(list(islice(Linker(legs).chains(), top)))
            tried += legs.candidates
            advance(1)
    found = [chain for own in groups for chain in own]
    formulas = [[formula_of(chain.stages) for chain in own] for own in groups]
    findings = assess(Candidates.of(formulas, tried), comparison, atoms.roles)
    english = pl.Series(
        [sentence_of(c.stages, atoms.roles.actions) for c in found], dtype=pl.String
    )
    stages = pl.Series("stages", [len(chain.stages) for chain in found], pl.Int64)
    findings = replace(findings, table=findings.table.with_columns(english=english))
    findings = findings.with_columns(stages.to_frame(), after="formula")
    score, group = findings.table["score"].to_numpy(), findings.candidates.rows["group"].to_numpy()
    is_sound = findings.table["caveat"].ne_missing("chance").to_numpy() & (score > 0)
    kept = (order := np.lexsort((-score, group)))[is_sound[order]]
    findings = replace(findings.take(kept), left_out={"chance": len(found) - len(kept)})
    return Chains(**vars(findings), chains=tuple(found[row] for row in kept))


def _everyone(comparison: Comparison) -> list[Traces]:
    """All the real traces that some search may see, and that no test uses."""
    sides = [side for c in comparison.contrasts for side in (c.searched.ours, c.searched.theirs)]
    seen = np.any(sides, axis=0) & ~comparison.is_held_out
    parts = list(zip(comparison.sets, comparison.by_set(seen), strict=True))
    real = parts[:1] if comparison.is_paired else parts
    return [traces.take(chosen) for traces, chosen in real if chosen.any()]
