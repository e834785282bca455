"""Why no response is stated, and what is true instead."""

from smtl.analysis.responsiveness import Driver, Responsiveness
from smtl.display.sentences.figures import percent
from smtl.feedback import counted
from smtl.syntax.errors import abridged


def why_no_response(found: Responsiveness) -> str:
    """For any verdict but that it reads the state."""
    if not found.measures or found.driver is Driver.OWN_EFFECT:
        return _verdict(found)
    return (
        f"{_verdict(found)} Taken as the action's own effect: {abridged(found.measures, 3)}. "
        "If the agent saw that before it acted, name it in the option conditions."
    )


def _verdict(found: Responsiveness) -> str:
    no_sign = "Nothing shows that it reads the state"
    if not found.has_state:
        no_sign = "No condition changes along a trace, so the log may not hold what it reads"
    share = f"{percent(round(found.explained, 2))} of what it does"
    match found.driver:
        case Driver.OWN_EFFECT:
            return (
                "No response can be stated: the state seems to be logged after the action, as "
                f"each row's action explains the change in {abridged(found.late_columns, 3)}. "
                'If so, load it with observed = "after". If the agent does react to such changes, '
                'load it with observed = "before".'
            )
        case Driver.SELECTION:
            return (
                "Nothing shows that the agent reads the state in the set that these traces were "
                "picked from. They are the ones in which its actions happened to suit the state."
            )
        case _ if found.is_scant or found.has_hint:
            return (
                f"There is too little to show whether it reads the state: "
                f"{counted(found.steps, 'action')} in {counted(found.traces, 'distinct trace')}."
            )
        case Driver.SCHEDULE:
            return f"{no_sign}. It follows a schedule: the step number explains {share}."
        case Driver.OWN_PAST if found.period:
            return (
                f"{no_sign}. It repeats every {found.period} steps: its own past explains {share}."
            )
        case Driver.OWN_PAST:
            return f"{no_sign}. It follows its own past: its earlier actions explain {share}."
    link = ", or" if found.has_state else ". Nothing shows"
    return f"{no_sign}{link} that it follows a schedule or its own past."
