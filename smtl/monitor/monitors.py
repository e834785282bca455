"""The monitors: of a trace's verdict, of the verdict at each step, and of a value at each step."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Any, Literal, Self

from smtl.monitor.doubts import Doubt, Undecided, undecided
from smtl.monitor.hindsight import HindsightRunner
from smtl.monitor.rows import Row
from smtl.monitor.runner import Task
from smtl.monitor.states import Told
from smtl.monitor.windows import ENDLESS
from smtl.syntax.errors import Error
from smtl.syntax.expansion import expand
from smtl.syntax.nodes import And, Expr

Missing = Literal["fail", "skip"]


class _Watcher(ABC):
    """`step` is a function generated for the formula, unless a subclass has a `step` of its own."""

    def _start(self, task: Task, board: object = None) -> None:
        self._runner = HindsightRunner(task, self._careful, board)
        if type(self).step.__module__ == __name__:
            vars(self)["step"] = self._runner.step

    @abstractmethod
    def step(self, row: Row) -> Any:
        """Takes the trace's next row."""

    @abstractmethod
    def _careful(self, row: Row) -> Any:
        """As `step`, for a row that the generated function does not take."""

    @property
    def steps(self) -> int:
        """How many rows it has taken."""
        return self._runner.saved().now + 1

    def reset(self) -> None:
        """Starts on a new trace."""
        self._runner.reset()

    def __getstate__(self) -> dict[str, Any]:
        own = {name: x for name, x in vars(self).items() if name not in ("step", "_runner")}
        return own | {"_runner": (self._runner.task, self._runner.saved())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        task, progress = state["_runner"]
        self._start(task, state.get("_board"))
        self._runner.restore(progress)

    def __copy__(self) -> Self:
        return deepcopy(self)


class _Board:
    """The verdicts of a monitor's rules, by number, and of them all."""

    __slots__ = ("count", "doubts", "monitor", "settled", "verdict")

    def __init__(self, monitor: "Monitor", count: int) -> None:
        self.monitor, self.count = monitor, count
        self.clear()

    def clear(self) -> None:
        self.settled: dict[int, bool] = {}
        self.doubts: dict[int, Doubt] = {}
        self.verdict: bool | None = None

    def __setitem__(self, rule: int, verdict: bool) -> None:
        self.settled[rule] = verdict
        self.doubts.pop(rule, None)
        if not verdict:
            self.verdict = False
        if len(self.settled) == self.count:
            self.verdict = all(self.settled.values())
            self.monitor._runner.stop()


class Monitor(_Watcher):
    """Whether a trace satisfies a formula, told as soon as its rows so far settle it.

    `formula` may be several rules by name, all of which must hold. A pass that would rest on a
    missing number or Boolean raises `Undecided`, unless `missing` is "skip" or the column is
    `optional`. `time` names the clock, for bounds with units.
    """

    def __init__(
        self,
        formula: Expr | str | Mapping[str, Expr | str],
        *,
        missing: Missing = "fail",
        optional: Collection[str] = (),
        time: str | None = None,
    ) -> None:
        self._is_named = isinstance(formula, Mapping)
        named = formula if isinstance(formula, Mapping) else {"": formula}
        if not named:
            raise Error("there are no rules to monitor", hint='write {"safe": "G !crashed"}')
        roots = tuple(expand(rule, {}) for rule in named.values())
        self.rules = dict(zip(named if self._is_named else [str(formula)], roots, strict=True))
        self.formula = And(roots) if roots[1:] else roots[0]
        self._board = _Board(self, len(roots))
        self._start(_task(roots, 0, missing, optional, time), self._board)

    @property
    def verdict(self) -> bool | None:
        """False once any rule has failed, True once all have passed, and until then None."""
        return self._board.verdict

    @property
    def verdicts(self) -> dict[str, bool | None]:
        """The verdict of each rule."""
        return {name: self._board.settled.get(i) for i, name in enumerate(self.rules)}

    @property
    def failed(self) -> list[str]:
        """The rules that have failed, the earliest first."""
        names = list(self.rules)
        return [names[i] for i, verdict in self._board.settled.items() if not verdict]

    def step(self, row: Row) -> bool | None:
        """True, False, or None for not yet. A row that is refused changes nothing."""
        return self._runner.step(row)

    def finish(self) -> bool:
        """The verdict if the trace ends here, which is that of `smtl.check`."""
        self._post(self._runner.finish())
        if self.verdict is None:
            raise self._undecided(next(iter(self._board.doubts)))
        return self.verdict

    def reset(self) -> None:
        self._board.clear()
        super().reset()

    def _careful(self, row: Row) -> bool | None:
        doubted = self._post(self._runner.read(row))
        if doubted and self.verdict is None:
            raise self._undecided(doubted[0])
        return self.verdict

    def _post(self, news: Told) -> list[int]:
        """Returns the rules that have come into doubt."""
        doubts = {rule: x for rule, x in news.items() if isinstance(x, Doubt)}
        self._board.doubts |= doubts
        for rule in sorted(news.keys() - doubts):
            self._board[rule] = news[rule]
        return list(doubts)

    def _undecided(self, rule: int) -> Undecided:
        what = f"the rule {list(self.rules)[rule]}" if self._is_named else "this trace"
        return undecided(what, self._board.doubts[rule], self._runner.sources[rule])


class StepMonitor(_Watcher):
    """The verdict at every step, as `smtl.evaluate` has it, each told as soon as it is settled.

    The options are those of `Monitor`.
    """

    def __init__(
        self,
        formula: Expr | str,
        *,
        missing: Missing = "fail",
        optional: Collection[str] = (),
        time: str | None = None,
    ) -> None:
        self.formula = expand(formula, {})
        self._start(_task((self.formula,), ENDLESS, missing, optional, time))

    def step(self, row: Row) -> dict[int, bool]:
        """The verdicts that this row settles, by step. A past formula's come at once."""
        return self._runner.step(row)

    def finish(self) -> dict[int, bool]:
        """The verdicts that were still open."""
        return self._undoubted(self._runner.finish())

    def _careful(self, row: Row) -> dict[int, bool]:
        return self._undoubted(self._runner.read(row))

    def _undoubted(self, news: Told) -> dict[int, bool]:
        if doubted := [step for step, verdict in news.items() if isinstance(verdict, Doubt)]:
            step = min(doubted)
            error = undecided(f"step {step}", news[step], self._runner.sources[0])
            error.verdicts = {t: verdict for t, verdict in news.items() if type(verdict) is bool}
            raise error
        return news


class ValueMonitor(_Watcher):
    """A value at every step, such as `margin(H[0,9] x < 1)`, each told as soon as it is settled.

    A missing value is None. With `first`, only step 0's is told, as for `margin(G x < 1)` or
    `sum(reward)` over the whole trace, and nothing is kept for the other steps.
    """

    def __init__(self, value: Expr | str, *, first: bool = False, time: str | None = None) -> None:
        self.formula = expand(value, {})
        self._start(Task((self.formula,), 0 if first else ENDLESS, are_formulas=False, time=time))

    def step(self, row: Row) -> dict[int, Any]:
        """The values that this row settles, by step."""
        return self._runner.step(row)

    def peek(self, row: Row) -> dict[int, Any]:
        """What `step` would return, without taking the row."""
        return self._runner.peek(row)

    def finish(self) -> dict[int, Any]:
        """The values that were still open."""
        return self._runner.finish()

    def _careful(self, row: Row) -> dict[int, Any]:
        return self._runner.read(row)


def _task(
    roots: tuple[Expr, ...], last: int, missing: str, optional: Collection[str], time: str | None
) -> Task:
    if missing not in ("fail", "skip"):
        raise Error(f'missing is "fail" or "skip", and not {missing!r}')
    names = frozenset([optional] if isinstance(optional, str) else optional)
    return Task(roots, last, skips_gaps=missing == "skip", optional=names, time=time)
