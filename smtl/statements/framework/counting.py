"""What `check` and `assert` share: the table of counts, and its test against a baseline."""

from dataclasses import replace

import polars as pl

from smtl.analysis.checking import Queries, decided, shares
from smtl.analysis.estimates import Estimates, of_groups
from smtl.display.result import Result
from smtl.display.sentences import checks as sentences
from smtl.semantics.search_options import HORIZON
from smtl.statements.framework.comparing import Setup


def counted_result(
    queries: Queries, setup: Setup, per_step: bool = False, is_strict: bool = False
) -> Result[Estimates]:
    """If it `is_strict`, an undecided pass is none, in either set."""
    found = shares(queries, setup.subject.cut(setup.options[HORIZON] or 0), per_step)
    notes = [*sentences.on_vacuity(found.table), *sentences.on_unknown_steps(found)]
    if is_strict:
        queries = [(text, decided(query, setup.reading.schema)) for text, query in queries]
        found = found.without_undecided()
    else:
        notes += sentences.on_undecided(found.table)
    if setup.baseline is not None:
        from smtl.analysis.two_sample import against_baseline  # SciPy's statistics load slowly

        tests = against_baseline(queries, setup.comparison(), per_step)
        found = replace(found, table=pl.concat([found.table, tests], how="horizontal"))
        notes += sentences.on_tests(found.table)
    low, high = found.interval
    drawn = found.table.rename({"formula": "name", "p": "mean"}).with_columns(low=low, high=high)
    details = of_groups(drawn, setup.subject, is_share=True)
    return Result(found.table, (), tuple(notes), details, is_drawn=bool(details.axis))
