"""What the commands `strategies`, `diff` and `why` share: the options that say what is what."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from smtl.cli.jobs import features
from smtl.cli.shared import format_option, report_option, scheduler_option, threads_option

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--actions",
        metavar="GLOB",
        multiple=True,
        help="The action columns, if no usual name tells.",
    ),
    click.option("--ignore", metavar="GLOB", multiple=True, help="Columns to leave out."),
    click.option(
        "--within", metavar="COLUMN", help="Compare only traces that agree in this column."
    ),
    click.option("--seed", metavar="N", type=click.IntRange(0), help="For all that is random."),
    format_option,
    report_option,
    threads_option,
    scheduler_option,
)


def question_options(function: F) -> F:
    """Gives a job's function `actions`, `ignore`, `within` and `seed`."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def settings_of(
    actions: tuple[str, ...], ignore: tuple[str, ...], within: str | None, seed: int | None
) -> dict[str, object]:
    """Those options as a statement has them."""
    from smtl.syntax.words import quote

    return {
        "actions": features(actions),
        "ignore": features(ignore),
        "within": within and quote(within),
        "seed": seed,
    }
