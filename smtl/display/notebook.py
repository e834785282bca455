"""A result that knows its statement, and so can show itself in a notebook."""

import io
from typing import Any

from smtl.display.result import Display, Result
from smtl.display.terminal import show_for_people
from smtl.syntax import statements as s


class ShownResult(Result):
    """`print` and IPython call these methods."""

    def _repr_html_(self) -> str:
        from smtl.display.pages.page import fragment_of  # jinja2 is slow to import

        return fragment_of(self)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))

    def __str__(self) -> str:
        show_for_people(self, text := io.StringIO())
        return text.getvalue().rstrip()


def shown(result: Result, statement: s.Statement | None, display: Display) -> ShownResult:
    """`result`, marked with the statement that gave it and with how that is displayed."""
    preface = result.preface and shown(result.preface, statement, display)
    marks: dict[str, Any] = {"statement": statement, "display": display, "preface": preface}
    return ShownResult(**(vars(result) | marks))
