"""Reads the definitions of other `.smtl` files, and of the standard library."""

import os
from functools import cache
from pathlib import Path

from smtl.semantics.scope import Scope
from smtl.syntax import statements as s
from smtl.syntax.errors import Error, suggest
from smtl.syntax.expansion import Definition
from smtl.syntax.nodes import Label
from smtl.syntax.parser import parse_script, read_script

STANDARD_FOLDER = Path(__file__).parent / "std"
MAX_IMPORT_DEPTH = 100


def standard_names() -> list[str]:
    """The libraries that come with smtl, as `import` names them."""
    return sorted(f"std/{path.stem}" for path in STANDARD_FOLDER.glob("*.smtl"))


@cache
def standard(name: str) -> Scope:
    """The definitions of a library that ships with the package, such as `std/strategy`."""
    scope = Scope()
    import_into(scope, Label(name), Path())
    return scope


def locate(path: Label, folder: Path) -> Path:
    """The file that an import means: a standard library, or a path that starts at `folder`."""
    if path.text.startswith("std/"):
        name = path.text.removesuffix(".smtl")
        if name not in standard_names():
            hint = suggest(name, standard_names(), "libraries")
            raise Error(f"there is no library {name}", path.span, hint)
        return STANDARD_FOLDER / f"{name.removeprefix('std/')}.smtl"
    return folder / os.path.expanduser(with_suffix(path.text))  # noqa: PTH111 (Path may raise)


def with_suffix(path: str) -> str:
    """An import may leave off its file's `.smtl`."""
    return path if path.lower().endswith(".smtl") else f"{path}.smtl"


def import_into(scope: Scope, path: Label, folder: Path) -> list[Path]:
    """Adds a file's definitions to `scope`, all or none. Returns the files that were read."""
    read: dict[Path, Scope] = {}
    scope.add(*_read(path, folder, (), read).definitions())
    return list(read)


def definitions_in(path: Path | str) -> dict[str, Definition]:
    """The formulas, values and templates of a script with its imports, or of a `std/…` library."""
    scope, file = Scope(), locate(Label(Path(path).as_posix()), Path())
    for statement in parse_script(read_script(file), str(path)).statements:
        match statement.command:
            case s.Import(inner):
                import_into(scope, inner, file.parent)
            case s.Let(_, body) if not scope.is_domain(body):
                pass
            case command if isinstance(command, s.DEFINITIONS):
                scope.define(statement)
    return scope.formulas


def _read(path: Label, folder: Path, chain: tuple[Path, ...], read: dict[Path, Scope]) -> Scope:
    file = locate(path, folder)
    try:
        text = read_script(file)
    except Error as error:
        raise error.at(path.span) from None
    identity = file.resolve()
    if identity in chain:
        cycle = " imports ".join(f.name for f in (*chain[chain.index(identity) :], identity))
        raise Error(f"imports go round in a cycle: {cycle}", path.span, "move what they share out")
    if len(chain) >= MAX_IMPORT_DEPTH:
        raise Error(f"imports may nest {MAX_IMPORT_DEPTH} deep, which is the limit", path.span)
    if identity in read:
        return read[identity]
    # A scope of its own, so that the importer's names cannot change what it means.
    scope = Scope()
    name = path.text if file.parent == STANDARD_FOLDER else str(file)
    for statement in parse_script(text, name).statements:
        match command := statement.command:
            case s.Import(inner):
                scope.add(*_read(inner, file.parent, (*chain, identity), read).definitions())
            case _ if isinstance(command, s.DEFINITIONS):
                scope.define(statement)
            case _:
                raise Error(
                    f"an imported file holds definitions only, and this is `{command.keyword}`",
                    command.span,
                    "move it to the script that does the importing",
                )
    read[identity] = scope
    return scope
