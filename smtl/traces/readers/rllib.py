"""RLlib's offline data: sample batches as JSON Lines, or a row for each step in Parquet."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from smtl.syntax.errors import Error
from smtl.traces.readers import episodes
from smtl.traces.readers.base import Table
from smtl.traces.readers.records import Record, frame_of
from smtl.traces.structure import Structure

_LZ4 = "BCJNG"  # how an LZ4 frame starts in Base64; RLlib packs a pickle in one


def are_batches(records: Sequence[Record]) -> bool:
    """Whether these are what RLlib's `JsonWriter` writes."""
    return records[0].get("type") in ("SampleBatch", "MultiAgentBatch")


def table_of(batches: Sequence[Record], source: str) -> Table:
    """A batch holds pieces of episodes, which `eps_id` joins. Each agent has its own trace."""
    packed: list[str] = []
    steps = []
    for number, batch in enumerate(batches, 1):
        try:
            for shared, lists in _by_policy(batch):
                packed += [name for name, value in lists.items() if _is_packed(value)]
                own = episodes.by_column({k: v for k, v in lists.items() if type(v) is list and v})
                count = len(own["action"])
                own = {name: values for name, values in own.items() if len(values) == count}
                steps += [
                    shared | dict(zip(own, row, strict=True))
                    for row in zip(*own.values(), strict=True)
                ]
        except (AttributeError, KeyError):
            raise Error(f"batch {number:,} of {source} has no list of actions") from None
    _mention_packed(packed)
    frame = frame_of(steps, source)
    if "eps_id" not in frame:
        return Table(frame)
    agents = (
        ["agent_index"] if "agent_index" in frame and frame["agent_index"].n_unique() > 1 else []
    )
    return Table(frame, Structure((*agents, "eps_id"), ""))


def without_pickles(frame: pl.DataFrame) -> pl.DataFrame:
    """A table of steps, less the columns that RLlib has packed."""
    if "eps_id" not in frame or frame.is_empty():
        return frame
    packed = [series.name for series in frame if _is_packed(series[0])]
    _mention_packed(packed)
    return frame.drop(packed)


def _by_policy(batch: Record) -> Iterator[tuple[dict[str, Any], Record]]:
    if batch.get("type") == "MultiAgentBatch":
        yield from (({"policy": name}, own) for name, own in batch["policy_batches"].items())
    else:
        yield {}, batch


def _is_packed(value: Any) -> bool:
    return isinstance(value, str) and value.removeprefix("b'").startswith(_LZ4)


def _mention_packed(columns: Sequence[str]) -> None:
    why = "as pickles are never read (RLlib writes numbers with output_compress_columns=[])"
    episodes.mention_left_out(columns, why)
