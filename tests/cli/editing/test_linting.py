import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.cli.completion import Known, offers_at
from smtl.cli.editing.hovering import hover
from smtl.cli.editing.linting import MOST_FINDINGS, analyse
from tests.support import ROOT
from tests.syntax.generators import random_script


def findings(text, severity, folder=Path()):
    found = analyse(text, "test.smtl", folder, sets=["agent", "random"]).findings
    return [finding.error for finding in found if finding.severity == severity]


def marked(text, severity="error"):
    return [error.span.text for error in findings(text, severity)]


FAULTS = [
    "check F(obstacle on agent",
    "check G[5] obstacle on agent",
    "check nope(obstacle) on agent",
    "check abs(battery, 1) > 0 on agent",
    "check obstacle on agnt",
    "check F[0,d] obstacle on agent",
    "check battery in {5..1} on agent",
    "check obstacle on agent with horizn = 3",
    "check obstacle on agent with horizon = 3, horizon = 4",
    'check obstacle on agent into "a.doc"',
    'formula f = obstacle into "a.csv"',
    "let d = {obstacle}; describe d",
    "let rest = agent",
    "template t(c) = F c; infer t on agent",
    "template t(r) = G[r] obstacle; check t(2) on agent",
    "infer F c for c in nothing on agent",
    "infer F c for c in {obstacle}, z in {1} on agent",
    "infer F p for p in {obstacle} on agent",
    "infer F c for c in {obstacle} on agent top 1 per z",
    "infer F[0,a](battery > b + c) for a in {1..2000}, b in {1..2000}, c in {1..2000} on agent",
    "cluster agent by cosine({obstacle}) as parts",
    'import "std/nothing"',
]


@pytest.mark.parametrize("script", FAULTS)
def test_an_error_is_the_one_that_a_run_would_give(robots, script):
    (found,) = findings(script, "error")
    with pytest.raises(smtl.Error) as failure:
        robots.run(script)
    assert found.message == failure.value.message


def test_all_errors_come_at_once():
    assert len(findings(";\n".join(FAULTS[:-1]), "error")) == len(FAULTS) - 1
    assert marked("check nope(a) & min(x) > 0, F 3 on gone") == ["nope(a)", "min(x)", "3", "gone"]


@pytest.mark.parametrize(
    "script",
    [
        "template t(a) = F(a; formula f = t(b); check f, t(1, 2) on agent",
        'load "a" as s with; let u = s where a; check a on s; describe u',
        "let d = {a; let e = literals(d); infer F c for c in e on agent",
        'import "absent"; let d = theirs; infer search for c in d on agent; check t(a) on agent',
        "formula f = nope(a); check F f on agent",
    ],
)
def test_one_fault_gets_one_error(script):
    assert len(findings(script, "error")) == 1
    assert findings(script, "warning") == []


def test_a_fault_in_a_library_is_shown_at_the_import(tmp_path):
    (tmp_path / "lib.smtl").write_text("\nformula f = );")
    (error,) = findings('import "lib"', "error", tmp_path)
    assert (error.span.text, "lib.smtl:2:13: expected a formula" in error.message) == (
        '"lib"',
        True,
    )


@pytest.mark.parametrize(
    ("script", "unused"),
    [
        ('import "std/strategy"; load "a" as s; let d = {a}; report', ['"std/strategy"', "s", "d"]),
        ("formula f = a; formula f = b; check f on agent", ["f"]),
        ("formula offered = a; template t(p, q) = p", ["q"]),
        ("value v = x; let d = {a}; strategies on agent with actions = d, within = v", []),
        ("let d = {a}; formula f = b; describe shifted(agent where f, d)", []),
        ("template policy(c) = c; split agent by policy as parts", []),
        ("template t(c) = F c; check t on agent", ["t"]),
        ("check late on agent; formula late = a; check late on agent", ["late"]),
    ],
)
def test_warnings(script, unused):
    assert marked(script, "warning") == unused


@pytest.mark.parametrize(
    "search",
    [
        "F[0,d](battery > c) for d in {0..50 by 10}, c in {1, 2, 2, 1..3}",
        "F c, G c for c in literals({obstacle, !obstacle, step < 3, distance > 1} except step)",
        "policy for C in {obstacle}, A in {battery > 50, battery > 60}",
    ],
)
def test_the_number_of_candidates_is_that_of_the_search(robots, search):
    script = f'import "std/strategy"; infer {search} on agent'
    *_, result = robots.execute(script)
    (note,) = findings(script, "note")
    assert note.message == f"this search has {result.details.candidates.tried} candidates"


def test_a_number_that_depends_on_the_data_is_not_claimed():
    (note,) = findings('infer F[0,d] c for c in features("*"), d in {1..7} on agent', "note")
    assert note.message == "this search has 7 candidates for each choice from the data"
    assert findings('infer F c for c in features("*") on agent', "note") == []


def test_it_says_where_it_stops():
    errors = findings("check );" * 2 * MOST_FINDINGS, "error")
    assert (len(errors), "has not read on" in errors[-1].message) == (MOST_FINDINGS + 1, True)


@pytest.mark.parametrize("path", sorted((ROOT / "examples").rglob("*.smtl")), ids=lambda p: p.name)
def test_the_examples_have_no_errors(path):
    assert findings(path.read_text("utf-8"), "error", path.parent) == []


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_any_script_can_be_looked_at(seed):
    rng = random.Random(seed)
    text = random_script(rng, comments=0.02)
    cut = rng.randrange(len(text))
    for version in (text, text[:cut] + text[cut + 3 :]):
        analysis = analyse(version, "test.smtl", Path(), sets=["a"])
        assert all(finding.error.span.source.text == version for finding in analysis.findings)
        for offset in rng.choices(range(len(version) + 1), k=5):
            assert version[:offset].endswith(offers_at(version, offset, Known(analysis.scope))[0])
            found = hover(offset, analysis)
            assert found is None or found[0].start <= offset <= found[0].end
