"""Text to tree and back, and what can be done with a tree. Nothing here needs data.

The classes of the nodes are in `nodes` and `statements`. See docs/embedding.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from smtl.syntax import nodes, statements
from smtl.syntax import printer as printer  # which gives nodes their `str`
from smtl.syntax.english import english
from smtl.syntax.errors import Error, IncompleteInput, ParseError
from smtl.syntax.parser import parse, parse_script
from smtl.syntax.source import Source, Span
from smtl.syntax.traversal import fold, rewrite, substitute, walk

if TYPE_CHECKING:
    from smtl.syntax.completion import expected
    from smtl.syntax.expansion import definitions_of, expand
    from smtl.syntax.formatter import format_script
    from smtl.syntax.inspection import Reach, features, reach
    from smtl.syntax.normal_form import negation_normal_form
    from smtl.syntax.serialization import from_json, json_schema, to_json

__all__ = [
    "Error",
    "IncompleteInput",
    "ParseError",
    "Reach",
    "Source",
    "Span",
    "definitions_of",
    "english",
    "expand",
    "expected",
    "features",
    "fold",
    "format_script",
    "from_json",
    "json_schema",
    "negation_normal_form",
    "nodes",
    "parse",
    "parse_script",
    "reach",
    "rewrite",
    "statements",
    "substitute",
    "to_json",
    "walk",
]

# These are imported on first use, so that a program that only parses starts sooner.
_LATER = {
    "expansion": ("definitions_of", "expand"),
    "formatter": ("format_script",),
    "inspection": ("Reach", "features", "reach"),
    "serialization": ("from_json", "json_schema", "to_json"),
    "normal_form": ("negation_normal_form",),
    "completion": ("expected",),
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        for module, names in _LATER.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
