"""What a statement gives back, for a terminal, a file or a page to show."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from smtl.syntax import statements as s

if TYPE_CHECKING:
    import polars as pl
    import typing_extensions

    D = typing_extensions.TypeVar("D", covariant=True, default=object)
else:
    D = TypeVar("D", covariant=True)

TABLE_SUFFIXES = (".csv", ".json", ".parquet", ".md", ".tex")


@dataclass(frozen=True)
class Display:
    """How a statement's results are shown. Modules go by name, as they are slow to import."""

    title: str = "{}"  # of its section in a page; {} stands for the set
    view: str = ""  # a module of `views`, where a plain table will not do
    picture: str = ""  # a module of `pictures`
    more_suffixes: tuple[str, ...] = ()  # .gif with an animation, .smtl with a script

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The kinds of file that its results can be written to."""
        pictures = (".png", ".svg") if self.picture else ()
        return (*TABLE_SUFFIXES, ".html", *pictures, *self.more_suffixes)

    def viewer(self) -> Any:
        """The module that lays it out for a terminal."""
        return import_module(f"smtl.display.views.{self.view}")

    def painter(self) -> Any:
        """The module that draws it."""
        return import_module(f"smtl.display.pictures.{self.picture}")


@dataclass(frozen=True, eq=False)
class Result(Generic[D]):
    """A table and its sentences. `Result[D]` has the typed `details` that its views read."""

    table: "pl.DataFrame | None" = None
    headline: tuple[str, ...] = ()  # plain sentences that lead
    notes: tuple[str, ...] = ()  # smaller print, after the table
    details: D = None  # type: ignore[assignment]
    preface: "Result[D] | None" = None  # shown first: the whole set's findings, then its clusters'
    # For each row, a sentence and a step to look at, where these say more than its cells.
    items: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)
    script: str = field(default="", kw_only=True)  # what `into "FILE.smtl"` writes
    is_drawn: bool = field(default=True, kw_only=True)  # whether a page shows its picture
    # The session fills these in.
    statement: s.Statement | None = field(default=None, kw_only=True)
    display: Display = field(default=Display(), kw_only=True)

    @property
    def keyword(self) -> str:
        return self.statement.command.keyword if self.statement else ""

    @property
    def is_silent(self) -> bool:
        """Whether there is nothing to show, as after a definition."""
        return self.table is None and not (self.headline or self.notes or self.preface)
