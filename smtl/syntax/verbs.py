"""Enough of English verbs to say "it waits" of an action that is called `wait`.

No rule tells a verb from a word such as `left`, so only those listed here are conjugated.
"""

import re

# Those that need no object. The second group doubles its last letter before "ing".
_PLAIN = """
    accelerate accept advance aim answer ask attack block brake build buy call cancel charge
    chase check climb close coast collect continue cool cooperate crouch cruise defect defend
    deliver descend discharge dive dock dodge double draw drink drive duck eat escalate evade
    explore fire flee fly fold follow gather go guard harvest heal heat hide hold hover idle jump
    kick land load look mine move observe open overtake pass pause pick place pull push
    raise read recharge refuel refuse reload repair reply rest retreat retry return reverse rotate
    search sell shoot sleep slow speed stand start stay steer stick surrender switch throw toggle
    turn unload wait walk work write yield
"""
_DOUBLING = """
    bet bid chop dig drop flap grab hit patrol plan run scan sit skip spin split stop submit swap
    swim
"""
_VERBS = frozenset(f"{_PLAIN} {_DOUBLING}".split())
_PARTICLES = "up|down|left|right|forward|back|backward|north|south|east|west|on|off|out|around"
_PHRASAL = re.compile(rf"([a-z]+)(?:[-_ ]({_PARTICLES}))?")


def as_verb(label: str) -> tuple[str, str] | None:
    """The verb that a label such as `wait` or `TURN_LEFT` is, and what follows it."""
    found = _PHRASAL.fullmatch(label.lower()) if label.isascii() else None
    return (found[1], found[2] or "") if found and found[1] in _VERBS else None


def third_person(verb: str) -> str:
    """As in "waits" for "wait", and "carries" for "carry"."""
    if re.search("[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if verb.endswith(("s", "ch", "sh", "o")) else "s")


def gerund(verb: str) -> str:
    """As in "waiting" for "wait", and "moving" for "move"."""
    if verb in _DOUBLING.split() or verb == "set":
        return f"{verb}{verb[-1]}ing"
    return re.sub("(?<!e)e$", "", verb) + "ing"
