"""The names of orders, from pysc2's table of abilities."""

from functools import cache

from smtl_extractors.sc2.libraries import library

_SCAN_MOVE = 19  # the attack of a unit with no weapon: aimed at a unit, it only follows it
_SUFFIXES = ("_pt", "_unit", "_quick", "_autocast")


def order_name(ability: int, targets_unit: bool) -> str:
    """One of the paper's four orders, or else a general name such as `Harvest_Gather`."""
    if ability == _SCAN_MOVE and targets_unit:
        return "MoveGrid"
    match name := _general_names().get(ability, "Other"):
        case "Attack":
            return "Target" if targets_unit else "AttackMove"
        case "Move":
            return "MoveGrid"
        case "no_op":
            return "NoOp"
    return name


def orders_of_function(function: int) -> set[str] | None:
    """The orders that show as this id in pysc2's `raw_units`, which leaves out their targets."""
    for entry in library("pysc2.lib.actions").RAW_FUNCTIONS:
        if entry.id == function:
            aims = (False,) if entry.ability_id == _SCAN_MOVE else (False, True)
            return {order_name(entry.ability_id, targets_unit) for targets_unit in aims}
    return None


def known_orders() -> set[str]:
    return {order_name(ability, False) for ability in _general_names()} | {"Target", "Other"}


@cache
def _general_names() -> dict[int, str]:
    functions = list(library("pysc2.lib.actions").RAW_FUNCTIONS)
    names: dict[int, str] = {}
    for entry in functions:
        name = entry.name.rpartition("_")[0] if entry.name.endswith(_SUFFIXES) else entry.name
        names.setdefault(entry.ability_id, name)
    return names | {f.ability_id: names[f.general_id] for f in functions if f.general_id}
