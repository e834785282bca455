"""Code that keeps the steps at which an until is open, and tells of them as they are settled.

A step's *age* is the number of rows that have come after it.
"""

from collections.abc import Callable
from dataclasses import dataclass

from smtl.monitor.terms import Lines, block


@dataclass(frozen=True)
class Listener:
    """`hear(step, verdict)` is the code to run when a step is settled.

    With `is_by_age` it is given an age instead, and told at once of all the open steps that are as
    old or older. If it has an `alarm`, all that it wants to know is when that verdict first comes.
    """

    hear: Callable[[str, bool], Lines]
    is_by_age: bool = False
    alarm: bool | None = None

    def __invert__(self) -> "Listener":
        alarm = None if self.alarm is None else not self.alarm
        return Listener(lambda step, verdict: self.hear(step, not verdict), self.is_by_age, alarm)


def time_of(step: str) -> str:
    """The variable for the position of the step that this variable holds."""
    return f"{step}_at"


@dataclass(frozen=True)
class Count:
    """The open steps are the latest ones, so it is enough to know how many they are."""

    name: str
    step: str  # a variable for the step that is being told of
    listener: Listener

    def add(self) -> str:
        return f"{self.name} += 1"

    def clear(self) -> str:
        return f"{self.name} = 0"

    def settle(self, age: str, verdict: bool) -> Lines:
        """The steps of this age and older have the verdict."""
        count, hear = self.name, self.listener.hear
        if self.listener.is_by_age:
            return block(f"if {count} > {age}", *hear(age, verdict), f"{count} = {age}")
        oldest = f"{count} -= 1; {self.step} = now - {count}"
        return block(f"while {count} > {age}", oldest, *hear(self.step, verdict))


@dataclass(frozen=True)
class Queue:
    """The open steps, oldest first. With `is_timed`, each is a pair with its time."""

    name: str
    step: str
    listener: Listener
    is_timed: bool

    @property
    def oldest(self) -> str:
        return f"{self.name}[0]{'[0]' * self.is_timed}"

    @property
    def position(self) -> str:
        """Of the oldest step: its time, or its number."""
        return f"{self.name}[0]{'[1]' * self.is_timed}"

    def add(self) -> str:
        return f"{self.name}.append({'(now, tick)' if self.is_timed else 'now'})"

    def clear(self) -> str:
        return f"{self.name}.clear()"

    def settle(self, age: str, verdict: bool) -> Lines:
        """The steps of this age and older have the verdict."""
        return self.settle_while("" if age == "0" else f"{self.oldest} + {age} <= now", verdict)

    def settle_while(self, condition: str, verdict: bool) -> Lines:
        """The oldest step has the verdict, for as long as it meets the condition, if any."""
        heard = self.listener.hear(self.step, verdict)
        return self.remove_while(condition, heard) if heard or condition else [self.clear()]

    def remove_while(self, condition: str, then: Lines) -> Lines:
        """`then` is run for each step. If timed, it finds the step's time in `time_of(step)`."""
        oldest = f"{self.step}{f', {time_of(self.step)}' * self.is_timed} = {self.name}.popleft()"
        return block(f"while {self.name}{f' and {condition}' * bool(condition)}", oldest, *then)
