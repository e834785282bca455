"""From one notation to another."""

import os
import re
import sys
from pathlib import Path

from smtl.cli.editing.scripts import text_of
from smtl.semantics.imports import definitions_in
from smtl.syntax import Error, ParseError, english, expand, from_json, parse, parse_script, to_json
from smtl.syntax.dialects import from_dialect, to_dialect
from smtl.syntax.limits import MAX_JSON_BYTES
from smtl.syntax.nodes import Expr
from smtl.syntax.parser import read_bytes
from smtl.syntax.statements import Script
from smtl.syntax.vocabulary import STATEMENT_WORDS


def translated(given: str, source: str, target: str, using: Path | None) -> str:
    """A formula or script, read in the notation `source` and written in `target`."""
    tree = _tree(given, source)
    if isinstance(tree, Script):
        if using or target not in ("json", "smtl"):
            raise Error(
                "this is a script, and a formula is needed",
                hint=f"for one that it defines: smtl parse NAME --using FILE --to {target}",
            )
    elif using:
        tree = expand(tree, definitions_in(using))
    if target == "json":
        # Spans of an expansion would lie in several files.
        return to_json(tree, spans=using is None, indent=2 if sys.stdout.isatty() else None)
    if isinstance(tree, Script) or target == "smtl":
        return str(tree).rstrip("\n")
    return english(tree) if target == "english" else to_dialect(tree, target)


def _tree(given: str, source: str) -> Expr | Script:
    is_file = _is_file(given)
    if source == "json" or given.lower().endswith(".json"):
        if given == "-":
            return from_json(sys.stdin.buffer.read(MAX_JSON_BYTES + 1))
        return from_json(read_bytes(Path(given), MAX_JSON_BYTES) if is_file else given)
    text, name = text_of(Path(given)) if is_file else (given, "<command>")
    if source != "smtl":
        return from_dialect(text, source, name)
    if given.lower().endswith(".smtl"):
        return parse_script(text, name)
    try:
        return parse(text, name)
    except ParseError:
        first = re.match(r"(?:\s+|#.*)*+(\w*)", text)
        if first and first[1].lower() in STATEMENT_WORDS:
            return parse_script(text, name)
        raise


def _is_file(given: str) -> bool:
    """A bare word is a formula, even where a file has that name."""
    if given == "-" or given.lower().endswith((".smtl", ".json")):
        return True
    return any(sign in given for sign in "./\\") and os.path.isfile(given)  # noqa: PTH113 (Path may raise)
