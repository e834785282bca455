"""The text of chosen candidates, as SMTL and as English."""

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import polars as pl

from smtl.analysis.targets import Target
from smtl.engine.grid import Grid
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.english import english
from smtl.syntax.phrases import rounded
from smtl.syntax.words import spell_name
from smtl.traces.columns import Indices

MOST_ONE_BY_ONE = 500
_BLANK = 7_391_842_650_000  # can stand for a word or a number, and is in no text by chance


def formulas_and_english(
    target: Target, candidates: Indices, schema: Schema, actions: Sequence[str]
) -> pl.DataFrame:
    """The columns `formula` and `english`, with a row for each candidate."""
    # A parameter inside an atom may be a bare label, which only a check of each instance settles.
    is_plain = set(target.grid.domains) == {*target.formula_parameters, *target.numeric}
    if len(candidates) > MOST_ONE_BY_ONE and is_plain:
        return _by_form(target, candidates, schema, actions)
    return _worded(
        [schema.formula(target.instance(c)) for c in candidates.tolist()], target, actions
    )


def _worded(formulas: list[n.Expr], target: Target, actions: Sequence[str]) -> pl.DataFrame:
    texts = [(str(formula), english(target.named(formula), actions)) for formula in formulas]
    return pl.DataFrame(texts, {"formula": pl.String, "english": pl.String}, orient="row")


def _by_form(
    target: Target, candidates: Indices, schema: Schema, actions: Sequence[str]
) -> pl.DataFrame:
    """Candidates that differ only in their atoms' words are worded once, with blanks for those."""
    places = target.places(candidates)
    forms: dict[str, Sequence[n.Expr]] = dict(target.grid.domains)
    fillings: dict[str, pl.Series] = {}
    for name in target.formula_parameters:
        blanks = [str(_BLANK + len(fillings) + i) for i in (0, 1)]
        blanked = [_blanked(schema.formula(v), blanks[0], blanks[1], actions) for v in forms[name]]
        forms[name], *words = zip(*blanked, strict=True)
        fillings |= {
            b: pl.Series(w).gather(places[name]) for b, w in zip(blanks, words, strict=True)
        }
        first: dict[n.Expr, int] = {}
        places[name] = np.array([first.setdefault(f, i) for i, f in enumerate(forms[name])])[
            places[name]
        ]
    grid = Grid(forms)
    distinct, which = np.unique(
        np.ravel_multi_index(list(places.values()), grid.shape), return_inverse=True
    )
    texts = _worded(
        [target.filled(grid.binding(form)) for form in distinct.tolist()], target, actions
    )[which]
    for blank, filling in fillings.items():
        texts = texts.select(pl.all().str.replace_all(blank, pl.lit(filling), literal=True))
    return texts


def _blanked(
    literal: n.Expr, column: str, value: str, actions: Sequence[str]
) -> tuple[n.Expr, str, str]:
    """A literal with blanks for its column and its value, and the words that fill them."""
    match literal:
        case n.Not(atom):
            form, *words = _blanked(atom, column, value, actions)
            return n.Not(form), words[0], words[1]
        case n.Name(name, quoted=False) if spell_name(name) == name and name not in actions:
            return n.Name(name[0] + column), name[1:], ""  # a name cannot start with a digit
        case n.Compare(op, n.Name() as name_, right):
            left, word, _ = _blanked(name_, column, value, actions)
            if type(right) is n.Number and rounded(right) == right:
                return n.Compare(op, left, n.Number(Decimal(value))), word, str(right)
            # An action's label may become a verb.
            is_state = name_.name not in actions
            if is_state and isinstance(right, n.Label) and re.fullmatch(r"\w+", right.text):
                return n.Compare(op, left, n.Label(value)), word, right.text
    return literal, "", ""
