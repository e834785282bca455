"""The `.trace` files of formula learners: positive traces, `---`, negative traces, `---`, more.

After the operators, Scarlet lists the names of the variables. samples2LTL has a depth and a
formula there, and calls its variables x0, x1 and so on.
"""

import re

import numpy as np
import polars as pl

from smtl.feedback import counted
from smtl.syntax.errors import Error
from smtl.traces.normalisation import distinctly_named
from smtl.traces.readers.base import Settings, Source, Table
from smtl.traces.structure import Structure


def read(source: Source, settings: Settings) -> Table:
    """The positive and the negative traces of a `.trace` file."""
    sections: list[list[tuple[int, str]]] = [[]]
    for number, written in enumerate(source.lines(settings.encoding), 1):
        if (line := "".join(written.split())) == "---":
            sections.append([])
        elif line:
            sections[-1].append((number, line.removesuffix(";")))
    if len(sections) < 2:
        raise Error(f"{source.name} has no line of --- between its positive and negative traces")
    positive, negative, *rest = sections
    if not (traces := positive + negative):
        raise Error(f"{source.name} has no traces")
    width = traces[0][1].partition(";")[0].count(",") + 1
    steps = [_steps(line, width, f"line {number:,} of {source.name}") for number, line in traces]
    lengths = np.array([len(trace) for trace in steps])
    names = _names(rest[1] if len(rest) > 1 else [], width, source.name)
    columns = [pl.Series(*pair) for pair in zip(names, np.concatenate(steps).T, strict=True)]
    label = pl.Series("positive", np.repeat(np.arange(len(traces)) < len(positive), lengths))
    return Table(distinctly_named([*columns, label]), Structure((), ""), lengths)


def _steps(line: str, width: int, place: str) -> np.ndarray:
    if "::" in line:
        raise Error(f"{place} is an infinite trace, with a loop after `::`; traces must be finite")
    step = rf"[01](?:,[01]){{{width - 1}}}"
    if not re.fullmatch(rf"{step}(?:;{step})*+", line):
        raise Error(
            f"{place} does not have {counted(width, 'value')} of 0 or 1 in each step",
            hint="`;` stands between steps, and `,` between values",
        )
    return (np.frombuffer(line.encode(), np.uint8)[::2] == ord("1")).reshape(-1, width)


def _names(section: list[tuple[int, str]], width: int, source: str) -> list[str]:
    if not section or section[0][1].isdecimal():
        return [f"x{i}" for i in range(width)]
    number, line = section[0]
    if len(names := line.split(",")) != width or not all(names):
        raise Error(f"line {number:,} of {source} does not name the {counted(width, 'variable')}")
    return names
