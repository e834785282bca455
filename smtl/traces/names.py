"""What a column's name conventionally says about it. Every such list of names is here."""

import re
from collections.abc import Iterable, Sequence

# Each list is `folded`, with the strongest claim first.
TRACE_NAMES = (
    *("trace", "traceid", "episode", "episodeid", "caseid", "caseconceptname", "episodeindex"),
    *("episodeidx", "episodenumber", "episodenum", "episodeno", "epsid", "epid", "ep"),
    *("trajectoryid", "trajid", "rolloutid", "case"),
)
STEP_NAMES = ("step", "steps", "timestep", "t", "frameindex")
CLOCK_NAMES = ("time", "timestamp", "timetimestamp", "datetime", "date", "seconds")
# What rises along a trace, though its name alone does not make it the order of the rows.
COUNTER_NAMES = (
    *("globalstep", "stepid", "stepidx", "stepindex", "stepnumber", "stepnum", "stepcount"),
    *("episodestep", "timesteps", "frame", "tick", "turn", "iteration", "elapsed", "simtime", "t"),
    *("iter", "index", "idx", "i", "k", "column0", "unnamed0"),  # the last two: an index of pandas
)
REWARD_NAMES = ("reward", "rewards", "rew", "rews")
RETURN_NAMES = ("return", "returns")  # as a name's last word
TIMEOUT_NAMES = ("truncated", "truncateds", "truncation", "truncations", "timeouts")
END_NAMES = (
    *("done", "dones", "terminated", "terminateds", "terminal", "terminals", "termination"),
    *("terminations", "islast", "isterminal", "isdone", "nextdone", "episodeend", *TIMEOUT_NAMES),
)
ENDING_NAMES = ("timeout", "success", "is_success")  # how it ended; these are not folded
VERDICT_NAMES = ("resolved", "solved", "succeeded", "passed", "failed", "won", "win", "correct")
RESULT_NAMES = (
    *("score", "finalscore", "totalscore", "episodescore", "judgescore", "verdict", "outcome"),
    *("result", "finalstatus", "exitstatus", "exitreason", "endreason", "terminationreason"),
)
START_NAMES = ("isfirst", "episodestart", "episodestarts")
# Second ids: of environments that run side by side, and of runs that follow one another.
ENVIRONMENT_NAMES = ("env", "envid", "envidx", "envindex", "envnum", "environmentid")
REPETITION_NAMES = ("run", "runid", "seed")
RUN_NAMES = (
    *REPETITION_NAMES,
    *("worker", "workerid", "trial", "trialid", "game", "gameid", "matchid", "session"),
    *("sessionid", "conversationid", "trajectory", "traj", "rollout"),
)
EVENT_NAMES = ("tool", "activity", "conceptname")  # what was done, where there is no `action`
AGENT_NAMES = ("policy", "algorithm", "agent", "model", "checkpoint")
CALL_NAMES = ("arguments", "role")  # beside a `tool`
# Single words of a name.
IDENTITY_WORDS = ("hash", "uuid", "guid", "sha", "md5", "digest", "checksum", "commit")
TASK_WORDS = ("id", "task", "instance", "problem", "scenario", "question", "seed")  # as the last
MARK_WORDS = ("score", "grade", "verdict", "outcome", "judge", "rating", "eval", *VERDICT_NAMES)
# What is measured while an action is carried out, unless it is a limit or an earlier action's.
MEASURE_WORDS = (
    *("latency", "duration", "elapsed", "runtime", "cost", "tokens", "usage", "used", "spent"),
    *("consumed", "dealt", "earned", "gained", "reply", "result", "outcome"),
)
FAILURE_WORDS = ("error", "failed", "rejected")
REPLY_WORDS = (
    *("error", "status", "exit", "returncode", "success", "ok", "failed", "output", "response"),
    *("observation", "stdout", "stderr"),
)
BEFOREHAND_WORDS = (
    *("max", "min", "limit", "budget", "left", "remaining", "expected", "estimated", "target"),
    *("prev", "previous", "last", "prior", "context", "prompt", "input", "before", "far"),
)
FILE = "file"  # the column that a set loaded from several files gains

