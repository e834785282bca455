"""pytest collects each `test_*.smtl`, with each `assert` in it as a test.

pytest imports this in every run, so the rest of smtl is imported only once there is such a file.
"""

import io
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session
    from smtl.syntax import statements as s

LONGEST_NAME = 80


class VacuousAssertion(UserWarning):
    """An assertion holds because nothing triggers it."""


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "ScriptFile | None":
    """pytest's hook, which claims the scripts that are named as tests."""
    if file_path.match("test_*.smtl"):
        return ScriptFile.from_parent(parent, path=file_path)
    return None


class ScriptFile(pytest.File):
    """One session serves its assertions, so that traces are loaded once."""

    statements: "tuple[s.Statement, ...]"
    _session: "Session | None" = None
    _done = 0  # how many statements the session has got past

    def collect(self) -> Iterator["AssertItem"]:
        from smtl.statements.framework.inputs import check_script
        from smtl.syntax import Error, parse_script
        from smtl.syntax import statements as s
        from smtl.syntax.parser import read_script

        try:
            self.statements = parse_script(read_script(self.path), self.nodeid).statements
            check_script(self.statements, self.path.parent)
        except Error as error:
            raise self.CollectError(str(error)) from None
        seen = Counter[str]()
        for place, statement in enumerate(self.statements):
            if isinstance(statement.command, s.Assert):
                seen[name := _name_of(statement)] += 1
                name += f" ({seen[name]})" * (seen[name] > 1)
                yield AssertItem.from_parent(self, name=name, place=place)

    def session_before(self, place: int) -> "Session":
        """With the names that the statements above `place` give, in whatever order tests run."""
        from smtl.statements.framework.session import Session
        from smtl.syntax import statements as s

        if self._session is None or place < self._done:
            self._session, self._done = Session(), 0
            self._session.folder = self.path.parent
            self._session.protect(self.path)
        for statement in self.statements[self._done : place]:
            if isinstance(statement.command, s.Import) or getattr(statement.command, "name", None):
                self._session.perform(statement)
            self._done += 1
        return self._session

    def teardown(self) -> None:
        self._session = None  # and with it the traces


class AssertItem(pytest.Item):
    """A statement above it that fails is an error of its setup, and no verdict."""

    parent: ScriptFile

    def __init__(self, *, place: int, **settings: Any) -> None:
        super().__init__(**settings)
        self._place, self._statement = place, self.parent.statements[place]

    def setup(self) -> None:
        from smtl.syntax import Error

        try:
            self.parent.session_before(self._place)
        except Error as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def runtest(self) -> None:
        from smtl.display.sentences.checks import on_vacuity

        result = self.parent.session_before(self._place).perform(self._statement)
        assert result.table is not None
        for sentence in on_vacuity(result.table):
            line = self.reportinfo()[1] + 1
            warnings.warn_explicit(sentence, VacuousAssertion, str(self.path), line)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from smtl.display.terminal import show_for_people
        from smtl.statements.framework.failure import AssertionFailed
        from smtl.syntax import Error

        if not isinstance(error := excinfo.value, Error):
            return super().repr_failure(excinfo, style)
        text = io.StringIO()
        for result in error.evidence if isinstance(error, AssertionFailed) else ():
            show_for_people(result, text)
        return f"{error}\n\n{text.getvalue()}".rstrip()

    def reportinfo(self) -> tuple[Path, int, str]:
        assert self._statement.span
        return self.path, self._statement.span.line - 1, self.name


def _name_of(statement: "s.Statement") -> str:
    """The first line of the comment above it, or else its text. pytest's ids part at `::`."""
    from smtl.syntax.source import printable

    text = statement.doc.partition("\n")[0].removesuffix(".") or str(statement)[len("assert ") :]
    text = printable(text).replace("::", ": :")
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…"
