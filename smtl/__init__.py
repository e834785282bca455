"""A query language for agent behaviour.

The names here are imported on first use, so that parsing loads neither numpy nor numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from smtl import forking  # noqa: F401 (it has to see every fork)

if TYPE_CHECKING:
    from smtl.api import check, evaluate, margin
    from smtl.statements.framework.failure import AssertionFailed
    from smtl.statements.framework.session import Session
    from smtl.syntax import Error, parse
    from smtl.traces.sources import load
    from smtl.traces.traces import Traces

__all__ = [
    "AssertionFailed",
    "Error",
    "Session",
    "Traces",
    "check",
    "evaluate",
    "load",
    "margin",
    "parse",
]
__version__ = "0.1.0"

_HOMES = {
    "AssertionFailed": "smtl.statements.framework.failure",
    "Error": "smtl.syntax",
    "Session": "smtl.statements.framework.session",
    "Traces": "smtl.traces.traces",
    "check": "smtl.api",
    "evaluate": "smtl.api",
    "load": "smtl.traces.sources",
    "margin": "smtl.api",
    "parse": "smtl.syntax",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'smtl' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext smtl` calls."""
    import_module("smtl.cli.notebook").register(shell)
