"""Hints name options as a statement does, `name = value`. This respells them for elsewhere."""

import re
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from smtl.feedback import rewording
from smtl.syntax.errors import Error
from smtl.syntax.words import QUOTED, unquote

_WORD = rf"{QUOTED}|[\w…]+(?:\.\w+)*"
_LIST = rf"(?:{_WORD})(?:, (?:{_WORD}))*"
_OPTION = (
    rf"(?P<lead>(?:(?<=[`:] )|(?<=`))with )?\b(?P<name>[a-z_]+) = "
    rf"(?:features\((?P<globs>{_LIST})\)|\{{(?P<items>{_LIST})\}}|(?P<one>{_WORD})(?!\())"
)


@dataclass(frozen=True)
class Mention:
    """An option in a hint. Its values have no quotes, and may be placeholders such as COLUMN."""

    name: str
    values: tuple[str, ...]
    is_list: bool
    is_quoted: bool


def respelled(text: str, names: Container[str], spell: Callable[[Mention], str]) -> str:
    """`text` with each mention of one of the options `names` as `spell` writes it."""

    def replacement(found: re.Match[str]) -> str:
        if found["name"] not in names:
            return found[0]
        written = re.findall(_WORD, found["globs"] or found["items"] or found["one"])
        values = tuple(unquote(word) if re.fullmatch(QUOTED, word) else word for word in written)
        return spell(Mention(found["name"], values, not found["one"], values != tuple(written)))

    return re.sub(_OPTION, replacement, text)


@contextmanager
def respelling(names: Container[str], spell: Callable[[Mention], str]) -> Iterator[None]:
    """Respells the notices of a block, and the hint of an error that has no place in a text."""
    try:
        with rewording(lambda text: respelled(text, names, spell)):
            yield
    except Error as error:
        if error.hint and not error.span:
            error.hint = respelled(error.hint, names, spell)
        raise
