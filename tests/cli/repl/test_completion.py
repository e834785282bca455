import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smtl
from smtl.cli.repl.suggestions import suggestions
from tests.support import SAMPLES


@pytest.fixture(scope="module")
def session():
    odd = pl.DataFrame({"case:name": ['say "hi"', "b"], "X": [1, 2]})
    session = smtl.Session(agent=SAMPLES / "agent.csv", odd=odd)
    session.run(
        'import "std/strategy"; let acts = features("action"); formula low = battery < 25;'
        "split agent by final(status) as ends"
    )
    return session


def offered(text, session):
    before, _, after = text.partition("▌")
    return [found.text for found in suggestions(before + after, len(before), session)]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("str", "strategies"),
        ("check a on b; desc", "describe"),
        ("check F bat", "battery"),
        ("check F ttery", "battery"),
        ("F(obs", "obstacle"),
        ("check battery < dis", "distance"),
        ("check F lo", "low"),
        ("check even", "eventually"),
        ("infer cond", "condition_action"),
        ("check action = w", '"wait"'),
        ('check action != "m', '"move"'),
        ('check action in {"move", w', '"wait"'),
        ("check `case", "`case:name`"),
        ("check `case:name` = s", r'"say \"hi\""'),
        ("check obstacle on ", "agent"),
        ("check obstacle on sample(o", "odd"),
        ("check obstacle on agent per t", "trace"),
        ("check obstacle on agent where F dis", "distance"),
        ("check obstacle on ends[d", '"delivered"'),
        ("strategies on agent ag", "against"),
        ("strategies on ends against r", "rest"),
        ("strategies on agent with perm", "permutations"),
        ("strategies on agent with seed = 1, hor", "horizon"),
        ("strategies on agent with actions = ac", "acts"),
        ("strategies on agent with method = p", '"paper"'),
        ("infer F A for A in ac", "acts"),
        ('let d = features("bat', '"battery"'),
        ("cluster agent by co", "counts("),
        ("explain obstacle on agent trace 9", "9"),
        ('import "std/str', '"std/strategy"'),
        ("show agent trace 9", "9"),
        ("diff agent against o", "odd"),
        ("measure hig", "highest("),
        ('load "a" as b with dates = ', '"day first"'),
        ("predict action on agent from acts with test = o", "odd"),
        ("help pol", "policy"),
    ],
)
def test_the_first_suggestion(text, first, session):
    assert offered(text, session)[0] == first


def test_only_what_fits_is_offered(session):
    assert offered("check action = ", session) == ['"charge"', '"move"', '"wait"']
    assert "battery" not in offered("check obstacle on ", session)
    assert "agent" not in offered("check F ", session)
    assert "battery" not in offered("check F ▌ on odd", session)
    assert offered("check obstacle # bat", session) == []


def test_a_prompt_is_never_offered_whole():
    chats = pl.DataFrame({"content": ["You are an agent. " * 300, "yes"]})
    assert offered("check content = ", smtl.Session(chats=chats)) == ['"yes"']


def test_paths(session, tmp_path, monkeypatch):
    (tmp_path / "my runs").mkdir()
    (tmp_path / "my runs" / "1.csv").touch()
    (tmp_path / ".hidden").touch()
    monkeypatch.chdir(tmp_path)
    assert offered("load ", None) == ['"my runs/']
    assert offered('load "my runs/', None) == ['"my runs/1.csv"']
    assert offered('describe agent into "my', session) == ['"my runs/']
    assert offered('load "no such/', None) == []


WORDS = "check infer load help on with = , ; ( [ { ` \" ' \\ # action ends in by as let \0 ~ trace"


@given(
    st.lists(st.sampled_from([*WORDS.split(), " ", "\n"]), max_size=8), st.sampled_from(["", " "])
)
def test_any_text_can_be_completed(session, words, gap):
    text = gap.join(words)
    assert all(
        -found.start_position <= len(text) for found in suggestions(text, len(text), session)
    )
