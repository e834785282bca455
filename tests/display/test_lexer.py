import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments.lexers import get_lexer_by_name
from pygments.token import Error, Keyword, Name, Operator, String

import smtl_grammar
from smtl.display.lexer import SmtlLexer
from smtl.syntax.words import LETTER_OPERATORS
from tests.support import ROOT

GRAMMAR = "".join(
    path.read_text("utf-8") for path in Path(smtl_grammar.__file__).parent.glob("*.lark")
)
WORDS = {word for found in re.findall(r"\(\?a?i:([a-z|]+)\)", GRAMMAR) for word in found.split("|")}


def kinds(text):
    return [(kind, value) for _, kind, value in SmtlLexer().get_tokens_unprocessed(text)]


def test_it_knows_the_words_of_the_grammar():
    for word in WORDS | LETTER_OPERATORS:
        kind, _ = kinds(f"{word.upper()} a")[0]
        assert kind in Keyword or kind is Operator.Word, word
        assert kinds(f"{word}x")[0] == (Name, f"{word}x")


@pytest.mark.parametrize(
    ("text", "token"),
    [
        ("G(X > 3)", (Name, "X")),
        ("F(a U G)", (Name, "G")),
        ("check top > 3", (Name, "top")),
        ("`F a`", (Name, "`F a`")),
        ('x = "a # \\" b"', (String, '"a # \\" b"')),
        ('x = "open', (String, '"open')),
    ],
)
def test_names_and_labels_are_not_taken_for_words(text, token):
    assert token in kinds(text)


def test_the_shipped_scripts_have_no_unknown_token():
    scripts = [*(ROOT / "smtl").rglob("*.smtl"), *(ROOT / "examples").rglob("*.smtl")]
    assert scripts
    for script in scripts:
        assert all(kind is not Error for kind, _ in kinds(script.read_text("utf-8"))), script


@given(st.text("aFG \n\"'`\\#[;.1é", max_size=20))
def test_no_text_is_lost(text):
    assert "".join(value for _, value in kinds(text)) == text


def test_pygments_finds_it():
    assert isinstance(get_lexer_by_name("smtl"), SmtlLexer)
