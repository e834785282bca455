"""The table of Sequeira and others (2022), as they made it: ranked by KL, with no row tested."""

from dataclasses import replace

import polars as pl

from smtl.analysis.assess import HOLDOUT_COLUMNS
from smtl.analysis.comparison import Comparison
from smtl.analysis.counting import Inquiry, scan
from smtl.analysis.findings import Findings
from smtl.analysis.max_t import MaxT
from smtl.analysis.search.grids import best_numbers, ranked, rows_of
from smtl.analysis.search.tactics import Tactic, Tactics, of_features
from smtl.semantics.atoms import Atoms
from smtl.semantics.domains import literals


def papers_table(comparison: Comparison, atoms: Atoms, top: int) -> Findings:
    """For each group the features f with the best `F f`, and the best two tactics of each.

    The comparison should not be guarded.
    """
    features, inquiry = (
        literals(atoms.conditions + atoms.outcomes),
        Inquiry(comparison, atoms.roles, MaxT(comparison)),
    )
    roles = "feature", "goal", "condition"
    tactics = Tactics(
        [Tactic.of(r, features, atoms.actions, comparison.schema) for r in roles], inquiry
    )
    parts = [
        best_numbers(ranked(rows_of(counted, number, "kl").filter(pl.col("merit") > 0)))
        for number, target in enumerate(tactics.targets)
        for counted in scan(inquiry, target)
    ]
    rows = tactics.described(ranked(pl.concat(parts)))
    groups = rows.partition_by("group", maintain_order=True) or [rows]
    shown = pl.concat(of_features(own, own.filter(role="feature"), top) for own in groups)
    found = tactics.findings(shown)
    names = found.table.columns[: found.table.columns.index("english") + 1]
    names += [name for name in HOLDOUT_COLUMNS if name in found.table]
    return replace(found, table=found.table.select(names))
