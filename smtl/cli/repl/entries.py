"""What a piece of input is: a command of the prompt, statements, or a formula alone."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from smtl.cli.completion import TOKEN
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error, IncompleteInput
from smtl.syntax.parser import parse, parse_script
from smtl.syntax.vocabulary import STATEMENT_WORDS

SOURCE_NAME = "<prompt>"
COMMANDS = {
    "help": "help [TOPIC] explains a statement, an operator or a template",
    "list": "list shows the sets, formulas, templates and domains that are defined",
    "timing": "timing turns on or off the time that each input takes",
    "save": 'save "FILE.smtl" writes what has run, as a script that repeats it',
    "exit": "exit leaves, as Ctrl-D does",
}
_BLANK = re.compile(r"(?:\s+|#[^\n]*)*+")
_ALIASES = {"?": "help", "\\?": "help", "quit": "exit", "\\q": "exit"}
_WITH_ARGUMENT = ("help", "save")


@dataclass(frozen=True)
class PromptCommand:
    """A word that only the prompt knows, such as `help`, with what follows it."""

    word: str
    argument: str


Entry = PromptCommand | str | n.Expr | Error  # text is statements


@lru_cache(8)  # the underline, the bar and the Enter key all ask
def entry_of(text: str) -> Entry:
    """Tells which kind of input `text` is."""
    start = _BLANK.match(text).end()  # type: ignore[union-attr]
    first, *rest = re.split(r"(?=[\s;])", _bare(text)[start:], maxsplit=1)
    word, argument = _ALIASES.get(first.lower(), first.lower()), "".join(rest).strip()
    if word in COMMANDS and (word in _WITH_ARGUMENT or not argument):
        return PromptCommand(word, argument)
    try:
        parse_script(text, SOURCE_NAME)
        return text
    except Error as error:
        if not error.span or error.span.start != start or word in STATEMENT_WORDS:
            return error
        as_statement = error
    try:
        return parse(_bare(text), SOURCE_NAME)
    except IncompleteInput as error:
        return error
    except Error as error:
        return as_statement if get_close_matches(word[:50], STATEMENT_WORDS, 1, 0.7) else error


def _bare(text: str) -> str:
    """Without the comments and the `;` that end it."""
    ends = (token.end() for token in TOKEN.finditer(text) if token[0][0] not in "#;")
    return text[: max(ends, default=0)]


def is_unfinished(text: str) -> bool:
    """A blank last line gives up on it, so that its error shows."""
    return isinstance(entry_of(text), IncompleteInput) and bool(text.rpartition("\n")[2].strip())


def fault_in(text: str, cursor: int) -> Error | None:
    """A syntax error that more typing at the cursor will not mend."""
    entry = entry_of(text)
    if not isinstance(entry, Error) or isinstance(entry, IncompleteInput) or not entry.span:
        return None
    is_typing_it = entry.span.start <= cursor and not re.search(
        r"\s", text[entry.span.end : cursor]
    )
    is_closer = entry.span.text[-1:] in (")", "]", "}")
    return None if is_typing_it and not is_closer else entry
