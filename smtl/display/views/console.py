"""A whole result for people: its sentences, then its view or table, then its notes."""

from typing import TextIO

from rich.console import Console, RenderableType

from smtl.display.result import Result
from smtl.display.views.layout import plain, prose, table


def console_on(file: TextIO) -> Console:
    """A console that reads no markup or emoji into users' text."""
    return Console(file=file, highlight=False, markup=False, emoji=False, force_jupyter=False)


def show_on(console: Console, result: Result) -> None:
    """Prints the result, after its preface if it has one."""
    if result.preface:
        show_on(console, result.preface)
    body = _body(result, console.width)
    with console:
        _say(console, result.headline, "bold")
        if body:
            console.line(bool(result.headline))
            console.print(body)
            console.line(bool(result.notes))
        _say(console, result.notes, "dim")
        console.line(bool(body or result.headline or result.notes))


def _say(console: Console, sentences: tuple[str, ...], style: str) -> None:
    for sentence in sentences:
        for line in prose(sentence, console.width, style):
            console.print(line)


def _body(result: Result, width: int) -> RenderableType | None:
    if result.table is None:
        return None
    if result.table.is_empty():
        return None if result.headline else plain("No rows.", "dim")
    if result.display.view:
        return result.display.viewer().view(result, width)
    return table(result.table, width)
