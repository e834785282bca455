"""The public learning problems, each with the formula that labelled it."""

import re

from tests.support import public_data

SAMPLES2LTL = [
    *("abscence-0007", "abscence-0022", "abscence-0037"),
    *("existence-0009", "existence-0023", "existence-0034"),
    *("universality-0008", "universality-0023", "universality-0037"),
]
CLEAN = [
    *(f"scarlet/rq1/f-{number:02}-nw-100-ml-15-0" for number in (1, 2, 4, 5, 8)),
    *(f"scarlet/rq2/f-{number:02}-nw-100-ml-10-0" for number in (2, 3, 6, 7, 9)),
    *(f"samples2ltl/perfect/{name}" for name in SAMPLES2LTL),
]


def path_of(problem):
    return public_data(f"ltl-learning/{problem}.trace")


def size_of(text):
    """The atoms and operators of a formula, in prefix or infix notation."""
    return len(re.findall(r"->|[!&|]|\w+", text))


def true_size(problem):
    path = path_of(problem)
    if problem.startswith("samples2ltl"):
        return size_of(path.read_text().split("---")[-1])
    lines = path.with_name("formulas.txt").read_text().splitlines()
    return size_of(lines[int(path.name[2:4]) - 1].split(";")[0])
