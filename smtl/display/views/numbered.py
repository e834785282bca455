"""Findings that are each a sentence, with a step to look at."""

from rich.console import Group

from smtl.display.result import Result
from smtl.display.views.layout import hanging, wrapped
from smtl.syntax.source import printable


def view(result: Result, width: int) -> Group:
    """The numbers are those of the table's rows, which `explain` takes."""
    lines = []
    for number, (sentence, example) in enumerate(result.items, 1):
        lead = f"{number}  "
        lines += hanging(lead, wrapped(printable(sentence), width - len(lead)))
        if example:
            lines += hanging(" " * len(lead), wrapped(printable(example), width - len(lead)), "dim")
    return Group(*lines)