# How likely or allowed an action was is no part of it.
_ACTION = re.compile(r"(?is)actions?(?![_. ]masks?([_. ]|$))([_. ].*|\d+)?")
_ODDS = r"(log_?)?prob(s|abilit(y|ies))?|logp|logits?|dist_inputs"
_WORKINGS = re.compile(
    rf"(?i)(.*[_. ])?((actions?|policy|pi)[_. ](values?|{_ODDS})|log_?probs?|logp|logits?"
    r"|q_?values?|vf_preds|value_(estimate|pred)s?|value_targets|advantages|epsilon|td_error"
    r"|exploration_rate|learning_rate|(policy|value|actor|critic)_loss)([_. ].*|\d+)?"
)


def folded(name: str) -> str:
    """The same for `Case ID`, `case_id` and `caseId`."""
    return re.sub(r"[\W_]", "", name.casefold())


def words(name: str) -> list[str]:
    """`time` and `ms`, for `time_ms`, `timeMs` and `Time (ms)`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def may_be_id(name: str) -> bool:
    """Whether it may tell apart the environments, runs or agents that share a table."""
    is_usual = folded(name) in (*ENVIRONMENT_NAMES, *RUN_NAMES, "agent", "agentindex", "player")
    return is_usual or words(name)[-1:] == ["id"]


def has_word(name: str, usual: Iterable[str]) -> bool:
    """Whether one of its words is among the `usual`, and none says that it was known beforehand."""
    own = set(words(name))
    return own.isdisjoint(BEFOREHAND_WORDS) and not own.isdisjoint(usual)


def is_source(name: str) -> bool:
    """Whether it may say which agent, run or file a trace came from."""
    return folded(name) in (FILE, *RUN_NAMES, *AGENT_NAMES)


def conventional(usual: Iterable[str], names: Sequence[str]) -> str | None:
    """The column that has the first of the `usual` names."""
    spelling = {folded(name): name for name in reversed(names)}
    return next((spelling[name] for name in usual if name in spelling), None)


def action_columns(names: Iterable[str]) -> list[str]:
    """The columns that say what the agent does: `action` and its parts, else `tool`, `activity`."""
    names = list(names)
    short = [name for name in names if re.fullmatch(r"(?i)acts?([_.].+|\d+)?", name)]
    actions = list(filter(is_action, names)) or short
    if not actions and (other := conventional(EVENT_NAMES, names)):
        return [other]
    return actions


def is_action(name: str) -> bool:
    """`action`, or a part of one, such as `action_steer` or `action.0`."""
    return bool(_ACTION.fullmatch(name)) and not is_workings(name)


def is_workings(name: str) -> bool:
    """Whether a policy computed it on the way to its action: odds, logits or values."""
    return bool(_WORKINGS.fullmatch(name))


def is_reward(name: str) -> bool:
    """`reward`, or an entry of a vector of rewards."""
    return folded(name).rstrip("0123456789") in REWARD_NAMES


def closing_marks(names: Sequence[str]) -> list[str]:
    """The columns that a closing row, which holds only the last state, leaves empty."""
    return list(filter(is_action, names)) or list(filter(is_reward, names))


def is_end_flag(name: str) -> bool:
    """Whether it is named as the flag on an episode's last step is."""
    return folded(name) in END_NAMES


def is_info(name: str) -> bool:
    """An entry of Gymnasium's `info`. Most come with each step, and so not with the first state."""
    return name.startswith(("info.", "infos."))


def is_next(name: str) -> bool:
    """`next_x` or `next.x`: what followed the row's action."""
    return before_next(name) != name


def before_next(name: str) -> str:
    """`x` for `next_x`, and any other name as it is."""
    return re.sub(r"(?i)^(next[_.]|new_(?=obs))", "", name)
