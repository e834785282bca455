"""The built-in functions: one row each, from which checks, highlighting and help derive."""

from dataclasses import dataclass
from enum import Enum


class Sort(Enum):
    """What a function takes or gives. Its value stands for it in help."""

    NUMBER = "x"
    FORMULA = "φ"
    LABEL = "label"
    TEXT = '"text"'  # in quotes, and so the same at every step
    ANY = "value"  # as a result: of the same sort as the first argument


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Sort, ...]
    result: Sort
    help: str
    repeats: bool = False  # its last parameter

    @property
    def least(self) -> int:
        return len(self.parameters)

    @property
    def most(self) -> int | None:
        return None if self.repeats else len(self.parameters)

    @property
    def usage(self) -> str:
        names = [sort.value for sort in self.parameters]
        if names == ["x", "x"]:
            names = ["x", "y"]
        return f"{self.name}({', '.join(names + ['…'] * self.repeats)})"

    def sort_at(self, place: int) -> Sort:
        """What the argument at `place` must be."""
        return self.parameters[min(place, len(self.parameters) - 1)]


_X, _PHI, _LABEL, _TEXT, _ANY = Sort

FUNCTIONS = {
    function.name: function
    for function in (
        Function("abs", (_X,), _X, "x without its sign"),
        Function("sqrt", (_X,), _X, "the square root; missing below 0"),
        Function("min", (_X, _X), _X, "the least of its arguments", repeats=True),
        Function("max", (_X, _X), _X, "the greatest of its arguments", repeats=True),
        Function("prev", (_ANY,), _ANY, "the value at the step before"),
        Function("initial", (_ANY,), _ANY, "the value at the first step"),
        Function("final", (_ANY,), _ANY, "the value at the last step"),
        Function("step", (), _X, "the step's number, from 0"),
        Function("length", (), _X, "the trace's number of steps"),
        Function("upcoming", (_ANY, _PHI), _ANY, "the value at the first later step where φ"),
        Function("missing", (_ANY,), _PHI, "there is no value at this step"),
        Function("matches", (_LABEL, _TEXT), _PHI, 'the label fits a glob, such as "Error*"'),
    )
}

# These give sets of traces and domains, and stand outside formulas.
COLLECTION_FUNCTIONS = (
    *("features", "literals", "comparisons", "sample", "shifted"),
    *("counts", "sgt", "pairs"),
)
