"""Reads the JSON configurations of SRI's sc2-feature-extractor, as plain data."""

import math
from typing import Any

from smtl.feedback import notice
from smtl.syntax.errors import Error
from smtl_extractors.sc2.abilities import orders_of_function

Section = dict[str, Any]

_RACES = ("Terran.", "Protoss.", "Zerg.", "Neutral.")
_FIELDS = {"total_cost": "cost", "mineral_cost": "minerals", "gas_cost": "vespene"}


def translated(data: Any) -> Section:
    """The same configuration as the contents of a TOML file."""
    if not isinstance(data, dict):
        raise Error("it is no configuration of sc2-feature-extractor")
    try:
        return _translated(data)
    except KeyError as error:
        raise Error(f"it lacks the setting {error}") from None
    except (TypeError, AttributeError, ValueError, IndexError):
        raise Error("a setting has a type that sc2-feature-extractor does not write") from None


def _translated(data: Section) -> Section:
    def switches(kind: str) -> Section:
        return {form: data[f"{kind}_{form}"] for form in ("categorical", "numeric")}

    def section(kind: str, filters: str = "") -> Section:
        return switches(kind) | _sides(data, f"{filters or kind}_")

    if any(switches("elevation").values()) and any(_sides(data, "elevation_").values()):
        notice("the features of elevation are left out: a table of units holds no terrain")
    (least, advance), (retreat, most) = data["advance_angle_thresh"], data["retreat_angle_thresh"]
    if least > 0 or most < 3.14:
        raise Error("the angles of advancing must start at 0, and those of retreating end at π")
    angles = {"advance_angle": advance, "retreat_angle": math.pi - retreat}
    paired = {
        "distance": [
            section("distance") | {k: data[f"{k}_range_ratio"] for k in ("melee", "close", "far")}
        ],
        "relative": [
            switches("force_relative")
            | _factor(factor, "ratio", "advantage", "disadvantage", "balanced")
            for factor in data["force_relative_factors"]
        ],
        "movement": [
            section("movement", f"{side.lower()}_move")
            | angles
            | {"side": side, "speed": data["velocity_threshold"]}
            for side in ("Friendly", "Enemy")
        ],
        "between": [
            section("between")
            | {"angle": data["barrier_angle_threshold"], "share": data["between_units_ratio"]}
            | {"barriers": _names(barriers)}
            for barriers in filter(None, [data["between_barrier_filter"]])
        ],
    }
    single = {
        "presence": [section("unit_group")],
        "under_attack": [section("under_attack")],
        "concentration": [
            section("concentration")
            | {k: data[f"{k}_ratio"] for k in ("compact", "spread", "scattered")}
        ],
        "aggregate": [
            switches("force_factor")
            | _factor(factor)
            | {"operation": factor["op"], "levels": _levels(factor["levels"])}
            for factor in data["force_factors"]
        ],
        "action": [
            switches("orders") | _action(order, side)
            for side in ("friendly", "enemy")
            for order in data[f"{side}_orders"]
        ],
    }
    used = {
        kind: [
            entry
            for entry in entries
            if enough([entry.get("friendly"), entry.get("enemy")])
            and (entry["categorical"] or entry["numeric"])
        ]
        for sections, enough in ((single, any), (paired, all))
        for kind, entries in sections.items()
    }
    return used | {
        "loops": 8 * data["sample_int"],
        "groups": {name: _names(members) for name, members in data["groups"].items()},
        "costs": dict(zip(_names(data["unit_costs"]), data["unit_costs"].values(), strict=True)),
    }


def _names(names: Any) -> list[str]:
    return [name.partition(".")[2] if name.startswith(_RACES) else name for name in names]


def _sides(data: Section, prefix: str = "") -> Section:
    return {side: _names(data[f"{prefix}{side}_filter"]) for side in ("friendly", "enemy")}


def _factor(factor: Section, *kept: str) -> Section:
    field = _FIELDS.get(factor["factor"], factor["factor"])
    return _sides(factor) | {"field": field} | {key: factor[key] for key in ("name", *kept)}


def _levels(levels: list[Section]) -> Section:
    return {level["name"].replace("Undefined", "undefined"): level["value"] for level in levels}


def _action(order: Section, side: str) -> Section:
    orders: set[str] = set()
    for function in order["raw_abilities"]:
        if (found := orders_of_function(function)) is None:
            raise Error(f"the order {order['name']} has {function}, which is no raw function")
        orders |= found
    return {
        "name": order["name"],
        "orders": sorted(orders),
        side: _names(order["unit_group_filter"]),
    }
