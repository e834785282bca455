"""Each tree, above how often each label is guessed and the confusion matrix."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from smtl.analysis.trees.groups import Prediction
from smtl.analysis.trees.models import Model, TreeNode
from smtl.display.pictures.style import GREY, INK, color, label, new_figure
from smtl.display.result import Result
from smtl.display.sentences.predict import figures_of, label_text, title, warning_of
from smtl.feedback import counted
from smtl.traces.columns import Indices

MOST_TREES = 8
MOST_LEVELS = 6
MOST_LABELS = 16
WIDTH = 12  # inches
LINE = 0.14  # the height of a line of text, in inches
LETTER = 0.068  # and the width of a character
LEAF_WIDTH = 3.4


def caption(result: Result[Prediction]) -> str:
    return (
        "Follow the answers from left to right. A leaf gives its guess, how often that is right, "
        "and a bar of the labels that occur there. The lower charts count the scored traces."
    )


def figure(result: Result[Prediction]) -> Figure:
    prediction = result.details
    models = list(prediction.models.items())[:MOST_TREES]
    heights = [(_tree_height(m), 2.2 + 0.28 * len(_shown_labels(m))) for _, m in models]
    whole = new_figure(WIDTH, sum(map(sum, heights)))
    if left_out := len(prediction.models) - len(models):
        whole.suptitle(f"{counted(left_out, 'more group')} in the table", color=GREY)
    panels = whole.subfigures(2 * len(models), squeeze=False, height_ratios=np.ravel(heights))[:, 0]
    for (key, model), top, bottom in zip(models, panels[::2], panels[1::2], strict=True):
        scores, axes = model.scores, top.subplots()
        axes.set_title(
            f"{label(title(prediction, key), 140)}\naccuracy {scores.accuracy:.1%} and balanced "
            f"{scores.balanced_accuracy:.1%} on {model.scored_on} traces; always guessing the "
            f"commonest label gives {scores.baseline_accuracy:.1%} and "
            f"{scores.baseline_balanced_accuracy:.1%}\n{warning_of(model)}"
        )
        _draw_tree(axes, model)
        _draw_scores(bottom, model)
    return whole


def _drawn(node: TreeNode) -> tuple[TreeNode, ...]:
    return node.branches if len(node.path) < MOST_LEVELS else ()


def _column_width(model: Model) -> float:
    levels = max(len(leaf.path) for leaf in model.root.leaves())
    return (WIDTH - LEAF_WIDTH) / min(max(levels, 2), MOST_LEVELS)


def _answer_text(model: Model, node: TreeNode) -> str:
    return label(node.path[-1], int((_column_width(model) - 0.2) / LETTER))


def _room(model: Model, node: TreeNode) -> float:
    """The height that a subtree needs: its answer is written above the line that leads to it."""
    lines = _answer_text(model, node).count("\n") + 1 if node.path else 0
    below = sum(_room(model, branch) for branch in _drawn(node))
    return max(below, 3.6 * LINE, (lines + 1.8) * LINE)


def _tree_height(model: Model) -> float:
    return _room(model, model.root) + 0.85


def _draw_tree(axes: Axes, model: Model) -> None:
    step = _column_width(model)

    def draw(node: TreeNode, top: float) -> float:
        """Returns the height of the line that leads to the node."""
        x, room = len(node.path) * step, _room(model, node)
        y = top + room - 1.4 * LINE
        if branches := _drawn(node):
            upper = draw(branches[0], top)
            lower = draw(branches[1], top + room - _room(model, branches[1]))
            axes.plot([x, x], [upper, lower], color=GREY, linewidth=1)
            lines = _answer_text(model, node).count("\n") + 1 if node.path else 0
            y = min(lower, max((upper + lower) / 2, top + (lines + 0.4) * LINE))
        else:
            _draw_leaf(axes, model, node, x, y)
        if node.path:
            axes.plot([x - step, x], [y, y], color=GREY, linewidth=1)
            axes.text(x - step + 0.08, y - 0.03, _answer_text(model, node), size=8, va="bottom")
        return y

    draw(model.root, 0)
    axes.set(xlim=(-0.05, WIDTH), ylim=(_room(model, model.root), 0))
    axes.set_axis_off()


def _draw_leaf(axes: Axes, model: Model, node: TreeNode, x: float, y: float) -> None:
    shares = node.counts / node.counts.sum()
    occurring = np.flatnonzero(shares)
    widths = 0.7 * shares[occurring]
    colors = [color(i) for i in occurring.tolist()]
    axes.barh(y, widths, 1.6 * LINE, left=x + widths.cumsum() - widths, color=colors)
    below = f"{len(list(node.leaves()))} leaves below"
    figures = below if node.branches else figures_of(model, node)
    axes.text(x + 0.78, y, _name(model, node.label), weight="bold", va="bottom")
    axes.text(x + 0.78, y + 0.02, figures, size=8, va="top")


def _name(model: Model, position: int) -> str:
    text = label(label_text(model.labels[position]))
    return text if len(text) <= 30 else f"{text[:14]}…{text[-15:]}"


def _shown_labels(model: Model) -> Indices:
    confusion = model.scores.confusion
    seen = confusion.sum(axis=0) + confusion.sum(axis=1)
    commonest = np.argsort(-seen, kind="stable")[:MOST_LABELS]
    return np.sort(commonest[seen[commonest] > 0])


def _draw_scores(panel: SubFigure, model: Model) -> None:
    shown, confusion = _shown_labels(model), model.scores.confusion
    names, places = [_name(model, i) for i in shown], np.arange(len(shown))
    actual, guessed = (confusion.sum(axis=axis)[shown] for axis in (1, 0))
    bars, matrix = panel.subplots(1, 2)

    colors = [color(i) for i in shown]
    bars.barh(places - 0.19, actual, 0.36, color=colors)
    bars.barh(places + 0.19, guessed, 0.36, color="white", edgecolor=colors, hatch="////")
    bars.set_yticks(places, names)
    bars.locator_params(axis="x", nbins=5, integer=True)
    bars.xaxis.set_major_formatter("{x:,.0f}")
    bars.set(ylim=(len(shown) - 0.5, -0.5), xlabel=f"{model.scored_on} {model.target.unit}s")
    which = "labels" if len(shown) < MOST_LABELS else "commonest labels"
    bars.set_title(f"Actual (solid) and guessed (hatched) {which}")

    counts = confusion[np.ix_(shown, shown)]
    shares = counts / np.maximum(actual, 1)[:, None]
    matrix.pcolormesh(places, places, shares, shading="nearest", cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*counts.nonzero(), strict=True):
        ink = "white" if shares[row, column] > 0.6 else INK
        text = f"{counts[row, column]:,}"
        matrix.text(column, row, text, size=7, color=ink, ha="center", va="center")
    matrix.set_xticks(places, names, rotation=30, ha="right", rotation_mode="anchor")
    matrix.set_yticks(places, names)
    matrix.set(ylim=(len(shown) - 0.5, -0.5), xlabel="guessed", ylabel="actual")
    matrix.set_title("Confusion, shaded by the share of each row")
