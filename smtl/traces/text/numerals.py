"""Numbers, as programs and as spreadsheets in any locale write them."""

import polars as pl

from smtl.traces.normalisation import NO_VALUE, SAMPLE

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"


def _pattern(mark: str, groups: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{groups}][0-9]{{3}})+(?:[{mark}][0-9]+)?"
    ungrouped = rf"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"
    return rf"^[+-]?(?:{grouped}|{ungrouped}|(?i:inf|infinity))$"


_GROUPING = {".": ", '", ",": ". '"}
_PATTERNS = {mark: _pattern(mark, groups) for mark, groups in _GROUPING.items()}


def plain(text: pl.Series) -> pl.Series | None:
    """The column as numbers, if every cell is one as a program would write it."""
    for dtype in (pl.Int64, pl.Float64):
        for part in (text.head(SAMPLE), text):
            numbers = part.cast(dtype, strict=False)
            if numbers.null_count() > part.null_count():
                break
        else:
            return numbers
    return None


def tidied(text: pl.Series) -> pl.Series:
    """Without typography, and with null for each way to say that there is no value."""
    text = text.str.normalize("NFKC").str.strip_chars().str.replace_all("−", "-", literal=True)
    return text.set(text.str.to_lowercase().is_in(NO_VALUE).fill_null(False), None)


def fits(tidy: pl.Series, mark: str) -> pl.Series:
    """Which cells are numbers, with `mark` before the decimals. Null where there is no value."""
    return tidy.str.contains(_PATTERNS[mark])


def marks(text: pl.Series) -> list[str]:
    """The decimal marks under which all of the column is numbers."""
    possible = list(_PATTERNS)
    for part in (text.head(SAMPLE), text):
        if possible:
            tidy = tidied(part.unique())
            possible = [mark for mark in possible if fits(tidy, mark).all()]
    return possible if tidy.count() else []


def with_mark(text: pl.Series, mark: str) -> pl.Series:
    """The numbers in a column, for one of its `marks`."""
    digits = tidied(text).str.replace_all(f"[{_GROUPING[mark]}]", "").str.replace(",", ".")
    numbers = plain(digits)
    assert numbers is not None
    return numbers


def are_codes(text: pl.Series, numbers: pl.Series) -> bool:
    """Whether these digits are labels: ids beyond 64 bits, bits, or `01` beside `001`."""
    if is_huge(numbers):
        return bool(tidied(text).str.contains("^[+-]?[0-9]+$").all())
    if not numbers.dtype.is_integer() or not has_leading_zeros(text):
        return False
    spellings = tidied(text.unique()).drop_nulls().unique()
    are_bits = len(spellings) > 1 and spellings.str.contains("^[01]{2,}$").all()
    return are_bits or len(spellings) > numbers.drop_nulls().n_unique()


def has_leading_zeros(text: pl.Series) -> bool:
    """Whether some cell starts as `01` does."""
    return text.str.contains("^ *0[0-9]").any()


def is_huge(series: pl.Series) -> bool:
    """Whether these are floats, and some are beyond the whole numbers of 64 bits."""
    if not series.dtype.is_float():
        return False
    ends = pl.Series([series.min(), series.max()], dtype=pl.Float64).abs()
    return bool(((ends >= 2.0**63) & ends.is_finite()).any())
