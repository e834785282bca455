"""The arrays of reinforcement learning as a table: row t has a state and the action taken in it.

What an action brought about (its reward, its flags) is on the action's row. Where the final state
is known it gets a row of its own, on which those are missing.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from smtl.feedback import notice
from smtl.syntax.errors import Error, abridged
from smtl.traces.columns import Indices, Mask
from smtl.traces.names import ENVIRONMENT_NAMES, conventional
from smtl.traces.normalisation import MAX_WIDTH, distinctly_named
from smtl.traces.readers.base import Settings, Table
from smtl.traces.structure import Structure
from smtl.traces.terminals import last_steps

T = TypeVar("T")
Arrays = Mapping[str, NDArray[Any]]

EPISODE_NAME = r"(?i:episode|demo|traj|trajectory|ep|rollout|run|trial|)[-_]?([0-9]{1,18})"

_SPELLINGS = {
    "observation": ("observations", "obs"),
    "next_observation": ("next_observations", "next_obs", "new_obs"),
    "action": ("actions", "acts"),
    "reward": ("rewards", "rews"),
    "terminated": ("terminations", "terminals", "terminal", "terminateds"),
    "truncated": ("truncations", "timeouts", "timeout", "truncateds"),
    "done": ("dones",),
    "info": ("infos",),
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_MARKERS = ("episode_terminals", "episode_starts")
_FLAGS = ("terminated", "truncated", "done", *_MARKERS)
_SIZES = ("episode_ends", "episode_lengths", "traj_lengths", "ep_lengths")
_EPISODES = Structure(("episode",), "")


def by_column(arrays: Mapping[str, T]) -> dict[str, T]:
    """`observations/goal` is `observation.goal`, and a tuple's `_index_1` ends it with `_1`."""
    named = {}
    for path, array in arrays.items():
        first, *rest = path.split("/")
        usual = _NAMES.get(first, first)
        name = re.sub(r"\._index(_\d+)", r"\1", ".".join([usual, *rest]))
        named[path if name in named or name in arrays else name] = array
    return named


def is_too_wide(shape: Sequence[int]) -> bool:
    """Whether an array of steps with this shape holds something like images."""
    return math.prod(shape[1:]) > MAX_WIDTH


def placeholder(steps: int) -> NDArray[Any]:
    """Stands for an array that is left out: it makes no column, but still counts the states."""
    return np.empty((steps, 0))


def mention_left_out(names: Iterable[str], why: str) -> None:
    """Names the arrays that make no column, if there are any."""
    if distinct := list(dict.fromkeys(names)):
        notice(f"left out, {why}: {abridged(distinct)}")


def mention_too_wide(names: Iterable[str]) -> None:
    """Names the arrays that `is_too_wide` has ruled out."""
    mention_left_out(names, f"with over {MAX_WIDTH:,} values a step")


def from_episodes(episodes: Sequence[Arrays], ids: Sequence[Any], source: str) -> Table:
    """Each episode has its own arrays, by column name, of T or T+1 entries for T actions."""
    if not episodes:
        raise Error(f"{source} holds no episodes")
    episodes = [_with_final_state(episode) for episode in episodes]
    places = [f"episode {each} of {source}" for each in ids]
    lengths = np.array([_rows(*pair) for pair in zip(episodes, places, strict=True)])
    columns, unfit = [pl.Series("episode", ids).gather(np.repeat(range(len(ids)), lengths))], []
    for name in _in_order(name for episode in episodes for name in episode):
        arrays = [episode.get(name, np.empty(0)) for episode in episodes]
        counts = np.array([len(array) for array in arrays])
        filled = [array for array in arrays if len(array)]
        shapes = {array.shape[1:] for array in filled}
        if len(shapes) > 1 or ((counts > 0) & (counts != lengths) & (counts != lengths - 1)).any():
            unfit.append(name)
        elif filled:
            columns += _columns(name, np.concatenate(filled), _first(counts, lengths))
    mention_left_out(unfit, "as they lack a value of one shape for each step")
    return Table(distinctly_named(columns), _EPISODES, lengths)


