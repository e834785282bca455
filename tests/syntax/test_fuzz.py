import json
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from smtl.syntax import from_json, parse_script, to_json
from smtl.syntax.parser import lark_for
from smtl.syntax.vocabulary import spellings
from tests.syntax.fuzz import check_text, or_none
from tests.syntax.generators import random_script, random_words

WORDS = [word for terminal in lark_for("script").terminals for word in spellings(terminal.name)]
ODDITIES = ["a", "0", "1e400", ".5", "inf", '"', "`", "\\", "#", "\n", "\r", "\0", "\ud800", "速"]
seeds = st.integers(0, 2**32).map(random.Random)


@given(st.text() | st.lists(st.sampled_from(WORDS + ODDITIES)).map(" ".join))
def test_any_text_gives_a_tree_or_an_error(text):
    check_text(text)


@settings(max_examples=150)
@given(seeds, st.sampled_from(["PHI", "STATEMENT TAIL"]))
def test_so_does_text_with_a_word_or_two_changed(rng, phrase):
    words = list(random_words(rng, phrase, depth=7))
    for _ in range(rng.randrange(3)):
        place = rng.randrange(len(words) + 1)
        words[place : place + rng.randrange(2)] = rng.choices(WORDS + ODDITIES, k=rng.randrange(2))
    check_text(" ".join(words))


@given(seeds)
def test_so_does_json_with_a_field_changed(rng):
    objects = []
    text = to_json(parse_script(random_script(rng)))
    document = json.loads(text, object_hook=lambda found: objects.append(found) or found)
    victim, other = rng.choice(objects), json.loads(json.dumps(rng.choice(objects)))
    victim[rng.choice(list(victim))] = rng.choice(
        [None, [], "", "a", 1, True, other, other, [other]]
    )
    if tree := or_none(from_json, json.dumps(document)):
        assert from_json(to_json(tree)) == tree
