"""Runs a quantifier's body for each value of its variable, and tells the least of the results.

The values are those of the whole trace, so some are still to come. Where the variable is only
tested for equality, all those behave alike until a row mentions them, and one instance stands for
them. Instances that reach the same state are joined again, so a step costs one run for each
distinct state, however many values there are. Better still, some rest between their mentions.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import Any

from smtl.monitor.states import BYTES_A_STEP, GeneratedCode, State, Told, copied, fingerprint
from smtl.monitor.streams.simple import News
from smtl.syntax.errors import Error
from smtl.syntax.nodes import Quantifier

MAX_REPLAYED = 1000  # values, each of which costs a run at every step


@dataclass(eq=False, slots=True)
class _Instance:
    state: State
    values: set[Any]  # none for the one that stands for those to come
    is_counted: bool = False  # its values are in the domain, and were not just compared with
    unheard: set[int] = field(default_factory=set)
    held: Told = field(default_factory=dict)  # what it has told that would lower the result
    mentioned_at: int = 0


class _Instances:
    def __init__(self, is_verdict: bool, last: int) -> None:
        self.last = last  # of the steps that are wanted
        self.top: float = True if is_verdict else inf
        self.bottom: float = False if is_verdict else -inf
        self.instances: list[_Instance] = []
        self.least: Told = {}  # for each open step, over the instances that count
        self.touched: set[int] = set()

    def close(self, program: GeneratedCode, now: int) -> News:
        for instance in self.instances:
            if instance.is_counted and self.least:
                self._hear(instance, program.close(instance.state, now))
        return list(self.least.items())

    def _hear(self, instance: _Instance, told: Told) -> None:
        least = self.least
        for t, value in told.items():
            instance.unheard.discard(t)
            if t in least:
                self.touched.add(t)
                if value < least[t]:
                    (least if instance.is_counted else instance.held)[t] = value

    def _settled(self) -> News:
        least, news = self.least, []
        for t in self.touched:
            if least[t] == self.bottom or self._is_complete(t):
                news.append((t, least.pop(t)))
                for instance in self.instances:
                    if instance.held:
                        instance.held.pop(t, None)
        self.touched.clear()
        return news

    def _is_complete(self, t: int) -> bool:
        return False


class Sliced(_Instances):
    """`compared` has the places of the inputs that the variable is compared with.

    Given `rests_after`, an instance leaves `instances` so many steps after its latest mention.
    """

    def __init__(
        self, is_verdict: bool, last: int, compared: tuple[int, ...], rests_after: int | None
    ) -> None:
        super().__init__(is_verdict, last)
        self.compared, self.rests_after = compared, rests_after
        self.homes: dict[Any, _Instance] = {}
        self.next_joining = 0

    def advance(
        self, program: GeneratedCode, now: int, tick: int, value: Any, *inputs: Any
    ) -> News:
        if now <= self.last:
            self.least[now] = self.top
        elif not self.least:
            return []
        if not self.instances:
            self.instances.append(_Instance(program.start(), set()))
        mentioned, is_unknown = {self._alone(value): value} if value == value else {}, False
        for place in self.compared:
            if (key := inputs[place]) != key:
                is_unknown = True  # and so it may be any value
            elif key != value and key != "":
                mentioned[self._alone(key)] = key
        if self.rests_after is not None:
            self._wake(self.homes.values() if is_unknown else mentioned, now, self.rests_after)
        if value == value and not (entering := self.homes[value]).is_counted:
            held, entering.held, entering.is_counted = entering.held, {}, True
            self._hear(entering, held)
        for instance in self.instances:
            told = program.advance(instance.state, now, tick, mentioned.get(instance), *inputs)
            if now <= self.last and now not in told:
                instance.unheard.add(now)
            if told:
                self._hear(instance, told)
        news = self._settled()
        if self.rests_after is None and now >= self.next_joining:
            self._join(now)
        return news

    def _wake(self, mentioned: Iterable[_Instance], now: int, rests_after: int) -> None:
        awake = dict.fromkeys(self.instances[:1])
        for instance in mentioned:
            instance.mentioned_at, awake[instance] = now, None
        for instance in self.instances:
            if instance.held or now - instance.mentioned_at <= rests_after:
                awake[instance] = None
        self.instances = list(awake)

    def _alone(self, value: Any) -> _Instance:
        home = self.homes.get(value) or self.instances[0]
        if len(home.values) == 1:
            return home
        home.values.discard(value)
        own = _Instance(
            copied(home.state), {value}, home.is_counted, {*home.unheard}, {**home.held}
        )
        self.homes[value] = own
        self.instances.append(own)
        return own

    def _is_complete(self, t: int) -> bool:
        least = self.least[t]
        for instance in self.instances:
            if t in instance.unheard or instance.held.get(t, least) < least:
                return False
        return True

    def _join(self, now: int) -> None:
        kept: dict[bytes, _Instance] = {}
        for instance in self.instances:
            key = fingerprint((instance.state, instance.is_counted, instance.held))
            if (twin := kept.setdefault(key, instance)) is instance:
                continue
            if not twin.values:  # like those to come, so there is nothing to remember
                for value in instance.values:
                    del self.homes[value]
                continue
            smaller, kept[key] = sorted((instance, twin), key=lambda x: len(x.values))
            kept[key].values |= smaller.values
            self.homes.update(dict.fromkeys(smaller.values, kept[key]))
        self.instances = list(kept.values())
        self.next_joining = now + 3 + sum(map(len, kept)) // (len(kept) * BYTES_A_STEP)


class Replayed(_Instances):
    """For any other use of the variable: the steps are kept, and a new value goes through them."""

    def __init__(self, is_verdict: bool, last: int, node: Quantifier) -> None:
        super().__init__(is_verdict, last)
        self.node = node
        self.steps: list[tuple[int, int, tuple[Any, ...]]] = []
        self.seen: set[Any] = set()

    def advance(
        self, program: GeneratedCode, now: int, tick: int, value: Any, *inputs: Any
    ) -> News:
        if now <= self.last:
            self.least[now] = self.top
        elif not self.least:
            return []
        if value == value and value not in self.seen:
            self._admit(value, program)
        self._refuse_too_many()
        self.steps.append((now, tick, inputs))
        for instance in self.instances:
            self._run(instance, program, now, tick, inputs)
        return self._settled()

    def close(self, program: GeneratedCode, now: int) -> News:
        self._refuse_too_many()
        return super().close(program, now)

    def _refuse_too_many(self) -> None:
        """At every call from then on, as the step that passed the limit was left half done."""
        if len(self.seen) > MAX_REPLAYED:
            node = self.node
            raise Error(
                f"{node.domain} has over {MAX_REPLAYED:,} values, which is a monitor's limit here",
                node.span,
                f"there is no limit where {node.variable} is only compared, by = and !=, with "
                "values of the present or the past",
            )

    def _admit(self, value: Any, program: GeneratedCode) -> None:
        self._refuse_too_many()
        self.seen.add(value)
        self.instances.append(instance := _Instance(program.start(), {value}, is_counted=True))
        for step in self.steps:
            self._run(instance, program, *step)

    def _run(
        self,
        own: _Instance,
        program: GeneratedCode,
        now: int,
        tick: int,
        inputs: tuple[Any, ...],
    ) -> None:
        self._hear(own, program.advance(own.state, now, tick, *own.values, *inputs))
