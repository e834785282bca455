"""Numbers and vectors as Python, NumPy, PyTorch, JAX, TensorFlow and R print them."""

import polars as pl

from smtl.traces.normalisation import SAMPLE, truths
from smtl.traces.text import numerals

_CALL = r"\b(?:(?:np|numpy)\.\w+|tensor|[aA]rray|DeviceArray|tf\.Tensor|c)\("
_KEYWORD = r",\s*(?:dtype|device|grad_fn|requires_grad|weak_type|shape)=(?:\([^)]*\)|[^,)]*)"
# A lone number in round brackets is an accountant's negative, and no tuple.
_PRINTED = rf"(?s)^\s*(?:(?:{_CALL}|\([^,]*,).*\)|\[.*\]|np\.(?:True|False)_)\s*$"
_WORDS = {"True": "1", "False": "0", "None": "nan", "null": "nan", "true": "1", "false": "0"}

# A printed vector or matrix, to be found among the fields of a row that has no quotes around it.
_ENTRIES = r"(?:[-+\d.eE, ]|np\.\w+\([^()\n]*+\)|nan|inf|True|False)"
_VECTOR = rf"[\[(](?:{_ENTRIES}|\[{_ENTRIES}*+\])++[\])]"
UNQUOTED = rf"{_VECTOR}|(?:tensor|array)\((?:{_VECTOR}|[-+\d.e]++)(?:, \w+=[^,()\n]++)*+\)"


def values(text: pl.Series) -> pl.Series | None:
    """The column as numbers, Booleans or vectors of one length; None if it holds anything else."""
    for part in (text.head(SAMPLE), text):
        is_printed = part.str.contains(_PRINTED)
        others = numerals.tidied(part.filter(~is_printed))
        if numerals.plain(others) is None and truths(others) is None:
            return None
    if not is_printed.any():
        return None
    bare = text.set((~is_printed).fill_null(False) & numerals.tidied(text).is_null(), None)
    bare = bare.str.replace_all(f"{_KEYWORD}|{_CALL}", "")
    bare = bare.str.replace_all(r"np\.(True|False)_", "$1")
    entries = bare.str.extract_all(r"[^\[\](),\s]+")
    lengths = entries.list.len()
    if len(widths := lengths.filter(lengths > 0).unique()) != 1:
        return None
    if widths[0] == 1 and not (bare.str.contains(r"^\s*[\[(]") | (lengths == 0)).all():
        single = entries.list.first()
        return truths(single) if (numbers := numerals.plain(single)) is None else numbers
    vectors = entries.list.eval(pl.element().replace(_WORDS).cast(pl.Float64, strict=False))
    return vectors if vectors.list.drop_nulls().list.len().equals(lengths) else None
