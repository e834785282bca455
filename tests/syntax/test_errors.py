import pickle

import pytest

from smtl.syntax import Error, IncompleteInput, ParseError, parse, parse_script
from smtl.syntax.parser import read_script


def failure_of(text, read=parse):
    with pytest.raises(Error) as failure:
        read(text)
    return failure.value


def test_an_error_shows_place_source_caret_and_way_out():
    assert str(failure_of("formula f = a;\n\tchek 速 on s", parse_script)) == (
        "expected a statement, but found `chek`\n"
        "  --> <input>:2:2\n"
        " 2 |     chek 速 on s\n"
        "   |     ^^^^\n"
        "  hint: did you mean check?"
    )


def test_the_caret_allows_for_wide_characters_and_long_lines():
    *_, line, caret, _ = str(failure_of("a & " * 500 + "速度 b" + " & a" * 500)).splitlines()
    assert line.startswith(" 1 | …")
    assert line.endswith("…")
    assert caret.index("^") == line.index(" b ") + 1 + 2


def test_control_characters_do_not_reach_the_terminal():
    assert "\x1b" not in str(failure_of("a \x1b[2J"))


@pytest.mark.parametrize(
    ("text", "marked", "told"),
    [
        ("X - 1 > 3", "X", "for the column write `X` - 1 > 3; for the operator, X(- 1 > 3)"),
        ("a & G", "", "a column of that name is written `G`"),
        ("U U a", "U", "a column of that name is written `U`"),
        ("G[5] a", "5", "for a window of steps write G[0,5]"),
        ("G[1] a", "1", "for steps 0 to 1 write G[0,1]; for a rate of 100% write G[1.0]"),
        ("a until[1] b", "1", "U[1] could mean a window or a rate"),
        ("F[0.0,4.0] a", "0.0,4.0", "for steps write F[0,4]; for seconds write F[0,4s]"),
        ("G[2,4.0;0.9] a", "2,4.0;0.9", "write G[2,4;0.9]; for seconds write G[2s,4s;0.9]"),
        ("sum[0,4.0](x)", "0,4.0", "could count steps or seconds"),
        ("F[0,4.5] a", "4.5", "for seconds write 4.5s"),
        ("F[5,9s] a", "5", "give both ends a unit"),
        ("F[0,9s + 1] a", "9s + 1", "is not a length of time"),
        ("F[1min,9s] a", "1min,9s", "write the earlier time first: [9s,1min]"),
        ("G[5s] a", "5s", "for a window of time write G[0,5s]"),
        ("F[0,5m] a", "5m", "the units of time are ms, s, min, h, d"),
        ("F[0,5 s] a", "s", "with no space: 5s"),
        ("g[0,5](a)", "[", "letter operators are capitals"),
        ("eventualy[0,5] a", "[", "did you mean eventually?"),
        ("abs[0,1](x)", "[", "abs takes no bounds"),
        ("count[0.5](a)", "0.5", "count takes no rate"),
        ("obs[0] > 1", "[", "named as in obs_0"),
        ("x ** 2", "*", "a power is written x ^ 2"),
        ("forall v: a", ":", "write forall v in COLUMN: FORMULA"),
        ("exists v in {1, 2}: a", "{", "write exists v in COLUMN: FORMULA"),
        ("forall u in x, v in u: a", "u", "v ranges over a column, and u is a variable"),
        ("G[0] a", "0", "a rate is above 0 and at most 1"),
        ("G[0,5;1.5] a", "1.5", "a rate is above 0 and at most 1"),
        ("F[0.9] a", "0.9", "for a share of the steps write G[0.9]"),
        ("O[0,1;0.9] a", "0,1;0.9", "O takes no rate"),
        ("a R[0.9] b", "0.9", "R takes no rate"),
        ("a W[0,5] b", "0,5", "W takes no bounds"),
        ("X[0,5] a", ",", "X, WX and Y take no bounds"),
        ("F[5,2] a", "5,2", "write the earlier step first: [2,5]"),
        ("F[-1,2] a", "-1", "O, H and S look into the past"),
        ("G[0,0.9] a", "0.9", "a rate goes after a semicolon"),
        ("F[0:5] a", ":", "a window is written with a comma"),
        ("F[0,1/0] a", "1/0", "divides by zero"),
        ("G[0.1234567] a", "0.1234567", "at most 6 decimals"),
        ("G(a given b)", "(a given b)", "write G[0.9](a given b)"),
        ("0 < x < 5", "<", "comparisons do not chain"),
        ("a android", "android", "join formulas with an operator"),
        ("g a", "a", "letter operators are capitals"),
        ("FG a", "a", "set apart: F G"),
        ("a & in", "in", "a name spelled so is written `in`"),
        ('k = "red', '"', "never closed"),
        ("k = “red”", "“", "curly quote"),
        ("F(a))", ")", "nothing is open here"),
        ("F(a]", "]", "the `(` on line 1, column 2 is still open"),
    ],
)
def test_faults_in_formulas(text, marked, told):
    error = failure_of(text)
    assert error.span.text == marked
    assert told in str(error)


@pytest.mark.parametrize(
    ("text", "marked", "told"),
    [
        ("check X on runs", "runs", "a column of that name is written `X`"),
        ("show runs;", ";", "say which one: trace ID"),
        ("explain 0", "0", "explain takes a whole number from 1"),
        ("milestones m = { key: a }", "key", "a milestone has a label"),
        ("check a;", ";", "say which traces"),
        ("load runs.csv as r", "runs.csv", "go in quotes"),
        ("report\ncheck a on s", "check", "end the statement before this one"),
        ("check a on s per day", "day", "per trace or per step"),
        ("infer a on s top 0", "0", "top takes a whole number"),
        ("assert (a given b) on s", "(a given b)", "`given` belongs"),
    ],
)
def test_faults_in_scripts(text, marked, told):
    error = failure_of(text, parse_script)
    assert error.span.text == marked
    assert told in str(error)


@pytest.mark.parametrize("text", ["", "F(a and", "G[0,5;", "a U # (", "x in {1,"])
def test_text_that_more_could_mend_is_incomplete(text):
    assert isinstance(failure_of(text), IncompleteInput)


def test_text_that_nothing_could_mend_is_not():
    assert type(failure_of("F(a))")) is ParseError


@pytest.mark.parametrize("text", ["F(a and", "a b", "G[5] a"])
def test_errors_pickle_and_hash(text):
    error = failure_of(text)
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.span) == (type(error), str(error), error.span)
    assert len({error, error}) == 1
    assert error.__context__ is None


@pytest.mark.parametrize("thing", [None, b"F a", 3])
def test_only_text_is_parsed(thing):
    assert "reads text" in str(failure_of(thing))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    (path := tmp_path / "a.smtl").write_text("# é\nreport;\n", encoding, newline=newline)
    (statement,) = parse_script(read_script(path)).statements
    assert (statement.doc, statement.span.line, statement.span.column) == ("é", 2, 1)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused(tmp_path, encoding):
    (path := tmp_path / "a.smtl").write_text("# é\nreport;\n", encoding)
    assert "save it as UTF-8" in str(failure_of(path, read_script))
