"""Each cell's own width makes a quick format, which must give what the general one does."""

import random
from datetime import UTC, datetime

import polars as pl
import pytest

from smtl.traces.text import dates


@pytest.mark.parametrize("seed", range(10))
def test_cells_of_mixed_widths_and_zones(seed):
    rng = random.Random(seed)
    cells = [
        f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}{rng.choice(' T')}"
        f"{rng.randrange(24):02}:07:{rng.randrange(60):02}"
        + rng.choice(["", ".5", ".25", ".120", ".1234", ".000123", ".123456000"])
        + rng.choice(["", "Z", "+00:00", "+02:00", "-0330"])
        for _ in range(30)
    ]
    moments = [datetime.fromisoformat(cell) for cell in cells]
    in_utc = [m.astimezone(UTC).replace(tzinfo=None) if m.tzinfo else m for m in moments]
    assert dates.readings(pl.Series(cells))[None].to_list() == in_utc
