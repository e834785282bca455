"""The one failure that is a verdict on the traces, and no fault of the input."""

from smtl.display.result import Result
from smtl.syntax.errors import Error


class AssertionFailed(Error):
    """An `assert` statement did not hold."""

    counterexample: Result | None = None  # what `explain` gives for the first trace that fails
    offenders: Result | None = None  # the deciding step of each of the first few, with its values

    @property
    def evidence(self) -> list[Result]:
        """What to show after the message."""
        return [result for result in (self.counterexample, self.offenders) if result]
