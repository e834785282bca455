"""The scripted agents. An agent maps battles to an action for each."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.scenario import Battles

Actions = NDArray[np.int64]  # [world, commanded type, (order, cell, target)]
Agent = Callable[[Battles, np.random.Generator], Actions]

# How much a unit of one type counts against another, by Lanchester's square law.
_WORTH = np.sqrt(w.HEALTH[:, None] * w.DAMAGE)
_MEAN_HOLD = 25  # steps: about the walk from the start to the guards of an objective
_OBJECTIVE_CELLS = np.array([2 * w.GRID_COLUMNS, 3 * w.GRID_COLUMNS - 1])
_PLACE_IN_TARGETS = np.array([w.TARGETS.index(t) if t in w.TARGETS else 0 for t in range(13)])


def random(battles: Battles, generator: np.random.Generator) -> Actions:
    return generator.integers(w.ACTION_SIZES, size=(len(battles), w.COMMANDED, 3))


def sticky() -> Agent:
    """A random agent that holds each type's order, for 25 steps on average."""
    held: Any = None

    def act(battles: Battles, generator: np.random.Generator) -> Actions:
        nonlocal held
        drawn = random(battles, generator)
        redraws = generator.random((len(battles), w.COMMANDED, 1)) < 1 / _MEAN_HOLD
        held = np.where(redraws, drawn, held) if battles.worlds["step"].any() else drawn
        return held

    return act


def expert(battles: Battles, generator: np.random.Generator) -> Actions:
    """The six rules of the paper's section 3.2: the first that applies is followed."""
    friends, enemies = census(battles)
    guards = enemies * (w.RANGE > 0)
    ours = np.einsum("wf,fe,wpe->wp", friends, _WORTH, guards)
    theirs = np.einsum("wpe,ef,wf->wp", guards, _WORTH, friends)
    # Each side's worth is averaged over the units that it would face.
    defenders, strength = guards.sum(axis=2), friends.sum(axis=1, keepdims=True)
    stronger = (ours * strength > theirs * defenders) | (defenders == 0)
    beatable = (stronger & (defenders > 0))[:, : w.BASE]
    starport = beatable & (enemies[:, : w.BASE, w.STARPORT] > 0)
    is_open = battles.worlds["blocked"] == 0
    clear_path = is_open[:, 1] | (is_open[:, ::2] & (defenders[:, : w.BASE] == 0)).any(axis=1)

    at_base = guards[:, w.BASE]
    first_target = np.where(at_base.any(axis=1), at_base.argmax(axis=1), w.COMMAND_CENTER)
    attack_base = _all_units(w.TARGET, target=_PLACE_IN_TARGETS[first_target])
    air_strike = np.zeros_like(attack_base)
    air_strike[:, w.BANSHEE] = w.TARGET, 0, w.TARGETS.index(w.COMMAND_CENTER)
    weakest = np.where(beatable, theirs[:, : w.BASE], np.inf).argmin(axis=1)
    rules = [
        (is_open[:, 1] & (defenders[:, w.BASE] == 0), attack_base),
        (friends[:, w.BANSHEE] > 0, air_strike),
        (
            starport.any(axis=1),
            _all_units(w.ATTACK_MOVE, _OBJECTIVE_CELLS[starport.argmax(axis=1)]),
        ),
        (clear_path & stronger[:, w.BASE], attack_base),
        (beatable.any(axis=1), _all_units(w.ATTACK_MOVE, _OBJECTIVE_CELLS[weakest])),
    ]
    applies = [holds[:, None, None] for holds, _ in rules]
    return np.select(applies, [action for _, action in rules], w.NO_OP)


def census(battles: Battles) -> tuple[NDArray[Any], NDArray[Any]]:
    """The living friends by [world, type], and enemies by [world, post, type]."""
    units, types = battles.units, len(w.TYPE_NAMES)
    worlds, slots = np.nonzero(units["state"] == w.ALIVE)
    place = np.where(units["is_friendly"], w.NOWHERE + 1, units["post"])[worlds, slots]
    shape = len(battles), w.NOWHERE + 2, types
    keys = np.ravel_multi_index((worlds, place, units["type"][worlds, slots]), shape)
    counts = np.bincount(keys, minlength=np.prod(shape)).reshape(shape).astype(np.float64)
    return counts[:, -1], counts[:, : w.NOWHERE]


def _all_units(order: int, cell: Any = 0, target: Any = 0) -> Actions:
    action = np.column_stack(np.broadcast_arrays(order, cell, target))
    return np.repeat(action[:, None], w.COMMANDED, axis=1)


# Each batch of episodes gets an agent of its own, as an agent may remember.
AGENTS: dict[str, Callable[[], Agent]] = {
    "expert": lambda: expert,
    "random": lambda: random,
    "sticky": sticky,
}
