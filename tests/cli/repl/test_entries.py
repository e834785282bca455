import signal
import sys
import time

import pytest

from smtl.cli.repl.background import interrupt_outside_imports
from smtl.cli.repl.entries import PromptCommand, entry_of, fault_in, is_unfinished
from smtl.syntax import parse


@pytest.mark.parametrize(
    ("text", "unfinished"),
    [
        ("F(a and", True),
        ("check F a", True),
        ("check F a # ;", True),
        ("check G[0,5;", True),
        ('check x = ";"', True),
        ("check", True),
        ("check a on b; infer", True),
        ("F(a) # note (", False),
        ("F(a))", False),
        ("check F a on b", False),
        ("check F a on b; # (", False),
        ("check F a\n", False),
        ("# only a comment", False),
        ("", False),
    ],
)
def test_the_parser_decides_whether_input_is_complete(text, unfinished):
    assert is_unfinished(text) == unfinished


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("help", PromptCommand("help", "")),
        (" HELP G;", PromptCommand("help", "G")),
        ("quit;", PromptCommand("exit", "")),
        ("list # what is there", PromptCommand("list", "")),
        ('save "a b.smtl"', PromptCommand("save", '"a b.smtl"')),
        ("list > 3", parse("list > 3")),
        ("F a; # why", parse("F a")),
        ('x = ";#"', parse('x = ";#"')),
        ("describe a", "describe a"),
    ],
)
def test_kinds_of_input(text, entry):
    assert entry_of(text) == entry


def test_a_misspelt_statement_is_not_taken_for_a_formula():
    assert entry_of("chek F a on b").hint == "did you mean check?"


def test_a_word_is_not_marked_while_it_is_being_typed():
    assert fault_in("check a o", 9) is None
    assert fault_in("check a o ", 10).span.text == "o"


def test_an_interrupt_waits_for_an_import_to_finish(tmp_path, monkeypatch):
    (tmp_path / "interrupted.py").write_text("import signal\nsignal.raise_signal(2)\nwhole = True")
    monkeypatch.syspath_prepend(tmp_path)
    previous = signal.signal(signal.SIGINT, interrupt_outside_imports)
    try:
        with pytest.raises(KeyboardInterrupt):
            __import__("interrupted")
            for _ in range(6000):
                time.sleep(0.01)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert sys.modules.pop("interrupted").whole
