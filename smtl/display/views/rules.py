"""A decision list as a numbered table that fits the screen."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from smtl.analysis.search.rules.actions import Amount
from smtl.analysis.search.rules.policy import Policies, Policy, PolicyRule
from smtl.display.result import Result
from smtl.display.sentences import rules as sentences
from smtl.display.sentences.figures import percent
from smtl.display.views.layout import plain, prose, trimmed
from smtl.semantics.domains import columns_of
from smtl.syntax.errors import abridged

_MOST_SUMMARISED = 12
_LOGGED = 0.0005  # of an amount's deviation; so little is the rounding of its log


def view(result: Result[Policies], width: int) -> RenderableType:
    """Several lists each come under their own sentences."""
    found = result.details
    if len(found.lists) == 1:
        return Group(*trimmed(list_table(found.lists[0], found), width))
    return Group(*[part for policy in found.lists for part in _told(policy, found, width)][1:])


def _told(policy: Policy, found: Policies, width: int) -> Iterator[RenderableType]:
    yield Text()
    for sentence in sentences.headline(policy, found):
        yield from prose(sentence, width, "bold")
    yield from trimmed(list_table(policy, found), width)


def list_table(policy: Policy, found: Policies) -> Table:
    """The first rule that fits gives the action."""
    is_amount = isinstance(policy.action, Amount)
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column("", justify="right", style="dim")
    table.add_column("When", overflow="fold")
    table.add_column(plain(policy.action.values[0]) if is_amount else "It does", overflow="fold")
    table.add_column("Steps", justify="right", no_wrap=True)
    table.add_column("Off by" if is_amount else "Right", justify="right", no_wrap=True)
    for number, rule in enumerate(policy.rules, 1):
        table.add_row(
            str(number),
            plain(sentences.when(policy, rule, found.question)),
            plain(sentences.does(policy, rule), "cyan"),
            percent(rule.share),
            _how_right(policy, rule),
        )
    return table


def _how_right(policy: Policy, rule: PolicyRule) -> str:
    """For an amount, the root of the mean squared error."""
    if rule.right is None:
        return ""
    if isinstance(policy.action, Amount):
        miss = max(0, 1 - rule.right) ** 0.5
        return f"{float(f'{miss * policy.deviation:.2g}'):g}" if miss > _LOGGED else "0"
    return percent(rule.right)


def summary_table(found: Policies) -> Table:
    """A line for each of the first lists: how good it is, and what it reads."""
    table = Table(
        "Action", "Rules", "Score", "Reads", box=None, pad_edge=False, header_style="bold"
    )
    for policy in found.lists[:_MOST_SUMMARISED]:
        parts = (part for rule in policy.rules for part in (rule.condition, *rule.gives))
        table.add_row(
            plain(policy.action.values[0]),
            str(len(policy.rules)),
            f"{policy.score:.2f}",
            plain(abridged(columns_of(*parts), 4) or "nothing"),
        )
    if more := max(0, len(found.lists) - _MOST_SUMMARISED):
        table.add_row(f"and {more:,} more")
    return table
