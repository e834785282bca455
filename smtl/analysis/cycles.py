"""A timetable whose clock is not in the log, and whose phase differs from trace to trace.

Whatever else keeps that clock, as the temperature keeps the time of day, seems to prompt the
action. The trace's own actions tell the phase better, and leave such a column nothing to add.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from smtl.traces.columns import Indices
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

SHORTEST, LONGEST = 6, 400  # steps. A shorter cycle shows in the last few actions
_STRONG, _UNDAMPED = 0.5, 0.93  # the autocorrelation after one cycle; the part left after two
_ROUNDS, _MOST_STEPS = 3, 60_000
_EXACT = 0.04  # a clock's change over a whole cycle, as a share of that over half of one


def hidden_period(
    traces: Traces,
    tracks: NDArray[np.float32],
    rows: Indices,
    ages: Indices,
    actions: Collection[str],
) -> int:
    """The steps after which the tracks repeat, or 0. They have a value at each of `rows`.

    It is 0 too if some column repeats all but exactly, as the agent may well read that one.
    """
    period = _period(tracks[:, :_MOST_STEPS], ages[:_MOST_STEPS])
    if not period:
        return 0
    later = np.flatnonzero(ages >= period)
    for name in traces.columns:
        if name not in actions and not profile(traces, name).describes_trace:
            values = np.nan_to_num(traces.columns[name].floats()[rows]).astype(np.float64) / 2
            whole, half = (
                np.abs(values[later] - values[later - lag]).mean() for lag in (period, period // 2)
            )
            if whole < _EXACT * half:
                return 0
    return period


def phases(tracks: NDArray[np.float32], ages: Indices, period: int) -> Indices:
    """Each step's place in the cycle. A trace is turned to match the mean of all, in rounds."""
    owners = np.cumsum(ages == 0) - 1
    cells, size = owners * period + ages % period, (owners[-1] + 1) * period
    folded = np.array([np.bincount(cells, track - track.mean(), size) for track in tracks])
    spectra = np.fft.rfft(folded.reshape(len(tracks), -1, period))
    pattern = spectra[:, np.abs(spectra).sum(axis=(0, 2)).argmax(), None]
    for _ in range(_ROUNDS):
        turns = np.fft.irfft((spectra * pattern.conj()).sum(axis=0), period).argmax(axis=1)
        turning = np.exp(2j * np.pi * np.outer(turns, np.arange(spectra.shape[2])) / period)
        pattern = (spectra * turning).mean(axis=1, keepdims=True)
    return np.asarray((ages - turns[owners]) % period)


def _period(tracks: NDArray[np.float32], ages: Indices) -> int:
    """The first peak of the autocorrelation that is as high a cycle later. Feedback's fades."""
    longest = min(2 * LONGEST, int(np.median(ages)) * 3 // 2)
    if longest < 2 * SHORTEST or not tracks.var(axis=1).any():
        return 0
    # Traces lie so far apart that no lag joins two of them.
    places = np.arange(len(ages)) + longest * np.cumsum(ages == 0)
    if places[-1] > 8 * len(ages):
        return 0
    spaced = np.zeros((len(tracks) + 1, 1 << int(places[-1] + longest).bit_length()), np.float32)
    spaced[0, places], spaced[1:, places] = 1, tracks - tracks.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(spaced)) ** 2
    pairs, products = np.fft.irfft([power[0], power[1:].sum(axis=0)])[:, : longest + 1]
    correlation = products / np.maximum(pairs, 1) / (products[0] / pairs[0])
    lags = np.arange(SHORTEST, longest // 2 + 1)
    once, twice = correlation[lags], correlation[2 * lags]
    has_dipped = np.minimum.accumulate(correlation)[lags] < 0
    is_cycle = (
        has_dipped
        & (once > _STRONG)
        & (twice > _UNDAMPED * once)
        & (once > 0.97 * (once * has_dipped).max())
    )
    return int(lags[is_cycle][0]) if is_cycle.any() else 0
