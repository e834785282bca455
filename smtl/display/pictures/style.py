"""The look that all pictures share. No picture uses pyplot, or changes its settings."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure

from smtl.syntax.source import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers, and three more.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7"
COLORS = (BLUE, ORANGE, GREEN, RED, PURPLE, "#56b4e9", "#8c6d31", "#5e4fa2", "#b5ad00", "#444444")
INK, GREY, PALE = "#1f2933", "#8a949e", "#e8ebee"

_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a column may be named $x_{
    "text.color": INK,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLORS),
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # text stays text, in any script that the reader has a font for
    "svg.hashsalt": "smtl",  # the same picture gives the same file
}


@contextmanager
def styled() -> Iterator[None]:
    """Must hold while a figure is built and while it is saved, as ticks are made late."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(width: float = 9, height: float = 4.5) -> Figure:
    """Sizes are in inches."""
    return Figure((width, height), layout="constrained")


def color(position: int) -> str:
    """The palette's colour for a position. It starts again where they run out."""
    return COLORS[position % len(COLORS)]


def label(text: object, width: int = 0) -> str:
    """Users' text for a picture, in lines of at most `width` characters if that is given."""
    shown = printable(str(text))
    return textwrap.fill(shown, width, break_on_hyphens=False) if width else shown
