"""Loading large JSON Lines, XES and chats, against polars, rustxes and the last release.

python -m benchmarks.logs
"""

import json
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import smtl
from benchmarks.released import ROOT, python, release
from benchmarks.timing import row

TARGET = 1.5
LOADING = """
import smtl, sys, time
for _ in range(2):
    start = time.process_time()
    smtl.load(sys.argv[1])
print(time.process_time() - start)
"""
ACTIONS = np.array(["move", "wait", "charge", "turn left", "turn right"])


def steps(rows, rng):
    return pl.DataFrame(
        {
            "episode": np.arange(rows) // 200,
            "step": np.arange(rows) % 200,
            "x": rng.normal(size=rows),
            "battery": rng.random(rows).round(3),
            "obstacle": rng.random(rows) < 0.1,
            "action": rng.choice(ACTIONS, rows),
            "reward": rng.integers(-1, 2, rows),
        }
    )


def write_flat(path, rng):
    steps(520_000, rng).write_ndjson(path)


def write_nested(path, rng):
    """With objects, vectors, timestamps and nulls."""
    frame = steps(320_000, rng)
    frame.select(
        "episode",
        "action",
        time=pl.from_epoch(1_700_000_000 + pl.col("step")).dt.to_string("%FT%TZ"),
        robot=pl.struct("battery", "obstacle", at=pl.concat_list("x", "battery")),
        reward=pl.when(pl.col("reward") != 0).then("reward"),
    ).write_ndjson(path)


def write_xes(path, rng):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    with path.open("w") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<log xes.version="1.0">\n')
        for case in range(10_000):
            file.write(f'<trace>\n\t<string key="concept:name" value="case {case}"/>\n')
            file.write(f'\t<float key="amount" value="{rng.random() * 1000:.2f}"/>\n')
            for i, activity in enumerate(rng.choice(ACTIONS, 20)):
                moment = (start + timedelta(minutes=case + i)).isoformat(timespec="milliseconds")
                file.write(
                    f'\t<event>\n\t\t<string key="concept:name" value="{activity}"/>\n'
                    f'\t\t<string key="org:resource" value="clerk {(case + i) % 40}"/>\n'
                    '\t\t<string key="lifecycle:transition" value="complete"/>\n'
                    f'\t\t<date key="time:timestamp" value="{moment}"/>\n'
                    f'\t\t<int key="cost" value="{case * i % 500}"/>\n\t</event>\n'
                )
            file.write("</trace>\n")
        file.write("</log>\n")


def write_chats(path, rng):
    """In OpenAI's shape. Half of the assistant's turns call a tool."""

    def words(count):
        return " ".join(rng.choice(ACTIONS, rng.integers(1, 2 * count)))

    def turn(number):
        if rng.random() < 0.5:
            return [{"role": role, "content": words(40)} for role in ("user", "assistant")]
        tool, order = str(rng.choice(ACTIONS)), f"#{rng.integers(10**6)}"
        function = {"name": tool, "arguments": json.dumps({"order": order, "count": number})}
        call = {"id": f"call_{rng.integers(10**9)}", "type": "function", "function": function}
        result = json.dumps({"order": order, "notes": [words(15) for _ in range(6)]})
        return [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "name": tool, "content": result},
        ]

    with path.open("w") as file:
        for task in range(4000):
            messages = [message for number in range(15) for message in turn(number)]
            print(json.dumps({"task": task, "reward": task % 2, "messages": messages}), file=file)


def read_xes(path):
    import rustxes

    return rustxes.import_xes(str(path))


def processor_seconds(*works, runs=3):
    """The least of each. They take turns, to share noise."""
    times = [[] for _ in works]
    for _ in range(runs):
        for work, own in zip(works, times, strict=True):
            start = time.process_time()
            work()
            own.append(time.process_time() - start)
    return [min(own) for own in times]


def main():
    # By default polars looks at 100 rows, and drops a field that first comes later.
    polars = {
        "`read_ndjson`": pl.read_ndjson,
        "`read_ndjson`, types from all rows": partial(pl.read_ndjson, infer_schema_length=None),
    }
    files = [
        ("flat.jsonl", write_flat, polars),
        ("nested.jsonl", write_nested, polars),
        ("cases.xes", write_xes, {"rustxes": read_xes}),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, write, rivals in files:
            write(path := Path(folder, name), np.random.default_rng(0))
            works = [partial(read, path) for read in (smtl.load, *rivals.values())]
            ours, *others = processor_seconds(*works)
            work = f"`load` {name}, {path.stat().st_size / 1e6:.0f} MB"
            for rival, theirs in zip(rivals, others, strict=True):
                row(work, ours, rival, theirs, TARGET)
        write_chats(path := Path(folder, "chats.jsonl"), np.random.default_rng(0))
        with release() as old:
            times = [float(python(tree, "-c", LOADING, path)[0]) for tree in (ROOT, old) * 2]
        work = f"`load` {path.name}, {path.stat().st_size / 1e6:.0f} MB"
        row(work, min(times[::2]), "the release", min(times[1::2]), 1)


if __name__ == "__main__":
    main()
