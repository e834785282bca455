"""Runs the manual's examples, and compares what they print with what it shows.

A page's blocks run in order in a copy of examples/: the README and the tutorials from the folder
above it, and other pages from examples/data. `smtl` blocks share a Session and `python` blocks a
namespace. In an `sh` block, lines that start with `cd`, `smtl`, `pytest` or `python` are run. A
block marked `error` must fail, and one marked `not-run` needs what tests lack.

An `output` block is the standard output of the block before it at 100 columns, or the error of an
`smtl error` block. A line of "…" stands for any lines.

SMTL_REWRITE_DOCS=1 writes what is printed and drawn into the manual. Read the diff, and its prose.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

import pytest
from click.testing import CliRunner

import smtl
from smtl.cli import main
from smtl.cli.shared import show_failure
from smtl.display.terminal import show
from tests.support import ROOT, public_data

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
ELISION = "…"
PUBLIC = "public-data"
IS_REWRITING = bool(os.environ.get("SMTL_REWRITE_DOCS"))


def lines_of(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def agrees(shown, printed):
    pattern = "".join(r"(.*\n)+" if line == ELISION else re.escape(line) + "\n" for line in shown)
    return bool(printed and re.fullmatch(pattern, "".join(f"{line}\n" for line in printed)))


def updated(shown, printed):
    """What was printed; if the block elides, the stretches that are most like those it shows."""
    if ELISION not in shown:
        return printed
    kept = set()
    for is_elided, lines in groupby(shown, ELISION.__eq__):
        if not is_elided:
            old = list(lines)
            spans = (range(i, min(i + len(old), len(printed))) for i in range(len(printed)))
            likeness = {
                span: SequenceMatcher(None, "".join(old), "".join(printed[i] for i in span)).ratio()
                for span in spans
            }
            kept.update(max(likeness, key=likeness.get, default=()))
    stretches = groupby(range(len(printed)), kept.__contains__)
    return [
        line
        for is_kept, places in stretches
        for line in ([printed[i] for i in places] if is_kept else [ELISION])
    ]


def run_shell(text, status):
    for line in text.replace("\\\n", "").splitlines():
        match shlex.split(line, comments=True):
            case ["cd", folder]:
                os.chdir(folder)
            case ["smtl", *arguments]:
                done = CliRunner().invoke(main.smtl, arguments, catch_exceptions=False)
                assert done.exit_code == status, done.output
                print(done.stdout, end="")
            case ["pytest" | "python" as program, *arguments]:
                module = ["-m", program] if program == "pytest" else []
                done = subprocess.run([sys.executable, *module, *arguments], timeout=900)
                assert done.returncode == status


def run_block(kind, text, session, namespace):
    match kind:
        case "smtl":
            for result in session.execute(text):
                show(result)
        case "smtl error":
            with pytest.raises(smtl.Error) as failure:
                session.run(text)
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(sys, "stderr", sys.stdout)
                show_failure(failure.value)
        case "python":
            exec(text, namespace)
        case "sh" | "sh error":
            run_shell(text, status=int(kind == "sh error"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_print_what_the_manual_shows(page, tmp_path, monkeypatch, capfd):
    text = page.read_text("utf-8")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=lambda *_: ["results"])
    starts_above = page.parent in (ROOT, ROOT / "docs" / "tutorials")
    monkeypatch.chdir(tmp_path if starts_above else tmp_path / "examples" / "data")
    monkeypatch.setenv("COLUMNS", "100")
    if f"cd {PUBLIC}" in text:
        Path(PUBLIC).symlink_to(public_data(".").resolve())
    session, namespace, printed = smtl.Session(), {}, []

    def visit(block):
        nonlocal printed
        kind, body = block.groups()
        if kind != "output":
            run_block(kind, body, session, namespace)
            printed = lines_of(capfd.readouterr().out)
        elif not agrees(shown := lines_of(body), printed):
            now = updated(shown, printed)
            assert printed, "the block before this output printed nothing"
            assert IS_REWRITING, "\n".join(["the manual is out of date; it now prints:", *now])
            return "\n".join(["```output", *now, "```"])
        return block[0]

    rewritten = BLOCK.sub(visit, text)
    if IS_REWRITING:
        page.write_text(rewritten, "utf-8")
        for picture in re.findall(r"\]\(([^)]*\.png)\)", text):
            if (drawn := Path(Path(picture).name)).exists():
                shutil.copy(drawn, page.parent / picture)


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [("a b c", True), ("a … c", True), ("… c", True), ("a b", False), ("a … b c", False)],
)
def test_only_an_elision_stands_for_lines(shown, is_right):
    assert agrees(shown.split(), ["a", "b", "c"]) == is_right


def test_rewriting_keeps_elisions():
    printed = ["head", "more", "right at 98%", "tail"]
    assert updated(["…", "right at 97%", "…"], printed) == ["…", "right at 98%", "…"]
