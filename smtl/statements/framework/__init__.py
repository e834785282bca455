"""What all statements share. The names here are those that a statement's module is written with."""

from smtl.display.result import Display, Result
from smtl.semantics.binder import Binder
from smtl.semantics.options import Options
from smtl.statements.framework.description import Description
from smtl.statements.framework.workspace import Workspace

__all__ = ["Binder", "Description", "Display", "Options", "Result", "Workspace"]
