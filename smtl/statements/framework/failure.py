"""The one failure that is a verdict on the traces, and no fault of the input."""

from typing import TYPE_CHECKING

from smtl.syntax.errors import Error

if TYPE_CHECKING:
    from smtl.display.result import Result


class AssertionFailed(Error):
    """An `assert` statement did not hold."""

    counterexample: "Result | None" = None  # what `explain` gives for the first trace that fails
