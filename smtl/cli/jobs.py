"""Commands that load files and run statements on them, so that the user writes none."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from smtl.cli.shared import check_report, show_all

if TYPE_CHECKING:
    from smtl.display.result import Result
    from smtl.hints import Mention
    from smtl.semantics.options import Setting

_PREFIX = "load_"  # of the names under which click keeps the options of `load`
_FLAGS = {"format": "--input-format"}  # --format is the output's


class JobCommand(click.Command):
    """Has every option of `load`. Its function is given a `Job` in their place, as `job`.

    The job also takes the place of `format` and, if the command has it, of `report`.
    """

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *self._loading]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = [p for p in super().get_params(ctx) if isinstance(p, click.Option)]
        sections: dict[str, Sequence[click.Parameter]] = {
            "Options": own,
            "Options for loading": self._loading,
        }
        for title, parameters in sections.items():
            with formatter.section(title):
                formatter.write_dl([row for p in parameters if (row := p.get_help_record(ctx))])

    def invoke(self, ctx: click.Context) -> None:
        from smtl.feedback import Listener, listening

        given = {s.name: _written(s, ctx.params.pop(_PREFIX + s.name)) for s in _load_options()}
        report = ctx.params.pop("report", None)
        if report:
            check_report(report)
        flags = {
            (p.name or "").removeprefix(_PREFIX): p.opts[0]
            for p in self.get_params(ctx)
            if isinstance(p, click.Option) and p.name != "format"
        }
        job = ctx.params["job"] = Job(ctx.params.pop("format"), with_options(**given), flags)
        job.reports = bool(report)
        with listening(Listener()):  # so that no notice comes twice
            super().invoke(ctx)
            if report:
                job.report(report)

    @cached_property
    def _loading(self) -> list[click.Parameter]:
        return [_parameter(setting) for setting in _load_options()]


class Job:
    """A session whose statements a command writes. Its hints name the command's own options."""

    def __init__(self, format: str, loading: str, flags: dict[str, str]) -> None:
        from smtl.statements.framework.session import Session

        self.format, self.session = format, Session()
        self.session.command_line = shlex.join(["smtl", *sys.argv[1:]])
        self._loading, self._flags = loading, flags
        self.reports = False  # whether all that it runs will go into a page

    def load(self, /, **paths: str | None) -> None:
        """Loads each path or glob, but for None, as the set that its keyword names."""
        from smtl.syntax.words import quote

        for name, path in paths.items():
            if path is not None:
                self.run(f"load {quote(path)} as {name}{self._loading}")

    def run(self, statement: str) -> "Result[Any]":
        """Runs one statement. Its notices and progress are shown, and its result is not."""
        from smtl.display.progress import TerminalListener
        from smtl.feedback import listening
        from smtl.hints import respelling
        from smtl.syntax.errors import Error

        with listening(TerminalListener()), respelling(self._flags, self._as_flag):
            try:
                (result,) = self.session.execute(statement, "<command>")
            except Error as error:
                if error.span and error.span.start == 0:  # all of a statement that nobody wrote
                    error.span = None
                raise
        self.session.results[-1] = result = self._with_flags(result)
        return result

    def show(self, *results: "Result") -> None:
        """Prints results in the format that was asked for."""
        show_all(results, self.format)

    def report(self, path: Path) -> None:
        """Writes the results so far as one page."""
        from smtl.syntax.words import quote

        self.show(self.run(f"report into {quote(str(path))}"))

    def _as_flag(self, option: "Mention") -> str:
        flag = self._flags[option.name]
        if option.values in (("true",), ("false",)) and not option.is_quoted:
            return flag if option.values == ("true",) else flag.replace("--", "--no-")
        return " ".join(f"{flag} {_for_shell(value)}" for value in option.values)

    def _with_flags(self, result: "Result") -> "Result":
        """Sentences quote formulas too, so only what follows `with` is taken for an option."""
        from smtl.hints import respelled

        def spelled(sentence: str) -> str:
            before, *clauses = re.split(r"(?=(?:`|: )?\bwith [a-z_]+ = [A-Zf])", sentence)
            return before + "".join(respelled(c, self._flags, self._as_flag) for c in clauses)

        headline, notes = (tuple(map(spelled, part)) for part in (result.headline, result.notes))
        preface = result.preface and self._with_flags(result.preface)
        return replace(result, headline=headline, notes=notes, preface=preface)


def with_options(**values: object) -> str:
    """The `with` clause of a statement, from values that are SMTL. None is left out."""
    given = [f"{name} = {value}" for name, value in values.items() if value is not None]
    return f" with {', '.join(given)}" if given else ""


def features(globs: Iterable[str]) -> str | None:
    """The domain of the columns that some globs match, or None for no globs."""
    from smtl.syntax.words import quote

    quoted = ", ".join(map(quote, globs))
    return f"features({quoted})" if quoted else None


def _load_options() -> "tuple[Setting[Any], ...]":
    from smtl.statements import described  # only when asked, so that `smtl --help` needs no parser

    return described("load").options


def _parameter(setting: "Setting[Any]") -> click.Parameter:
    from smtl.semantics.options import Takes

    flag = _FLAGS.get(setting.name, f"--{setting.name.replace('_', '-')}")
    shapes: dict[Takes, dict[str, Any]] = {
        Takes.FLAG: {},
        Takes.NUMBER: {"metavar": "N", "type": click.IntRange(0)},
        Takes.FILE: {"metavar": "FILE"},
        Takes.COLUMN: {"metavar": "COLUMN"},
        Takes.COLUMNS: {"metavar": "COLUMN", "multiple": True},
        Takes.WORDS: {"metavar": "WORD", "multiple": True},
        Takes.NAMES: {"metavar": "OLD=NEW", "multiple": True},
        Takes.TEXT: {"type": click.Choice(setting.choices) if setting.choices else str},
    }
    if setting.takes is Takes.FLAG:
        flag += flag.replace("--", "/--no-")
    shape = shapes[setting.takes]
    about = setting.about[0].upper() + setting.about[1:] + "."
    about += " May be repeated." * ("multiple" in shape)
    return click.Option([flag, _PREFIX + setting.name], help=about, default=None, **shape)


def _written(setting: "Setting[Any]", value: Any) -> str | None:
    """What the command line gave, as a statement has it."""
    from smtl.semantics.options import Takes
    from smtl.syntax.words import quote

    def renaming(pair: str) -> str:
        old, sign, new = pair.partition("=")
        if not sign:
            raise click.BadParameter(f"write OLD=NEW, and not {pair}", param_hint="--rename")
        return f"{quote(old.strip(), '`')} = {quote(new.strip())}"

    match value:
        case None | ():
            return None
        case int():
            return str(value).lower()
        case tuple():
            spell: Callable[[str], str] = renaming if setting.takes is Takes.NAMES else quote
            return f"{{{', '.join(map(spell, value))}}}"
    return quote(value)


def _for_shell(value: str) -> str:
    """Double quotes, which every shell knows, unless one would read what is in them."""
    if re.fullmatch(r"[\w.,:/…-]+", value):
        return value
    return shlex.quote(value) if re.search(r'["$`\\!]', value) else f'"{value}"'
