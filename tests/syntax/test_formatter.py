import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smtl.semantics.imports import STANDARD_FOLDER
from smtl.syntax import ParseError, format_script, parse_script, walk
from smtl.syntax.nodes import Name
from tests.syntax.generators import random_script


def comments(text):
    return re.findall(r'# note \d+; "so|# the end', text)


def quoting(script):
    return [node.quoted for node in walk(script) if isinstance(node, Name)]


@settings(max_examples=100)
@given(st.integers(0, 2**32), st.sampled_from([0, 0.03, 0.4]))
def test_formatting_keeps_the_tree_and_the_comments_and_then_changes_nothing(seed, share):
    text = random_script(random.Random(seed), share)
    formatted = format_script(text)
    before, after = parse_script(text), parse_script(formatted)
    assert (after, quoting(after)) == (before, quoting(before))
    assert comments(formatted) == comments(text)
    assert format_script(formatted) == formatted
    assert not re.search(r"[ \t]\n|\n\n\n", formatted)


def test_a_long_quantifier_breaks_after_its_variables():
    rule = "G(tool = cancel & arguments.id = r -> O[0,90s](tool = lookup & arguments.id = r))"
    text = f"assert FORALL r in id , s in k :{rule} & sum [0, 9] (x^2) < s on runs"
    assert format_script(text).splitlines() == [
        "assert forall r in id, s in k:",
        f"    {rule}",
        "        & sum[0,9](x ^ 2) < s",
        "    on runs;",
    ]


@given(st.integers(0, 2**32))
def test_spacing_within_a_statement_makes_no_difference(seed):
    text = random_script(random.Random(seed))
    formatted = format_script(text)
    assert format_script(re.sub(r"\s+", " ", text)) == formatted.replace("\n\n", "\n")


@pytest.mark.parametrize(
    ("text", "formatted"),
    [
        ("", ""),
        ("\n\n# alone  ", "# alone\n"),
        (";;report;;report", "report;\nreport;\n"),
        ("CHECK F ( a&&X G [ 0 , 5 ; .9 ] !b )ON s", "check F(a & X G[0,5;.9] !b) on s;\n"),
        ("check (a∧b)|| NOT(c)=>x==- 1 on s", "check (a & b) | not (c) -> x = -1 on s;\n"),
        (
            "check a U[1,2](b),U[1,2](a,b),X[a]U b on s",
            "check a U[1,2] (b), U[1,2](a, b), X[a] U b on s;\n",
        ),
        (
            "let d={1 .. 9 by 2,'a','\"',}except g [ 0 ]",
            'let d = {1..9 by 2, "a", \'"\'} except g[0];\n',
        ),
        (
            'milestones m={"a":b};value v=case{"a":b}',
            'milestones m = { "a": b };\nvalue v = case { "a": b };\n',
        ),
        ("# a\r\n\r\n\r\n#b\r\nreport;# c\r\n", "# a\r\n\r\n#b\r\nreport;  # c\r\n"),
        ("formula f = a & # why\n b # so\n;", "formula f =\n    a  # why\n    & b;  # so\n"),
        ("let d = {a, # one\n b\n# more\n}", "let d = {\n    a,  # one\n    b\n    # more\n};\n"),
    ],
)
def test_the_style(text, formatted):
    assert format_script(text) == formatted


LONG = """\
infer reacts, F(C & X A)
    for C in literals(conditions), A in actions
    on expert where wins against rest
    top 5 per C
    with permutations = 0;

formula careful =
    G(distance_to_the_nearest_obstacle < 3 -> F[0,2] speed_towards_the_obstacle < 1)
    & G !crashed_into_an_obstacle;

formula reacts_in_time = G(
    distance_to_the_nearest_obstacle < 3 & speed_towards_the_obstacle > 10
    -> F[0,2] speed_towards_the_obstacle < 1
);

value mood = case {
    "up": a,
    "down": b
};

let widths = {
    1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, 10000, 11000, 12000, 13000, 14000, 15000,
    16000, 17000
};
"""


def test_long_statements_break_at_their_loosest_joints():
    assert format_script(re.sub(r"(?<![;\n])\n *", " ", LONG)) == LONG


@pytest.mark.parametrize("path", sorted(STANDARD_FOLDER.glob("*.smtl")), ids=lambda p: p.name)
def test_formatting_keeps_what_definitions_say_of_themselves(path):
    text = path.read_text("utf-8")
    docs = [[s.doc for s in parse_script(t).statements] for t in (text, format_script(text))]
    assert docs[0] == docs[1]
    assert any(docs[0])


def test_the_deepest_and_the_longest_formulas():
    for formula in ("F(a & " * 99 + "a" + ")" * 99, " & ".join(["a"] * 3000)):
        text = f"check {formula} on s"
        assert parse_script(format_script(text)) == parse_script(text)


def test_a_faulty_script_is_not_formatted():
    with pytest.raises(ParseError):
        format_script("check F(a on s")
