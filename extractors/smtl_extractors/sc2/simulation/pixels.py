"""The paper's observation: a picture of the map, with a channel for each side's types of unit."""

import numpy as np
from numpy.typing import NDArray

from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.scenario import Battles

PIXEL = 5  # its side, in cells

_ENEMIES = (*w.TARGETS, *range(w.BARRACKS, w.DEPOT + 1))
CHANNELS = (
    *(f"Friendly_{name}" for name in w.TYPE_NAMES[: w.COMMANDED]),
    *(f"Enemy_{w.TYPE_NAMES[type_]}" for type_ in _ENEMIES),
)
SHAPE = (w.HEIGHT // PIXEL, w.WIDTH // PIXEL, len(CHANNELS))

_ENEMY_CHANNEL = np.zeros(len(w.TYPE_NAMES), np.int64)
_ENEMY_CHANNEL[list(_ENEMIES)] = range(w.COMMANDED, len(CHANNELS))
_FULL_PIXEL = 500  # the cost of the army that the agent starts with
_BRIGHTNESS = np.where(w.RANGE > 0, w.COST / _FULL_PIXEL, 1) / w.HEALTH  # of a point of health


def pixel_map(battles: Battles) -> NDArray[np.float32]:
    """Numbers from 0 to 1, by world, row (from the agent's end), column and place in CHANNELS.

    A building shows as the share of its health that is left. Other units add up, each as that
    share of its cost, and a cost of 500 fills the pixel.
    """
    worlds, slots = np.nonzero(battles.units["state"] == w.ALIVE)
    x, y, type_, is_friendly, health = (
        battles.units[field][worlds, slots] for field in ("x", "y", "type", "is_friendly", "health")
    )
    # The edge of a formation can stick out of the map.
    rows = (y // PIXEL).astype(np.int64).clip(0, SHAPE[0] - 1)
    columns = (x // PIXEL).astype(np.int64).clip(0, SHAPE[1] - 1)
    places = worlds, rows, columns, np.where(is_friendly, type_, _ENEMY_CHANNEL[type_])
    picture = np.zeros((len(battles), *SHAPE), np.float32)
    np.add.at(picture, places, health * _BRIGHTNESS[type_])
    picture[places] = picture[places].clip(max=1)
    return picture
