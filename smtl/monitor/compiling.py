"""Turns generated source into functions."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

from smtl.monitor.arithmetic import FUNCTIONS
from smtl.monitor.streams.rates import final_scores
from smtl.monitor.streams.reaching import ClosedWindows
from smtl.monitor.streams.simple import OPEN

_HELPERS = deque, defaultdict, ClosedWindows, final_scores
_LIBRARY = {**FUNCTIONS, "OPEN": OPEN, **{helper.__name__: helper for helper in _HELPERS}}


def defined(source: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """`namespace`, after running generated source in it."""
    namespace.update(_LIBRARY)
    exec(_compiled(source), namespace)
    return namespace


@lru_cache(256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<smtl monitor>", "exec")


@lru_cache(256)
def function_of(template: str, arity: int) -> Callable[..., Any]:
    """The function that computes a term's template from its arguments."""
    names = [f"a{i}" for i in range(arity)]
    return defined(f"f = lambda {', '.join(names)}: {template.format(*names)}", {})["f"]
