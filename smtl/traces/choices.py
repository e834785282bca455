"""What the options of `load` may be, whatever the file. Lint asks too, so this imports little."""

import codecs
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from smtl.syntax.errors import Error, suggest

CHOICES = {
    "recurring": ("join", "split"),
    "observed": ("before", "after"),
    "decimal": (".", ","),
    "dates": ("day first", "month first", "serial", "none"),
}


@cache
def formats() -> dict[str, EntryPoint]:
    """Installing a package adds formats, and never changes how a built-in one is read."""
    found = sorted(entry_points(group="smtl.readers"), key=lambda e: e.module.startswith("smtl."))
    return {entry.name.lower(): entry for entry in found}


def check_options(given: Mapping[str, Any]) -> None:
    """Refuses options that no file could be read with. None stands for one that is not given."""
    for option, choices in CHOICES.items():
        if given.get(option) not in (None, *choices):
            listed = " or ".join(f'"{choice}"' for choice in choices)
            raise Error(f'{option} is {listed}, and not "{given[option]}"')
    if given.get("key") is not None and given.get("labels") is None:
        raise Error("key names a column of the labels, and there are none", hint='labels = "FILE"')
    if given.get("unmoved") and given.get("observed") != "after":
        raise Error('unmoved names the columns that observed = "after" leaves in place')
    if (mark := given.get("separator")) is not None and (
        len(mark.encode()) != 1 or mark in '"\r\n'
    ):
        raise Error(f'separator is one ASCII character, such as ";" or "\\t", and not "{mark}"')
    if (asked := given.get("format")) is not None and asked.lower() not in formats():
        raise Error(f"there is no format {asked}", hint=suggest(asked, formats(), "formats"))
    try:
        "".encode(codecs.lookup(given.get("encoding") or "utf-8").name)
    except (LookupError, ValueError):
        hint = 'try "cp1252" or "utf-16"'
        raise Error(f"there is no encoding {given['encoding']}", hint=hint) from None
