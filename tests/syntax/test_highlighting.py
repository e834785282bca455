"""Both highlighters, against the words of the Lark grammar."""

import json
import re
import runpy

import pytest
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String

from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.grammars import grammar_text
from smtl.syntax.parser import lark_for
from smtl.syntax.vocabulary import spellings
from smtl.syntax.words import LETTER_OPERATORS
from tests.support import ROOT

FOLDER = ROOT / "grammar" / "textmate"
TEXTMATE = json.loads((FOLDER / "smtl.tmLanguage.json").read_text("utf-8"))
WORDS = sorted(
    {
        w
        for group in re.findall(r"\(\?ai:([a-z|]+)\)", grammar_text("script"))
        for w in group.split("|")
    }
)
TERMINALS = {t.name for t in lark_for("script").terminals} - {"COMMENT", "SPACE"}
SIGNS = {s for t in TERMINALS for s in spellings(t) if not re.search(r"\w", s)}


def by_textmate(text):
    """At each place, the first pattern that matches wins."""
    kinds = {"keyword": "word", "constant.language": "word", "support": "function"}
    kinds |= {"variable": "name", "entity": "name", "constant.numeric": "number"}
    position, found = 0, []
    while position < len(text):
        for rule in TEXTMATE["patterns"]:
            if match := re.compile(rule["match"]).match(text, position):
                scope = rule["name"]
                kind = next(
                    (k for start, k in kinds.items() if scope.startswith(start)),
                    scope.split(".")[0],
                )
                found.append((match[0], kind))
                break
        position = match.end() if match else position + 1
    return found


def by_pygments(text):
    kinds = {Keyword: "word", Operator: "word", Name.Builtin: "function", Name: "name"}
    kinds |= {Number: "number", String: "string", Comment: "comment", Punctuation: "punctuation"}
    tokens = get_lexer_by_name("smtl").get_tokens(text)
    return [
        (t, next(k for base, k in kinds.items() if kind in base)) for kind, t in tokens if t.strip()
    ]


@pytest.fixture(params=[by_textmate, by_pygments])
def highlight(request):
    return request.param


def test_every_word_of_the_grammar_is_marked(highlight):
    assert len(WORDS) > 50
    for word in (*WORDS, *map(str.upper, WORDS), *LETTER_OPERATORS):
        assert highlight(f"{word} a")[0] == (word, "word")
        assert highlight(f"{word}_a {word}.a z{word}") == [
            (n, "name") for n in (f"{word}_a", f"{word}.a", f"z{word}")
        ]


def test_every_sign_and_function_is_marked(highlight):
    for sign in (*SIGNS, *"¬∧∨→↔≤≥≠"):
        assert highlight(f"a {sign} b")[1] in [(sign, "word"), (sign, "punctuation")]
    for function in FUNCTIONS:
        assert highlight(f"{function}(a)")[0] == (function, "function")


def test_textmate_marks_no_word_that_the_grammar_lacks():
    listed = re.findall(r"\(\?i:([a-z|]+)\)", json.dumps(TEXTMATE))
    assert {word for group in listed for word in group.split("|")} == set(WORDS)


def test_names_text_and_comments(highlight):
    found = dict(highlight('G(X > 1.5e3 & top = "a # \\" b" | `F a`) # so'))
    assert found.items() >= {"G": "word", "X": "name", "1.5e3": "number", "top": "name"}.items()
    assert found.items() >= {'"a # \\" b"': "string", "`F a`": "name", "# so": "comment"}.items()


def test_times_and_bounded_aggregates(highlight):
    found = dict(highlight("count[0,90ms](a) > count ^ 2"))
    assert found.items() >= {"90ms": "number", "count": "name", "^": "word"}.items()
    assert highlight("past_sum[0,9](x)")[0] == ("past_sum", "function")


def test_the_vocabulary_has_the_words_of_the_grammar():
    spelled = {word for terminal in TERMINALS for word in spellings(terminal)}
    assert {word for word in spelled if word.isalpha()} == {*WORDS, *LETTER_OPERATORS}


def test_the_generated_files_are_current():
    for path, text in runpy.run_path(str(ROOT / "grammar" / "generate.py"))["generated"]().items():
        assert path.read_text("utf-8") == text, "run python grammar/generate.py"


def test_editors_and_pygments_find_them_by_file_name():
    assert get_lexer_for_filename("a.smtl").name == "SMTL"
    (grammar,) = json.loads((FOLDER / "package.json").read_text())["contributes"]["grammars"]
    assert (
        json.loads((FOLDER / grammar["path"]).read_text("utf-8"))["scopeName"]
        == grammar["scopeName"]
    )
