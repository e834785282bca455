"""A module for each statement, named after its keyword, with its description in `STATEMENT`.

Lint, help and completion import these modules too, so each imports numpy, polars and the engine
only within `run`. `framework` holds what they share. See docs/extending.md.
"""

from importlib import import_module
from typing import Any

from smtl.statements.framework.description import Description
from smtl.syntax import statements as s

_DEFINITIONS = {command.keyword for command in s.DEFINITIONS}


def described(keyword: str) -> Description[Any]:
    """The description of the statement that starts with `keyword`."""
    if keyword in _DEFINITIONS:
        return import_module(f"{__name__}.definitions").STATEMENTS[keyword]
    module = "assertion" if keyword == "assert" else keyword  # which Python keeps for itself
    return import_module(f"{__name__}.{module}").STATEMENT
