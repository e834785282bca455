"""NumPy's archives, as imitation and Stable Baselines write them. Pickled arrays are not read."""

import zipfile
from io import BytesIO
from math import prod

import numpy as np
from numpy.lib import format as npy

from smtl.syntax.errors import Error
from smtl.traces.readers import episodes, packed
from smtl.traces.readers.base import Settings, Source, Table, decoding


def read(source: Source, settings: Settings) -> Table:
    """The episodes in an `.npz` file."""
    with decoding(source.name):
        arrays = _arrays(source)
    if not arrays:
        raise Error(f"{source.name} holds no arrays of steps that can be read without unpickling")
    if "indices" in arrays and "acts" in arrays:
        return _imitation(arrays, source.name)
    if "episode_starts" in arrays:
        arrays.pop("episode_returns", None)  # one for each episode: the sum of its rewards
    return episodes.from_flat(episodes.by_column(arrays), source.name, settings)


def _arrays(source: Source) -> dict[str, np.ndarray]:
    content = BytesIO(source.content) if isinstance(source.content, bytes) else source.content
    arrays, pickled, wide, size = {}, [], [], 0
    with zipfile.ZipFile(content) as archive:
        for member in archive.namelist():
            name = member.removesuffix(".npy")
            with archive.open(member) as file:
                is_first = npy.read_magic(file) == (1, 0)
                header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
                shape, _, dtype = header(file)
                if dtype.hasobject:
                    pickled.append(name)
                elif episodes.is_too_wide(shape):
                    wide.append(name)
                    arrays[name] = episodes.placeholder(shape[0])
                elif shape:
                    packed.limit_expansion(source, size := size + prod(shape) * dtype.itemsize)
                    file.seek(0)
                    arrays[name] = npy.read_array(file, allow_pickle=False)
    episodes.mention_left_out(pickled, "as pickles are never read")
    episodes.mention_too_wide(wide)
    return arrays


def _imitation(arrays: dict[str, np.ndarray], source: str) -> Table:
    """`indices` cuts the actions into episodes, each of which has one more observation."""
    cuts, steps = arrays.pop("indices"), len(arrays["acts"])
    count = len(cuts) + 1
    ordered = cuts.dtype.kind in "iu" and cuts.ndim == 1
    if cuts.size and not (ordered and (np.diff([0, *cuts.tolist(), steps]) >= 0).all()):
        raise Error(f"the indices in {source} do not cut its {steps:,} actions into episodes")
    cuts = cuts.astype(np.int64).reshape(-1)
    if "obs" in arrays and len(arrays["obs"]) != steps + count:
        raise Error(
            f"{source} has {len(arrays['obs']):,} observations, where {steps:,} actions in "
            f"{count:,} episodes need {steps + count:,}"
        )
    ended = arrays.pop("terminal", None)
    if ended is not None and ended.shape == (count,):
        counts = np.diff(cuts, prepend=0, append=steps)
        arrays["done"] = np.zeros(steps, bool)
        arrays["done"][np.cumsum(counts)[counts > 0] - 1] = ended[counts > 0]
    pieces = {
        name: np.split(array, cuts + np.arange(1, count) if name == "observation" else cuts)
        for name, array in episodes.by_column(arrays).items()
    }
    each = [{name: parts[i] for name, parts in pieces.items()} for i in range(count)]
    return episodes.from_episodes(each, range(count), source)
