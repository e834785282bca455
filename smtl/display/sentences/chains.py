"""What `chains` found: each group's plan, and how far to trust its routes."""

import polars as pl

from smtl.analysis.comparison import FEWEST_TO_HOLD_OUT
from smtl.analysis.search.plans.chains import ChainFindings
from smtl.display.sentences.figures import group_prefix
from smtl.display.sentences.findings import CAVEATS, MOST_GROUPS
from smtl.display.sentences.plan import plan_lines, route_sentence
from smtl.display.sentences.responsiveness import why_no_response
from smtl.display.sentences.roles import roles_line
from smtl.feedback import counted

NARROW = 80  # columns: a headline is made before its terminal is known


def table_of(found: ChainFindings) -> pl.DataFrame:
    """The table, with each route told stage by stage in place of its formula's own English."""
    told = [route_sentence(route, found.roles.actions) for route in found.routes]
    return found.table.with_columns(english=pl.Series(told, dtype=pl.String))


def headline(found: ChainFindings) -> list[str]:
    """The plans of the first groups that have one."""
    told = [(c.key, plan) for c, plan in zip(found.contrasts, found.plans, strict=True) if plan]
    if not told:
        causes = [why_no_response(plan.unresponsive) for plan in found.plans if plan.unresponsive]
        nothing = (
            "No chain was found: the agent follows no order of events that most episodes pass."
        )
        return [nothing, *causes[:1]]
    lines = []
    for key, plan in told[:MOST_GROUPS]:
        heading, *routes = plan_lines(plan, NARROW)
        lines += [group_prefix(key, found.contrasts) + heading, *routes]
    return lines


def notes(found: ChainFindings) -> list[str]:
    """What was left out or left untested, and the columns' roles."""
    said = [
        f"Left out of the table: {counted(count, 'chain')}, as {CAVEATS[caveat]}."
        for caveat, count in found.left_out.items()
    ]
    if found.is_by_construction:
        said.append("Clusters differ by construction, so these chains have no p-values.")
    elif len(found.table) and not any(contrast.held_out for contrast in found.contrasts):
        said.append(
            "A chain with no p_value is untested: the test needs held-out traces, which takes "
            f"{FEWEST_TO_HOLD_OUT} on each side or `with holdout = SHARE`."
        )
    return [*said, roles_line(found.roles)]