def from_flat(arrays: Arrays, source: str, settings: Settings) -> Table:
    """The arrays run through all the episodes, which flags keep apart."""
    if numbered := _numbered(arrays):
        return from_episodes(list(numbered.values()), list(numbered), source)
    steps = _steps(arrays, source)
    if (environments := _environments(arrays, steps)) > 1:
        return _side_by_side(arrays, steps, environments, source, settings)
    arrays = _with_sizes_as_flags(arrays, steps)
    ends = _ends(arrays, steps, source, settings)
    if steps + 1 in _counts(arrays, "observation").values():
        if ends is not None and ends[:-1].any():
            raise Error(f"{source} has several episodes, but only one observation to spare")
        return from_episodes([arrays], [0], source)
    if ends is None:
        return _plain(arrays, steps)
    arrays = _per_step(arrays, steps)
    lasts = np.append(np.flatnonzero(ends[:-1]), steps - 1)
    counts = np.diff(lasts, prepend=-1)
    finals = {name: arrays[after][lasts] for name, after in _successors(arrays).items()}
    lengths = counts + bool(finals)
    columns = [pl.Series("episode", np.repeat(np.arange(len(lengths)), lengths))]
    for name in _in_order(arrays):
        array = arrays[name]
        if name in finals:
            columns += _columns(name, np.insert(array, lasts + 1, finals[name], axis=0), None)
        elif name.removeprefix("next_") not in finals and name not in _MARKERS:
            columns += _columns(name, array, _first(counts, lengths))
    return Table(distinctly_named(columns), _EPISODES, lengths)


def _numbered(arrays: Arrays) -> dict[int, Arrays]:
    """The episodes, if every array is named for one: `episode_0.actions`, or `actions_0`."""
    each: dict[int, dict[str, NDArray[Any]]] = {}
    for name, array in arrays.items():
        if match := re.fullmatch(rf"{EPISODE_NAME}[._](.+)", name):
            number, own = match.groups()
        elif match := re.fullmatch(r"(.+)_([0-9]{1,18})", name):
            own, number = match.groups()
        else:
            return {}
        each.setdefault(int(number), {})[own] = array
    found: dict[int, Arrays] = {number: by_column(each[number]) for number in sorted(each)}
    # `action_0` and `action_1` alone are the parts of one action.
    return found if all({"action", "reward"} <= own.keys() for own in found.values()) else {}


def _environments(arrays: Arrays, steps: int) -> int:
    """How many a vector environment's buffer has: its arrays are steps by environments.

    Episodes by steps look the same, but have a flag in each row, or change less along the rows.
    """
    flags = [arrays[name] for name in _FLAGS if name in arrays]
    if not flags or flags[0].ndim != 2 or flags[0].dtype.kind not in "biuf":
        return 1
    shape = flags[0].shape
    if any(a.shape[:2] != shape for a in arrays.values() if len(a) == steps and a.size):
        return 1
    if steps <= shape[1] or np.any(flags, axis=(0, 2)).all():
        return 1
    for name in _counts(arrays, "observation"):
        if (states := arrays[name]).size and states.dtype.kind == "f" and shape[1] > 1:
            along, across = (np.abs(np.diff(states, axis=axis)).mean() for axis in (0, 1))
            if along > 2 * across:
                return 1
    return shape[1]


def _side_by_side(arrays: Arrays, steps: int, count: int, source: str, settings: Settings) -> Table:
    arrays = _per_step(arrays, steps)
    each = [{name: a[:, i] if a.size else a for name, a in arrays.items()} for i in range(count)]
    ends = [_ends(own, steps, source, settings) for own in each]
    flat = {name: np.concatenate([own[name] for own in each]) for name in arrays}
    flat["env"] = np.repeat(np.arange(count), steps)
    if marked := [np.append(own[:-1], True) for own in ends if own is not None]:
        flat["episode_terminals"] = np.concatenate(marked)
    return from_flat(flat, source, settings)


def _with_sizes_as_flags(arrays: Arrays, steps: int) -> Arrays:
    """Some files list where their episodes end, or how long they are."""
    for name in _SIZES:
        if name in arrays and (sizes := arrays[name]).ndim == 1 and sizes.dtype.kind in "iu":
            ends = sizes if name == "episode_ends" else np.cumsum(sizes)
            if len(ends) and ends[-1] == steps and (np.diff(ends, prepend=0) > 0).all():
                others = {other: array for other, array in arrays.items() if other != name}
                return others | {"episode_terminals": np.isin(np.arange(1, steps + 1), ends)}
    return arrays


def _in_order(names: Iterable[str]) -> list[str]:
    """The state first, then the action, then what came of it."""
    kinds = (*_SPELLINGS, "")
    return sorted(dict.fromkeys(names), key=lambda n: [n.startswith(k) for k in kinds].index(True))


def _plain(arrays: Arrays, steps: int) -> Table:
    """Arrays that mark no episodes are a table like any other."""
    columns = [c for name, a in _per_step(arrays, steps).items() for c in _columns(name, a, None)]
    return Table(distinctly_named(columns))


def _per_step(arrays: Arrays, steps: int) -> Arrays:
    others = [name for name, array in arrays.items() if len(array) != steps]
    mention_left_out(others, "as they lack a value for each step")
    return {name: array for name, array in arrays.items() if name not in others}


def _counts(arrays: Arrays, *kinds: str) -> dict[str, int]:
    pattern = re.compile(rf"({'|'.join(kinds)})($|\.|_\d)")
    return {name: len(array) for name, array in arrays.items() if pattern.match(name)}


