"""A Gymnasium wrapper that monitors each episode. It needs the extra `gym`."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import gymnasium

from smtl.monitor.doubts import Undecided
from smtl.monitor.monitors import Missing, Monitor
from smtl.monitor.observations import columns_of, described
from smtl.syntax.errors import Error, suggest
from smtl.syntax.inspection import features as features_of
from smtl.syntax.nodes import Expr

Features = Callable[[Any, Mapping[str, Any]], Mapping[str, Any]]


class Verdicts(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Puts each formula's verdict in `info["smtl"]` under its name, once it is settled.

    The rows are those that a recording of the episode would have. A name that the first step lacks
    is an error, unless it is listed as `optional`. `features(observation, info)` may return further
    columns for each state. `missing` is as for `Monitor`, and `time` names the column of the clock,
    which bounds with units need.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        formulas: Mapping[str, Expr | str],
        features: Features | None = None,
        optional: Collection[str] = (),
        *,
        missing: Missing = "fail",
        time: str | None = None,
    ) -> None:
        if not isinstance(formulas, Mapping):
            raise Error("the formulas need names", hint='write {"safe": "G !crashed"}')
        options: dict[str, Any] = {"optional": optional, "missing": missing, "time": time}
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, formulas=formulas, features=features, **options, _disable_deepcopy=True
        )
        gymnasium.Wrapper.__init__(self, env)
        self.monitors = {name: Monitor({name: formulas[name]}, **options) for name in formulas}
        self._features = features
        self._names = {name for m in self.monitors.values() for name in features_of(m.formula)}
        self._names |= {time} if time else set()
        self._unseen = self._names - set(optional)
        self._state: dict[str, Any] | None = None  # None between episodes

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, self._begin(observation, info)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        taken = self._columns({"action": action})  # first, as some environments clip it in place
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self._state is None:
            # Only an environment that resets itself may be stepped after an episode has ended.
            return observation, reward, terminated, truncated, self._begin(observation, info)
        outcome = {"reward": float(reward), "terminated": terminated, "truncated": truncated}
        # Only the closing row lacks an action, whether or not the formulas read one.
        rows = [{"action": True} | self._state | taken | self._columns(outcome)]
        self._state = self._columns(state := self._facts(observation, info))
        self._refuse_unseen({**state, "action": action, **outcome})
        if terminated or truncated:
            rows, self._state = [*rows, {"action": None} | self._state], None
        self._tell([dict.fromkeys(self._names) | row for row in rows])
        # None would do for "not yet", but a vector of environments would turn it into False.
        settled = {name: m.verdict for name, m in self.monitors.items() if m.verdict is not None}
        return observation, reward, terminated, truncated, info | {"smtl": settled}

    def _tell(self, rows: list[dict[str, Any]]) -> None:
        """Every monitor gets the rows, even if one of them is left undecided."""
        doubts = []
        for monitor in self.monitors.values():
            calls: list[Callable[[], object]] = [partial(monitor.step, row) for row in rows]
            for call in [*calls, monitor.finish] if self._state is None else calls:
                try:
                    call()
                except Undecided as doubt:
                    doubts.append(doubt)
        if doubts:
            raise doubts[0]

    def _begin(self, observation: Any, info: dict[str, Any]) -> dict[str, Any]:
        for monitor in self.monitors.values():
            monitor.reset()
        self._state = self._columns(self._facts(observation, info))
        return info | {"smtl": {}}

    def _facts(self, observation: Any, info: Mapping[str, Any]) -> dict[str, Any]:
        own = self._features(observation, info) if self._features else {}
        return {"observation": observation, "info": info, **own}

    def _columns(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        found = columns_of(facts, self._names)
        self._unseen -= found.keys()
        return found

    def _refuse_unseen(self, facts: Mapping[str, Any]) -> None:
        if self._unseen:
            name = min(self._unseen)
            later = f"if it comes only at some steps, pass optional=[{name!r}]"
            raise Error(
                f"this environment has no column {name}",
                hint=f"{suggest(name, described(facts), 'columns')} ({later})",
            )
