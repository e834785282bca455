"""The parser's start-up against that of version 0.1, and how its time grows with its input."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

from benchmarks.released import ROOT, release
from smtl.syntax import Error, definitions_of, format_script, parse_script
from smtl.syntax.recovery import recover

STARTS = {
    "first formula": "import smtl; smtl.parse('F(c & X G[0,20;0.9] speed > 3)')",
    "first script": "import smtl.syntax as s; s.parse_script('check F(c & X a) on runs where w')",
}
SHAPES = {
    "statements": (parse_script, lambda n: "check F(c & X G[0,20;0.9] x > 3) on s;\n" * (n // 40)),
    "one chain": (parse_script, lambda n: "check " + "a & " * (n // 4) + "a on s"),
    "one list": (parse_script, lambda n: "let d = {" + "12, " * (n // 4) + "}"),
    "comments after a letter": (
        parse_script,
        lambda n: "check X" + " # so\n" * (n // 6) + "a on s",
    ),
    "an open quote": (parse_script, lambda n: 'load "' + "\\a" * (n // 2)),
    "digits, then a letter": (parse_script, lambda n: "check " + "1" * n + "a"),
    "a fault at the end": (parse_script, lambda n: "describe s;" * (n // 11) + ")"),
    "faults throughout": (lambda text: list(recover(text)), lambda n: "check (a b;\n" * (n // 12)),
    "no semicolons": (lambda text: list(recover(text)), lambda n: "describe s\n" * (n // 11)),
    "definitions in a line": (
        definitions_of,
        lambda n: "".join(f"formula f{i + 1} = f{i};" for i in range(n // 22)),
    ),
    "formatting": (format_script, lambda n: "check " + "(a | b) & # so\n" * (n // 15) + "a on s"),
}
REFUSALS = {
    "templates that double 60 times": "template t0(p) = p;"
    + "".join(f"template t{i + 1}(p) = t{i}(X p) U t{i}(F p);" for i in range(60)),
    "a million parentheses": "check " + "(" * 10**6,
    "a million nexts": "check " + "X " * 10**6,
    "a chain of 2,000,000": "check " + "a&" * 2_000_000 + "a on s",
    "11 MB": " " * 11_000_000,
}


def fresh(code, cache, tree=ROOT):
    """With bytecode cached, as it is for a package that pip has installed."""
    timed = f"import time; start = time.process_time(); {code}; print(time.process_time() - start)"
    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": f"{cache}/bytecode",
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPATH": os.pathsep.join([str(tree), f"{tree}/grammar"]),
        "XDG_CACHE_HOME": cache,
    }
    return float(subprocess.check_output([sys.executable, "-c", timed], env=environment, cwd=tree))


def seconds(function, text):
    start = time.process_time()
    with suppress(Error):
        function(text)
    return time.process_time() - start


def start_up(folder, released):
    """Prints the time to a first tree: warm, against the release's, and with no cached grammar."""
    for name, code in STARTS.items():
        rounds = [[fresh(code, folder, tree) for tree in (ROOT, released)] for _ in range(16)][1:]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        shutil.rmtree(f"{folder}/smtl")
        cold = fresh(code, folder)
        print(
            f"  {name:32} {1000 * ours:6.0f} ms  {ours / theirs:5.2f} × 0.1's; cold, {cold:.2f} s"
        )


def main():
    print("Start-up: processor time in a fresh process, the median of 15")
    with TemporaryDirectory() as folder, release() as released:
        start_up(folder, released)
    print("Growth: 200 kB, and its time for a byte against that of 25 kB")
    for name, (function, text_of) in SHAPES.items():
        small = statistics.mean(seconds(function, text_of(25_000)) for _ in range(8))
        large = seconds(function, text_of(200_000))
        print(f"  {name:32} {1000 * large:6.0f} ms  {large / small / 8:5.2f} ×")
    print("Refusals")
    for name, text in REFUSALS.items():
        print(f"  {name:32} {1000 * seconds(definitions_of, text):6.0f} ms")


if __name__ == "__main__":
    main()
