"""Each change as a numbered sentence."""

from rich.console import RenderableType

from smtl.analysis.search.diff.changes import Differences
from smtl.display.result import Result
from smtl.display.sentences.diff import english, example
from smtl.display.sentences.figures import group_prefix
from smtl.display.views.numbered import numbered


def view(result: Result[Differences], width: int) -> RenderableType:
    return numbered(items(result), width)


def items(result: Result[Differences]) -> list[tuple[str, str]]:
    """For each row, its sentence and its example. A page lists these too."""
    found = result.details
    return [
        (group_prefix(group.key, found.keys) + english(each, found), example(each, found))
        for group in found.groups
        for each in group.changes
    ]
