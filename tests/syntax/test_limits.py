import copy
import pickle

import pytest

from smtl.syntax import (
    Error,
    english,
    expand,
    format_script,
    from_json,
    negation_normal_form,
    parse,
    parse_script,
    reach,
    to_json,
)
from smtl.syntax.dialects import to_dialect

NESTINGS = {
    "prefixes": lambda depth: "X " * depth + "a",
    "windows": lambda depth: "F[0,1](" * depth + "a" + ")" * depth,
    "parentheses": lambda depth: "(" * depth + "a" + ")" * depth,
    "to the right": lambda depth: "a -> " * depth + "a",
    "to the left": lambda depth: "x + " * (depth - 1) + "x > 0",
    "chains": lambda depth: "".join(f"a {'&|'[i % 2]} (" for i in range(depth)) + "a" + ")" * depth,
    "calls": lambda depth: "prev(" * depth + "a" + ")" * depth,
    "aggregates": lambda depth: "count(" * depth + "a" + ")" * depth,
    "quantifiers": lambda depth: "forall v in x: " * depth + "v",
    "powers": lambda depth: "x ^ " * depth + "x",
    "cases": lambda depth: 'case { "a": ' * depth + "a" + " }" * depth,
}


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
def test_a_tree_200_deep_works_everywhere(nested):
    tree = parse(nested(200))
    assert parse(str(tree)) == tree
    assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == tree
    assert from_json(to_json(tree, indent=1)) == tree
    assert repr(tree).startswith(type(tree).__name__)
    assert expand(tree) is tree
    assert negation_normal_form(tree).size >= 1 <= reach(tree).ahead + 1
    assert to_dialect(tree, "latex")
    assert english(tree).endswith(".")
    assert parse_script(format_script(f"check {tree} on s")).statements[0].command.queries == (
        tree,
    )


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
@pytest.mark.parametrize("depth", [201, 100_000])
def test_deeper_is_refused(nested, depth):
    with pytest.raises(Error, match="nested more than 200 deep, which is the limit"):
        parse(nested(depth))


@pytest.mark.parametrize("connective", ["&", "or"])
def test_a_long_chain_is_not_nesting(connective):
    tree = parse(f" {connective} ".join(["a"] * 10_000))
    assert (len(tree.operands), tree.depth) == (10_000, 1)


def test_a_chain_of_a_million_is_refused():
    with pytest.raises(Error, match="1,000,000 nodes, which is the limit"):
        parse("a&" * 1_000_000 + "a")


@pytest.mark.parametrize("filler", ["&", "é"])
def test_a_script_may_be_10_megabytes(filler):
    count = (10**7 - len("report #")) // len(filler.encode())
    assert len(parse_script("report #" + filler * count).statements) == 1
    with pytest.raises(Error, match="10 MB long, which is the limit"):
        parse_script("report #" + filler * (count + 1))


@pytest.mark.parametrize("number", ["1" * 401, "1e401", "1e-" + "9" * 5000])
def test_a_number_may_have_400_digits(number):
    with pytest.raises(Error, match="400 digits, which is the limit"):
        parse(f"x > {number}")
