"""How far from where they die a replay's events place army units, over the professional games."""

import math

import numpy as np

from smtl_extractors.sc2.config import read_config
from smtl_extractors.sc2.sources.archive import read_archive
from smtl_extractors.sc2.sources.events import Board
from tests.support import DATA


def main():
    army, errors = read_config("ladder").groups["Army"], []
    for path in sorted((DATA / "sc2" / "replays" / "hsc20").glob("*.SC2Replay")):
        board = Board(archive := read_archive(path))
        for event in archive.events:
            if event.name == "UnitDiedEvent" and event.killing_player_id is not None:
                unit = board.units.get(event.unit_id)
                if unit and unit.type in army:
                    errors.append(math.dist(unit.place_at(event.frame), event.location))
            board.apply(event)
    median, ninth = np.percentile(errors, [50, 90])
    print(f"{len(errors):,} deaths: off by {median:.1f} cells at the median, {ninth:.0f} at 90%")


if __name__ == "__main__":
    main()
