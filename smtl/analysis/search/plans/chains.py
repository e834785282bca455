"""`chains`: each group's plan, with its routes as formulas tested on traces that it did not see."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from smtl.analysis.assess import assess
from smtl.analysis.comparison import Comparison
from smtl.analysis.findings import Candidates, Findings
from smtl.analysis.search.plans.discovery import measured, plan_of
from smtl.analysis.search.plans.stages import Plan, Route
from smtl.feedback import progress
from smtl.semantics.atoms import Atoms
from smtl.semantics.domains import columns_of

_GUARDS = ["chance", "label", "late", "length"]


@dataclass(frozen=True, eq=False)
class ChainFindings(Findings):
    """The table of `chains`, and what lies behind it."""

    plans: tuple[Plan, ...] = ()  # one for each group
    routes: tuple[Route, ...] = ()  # one for each row


def chains(comparison: Comparison, atoms: Atoms, most: int = 3) -> ChainFindings:
    """A row for each route of two stages or more that its group takes more than its baseline."""
    plans, seed = [], comparison.design.seed
    with progress("finding plans", len(comparison.contrasts)) as advance:
        for contrast in comparison.contrasts:
            searched = comparison.traces(contrast.searched.ours)
            plan = plan_of(searched, atoms, most, seed, contrast.parent)
            plans.append(measured(plan, comparison.traces(contrast.samples.ours)))
            advance(1)
    by_group = [[route for route in plan.routes if len(route.stages) > 1] for plan in plans]
    routes = [route for own in by_group for route in own]
    # Shifting the actions is no test of a route that names none. The plan's own test stands.
    is_untested = np.array(
        [
            comparison.is_paired and set(columns_of(route.formula)).isdisjoint(atoms.roles.actions)
            for route in routes
        ],
        bool,
    )
    formulas = [[route.formula for route in own] for own in by_group]
    tried = sum(plan.candidates for plan in plans)
    found = assess(Candidates.of(formulas, tried, is_untested), comparison, atoms.roles)
    columns = {
        "stages": pl.Series([len(route.stages) for route in routes], dtype=pl.Int64),
        "share": pl.Series([route.stages[-1].share for route in routes], dtype=pl.Float64),
    }
    found = found.with_columns(pl.DataFrame(columns), after="formula")
    # The other guards are for rules. A plan has had its own test, and is meant to reach an ending.
    caveats = found.table["caveat"].replace_strict(
        _GUARDS, _GUARDS, default=None, return_dtype=pl.String
    )
    is_level = (found.table["score"] <= 0) & ~pl.Series(is_untested)
    caveats = caveats.scatter(is_level.arg_true(), "chance")
    found = found.with_columns(caveats.to_frame(), after="p_value")
    kept = np.flatnonzero(caveats.fill_null("length") == "length")
    fields = vars(found.without(set(caveats.drop_nulls()) - {"length"}))
    return ChainFindings(**fields, plans=tuple(plans), routes=tuple(routes[row] for row in kept))
