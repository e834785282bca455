"""The tests of a label's text: `matches`, `contains` and `regex`."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from smtl.syntax import nodes as n
from smtl.syntax.errors import Error

TEXT_TESTS = ("matches", "contains", "regex")


def fitting(test: str, pattern: n.Label, labels: Collection[str]) -> list[bool]:
    """For each label, whether it passes the test."""
    if test == "matches":
        return [fnmatchcase(label, pattern.text) for label in labels]
    if test == "contains":
        text = pattern.text.casefold()
        return [text in label.casefold() for label in labels]
    import polars as pl  # only now, as a monitor without regex does without it

    try:  # polars' engine never backtracks; the extra label makes it read the pattern in any case
        return pl.Series([*labels, ""]).str.contains(pattern.text).to_list()[:-1]
    except pl.exceptions.ComputeError as error:
        lines = str(error).strip().splitlines()
        cause = next((line[7:] for line in lines if line.startswith("error: ")), lines[0])
        raise Error(
            f"{pattern} is not a regular expression that can be run: {cause}",
            pattern.span,
            "a search takes linear time, so it has no look-around or back-references; "
            "contains takes plain text",
        ) from None
