import shutil

import pytest

import smtl
from smtl.cli.repl import topics
from smtl.cli.repl.help import help_on, listing
from smtl.statements import described
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.vocabulary import STATEMENT_WORDS
from smtl.syntax.words import LETTER_OPERATORS
from tests.support import SAMPLES


def text_of(topic, session):
    lines = [line.plain for line in help_on(topic, session, 80)]
    assert max(map(len, lines)) <= 80
    return " ".join(" ".join(lines).split())


def test_every_operator_has_help():
    assert set(topics.OPERATORS) >= LETTER_OPERATORS


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_help_with_an_example_that_runs(name, robots):
    assert FUNCTIONS[name].help in text_of(name, robots)
    assert FUNCTIONS[name].usage in text_of("functions", robots)
    table = robots.run(topics.FUNCTION_TOPICS[name].example)
    assert table.columns[-1].startswith(f"{name}(")


def test_every_topic_can_be_shown(robots):
    for name in ["", *topics.names(robots), *topics.ALIASES, *FUNCTIONS, "std/strategy", "save"]:
        assert text_of(name, robots)


@pytest.mark.parametrize("name", [*STATEMENT_WORDS, *topics.GUIDES])
def test_the_examples_of_statements_run(name, robots, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "data"))
    example = (topics.GUIDES.get(name) or described(name)).example
    robots.run(f"describe agent; {example}")
    assert name in topics.GUIDES or robots.history[-1].command.keyword == name
    assert example in text_of(name, robots)


@pytest.mark.parametrize("name", topics.OPERATORS)
def test_the_examples_of_operators_run(name, robots):
    example = topics.OPERATORS[name].example
    assert name in example
    assert robots.run(f"check {example} on agent")["total"][0] == 100


def test_help_draws_on_options_and_doc_comments(robots):
    robots.run("# Soon after.\ntemplate soon(A) = F[0,3] A")
    assert text_of("soon", robots) == "Soon after. template soon(A) = F[0,3] A"
    assert 'import "std/strategy"' in text_of("policy", robots)
    assert described("assert").options[0].help in text_of("ASSERT", robots)
    assert text_of("eventually", robots) == text_of("f", robots) == text_of("F", robots)


def test_an_unknown_topic_suggests_the_nearest(robots):
    with pytest.raises(smtl.Error, match="did you mean strategies"):
        help_on("stratgies", robots, 80)


def test_the_list_of_what_is_defined(robots):
    robots.run('import "std/strategy"; split agent by obstacle as parts; value v = battery + 1')
    text = "\n".join(line.plain for line in listing(robots, 80))
    for expected in ("100 traces in 2 groups", "value v = battery + 1", "action_goal"):
        assert expected in text
