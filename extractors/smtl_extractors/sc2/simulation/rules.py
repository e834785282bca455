"""One step of the simulation. Given the scenario and the actions, nothing is random."""

import math
import zlib
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from smtl.engine.kernels.compiling import Kernel, routine
from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.scenario import Battles

WIN_REWARD = 1000.0
COST_REWARD = 0.2  # for each mineral or gas destroyed, or lost
STEP_REWARD = -1.0

_SIGHT = 9.0
_LEASH = 11.0  # how far from its place a guard will chase
_WALL_GAP = 1.5  # how near to an obstacle a unit can come
_ANY = -1

Array = NDArray[Any]


def advance(battles: Battles, actions: Array) -> NDArray[np.float64]:
    """Steps every world that is still running, and returns the rewards."""
    rewards = np.zeros(len(battles.worlds))
    _ADVANCE(rewards, battles.worlds, battles.units, np.ascontiguousarray(actions, np.int64))
    return rewards


def _advance(rewards: Array, worlds: Array, armies: Array, actions: Array) -> None:
    for i in range(len(worlds)):
        world = worlds[i]
        if world.outcome != w.RUNNING:
            continue
        units = armies[i, : world.used]
        # Damage lands after everyone has acted, so that neither side shoots first.
        for j in range(len(units)):
            unit = units[j]
            if unit.state == w.ALIVE and unit.is_friendly:
                _obey(world, units, unit, actions[i, unit.type])
            elif unit.state == w.ALIVE and w.RANGE[unit.type] > 0:
                _guard(world, units, unit)
        world.step += 1
        rewards[i] = STEP_REWARD + _settle(world, units)


# The constants of `world` are compiled in, and the cache knows a kernel by its name.
_advance.__name__ += f"_{zlib.crc32(Path(w.__file__).read_bytes()):x}"
_SIGNATURE: Any = (
    numba.float64[::1],
    numba.from_dtype(w.WORLD)[::1],
    numba.from_dtype(w.UNIT)[:, ::1],
    numba.int64[:, :, ::1],
)
_ADVANCE = Kernel(_advance, _SIGNATURE)


@routine
def _obey(world: Any, units: Array, unit: Any, action: Array) -> None:
    # As in the game, a NoOp cancels nothing, and nor does an order to target what is not there.
    wanted = w.TARGETS[action[2]]
    if action[0] != w.NO_OP and (action[0] != w.TARGET or _nearest(units, unit, wanted)[0] >= 0):
        unit.order, unit.cell, unit.target = action[0], action[1], wanted
    order, cell = unit.order, unit.cell
    if order != w.MOVE_GRID:
        nearest, gap = _nearest(units, unit, np.int64(unit.target) if order == w.TARGET else _ANY)
        if order == w.TARGET and nearest < 0:
            unit.order = w.NO_OP
        if gap <= w.RANGE[unit.type]:
            _hit(unit, units[nearest])
            return
        if nearest >= 0 and (order == w.TARGET or (order == w.ATTACK_MOVE and gap <= _SIGHT)):
            _walk(world, unit, units[nearest].x + unit.home_x, units[nearest].y + unit.home_y)
            return
    if order in (w.MOVE_GRID, w.ATTACK_MOVE):
        x = (cell % w.GRID_COLUMNS + 0.5) * w.GRID_CELL
        y = (cell // w.GRID_COLUMNS + 0.5) * w.GRID_CELL
        _walk(world, unit, x + unit.home_x, y + unit.home_y)


@routine
def _guard(world: Any, units: Array, unit: Any) -> None:
    nearest, gap = _nearest(units, unit, _ANY)
    if gap <= w.RANGE[unit.type]:
        _hit(unit, units[nearest])
    elif gap <= _SIGHT and math.hypot(unit.x - unit.home_x, unit.y - unit.home_y) < _LEASH:
        _walk(world, unit, units[nearest].x, units[nearest].y)
    else:
        _walk(world, unit, unit.home_x, unit.home_y)


@routine
def _nearest(units: Array, unit: Any, wanted: Any) -> tuple[int, float]:
    """The nearest opponent that `unit` can harm, and the gap to its edge; -1 with none."""
    nearest, least = -1, math.inf
    for j in range(len(units)):
        other = units[j]
        if other.state != w.ALIVE or other.is_friendly == unit.is_friendly:
            continue
        if w.DAMAGE[unit.type, other.type] > 0 and (wanted == _ANY or other.type == wanted):
            gap = (
                math.sqrt((other.x - unit.x) ** 2 + (other.y - unit.y) ** 2) - w.RADIUS[other.type]
            )
            if gap < least:
                nearest, least = j, gap
    return nearest, least


@routine
def _hit(unit: Any, victim: Any) -> None:
    victim.health -= w.DAMAGE[unit.type, victim.type]


@routine
def _walk(world: Any, unit: Any, x: float, y: float) -> None:
    """A step towards (x, y): by the shortest open lane, or with none as far as the obstacles."""
    if unit.type != w.BANSHEE and (unit.y < w.WALL_Y) != (y < w.WALL_Y):
        upwards = 1.0 if unit.y < w.WALL_Y else -1.0
        straight = unit.x + (x - unit.x) * (w.WALL_Y - unit.y) / (y - unit.y)
        gate, shortest = math.nan, math.inf
        for lane in range(w.LANES):
            left = lane * w.LANE_WIDTH
            crossing = min(max(straight, left + _WALL_GAP), left + w.LANE_WIDTH - _WALL_GAP)
            way = math.hypot(crossing - unit.x, w.WALL_Y - unit.y)
            way += math.hypot(x - crossing, y - w.WALL_Y)
            if not world.blocked[lane] and way < shortest:
                gate, shortest = crossing, way
        if shortest < math.inf:
            x, y = gate, w.WALL_Y + upwards * 1e-6
        else:
            y = w.WALL_Y - upwards * _WALL_GAP
    distance, speed = math.hypot(x - unit.x, y - unit.y), w.SPEED[unit.type]
    if distance <= speed:
        unit.x, unit.y = x, y
    else:
        unit.x += (x - unit.x) * speed / distance
        unit.y += (y - unit.y) * speed / distance


@routine
def _settle(world: Any, units: Array) -> float:
    """Removes the dead, brings in reinforcements and decides the outcome. Returns the reward."""
    reward, guarded, friends = 0.0, 0, 0  # `guarded` has a bit for each post
    for j in range(len(units)):
        unit = units[j]
        if unit.state == w.ALIVE and unit.health <= 0:
            unit.state = w.DESTROYED
            reward += COST_REWARD * w.COST[unit.type] * (-1 if unit.is_friendly else 1)
            if unit.type == w.COMMAND_CENTER:
                world.outcome, reward = w.WON, reward + WIN_REWARD
        if unit.state == w.ALIVE and not unit.is_friendly and w.RANGE[unit.type] > 0:
            guarded |= 1 << unit.post
    for j in range(len(units)):
        unit = units[j]
        is_taken = unit.post <= w.RIGHT and not guarded >> unit.post & 1
        has_come = world.step == world.hellbats_at if unit.type == w.HELLBAT else is_taken
        if unit.state == w.WAITING and has_come:
            unit.state = w.ALIVE
        elif unit.state == w.ALIVE and is_taken and not unit.is_friendly:
            unit.state = w.CAPTURED
        friends += unit.state == w.ALIVE and unit.is_friendly
    if world.outcome == w.RUNNING and not friends:
        world.outcome = w.LOST
    elif world.outcome == w.RUNNING and world.step >= w.TIME_LIMIT:
        world.outcome = w.TIMED_OUT
    return reward
