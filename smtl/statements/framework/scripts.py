"""A statement that has run, as text that repeats it."""

import os
from collections.abc import Mapping
from pathlib import Path

from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.source import Span
from smtl.syntax.traversal import walk
from smtl.syntax.words import quote


def rewritten(statement: s.Statement, starts: Mapping[Span | None, Path], folder: Path) -> str:
    """As it was written, but for a script in `folder`. `starts` has the folder of each path."""
    assert statement.span
    text, offset = statement.span.text, statement.span.start
    paths = {
        node.span: node.text
        for node in walk(statement)
        if isinstance(node, n.Label) and node.span and node.span in starts
    }
    for span in sorted(paths, key=lambda span: -span.start):
        way = os.path.relpath(starts[span].resolve(), folder.resolve())
        if way != os.curdir and not paths[span].startswith("~"):
            moved = quote(Path(way, paths[span]).as_posix())
            text = text[: span.start - offset] + moved + text[span.end - offset :]
    comment = "".join(f"# {line}\n" for line in statement.doc.splitlines())
    return f"{comment}{text};\n"
