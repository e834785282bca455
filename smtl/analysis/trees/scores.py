"""How well guesses match the labels, beside always guessing the commonest one."""

from dataclasses import dataclass

import numpy as np

from smtl.traces.columns import Indices

CONVINCING = 2.0  # standard errors


@dataclass(frozen=True, eq=False)
class Scores:
    """A tree's accuracy, and that of the constant guess that it has to beat."""

    confusion: Indices  # by actual label and predicted label
    accuracy: float
    balanced_accuracy: float  # the mean, over the labels that occur, of the share found
    commonest: int
    baseline_accuracy: float
    baseline_balanced_accuracy: float
    beats_baseline: bool  # on either measure, by more than chance explains


def score(actual: Indices, predicted: Indices, owners: Indices, labels: int) -> Scores:
    """`owners` has the trace of each example."""
    from sklearn.metrics import confusion_matrix

    # One more than there are, as it warns of a table with a single label.
    confusion = confusion_matrix(actual, predicted, labels=np.arange(labels + 1))[:-1, :-1]
    counts = confusion.sum(axis=1)
    occurring, commonest = counts > 0, int(counts.argmax())
    gain = (predicted == actual).astype(float) - (actual == commonest)
    return Scores(
        confusion,
        accuracy=float(confusion.trace() / len(actual)),
        balanced_accuracy=float((confusion.diagonal()[occurring] / counts[occurring]).mean()),
        commonest=commonest,
        baseline_accuracy=float(counts[commonest] / len(actual)),
        baseline_balanced_accuracy=float(1 / occurring.sum()),
        beats_baseline=_is_convincing(gain, owners)
        or _is_convincing(gain / counts[actual], owners),
    )


def _is_convincing(gain: np.ndarray[tuple[int], np.dtype[np.float64]], owners: Indices) -> bool:
    """The steps of a trace are not independent, so each trace counts once."""
    by_trace = np.bincount(owners, weights=gain)
    return bool(by_trace.sum() > CONVINCING * np.sqrt((by_trace**2).sum()))
