"""A timeline in a terminal: a line for each subformula, and a character for each step."""

from rich.cells import cell_len, set_cell_size
from rich.console import Group, RenderableType
from rich.text import Text

from smtl.display.explanation import Explanation, Line
from smtl.display.result import Result
from smtl.display.timeline import MEANINGS, Cell, cells_of, edges_around, edges_over
from smtl.display.views.layout import flowed, wrapped_formula
from smtl.syntax.source import printable
from smtl.traces.columns import Indices

# Each differs in shape too, for terminals and logs with no colour.
_LOOKS = {
    Cell.TRUE: ("▄", "blue"),
    Cell.FALSE: ("·", "dim"),
    Cell.UNKNOWN: ("?", "dim"),
    Cell.MIXED: ("░", "blue"),
    Cell.DECIDING_TRUE: ("█", "green"),
    Cell.DECIDING_FALSE: ("×", "bold red"),
    Cell.DECIDING_UNKNOWN: ("!", "bold yellow"),
    Cell.DECIDING_MIXED: ("▓", "yellow"),
}
_DEEPEST = 8


def view(result: Result[Explanation], width: int) -> RenderableType:
    explanation = result.details
    length = explanation.length
    widest = max(len(_indent(line)) + cell_len(line.formula) for line in explanation.lines)
    margin = min(widest, max(width * 2 // 5, width - length - 2)) + 2
    room = max(width - margin, 10)
    whole = edges_over(length, room)
    views = [("step", whole)]
    if length > room:
        close = edges_around(explanation.focus, length, room)
        views = [(f"step, by {whole[1]:,}s", whole), ("step, close up", close)]
    lines: list[Text] = []
    used: set[Cell] = set()
    for title, edges in views:
        lines.append(Text(title.ljust(margin) + _ruler(edges[:-1]), "dim"))
        for line in explanation.lines:
            cells = [Cell(code) for code in cells_of(line, edges)]
            used.update(cells)
            lines += _drawn(line, cells, margin)
        lines.append(Text())
    key = (f"{sign} {MEANINGS[cell]}" for cell, (sign, _) in _LOOKS.items() if cell in used)
    return Group(*lines, *(Text(text, "dim") for text in flowed(key, width, "   ")))


def _indent(line: Line) -> str:
    return "  " * min(line.depth, _DEEPEST)


def _drawn(line: Line, cells: list[Cell], margin: int) -> list[Text]:
    indent = _indent(line)[: margin // 2]
    first, *more = wrapped_formula(printable(line.formula), margin - len(indent) - 2)
    signs = (_LOOKS[cell] for cell in cells)
    return [
        Text.assemble(set_cell_size(indent + first, margin), *signs),
        *(Text(f"{indent} {text}") for text in more),
    ]


def _ruler(steps: Indices) -> str:
    """Each number starts above the step that it names."""
    gap = 5 if steps[-1] < 1000 else 10
    is_stepwise = steps[-1] - steps[0] < len(steps)
    text = ""
    for place in range(-steps[0] % gap if is_stepwise else 0, len(steps), gap):
        if place + len(number := str(steps[place])) <= len(steps):
            text = text.ljust(place) + number
    return text
