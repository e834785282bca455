"""Turns generated source into functions."""

from collections import deque
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

from smtl.monitor.arithmetic import FUNCTIONS
from smtl.monitor.streams.simple import OPEN
from smtl.monitor.windows import STEP_BITS, STEP_MASK

_LIBRARY = {**FUNCTIONS, "deque": deque, "OPEN": OPEN}


def defined(source: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """`namespace`, after running generated source in it."""
    namespace.update(_LIBRARY)
    exec(_compiled(source), namespace)
    return namespace


@lru_cache(256)
def _compiled(source: str) -> CodeType:
    source = source.replace("STEP_BITS", str(STEP_BITS)).replace("STEP_MASK", str(STEP_MASK))
    return compile(source, "<smtl monitor>", "exec")


@lru_cache(256)
def function_of(template: str, arity: int) -> Callable[..., Any]:
    """The function that computes a term's template from its arguments."""
    names = [f"a{i}" for i in range(arity)]
    return defined(f"f = lambda {', '.join(names)}: {template.format(*names)}", {})["f"]
