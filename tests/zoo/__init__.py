"""Agents whose true policy is known, recorded once and then kept in a cache."""

import hashlib
import os
from importlib.util import find_spec
from pathlib import Path

from tests.support import ROOT, unavailable

_SOURCE = Path(__file__).with_name("agents.py")
_NEEDS = {"lander": "Box2D", "doorkey": "minigrid"}


def zoo(name, **changes):
    """The Parquet file of one of `agents.SETS`. `changes` are its arguments, such as `episodes`."""
    from tests.zoo import agents

    agent, arguments = agents.SETS[name]
    if (package := _NEEDS.get(agent.__name__)) and not find_spec(package):
        unavailable(f"{name} needs {package}: install the extra `zoo`")
    cache = Path(os.environ.get("SMTL_ZOO_CACHE", ROOT / ".zoo"))
    folder = cache / hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:8]
    path = folder / "-".join([name, *(f"{k}={v}" for k, v in sorted(changes.items()))])
    path = path.with_name(path.name + ".parquet")
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        agent(partial, **(arguments | changes))
        partial.replace(path)
    return path
