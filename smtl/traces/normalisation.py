"""Brings a table's columns to the language's three types: Boolean, number and label."""

from collections.abc import Iterable

import polars as pl

from smtl.feedback import notice
from smtl.syntax.errors import abridged

MAX_WIDTH = 2048  # values in one vector; more is taken for an image
MAX_MEMBERS = 200  # different labels in a column of lists
SAMPLE = 1000  # rows that rule a type out early; a type is only given once every row fits it
TRUTHS = {"true": True, "false": False, "yes": True, "no": False}
# What stands for a missing value among numbers, Booleans or dates. Among labels it is a label.
NO_VALUE = (
    *("", "-", "na", "n/a", "<na>", "nan", "nat", "null", "none", "undefined"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
_SPACES = " \t\r\n\0\xa0"
# Composing is slow, and changes nothing in text that lies wholly below the combining accents.
_MAY_BE_UNTIDY = r"^$|^[\x00-\x20\xa0]|[\x00-\x20\xa0]$|[^\x00-\u02ff]"
_MEANINGS = TRUTHS | {"1": True, "0": False} | dict.fromkeys(NO_VALUE)


def normalised(frame: pl.DataFrame, as_text: Iterable[str] = ()) -> pl.DataFrame:
    """`frame` with vectors and records spread over columns, and timestamps in UTC."""
    spread = [part for series in frame for part in _spread(series)]
    if unread := [series.name for series in spread if not _is_scalar(series)]:
        notice(f"left out, as they hold no single value or vector a step: {abridged(unread)}")
    kept = set(as_text)
    return distinctly_named(_scalar(s, s.name in kept) for s in spread if _is_scalar(s))


def distinctly_named(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """A frame in which a name that comes again is numbered: `x`, `x.2`."""
    named: dict[str, pl.Series] = {}
    for series in columns:
        name, count = series.name, 1
        while name in named:
            name = f"{series.name}.{(count := count + 1)}"
        if count > 1:
            notice(f"two columns are named {series.name}; the later is now {name}")
        named[name] = series.alias(name)
    return pl.DataFrame(list(named.values()))


def _spread(series: pl.Series) -> list[pl.Series]:
    name, dtype = series.name, series.dtype
    if isinstance(dtype, pl.Struct):
        parts = [part.alias(f"{name}.{part.name}") for part in series.struct.unnest()]
    elif isinstance(dtype, pl.Array):
        parts = _entries(series.arr.to_list())
    elif isinstance(dtype, pl.List) and dtype.inner in (pl.String, pl.Categorical, pl.Enum):
        parts = _spelled_entries(texts := series.cast(pl.List(pl.String))) or _members(texts)
    elif isinstance(dtype, pl.List):
        parts = _entries(series)
    else:
        parts = []
    return [leaf for part in parts for leaf in _spread(part)] or [series]


def _entries(vectors: pl.Series) -> list[pl.Series]:
    """A column for each position, if all have one length. An empty vector is a missing one."""
    lengths = vectors.list.len()
    widths = lengths.filter(lengths > 0).unique()
    if len(widths) != 1:
        return []
    first = vectors[lengths.arg_max() or 0]
    values = len(first)
    while isinstance(first.dtype, pl.List | pl.Array) and len(first) and first[0] is not None:
        values *= len(first := first[0])
    return [
        vectors.list.get(i, null_on_oob=True).alias(f"{vectors.name}_{i}")
        for i in range(widths[0] if values <= MAX_WIDTH else 0)
    ]


def _spelled_entries(lists: pl.Series) -> list[pl.Series]:
    """The entries of vectors whose numbers are written as text. Whole ones may be labels."""
    texts = lists.list.explode().drop_nulls()
    if texts.cast(pl.Float64, strict=False).has_nulls() or not texts.str.contains(r"\.").any():
        return []
    return _entries(lists.cast(pl.List(pl.Float64)))


def _members(lists: pl.Series) -> list[pl.Series]:
    """A Boolean column for each label, so that a step may have any number of them."""
    lists = lists.list.eval(pl.element().str.strip_chars(_SPACES).str.normalize("NFC"))
    labels = lists.list.explode().drop_nulls().unique().sort()
    flags = [
        lists.list.contains(label).alias(f"{lists.name}.{label}")
        for label in (labels if len(labels) <= MAX_MEMBERS else [])
    ]
    by_position = _entries(lists)
    return flags + by_position if len(by_position) > 1 or not flags else flags


def _is_scalar(series: pl.Series) -> bool:
    return not series.dtype.is_nested() and series.dtype not in (pl.Object, pl.Binary)


def _scalar(series: pl.Series, is_text: bool) -> pl.Series:
    dtype = series.dtype
    if isinstance(dtype, pl.Datetime):
        return series.to_physical().cast(pl.Datetime(dtype.time_unit))  # in UTC, with no zone
    if dtype == pl.Date:
        return series.cast(pl.Datetime("ms"))
    if dtype in (pl.Duration, pl.Time):
        return series.cast(pl.Duration("ns")).dt.total_nanoseconds() / 1e9
    if dtype in (pl.Float32, pl.Float64, pl.Boolean) or (dtype.is_integer() and dtype != pl.Int128):
        return series
    if dtype.is_numeric() or dtype == pl.Null:
        return series.cast(pl.Float64)
    text = series.cast(pl.String)
    return text if is_text or (booleans := truths(text)) is None else booleans


def tidy_labels(text: pl.Series) -> pl.Series:
    """Without outer spaces, and with accents composed, as a keyboard types them."""
    spellings = text.unique()
    spellings = spellings.filter(spellings.str.contains(_MAY_BE_UNTIDY))
    clean = spellings.str.strip_chars(_SPACES).str.normalize("NFC").replace("", None)
    changed = spellings.ne_missing(clean)
    return text.replace(spellings.filter(changed), clean.filter(changed)) if changed.any() else text


def truths(text: pl.Series) -> pl.Series | None:
    """The column as Booleans, if it has words such as True or no, and no others."""
    for part in (text.head(SAMPLE), text):
        spellings = part.drop_nulls().unique()
        words = spellings.str.strip_chars().str.to_lowercase()
        if not words.is_in(list(_MEANINGS)).all():
            return None
    # `yes`, `no` and `none` may well be three answers, which `true`, `false` and `none` are not.
    is_answer = words.is_in(["yes", "no"]).any() and words.is_in(["none", "undefined"]).any()
    is_undefined = set(words) == {"undefined"}  # a feature that never applied
    if is_answer or not (is_undefined or words.is_in(list(TRUTHS)).any()):
        return None
    meanings = pl.Series([_MEANINGS[word] for word in words], dtype=pl.Boolean)
    return text.replace_strict(spellings, meanings, return_dtype=pl.Boolean)
