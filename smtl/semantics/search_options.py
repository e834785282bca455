"""The options that searches share. Each means the same in every statement that takes it."""

from dataclasses import replace

from smtl.semantics import options as o
from smtl.semantics.options import CUTS, SEED, Setting
from smtl.syntax import nodes as n
from smtl.syntax import statements as s

_FEWEST_PERMUTATIONS = 19  # with fewer, no p-value can reach 0.05
_ANY_PERMUTATIONS = o.whole(
    "permutations",
    "how many permutations of the labels give `p_value`; 0 skips the test",
    1000,
    most=100_000,
)


def _permutations(node: n.Node) -> int | None:
    count = _ANY_PERMUTATIONS.read(node)
    return None if count and count < _FEWEST_PERMUTATIONS else count


PERMUTATIONS = replace(
    _ANY_PERMUTATIONS,
    read=_permutations,
    wanted=f"0 or at least {_FEWEST_PERMUTATIONS}, so that p_value can reach 0.05, up to 100,000",
)
HORIZON = o.whole("horizon", "cut each trace to this many steps", None, least=1)
WITHIN = o.column("within", "compare only traces with the same value of this, such as the task")
ACTIONS = o.domain("actions", 'what the agent does (features("action*"))')
CONDITIONS = o.domain("conditions", "what it may act on or bring about (all other features)")
IGNORE = o.domain("ignore", 'columns to leave out of both, such as leaks: features("GLOB")')

TACTIC_OPTIONS = (ACTIONS, CONDITIONS, IGNORE)
TEST_OPTIONS = (PERMUTATIONS, HORIZON, WITHIN, CUTS, SEED)


def holdout(default: float) -> Setting[float]:
    """The one option `holdout`. Statements differ only in how much they hold out unasked."""
    about = "the share of the traces kept out of the search, to test what it finds; 0 for none"
    share = o.number("holdout", about, default, most=1, may_be_zero=True)

    def read(node: n.Node) -> float | None:
        return None if (value := share.read(node)) == 1 else value

    return replace(share, read=read, wanted="a share from 0 and below 1")


def count_of(top: s.Top | None, default: int) -> int | None:
    """How many rows a bound `top` asks for: None for `top all`."""
    if top is None or top.count is None:
        return None if top else default
    return min(int(top.count.value), 10**9)
