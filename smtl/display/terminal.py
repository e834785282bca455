"""Results on standard output."""

import sys
from typing import TextIO

from smtl.display.formats import csv_text, json_text
from smtl.display.result import Result
from smtl.syntax.source import printable


def show(result: Result, format: str = "table") -> None:
    """In `csv` and `json`, sentences go to standard error, so that the output stays data."""
    if format == "table":
        show_for_people(result, sys.stdout)
        return
    for part in filter(None, (result.preface, result)):
        for sentence in (*part.headline, *part.notes):
            print(printable(sentence), file=sys.stderr)
    if result.table is None:
        return
    if format == "csv":
        sys.stdout.write(csv_text(result.table))
    else:
        print(json_text({"statement": result.keyword, "rows": result.table.to_dicts()}))
    sys.stdout.flush()


def show_for_people(result: Result, file: TextIO) -> None:
    """Prints a result's sentences and its view, unless it has nothing to show."""
    if not result.is_silent:
        from smtl.display.views.console import console_on, show_on  # rich is slow to import

        show_on(console_on(file), result)
