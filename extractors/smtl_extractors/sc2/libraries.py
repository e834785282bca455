"""Imports what the extra `sc2` installs."""

import os
import random
import sys
import warnings
from importlib import import_module
from typing import Any

from smtl.syntax.errors import Error


def library(name: str) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # a thousand, from old protobufs
            return import_module(name)
    except ImportError as error:
        hint = 'install smtl with its extra for it: pip install ".[sc2]"'
        if name.startswith(("pysc2", "s2clientprotocol")) and sys.version_info >= (3, 14):
            hint = 'pysc2 installs only up to Python 3.13; there, run: pip install ".[sc2]"'
        raise Error(f"reading StarCraft II needs {error.name}", hint=hint) from None


def prepare_pysc2() -> None:
    """Lets all of pysc2 be imported and used. Call it before importing `pysc2.env`.

    pysc2 4.0 gives `random.shuffle` a second argument, which Python 3.11 removed, while it builds
    its palettes; and it expects absl to have read the command line.
    """
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if "pysc2.lib.features" not in sys.modules:
        shuffle = random.shuffle
        random.shuffle = lambda x, _=None: random.Random(0).shuffle(x)  # type: ignore[misc]
        try:
            library("pysc2.lib.features")
        finally:
            random.shuffle = shuffle
    library("absl.flags").FLAGS.mark_as_parsed()
