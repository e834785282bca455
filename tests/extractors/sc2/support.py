"""Small recordings, and the real ones."""

import tomllib

import polars as pl

from smtl_extractors.sc2.config import config_of
from smtl_extractors.sc2.extraction import extract
from smtl_extractors.sc2.libraries import library
from smtl_extractors.sc2.units import Recording
from tests.support import needs, public_data

SCHEMA = {
    **{"frame": pl.Int64, "tag": pl.Int64, "type": pl.String, "side": pl.String},
    **dict.fromkeys(["x", "y", "health", "shield"], pl.Float64),
    **{"dies": pl.Boolean, "order": pl.String, "target": pl.String},
}


def unit(side, type, x, y, fields):
    return {"side": side, "type": type, "x": x, "y": y, "health": 10, "dies": False} | fields


def friend(type="Marine", x=0, y=0, **fields):
    return unit("Friendly", type, x, y, fields)


def enemy(type="Marine", x=0, y=0, **fields):
    return unit("Enemy", type, x, y, fields)


def recording(*frames, steps=None):
    """A list of units for each frame, on a map whose diagonal is 100. Tags default to places."""
    rows = [
        {"frame": frame, "tag": place} | fields
        for frame, units in enumerate(frames)
        for place, fields in enumerate(units)
    ]
    table = pl.DataFrame({"step": steps or range(len(frames))})
    table = table.with_columns(episode=(pl.col("step") == 0).cum_sum(), width=60, height=80)
    return Recording(table, pl.DataFrame(rows, SCHEMA))


def configured(text):
    return config_of(tomllib.loads(text))


def features(config, *frames, **settings):
    table = extract(recording(*frames, **settings), configured(config))
    return table.drop("episode", "step").to_dict(as_series=False)


def real(relative):
    """A path among the real recordings, for a test that also needs the library that reads them."""
    needs("sc2reader" if relative.startswith("replays") else "pysc2")
    return public_data("sc2") / relative


def message(kind, relative):
    content = real(relative).read_bytes()
    return getattr(library("s2clientprotocol.sc2api_pb2"), kind).FromString(content)
