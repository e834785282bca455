"""The prompt's menu: the completer's offers and the prompt's own commands, by what is typed."""

from pathlib import Path
from typing import TYPE_CHECKING

from prompt_toolkit.completion import Completion

from smtl.cli.completion import MOST, Known, Offer, offers_at, paths_like
from smtl.cli.repl import topics
from smtl.cli.repl.entries import COMMANDS

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session

_WORDS_OF_THE_LANGUAGE = ("keyword", "operator", "statement", "command")


def suggestions(text: str, cursor: int, session: "Session | None") -> list[Completion]:
    """Those that start with what is typed come first, and then names that contain it."""
    known = Known(session.scope, session.sets) if session else Known()
    typed, offers = offers_at(text, cursor, known)
    match text[: cursor - len(typed)].lower().split():
        case []:
            offers += [Offer(word, "command") for word in COMMANDS]
        case ["help" | "?", *_]:
            offers = [Offer(name, "topic") for name in topics.names(session)]
        case ["save"]:
            offers = list(paths_like(typed, ".smtl", Path()))
    wanted = typed.lstrip("\"'`").casefold()
    starting, containing = {}, {}
    for offer in offers:
        bare = offer.text.lstrip("\"'`").casefold()
        meaning = {"option": offer.about, "keyword": ""}.get(offer.kind, offer.kind)
        if bare.startswith(wanted):
            starting[offer.text] = meaning
        elif len(wanted) > 1 and wanted in bare and offer.kind not in _WORDS_OF_THE_LANGUAGE:
            containing[offer.text] = meaning
    found = list((starting | containing).items())[:MOST]
    return [Completion(word, -len(typed), display_meta=meaning) for word, meaning in found]
