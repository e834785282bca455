"""The one description of a statement, which run, lint, help, completion and the report read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Generic, TypeVar

from smtl.display.result import Display, Result
from smtl.semantics.binder import Binder
from smtl.semantics.options import Options, Setting
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s

C = TypeVar("C", bound=s.Command)


@dataclass(frozen=True, kw_only=True)
class Description(Generic[C]):
    """`bind` makes every check that needs no data, so `run` may take those for granted."""

    usage: str
    summary: str
    example: str  # tests run it, on the manual's traces
    run: Callable[[C, Options, Workspace], Result]
    bind: Callable[[C, Options, Binder], object] = lambda command, options, binder: binder.clauses()
    options: tuple[Setting[Any], ...] = ()
    display: Display = field(default_factory=Display)
    suffixes: tuple[str, ...] | None = None  # what `into` may write, if it gives no table
    # The paths and globs that it reads, which no statement of the script may overwrite.
    reads: Callable[[C, Options], list[n.Label]] = lambda command, options: []

    def bound(self, binder: Binder) -> Options:
        """Binds the whole of the binder's statement, and returns its options."""
        options = binder.options(self.options)
        command: Any = binder.statement.command
        suffixes = self.display.suffixes if self.suffixes is None else self.suffixes
        if (into := binder.statement.into) and not suffixes:
            binder.refuse(f"`{command.keyword}` gives no table to write", into)
        elif into and (file := PurePath(into.text)).suffix.lower() not in suffixes:
            hint = f"end it in {', '.join(suffixes)}"
            binder.refuse(f"`{command.keyword}` cannot write {file.name}", into, hint)
        with binder.attempt(binder.statement):
            self.bind(command, options, binder)
        return options
