"""Each chain as a small graph, under its share of the traces and of the baseline."""

from matplotlib.figure import Figure

from smtl.analysis.search.plans.chains import ChainFindings
from smtl.display.findings import baseline_name
from smtl.display.pictures.plan import CAPTION, routes_figure
from smtl.display.result import Result
from smtl.display.sentences.figures import group_prefix, percent
from smtl.display.sentences.findings import CAVEATS

MOST_ROWS = 12


def caption(result: Result[ChainFindings]) -> str:
    return CAPTION


def figure(result: Result[ChainFindings]) -> Figure:
    found, rows = result.details, result.details.table.to_dicts()
    # The best of each group, then the second best of each, as far as there is room.
    ranks = [sum(r["group"] == row["group"] for r in rows[:i]) for i, row in enumerate(rows)]
    shown = sorted(sorted(range(len(rows)), key=ranks.__getitem__)[:MOST_ROWS])
    titles = [
        f"{group_prefix(row['group'], found.contrasts)}{'Or else: ' * (rank > 0)}"
        f"{percent(row['p'])} of {row['total']:,} traces do all this, "
        f"against {percent(row['q'])} of the {baseline_name(result)}"
        + ", counting those above" * (rank > 0)
        + (f"; {CAVEATS[row['caveat']]}" if row["caveat"] else "")
        for row, rank in zip(rows, ranks, strict=True)
    ]
    return routes_figure([(titles[i], found.routes[i]) for i in shown], found.roles.actions)