def _steps(arrays: Arrays, place: str) -> int:
    """How many actions there are. The arrays that matter must agree on it."""
    taken = _counts(arrays, "action", "reward", *_FLAGS)
    seen = _counts(arrays, "observation", "next_observation")
    counts = list((taken or seen).values()) or [max(map(len, arrays.values()), default=0)]
    if len(set(counts)) > 1 or not set(seen.values()) <= {counts[0], counts[0] + 1}:
        listed = ", ".join(f"{name} has {count:,}" for name, count in (seen | taken).items())
        raise Error(f"the arrays in {place} differ in length: {listed}")
    return counts[0]


def _rows(episode: Arrays, place: str) -> int:
    return max(1, _steps(episode, place), *_counts(episode, "observation").values())


def _successors(arrays: Arrays) -> dict[str, str]:
    """For each array of observations that has one, the array of those that came next."""
    return {
        name: f"next_{name}"
        for name in _counts(arrays, "observation")
        if f"next_{name}" in arrays and arrays[f"next_{name}"].shape == arrays[name].shape
    }


def _with_final_state(episode: Arrays) -> Arrays:
    arrays = dict(episode)
    for name, after in _successors(episode).items():
        arrays[name] = np.concatenate([arrays[name], arrays.pop(after)[-1:]])
    return arrays


def _ends(arrays: Arrays, steps: int, source: str, settings: Settings) -> Mask | None:
    """The last step of each episode, or None where no flags are to mark them."""

    def flag(name: str) -> Mask:
        if arrays[name].size != steps or arrays[name].dtype.kind not in "biuf":
            raise Error(
                f"{name} in {source} has the shape {arrays[name].shape}, and not one flag a step",
                hint="save the steps of each parallel environment apart",
            )
        return arrays[name].reshape(steps) != 0

    asked = settings.structure
    if asked.end or asked.trace is not None or Structure().among(list(arrays)).trace or not steps:
        return None
    # d3rlpy's `terminals` can be set twice in a row, and its `episode_terminals` cannot.
    if "episode_terminals" in arrays:
        return flag("episode_terminals")
    if "episode_starts" in arrays:
        return np.append(flag("episode_starts")[1:], True)
    if conventional((*ENVIRONMENT_NAMES, "islast", "isfirst"), list(arrays)):
        return None  # a table like any other, whose flags are weighed with its ids
    flags = {name: flag(name) for name in ("terminated", "done", "truncated") if name in arrays}
    states = [(arrays[n], arrays[after]) for n, after in _successors(arrays).items()]
    jumps = [_jumps(*pair) for pair in states if pair[0].size]
    never = np.zeros(steps, bool)
    cut_off = flags.pop("truncated", never)
    if "truncated" not in arrays and "done" not in arrays:
        if jumps:
            cut_off = np.any(jumps, axis=0)
        elif flags:
            notice(f"{source} marks no timeouts: an episode that was cut off runs into the next")
    if not flags and cut_off is never:
        return None
    is_last = np.arange(steps) == steps - 1
    return last_steps(np.any([never, *flags.values()], axis=0), cut_off, is_last)


def _jumps(states: NDArray[Any], successors: NDArray[Any]) -> Mask:
    """The steps that led to another state than the next row has: there was a reset."""
    reached, following = successors[:-1], states[1:]
    differs = (reached != following) & (reached == reached)  # NaN differs from itself
    return np.append(differs.any(axis=tuple(range(1, states.ndim))), True)


def _first(counts: Indices, lengths: Indices) -> pl.Series | None:
    """For each row, its entry in an array that fills the first `counts` rows of each episode."""
    if (counts == lengths).all():
        return None
    within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    present = within < np.repeat(counts, lengths)
    return pl.Series(np.cumsum(present) - 1).scatter(np.flatnonzero(~present), None)


def _columns(name: str, array: NDArray[Any], entries: pl.Series | None) -> list[pl.Series]:
    if array.dtype.names:
        fields = array.dtype.names
        return [c for field in fields for c in _columns(f"{name}.{field}", array[field], entries)]
    if array.dtype.kind not in "biufSU":
        mention_left_out([name], "as they hold neither numbers nor text")
        return []
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8", "replace")
    elif array.dtype.kind == "f":
        array = array.astype(np.float32 if array.itemsize <= 4 else np.float64, copy=False)
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    parts = np.ascontiguousarray(native.reshape(len(array), math.prod(array.shape[1:])).T)
    names = [name] if len(parts) == 1 else [f"{name}_{i}" for i in range(len(parts))]
    columns = [pl.Series(*pair) for pair in zip(names, parts, strict=True)]
    return columns if entries is None else [column.gather(entries) for column in columns]
