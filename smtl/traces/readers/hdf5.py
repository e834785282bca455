"""HDF5: a group for each episode, as in Minari, flat arrays, as in D4RL, or d3rlpy's layout."""

import re
from collections import defaultdict
from io import BytesIO
from typing import Any

import numpy as np

from smtl.syntax.errors import Error
from smtl.traces.readers import episodes
from smtl.traces.readers.base import Settings, Source, Table, decoding, required

_EPISODE = re.compile(episodes.EPISODE_NAME)
_D3RLPY = re.compile(r"(observations|actions|rewards)_([0-9]{1,18})(_[0-9]+)?")
_JPEG = [0xFF, 0xD8, 0xFF]


def read(source: Source, settings: Settings) -> Table:
    """The episodes of an HDF5 file. Images are left out."""
    h5py = required("h5py", "gym", source)
    content = BytesIO(source.content) if isinstance(source.content, bytes) else source.content
    with decoding(source.name), h5py.File(content, "r") as file:
        root = file["data"] if isinstance(file.get("data"), h5py.Group) else file
        numbered = sorted(
            (int(match[1]), name)
            for name in root
            if (match := _EPISODE.fullmatch(name)) and isinstance(root[name], h5py.Group)
        )
        groups = [_arrays(root[name], h5py) for _, name in numbered]
        arrays = {} if numbered else _arrays(root, h5py)
        if "num_episodes" in root and "actions_0" in root:
            groups = _d3rlpy(root, arrays)
            numbered = [(i, "") for i in range(len(groups))]
    if numbered:
        return episodes.from_episodes(groups, [number for number, _ in numbered], source.name)
    if not arrays:
        raise Error(f"{source.name} holds no arrays of steps")
    return episodes.from_flat(arrays, source.name, settings)


def _d3rlpy(root: Any, arrays: episodes.Arrays) -> list[episodes.Arrays]:
    """d3rlpy 2 ends each array's name with its episode, and has one flag for how that ended."""
    each: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for name, array in arrays.items():
        if match := _D3RLPY.fullmatch(name):
            each[int(match[2])][match[1].removesuffix("s") + (match[3] or "")] = array
    for number in range(int(root["num_episodes"][()])):
        steps = len(each[number]["action"])
        is_last, ended = np.arange(steps) == steps - 1, bool(root[f"terminated_{number}"][()])
        each[number] |= {"terminated": is_last & ended, "truncated": is_last & (not ended)}
    return [each[number] for number in sorted(each)]


def _holds_jpegs(item: Any) -> bool:
    """Minari keeps a frame as the bytes of a JPEG, in a row of fixed or varying length."""
    if not len(item) or item.dtype.kind not in "uO" or item.ndim > 2:
        return False
    first = np.asarray(item[0])
    return first.dtype == np.uint8 and first.ndim == 1 and first[:3].tolist() == _JPEG


def _arrays(group: Any, h5py: Any) -> episodes.Arrays:
    found: list[tuple[str, Any]] = []
    group.visititems(lambda path, item: found.append((path, item)))
    arrays = {}
    wide: list[str] = []
    images: list[str] = []
    for path, item in found:
        # D4RL keeps the weights of its policies under `metadata`.
        if not isinstance(item, h5py.Dataset) or not item.shape or path.startswith("metadata/"):
            continue
        if item.external or item.is_virtual:
            raise Error(f"{path} in {group.file.filename} keeps its data in other files")
        if (is_image := _holds_jpegs(item)) or episodes.is_too_wide(item.shape):
            (images if is_image else wide).append(path)
            arrays[path] = episodes.placeholder(len(item))
        else:
            is_text = h5py.check_string_dtype(item.dtype)
            arrays[path] = item.asstr()[()].astype(str) if is_text else item[()]
    episodes.mention_too_wide(wide)
    episodes.mention_left_out(images, "as they hold images")
    return episodes.by_column(arrays)
