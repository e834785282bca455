import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smtl.syntax import IncompleteInput, Source, Span, expected, format_script, parse_script
from smtl.syntax.parser import read
from smtl.syntax.recovery import Broken, recover
from smtl.syntax.vocabulary import LABEL, NAME, NUMBER, STATEMENT_WORDS
from tests.syntax.generators import random_script

KINDS = {"NAME": NAME, "NUMBER": NUMBER, "DURATION": NUMBER, "AGGREGATE": NAME, "STRING": LABEL}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", {";", *STATEMENT_WORDS}),
        ("load", {LABEL}),
        ('load "a" ', {"as"}),
        ('what is this; load "a;b" # so;\n', {"as"}),
        ("check G[0,5 a on s; load ", set()),
        ("check G[0,5 a on s; report; load ", {LABEL}),
        ("check a on s per ", {"trace", "step"}),
        ("infer a on s top ", {"all", NUMBER}),
        ("check a on s[0] ", {";", "[", "against", "except", "into", "per", "where", "with"}),
        ("check a b ", set()),
        ("check forall v ", {",", "in"}),
        ('load "a', set()),
        ("load # a", set()),
    ],
)
def test_what_may_come_next(text, words):
    assert expected(text) == words


def test_a_letter_may_yet_be_an_operator_or_a_name():
    assert {">", ")", NAME, "F"} <= expected("check G(X ")
    assert "on" not in expected("check X ")


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_whatever_comes_next_was_expected(seed):
    text = format_script(random_script(random.Random(seed)))
    for token in read("script", Span(Source(text), 0, len(text)))[1][:80]:
        assert {KINDS.get(token.type), token} & expected(text[: token.start]), token


@pytest.mark.parametrize("text", ["check a ", "infer a on s ", "check G[0,5", "let d = {1..2 "])
def test_whatever_is_expected_can_come_next(text):
    for word in expected(text):
        written = {NAME: "b", NUMBER: "1", LABEL: '"b"'}.get(word, word)
        try:
            parse_script(f"{text} {written}")
        except IncompleteInput as error:
            assert error.span.start > len(text)


def test_reading_goes_on_after_a_fault():
    text = 'check G[0,1;0.5] a on s; check ) on s; load "a as b;\n'
    text += "report\ndescribe s; check F[0,1 a; report"
    found = [
        x.error.span.text if isinstance(x, Broken) else x.command.keyword for x in recover(text)
    ]
    assert found == ["check", ")", '"', "report", "describe", "describe", "a", "report"]
