"""An explanation as a result, for `explain` and for an assertion that fails."""

from typing import TYPE_CHECKING

from smtl.display.result import Display, Result

if TYPE_CHECKING:
    from smtl.display.explanation import Explanation

TIMELINE = Display("One trace of {}, step by step", view="explain", picture="explain")


def result_of(explanation: "Explanation", *notes: str) -> "Result[Explanation]":
    """An explanation, with its sentences."""
    notes += explanation.notes
    return Result(explanation.table(), (explanation.headline,), notes, explanation)
