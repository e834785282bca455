"""Writes what the grammar files take from the tables of operators, functions and statements.

Other programs read these files without running smtl, so they must hold the words themselves.
"""

import json
import re
from pathlib import Path

from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.highlighting import patterns
from smtl.syntax.operators import Operator, Shape
from smtl.syntax.words import RESERVED_WORDS

FORMULA = Path(__file__).parent / "smtl_grammar" / "formula.lark"
TEXTMATE = Path(__file__).parent / "textmate" / "smtl.tmLanguage.json"


def generated() -> dict[Path, str]:
    return {FORMULA: _with_terminals(FORMULA.read_text("utf-8")), TEXTMATE: _textmate()}


def _with_terminals(grammar: str) -> str:
    terminals = {"_RESERVED": rf"/(?!(?ai:{'|'.join(sorted(RESERVED_WORDS))})(?!\w|\.\w))/"}
    aggregates = "|".join(name for name, function in FUNCTIONS.items() if function.aggregate)
    terminals["AGGREGATE.2"] = f"/(?:{aggregates})/ _BEFORE_BOUNDS"
    for shape in Shape:
        operators = [operator for operator in Operator if operator.shape is shape]
        letters, words = "|".join(operators), "|".join(op.word for op in operators if op.word)
        terminals[f"{shape.name}.2"] = f"/(?:{letters})/ _OPERATOR_END | /(?ai:{words})/ _WORD_END"
    line = re.compile(rf"^({'|'.join(terminals)}): .*", re.MULTILINE)
    return line.sub(lambda found: f"{found[1]}: {terminals[found[1]]}", grammar)


def _textmate() -> str:
    rules = [{"name": f"{scope}.smtl", "match": match} for scope, match in patterns().items()]
    grammar = {"name": "SMTL", "scopeName": "source.smtl", "fileTypes": ["smtl"], "patterns": rules}
    return json.dumps(grammar, indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
