"""Each tree as an outline, with its confusion matrix."""

from collections.abc import Iterator

import numpy as np
from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from smtl.analysis.trees.groups import Prediction
from smtl.analysis.trees.models import Model, TreeNode
from smtl.display.result import Result
from smtl.display.sentences.figures import percent
from smtl.display.sentences.predict import figures_of, label_text, title
from smtl.display.views.layout import plain

GUIDE = 4  # the columns that a level of the outline takes
LEAST_ROOM = 24


def view(result: Result[Prediction], width: int) -> RenderableType:
    prediction = result.details
    parts: list[RenderableType] = []
    for key, model in prediction.models.items():
        outline = Tree(_line(model, model.root, plain(title(prediction, key), "bold"), width))
        _grow(outline, model, model.root, width)
        parts += [outline, *_confusion(model, width)]
    return Group(*parts)


def _grow(outline: Tree, model: Model, node: TreeNode, room: int) -> None:
    # Further indentation would squeeze the text out, so deeper leaves get their whole condition.
    is_cramped = room < LEAST_ROOM + 2 * GUIDE
    for branch in node.leaves() if is_cramped and node.branches else node.branches:
        answer = branch.condition if is_cramped else branch.path[-1]
        line = _line(model, branch, plain(answer), room - GUIDE)
        _grow(outline.add(line), model, branch, room - GUIDE)


def _line(model: Model, node: TreeNode, text: Text, room: int) -> Text:
    if node.branches:
        return text
    guess = plain(label_text(model.labels[node.label]), "bold cyan")
    ending = Text.assemble("  → ", guess, (f"  {figures_of(model, node)}", "dim"))
    return text.append("" if text.cell_len + ending.cell_len <= room else "\n").append(ending)


def _confusion(model: Model, width: int) -> Iterator[RenderableType]:
    """A row for each actual label, and a column for each label guessed, as far as they fit."""
    confusion = model.scores.confusion
    names = [plain(label_text(label)) for label in model.labels]
    actual, guessed = (np.flatnonzero(confusion.sum(axis=axis)) for axis in (1, 0))
    longest_word = max(len(word) for i in guessed for word in names[i].plain.split(" "))
    cell = max(min(longest_word, 12), len(f"{confusion.max():,}")) + 3
    stub = min(max(len(names[i]) for i in actual), LEAST_ROOM) + 14
    per_table = max(1, (width - max(stub, 26)) // cell)
    for start in range(0, len(guessed), per_table):
        shown = guessed[start : start + per_table]
        table = Table(box=box.SIMPLE_HEAD)
        table.add_column("actual ↓ guess →", overflow="fold")
        for column in shown:
            table.add_column(names[column], justify="right", overflow="fold")
        table.add_column("found", justify="right")
        for row in actual:
            counts = (Text(f"{confusion[row, i]:,}", "bold" if i == row else "") for i in shown)
            table.add_row(names[row], *counts, percent(confusion[row, row] / confusion[row].sum()))
        yield table
