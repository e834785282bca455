"""Each warning sign as a numbered sentence."""

from rich.console import RenderableType

from smtl.analysis.search.why.signs import Diagnoses
from smtl.display.result import Result
from smtl.display.sentences.figures import group_prefix
from smtl.display.sentences.why import english, example
from smtl.display.views.numbered import numbered


def view(result: Result[Diagnoses], width: int) -> RenderableType:
    return numbered(items(result), width)


def items(result: Result[Diagnoses]) -> list[tuple[str, str]]:
    """For each row, its sentence and its example. A page lists these too."""
    found = result.details
    return [
        (group_prefix(group.key, found.keys) + english(each, found), example(each, found))
        for group in found.groups
        for each in group.signs
    ]
