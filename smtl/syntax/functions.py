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
    """A built-in function's signature and help."""

    name: str
    parameters: tuple[Sort, ...]
    result: Sort
    help: str
    repeats: bool = False  # its last parameter
    optional: int = 0  # how many of its last parameters may be left out
    aggregate: str | None = None  # what it computes over a window, for which it takes bounds
    is_past: bool = False  # its window is

    @property
    def least(self) -> int:
        return len(self.parameters) - self.optional

    @property
    def most(self) -> int | None:
        return None if self.repeats else len(self.parameters)

    @property
    def usage(self) -> str:
        names = [sort.value for sort in self.parameters]
        if names == ["x", "x"]:
            names = ["x", "y"]
        bounds = "[a,b]" if self.aggregate else ""
        return f"{self.name}{bounds}({', '.join(names + ['…'] * self.repeats)})"

    def sort_at(self, place: int) -> Sort:
        """What the argument at `place` must be."""
        return self.parameters[min(place, len(self.parameters) - 1)]


_X, _PHI, _LABEL, _TEXT, _ANY = Sort

_AGGREGATES = {
    "count": (_PHI, "the number of steps where φ"),
    "sum": (_X, "the total of x"),
    "mean": (_X, "the mean of x"),
    "highest": (_X, "the greatest x"),
    "lowest": (_X, "the least x"),
}

FUNCTIONS = {
    function.name: function
    for function in (
        Function("abs", (_X,), _X, "x without its sign"),
        Function("sqrt", (_X,), _X, "the square root; missing below 0"),
        Function("sign", (_X,), _X, "-1, 0 or 1"),
        Function("exp", (_X,), _X, "e to the power x"),
        Function("log", (_X,), _X, "the natural logarithm; missing at 0 and below"),
        Function("sin", (_X,), _X, "the sine of x radians"),
        Function("cos", (_X,), _X, "the cosine of x radians"),
        Function("atan2", (_X, _X), _X, "the angle in radians, from a rise and then a run"),
        Function("mod", (_X, _X), _X, "the remainder of x / y, with the sign of y"),
        Function("min", (_X, _X), _X, "the least of its arguments", repeats=True),
        Function("max", (_X, _X), _X, "the greatest of its arguments", repeats=True),
        Function("prev", (_ANY,), _ANY, "the value at the step before"),
        Function("initial", (_ANY,), _ANY, "the value at the first step"),
        Function("final", (_ANY,), _ANY, "the value at the last step"),
        Function("step", (), _X, "the step's number, from 0"),
        Function("length", (), _X, "the trace's number of steps"),
        Function("upcoming", (_ANY, _PHI), _ANY, "the value at the first later step where φ"),
        Function(
            "last",
            (_ANY, _PHI),
            _ANY,
            "the value at the latest step where φ; without φ, the latest known",
            optional=1,
        ),
        *(
            Function(
                prefix + name, (sort,), _X, f"{what}, {when}", aggregate=name, is_past=bool(prefix)
            )
            for prefix, when in (("", "from now on"), ("past_", "up to now"))
            for name, (sort, what) in _AGGREGATES.items()
        ),
        Function("margin", (_PHI,), _X, "by how much φ holds, or below 0 fails: its robustness"),
        Function("missing", (_ANY,), _PHI, "there is no value at this step"),
        Function("matches", (_LABEL, _TEXT), _PHI, 'the label fits a glob, such as "Error*"'),
        Function(
            "contains", (_LABEL, _TEXT), _PHI, "the label has the text in it, in any letter case"
        ),
        Function(
            "regex", (_LABEL, _TEXT), _PHI, "a search of the label finds the regular expression"
        ),
    )
}

# No template may take these names, as the formulas that searches print rely on them. A template
# hides any other function of its name.
RESERVED_FUNCTIONS = frozenset(
    {"abs", "sqrt", "min", "max", "prev", "initial", "final", "step", "length", "upcoming"}
    | {"missing", "matches"}
)

# These give sets of traces and domains, and stand outside formulas.
COLLECTION_FUNCTIONS = (
    *("features", "literals", "comparisons", "sample", "shifted"),
    *("counts", "sgt", "pairs"),
)
