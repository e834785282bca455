"""The `smtl` command."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module

import click

from smtl import __version__
from smtl.cli import commands
from smtl.cli.opening import converse, with_files
from smtl.cli.plugins import PluginGroup
from smtl.cli.shared import format_option, scheduler_option, show_failure, threads_option

_TAKE_MANY_FILES = ("extract", "fmt", "lint")


def _own_commands() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(commands.__path__)]


class Commands(PluginGroup):
    """The modules of `commands`, and what other packages add, such as the extractors' demo."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*_own_commands(), *super().list_commands(ctx)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _own_commands():
            return super().get_command(ctx, cmd_name)
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        is_path = os.path.lexists(args[0]) or any(sign in args[0] for sign in "./*")
        if is_path and args[0] not in self.list_commands(ctx):
            return "", with_files, args
        return super().resolve_command(ctx, args)


@click.command(
    cls=Commands,
    entry_group="smtl.commands",
    invoke_without_command=True,
    subcommand_metavar="[FILE... | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
@format_option
@threads_option
@scheduler_option
@click.pass_context
def smtl(context: click.Context, format: str) -> None:
    """Ask what an agent does, in soft metric temporal logic.

    With no command this opens a prompt, or runs piped input. Each FILE is loaded first.
    """
    if context.invoked_subcommand is None:
        converse(format)


def main() -> None:
    """The entry point. To free every module at exit would add a twentieth to a short run."""
    has_succeeded = False
    atexit.register(lambda: has_succeeded and os._exit(0))  # registered first, it runs last
    _put_off_collecting()
    try:
        invoke()
    except SystemExit as leaving:
        has_succeeded = not leaving.code
        raise


def invoke() -> None:
    """Runs the command, and exits with its status once the output is written."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # labels may be in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # On Windows click expands globs, even in quotes. For traces a glob must stay whole: one set.
    expands = any(word in _TAKE_MANY_FILES for word in sys.argv[1:2])
    try:
        try:
            sys.exit(
                smtl.main(prog_name="smtl", standalone_mode=False, windows_expand_args=expands)
            )
        finally:
            if not sys.stdout.closed:  # the language server closes it
                sys.stdout.flush()  # here, where a full disk can still be reported
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    except BrokenPipeError:
        _drop_output()
        sys.exit(141)
    except OSError as error:
        _drop_output()
        with suppress(OSError):  # standard error may be on the same disk
            cause = error.filename or "cannot write the output"
            print(f"error: {cause}: {error.strerror or error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        # Imported late, so that `--help` needs no parser.
        from smtl.statements.framework.failure import AssertionFailed
        from smtl.syntax.errors import Error

        if not isinstance(error, Error):
            raise
        show_failure(error)
        sys.exit(1 if isinstance(error, AssertionFailed) else 2)


def _put_off_collecting() -> None:
    """Imports make some 170,000 objects and no garbage, and searching them slows a short run.

    So the first collection waits until they are all made, and then passes them to the oldest
    generation unsearched. Later ones come sooner, as a cycle may hold large arrays.
    """

    def resume(phase: str, info: dict[str, int]) -> None:
        gc.freeze()
        gc.unfreeze()
        gc.set_threshold(50_000)
        gc.callbacks.remove(resume)

    gc.set_threshold(250_000)
    gc.callbacks.append(resume)
    atexit.register(gc.freeze)


def _drop_output() -> None:
    """Or the interpreter's last flush fails too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
