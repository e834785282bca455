"""Windows and rates in English: "within the next 5 steps", "for at least 90% of the time"."""

from dataclasses import dataclass

from smtl.syntax import nodes as n
from smtl.syntax.bounds import is_endless, is_timed
from smtl.syntax.printer import number_text

_UNIT_WORDS = {"ms": "millisecond", "s": "second", "min": "minute", "h": "hour", "d": "day"}


def share_of(bounds: n.Bounds | None) -> str:
    """What comes before "of the steps". Empty where there is no rate."""
    match bounds and bounds.rate:
        case None:
            return ""
        case n.Number(rate):
            return "all" if rate == 1 else f"at least {number_text((rate * 100).normalize())}%"
        case rate:
            return f"at least a share {rate}"


def steps(count: int | str) -> str:
    """A count of steps, with its noun."""
    return f"{_count(count)} step{'s' * (count != 1)}"


def duration(node: n.Duration) -> str:
    """A length of time, with its unit spelled out."""
    amount = str(node).rstrip("".join(_UNIT_WORDS))
    return f"{amount} {_UNIT_WORDS[str(node).removeprefix(amount)]}{'s' * (amount != '1')}"


def _count(count: int | str) -> str:
    return f"{count:,}" if isinstance(count, int) else count


@dataclass(frozen=True)
class Stretch:
    """A window, seen from `moment`. Its ends are text in a template, and where they are times."""

    low: int | str
    high: int | str | None
    is_past: bool
    moment: str
    is_timed: bool = False

    @staticmethod
    def of(bounds: n.Bounds | None, is_past: bool, moment: str) -> "Stretch":
        def end(bound: n.Expr | None) -> int | str | None:
            match bound:
                case _ if bound is None or is_endless(bound):
                    return None
                case n.Duration():
                    return duration(bound)
                case n.Number(value):
                    return int(value)
            return str(bound)

        low, high = (end(bounds.low), end(bounds.high)) if bounds else (0, None)
        return Stretch(low or 0, high, is_past, moment, is_timed(bounds))

    @property
    def is_all(self) -> bool:
        return self.low == 0 and self.high is None

    def sometime(self) -> str:
        if self.is_all:
            return f"{self.moment} or {self._later}"
        if self.low == 0 and self.high:
            return f"within {'the last ' * self.is_past}{self._length(self.high)}"
        if self.low == 1 != self.high:
            return f"within {self._steps()}" if self.high else f"at some {self._later} step"
        return self._distance() if self.low == self.high else f"at some point {self._distance()}"

    def deadline(self) -> str:
        if self.low == 0 and self.high:
            return f"at most {self._length(self.high)} {self._later}"
        return self.sometime() if self.low == 1 else self._distance()

    def throughout(self, share: str, is_vacuous_at_end: bool = True) -> str:
        """Without a rate it holds where the trace has none of its steps, which is then said."""
        may_be_empty = is_vacuous_at_end and not share and self.low != 0
        if self.low == self.high:
            return self._distance() + " (if there is such a step)" * may_be_empty
        if self.is_all:
            rest = "" if self.moment == "now" and not self.is_past else f" {self.during()}"
            return f"{share} of the time{rest}" if share else f"at every step{rest}"
        if share:
            return f"for {self._steps()}" if share == "all" else f"for {share} of {self._steps()}"
        if self.is_timed:
            return f"throughout {self._steps()}"
        return f"at each of {self._steps()}" + " (if any)" * (may_be_empty and self.low == 1)

    def during(self) -> str:
        if self.is_all:
            return f"up to {self.moment}" if self.is_past else f"from {self.moment} on"
        return self._distance() if self.low == self.high else f"over {self._steps()}"

    def from_the_step_before(self) -> "Stretch":
        """A window of steps from 0, as it is seen from outside an `X`."""
        return Stretch(1, None if self.high is None else _plus_one(self.high), False, self.moment)

    @property
    def _later(self) -> str:
        return "earlier" if self.is_past else "later"

    def _length(self, end: int | str) -> str:
        return str(end) if self.is_timed else steps(end)

    def _steps(self) -> str:
        if self.low == 0 and self.high is not None:
            size = self.high if self.is_timed else steps(_plus_one(self.high))
            return f"the {size} {'up to' if self.is_past else 'from'} {self.moment}"
        if self.low == 1 and self.high is not None:
            return f"the {'previous' if self.is_past else 'next'} {steps(self.high)}"
        if self.low == 1:
            return f"the {self._later} steps"
        return f"the {'time' if self.is_timed else 'steps that come'} {self._distance()}"

    def _distance(self) -> str:
        if self.high is None:
            least = f"{self.low} or more" if self.is_timed else f"{_count(self.low)} or more steps"
            return f"{least} {self._later}"
        if self.low != self.high:
            return f"{_count(self.low)} to {self._length(self.high)} {self._later}"
        if self.low == 1:
            return f"at the {'previous' if self.is_past else 'next'} step"
        return f"{self._length(self.low)} {self._later}" if self.low else f"right {self.moment}"


def _plus_one(count: int | str) -> int | str:
    return count + 1 if isinstance(count, int) else f"{count} + 1"
