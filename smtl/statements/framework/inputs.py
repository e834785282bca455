"""The files that a script reads, which it must not overwrite before it has read them."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from smtl.semantics.options import Options
from smtl.statements import described
from smtl.statements.framework.workspace import identities
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error


def inputs_of(statement: s.Statement) -> list[n.Label]:
    """The paths and globs that a statement reads. Refuses it if its options are wrong."""
    keyword = statement.command.keyword
    description = described(keyword)
    options = Options(description.options, f"`{keyword}`", statement.options)
    return description.reads(statement.command, options)


def check_script(statements: Sequence[s.Statement], folder: Path | None) -> None:
    """The checks that come before any statement runs. With no `folder`, no file is looked at."""
    for statement in statements:
        inputs_of(statement)
    for error in overwritten_inputs(statements, folder) if folder else ():
        raise error


def overwritten_inputs(statements: Sequence[s.Statement], folder: Path) -> Iterator[Error]:
    """An error for each `into` whose file a later statement reads.

    A script may make a new file and then read it by name, as that loses nothing.
    """
    later: list[n.Label] = []
    for statement in reversed(statements):
        into = statement.into
        if into and (read := next((p for p in later if _covers(p, into, folder)), None)):
            line = f" on line {read.span.line}" if read.span else ""
            message = f"this would overwrite {into.text}, which the script reads{line}"
            yield Error(message, into.span, "write to another file, or delete this one first")
        with suppress(Error):
            later += inputs_of(statement)


def _covers(read: n.Label, written: n.Label, folder: Path) -> bool:
    """Whether a file, there yet or not, is among those that a path, a glob or a folder names."""
    pattern, name = (os.path.expanduser(label.text) for label in (read, written))  # noqa: PTH111
    with suppress(OSError, ValueError):
        target = (folder / name).resolve()
        if target == (folder / pattern).resolve():
            return target.exists()
        matches = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        return (
            target.is_relative_to((folder / pattern).resolve())
            or target.match(os.path.normpath(Path(glob.escape(str(folder.resolve())), pattern)))
            or any(identities(target) & identities(folder / path) for path in (pattern, *matches))
        )
    return False
