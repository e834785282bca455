"""Where flags say that episodes end, in tables and in flat arrays alike."""

import numpy as np

from smtl.feedback import notice
from smtl.traces.columns import Mask

# Where episodes of one step make runs of flags, many flags still stand alone.
MOST_ALONE = 0.05


def last_steps(terminated: Mask, truncated: Mask, is_last: Mask) -> Mask:
    """The last step of each episode. `is_last` marks where a file or an environment's rows end.

    A terminal flag may stay set while the episode goes on, as at the goal of D4RL's AntMaze.
    """
    goes_on = terminated & np.append(terminated[1:], False) & ~truncated & ~is_last
    if not goes_on.any() or terminated.all():
        return terminated | truncated
    run_ends = terminated & ~goes_on
    long_runs = run_ends & np.append(False, goes_on[:-1])
    lengths = np.diff(np.flatnonzero(truncated), prepend=-1)
    has_horizon = len(lengths) > 1 and 2 * np.count_nonzero(lengths == lengths.max()) > len(lengths)
    if truncated.any() and (has_horizon or (truncated | is_last)[long_runs].all()):
        notice("the terminal flag stays set for several steps, so only timeouts end an episode")
        return truncated
    if np.count_nonzero(run_ends & ~long_runs) <= MOST_ALONE * np.count_nonzero(run_ends):
        notice("the terminal flag stays set for several steps, and the last ends the episode")
        return run_ends | truncated
    return terminated | truncated
