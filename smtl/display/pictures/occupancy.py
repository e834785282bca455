"""A map for each group: colour is when a cell is occupied, and opacity how often."""

import math

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from smtl.analysis.occupancy import MOMENTS, OccupancyMap
from smtl.analysis.scores import Floats
from smtl.display.formats import key_text
from smtl.display.pictures.style import GREY, label, new_figure
from smtl.display.result import Result
from smtl.feedback import counted

MOST_GROUPS = 20
PALETTES = {
    "agent": LinearSegmentedColormap.from_list("agent", ["#62d84e", "#12a5b0", "#1424b8"]),
    "enemy": LinearSegmentedColormap.from_list("enemy", ["#f7d618", "#f58518", "#c4101c"]),
}
# Buildings and idle units fill a few cells nearly always, and would leave every path invisible.
_OPAQUE_QUANTILE = 0.8
_WIDTH = 11  # inches


def caption(result: Result[OccupancyMap]) -> str:
    enemy = ", and the enemy from yellow to red" * ("enemy" in result.details.forces)
    return (
        "A cell's colour is the mean time at which it is occupied: the agent goes from green at "
        f"the start of a trace to blue at the end{enemy}. Rarely occupied cells are faint."
    )


def figure(result: Result[OccupancyMap]) -> Figure:
    return _drawn(result.details)[0]


def animation(result: Result[OccupancyMap]) -> FuncAnimation:
    """Each frame shows all that has happened up to its time."""
    found = result.details
    whole, images = _drawn(found, legend_height=0.65)
    clock = whole.subfigs[1].suptitle("up to time")
    whole.draw_without_rendering()
    whole.set_layout_engine("none")  # or the panels would be laid out again for each frame

    def show(moments: int) -> list[AxesImage]:
        clock.set_text(f"up to time {found.until * moments / MOMENTS:.2f}")
        for group, image in enumerate(images):
            image.set_data(pixels(found, group, moments))
        return images

    return FuncAnimation(whole, show, range(1, MOMENTS + 1), interval=150)


def pixels(found: OccupancyMap, group: int, moments: int = MOMENTS) -> Floats:
    """RGBA for each cell [y, x]. Where the forces meet, their colours mix by opacity."""
    shape = found.y.cells, found.x.cells
    ink, weight, clear = np.zeros((*shape, 3)), np.zeros(shape), np.ones(shape)
    for force, name in enumerate(found.forces):
        if not (final := found.grid(group, force)[0]).any():
            continue
        share, time = found.grid(group, force, moments)
        opacity = np.minimum(share / np.quantile(final[final > 0], _OPAQUE_QUANTILE), 1)
        ink += PALETTES[name](np.nan_to_num(time))[..., :3] * opacity[..., None]
        weight += opacity
        clear *= 1 - opacity
    colours = np.minimum(ink / np.where(weight > 0, weight, 1)[..., None], 1)
    return np.dstack([colours, 1 - clear])


def _drawn(found: OccupancyMap, legend_height: float = 0.42) -> tuple[Figure, list[AxesImage]]:
    shown = min(len(found.keys), MOST_GROUPS)
    shape = min(max(found.y.cells / found.x.cells, 0.25), 2)
    rows = math.ceil(shown / (5 if shape > 1 else 3))
    columns = math.ceil(shown / rows)
    side = min(_WIDTH / columns, 7, 5 / shape)
    whole = new_figure(
        max(side * columns + 0.4, 5), rows * (side * shape + 0.3) + 0.3 + legend_height
    )
    whole.subfigures(2, height_ratios=[rows * (side * shape + 0.3) + 0.3, legend_height])
    maps, legend = whole.subfigs
    panels = maps.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    images = []
    for group, (key, axes) in enumerate(zip(found.keys[:shown], panels, strict=False)):
        extent = found.x.start, found.x.end, found.y.start, found.y.end
        aspect = "equal" if found.x.cell == found.y.cell else "auto"
        settings = {"origin": "lower", "interpolation": "none", "aspect": aspect}
        images.append(axes.imshow(pixels(found, group), extent=extent, **settings))
        size = counted(int(found.traces[group]), "trace")
        name = label(key_text(key), 24)
        axes.set_title(size if found.keys == (None,) else f"group {name}: {size}")
        axes.spines[:].set_visible(True)
    for axes in panels[shown:]:
        axes.set_axis_off()
    if left_out := len(found.keys) - shown:
        maps.suptitle(f"{counted(left_out, 'more group')} in the table", color=GREY)
    bars = legend.subplots(1, len(found.forces), squeeze=False)[0]
    for name, axes in zip(found.forces, bars, strict=True):
        bar = legend.colorbar(ScalarMappable(cmap=PALETTES[name]), axes, orientation="horizontal")
        bar.set_ticks([0, 0.5, 1], labels=["start", f"{name}: mean time", "end"])
        bar.outline.set_visible(False)
    return whole, images
