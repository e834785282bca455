"""What a column's name conventionally says about it. Every such list of names is here."""

import re
from collections.abc import Iterable, Sequence

# Each list is `folded`, with the strongest claim first.
TRACE_NAMES = ("trace", "traceid", "episode", "episodeid", "caseid", "caseconceptname")
STEP_NAMES = ("step", "steps", "timestep", "t")
CLOCK_NAMES = ("time", "timestamp", "timetimestamp", "datetime", "date", "seconds")
REWARD_NAMES = ("reward", "rewards", "rew", "rews")
END_NAMES = (
    *("done", "dones", "terminated", "terminateds", "terminal", "terminals", "terminations"),
    *("truncated", "truncateds", "truncations", "timeouts", "islast", "isterminal", "nextdone"),
)
FILE = "file"  # the column that a set loaded from several files gains


def folded(name: str) -> str:
    """The same for `Case ID`, `case_id` and `caseId`."""
    return re.sub(r"[\W_]", "", name.casefold())


def conventional(usual: Iterable[str], names: Sequence[str]) -> str | None:
    """The column that has the first of the `usual` names."""
    spelling = {folded(name): name for name in reversed(names)}
    return next((spelling[name] for name in usual if name in spelling), None)


def action_columns(names: Iterable[str]) -> list[str]:
    """The columns that say what the agent does: `action` and its parts, else `tool`, `activity`."""
    names = list(names)
    actions = list(filter(is_action, names))
    if not actions and (other := conventional(("tool", "activity"), names)):
        return [other]
    return actions


def is_action(name: str) -> bool:
    """`action`, or a part of one, such as `action_steer` or `action.0`."""
    return bool(re.fullmatch(r"(?is)actions?([_. ].*|\d+)?", name))


def is_reward(name: str) -> bool:
    """`reward`, or an entry of a vector of rewards."""
    return folded(name).rstrip("0123456789") in REWARD_NAMES


def is_end_flag(name: str) -> bool:
    """Whether it is named as the flag on an episode's last step is."""
    return folded(name) in END_NAMES


def is_next(name: str) -> bool:
    """`next_x` or `next.x`: what followed the row's action."""
    return name.casefold().startswith(("next_", "next."))
