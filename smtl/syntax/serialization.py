"""Trees as JSON, for programs in other languages. The node classes define the format."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import UNITS
from smtl.syntax.errors import Error, suggest
from smtl.syntax.limits import MAX_JSON_BYTES
from smtl.syntax.operators import Operator
from smtl.syntax.parser import parse, parse_script
from smtl.syntax.printer import number_text
from smtl.syntax.traversal import fold, too_deep, walk, within_limits

VERSIONS = (1, 2)

_NUMBER = r"^(inf|-?[0-9]+(\.[0-9]+)?(e-?[0-9]{1,3})?)$"
_CHOICES: dict[tuple[type, str], list[str]] = {
    (n.Arithmetic, "op"): ["+", "-", "*", "/", "^"],
    (n.Quantifier, "op"): ["forall", "exists"],
    (n.Duration, "unit"): list(UNITS),
    (n.Compare, "op"): ["=", "!=", "<", "<=", ">", ">="],
    **{
        (kind, "op"): [operator.value for operator in Operator if operator.shape is kind.shape]
        for kind in (n.Shift, n.Window, n.Until)
    },
    **{(kind, "unit"): ["trace", "step"] for kind in (s.Check, s.Infer, s.Measure)},
}
# Written only where they are set.
_OPTIONAL: dict[type, dict[str, Any]] = {
    n.Name: {"quoted": bool},
    n.Duration: {"unit": str},
    n.Call: {"bounds": n.Bounds},
    s.Statement: {"doc": str},
    s.Check: {"baseline": n.Node},
    s.Assert: {"baseline": n.Node},
}
_ABSTRACT = (n.Node, n.Expr, n.Chain, n.Temporal, s.Command)


def to_json(tree: n.Expr | s.Script, *, spans: bool = False, indent: int | None = None) -> str:
    """`spans` adds to each node its start and end in the source, in Unicode code points."""

    def encode(node: n.Node, children: list[Any]) -> dict[str, Any]:
        if isinstance(node, n.Parameter):
            raise Error(f"the parameter {node} has no value", node.span, "substitute one first")
        kind: Any = type(node)
        parts = (number_text(p) if isinstance(p, Decimal) else p for p in node.parts_with(children))
        values = vars(node) | dict(zip(kind.__match_args__, parts, strict=True))
        fields = {"type": kind.__name__, **{name: values[name] for name in _fields(kind)}}
        fields |= {name: values[name] for name in _OPTIONAL.get(kind, ()) if values[name]}
        if spans and node.span:
            fields["span"] = [node.span.start, node.span.end]
        return fields

    version = 2 if any(map(_needs_version_2, walk(tree))) else 1
    return json.dumps({"version": version, "tree": fold(tree, encode)}, indent=indent)


def from_json(text: str | bytes) -> n.Expr | s.Script:
    """The tree of a document. It is one that the parser could have made, but has no spans."""
    if len(text) > MAX_JSON_BYTES:
        raise Error(f"a tree may be {MAX_JSON_BYTES // 10**6} MB of JSON, which is the limit")
    try:
        document = json.loads(text)
    except ValueError as error:
        raise Error(f"this is not JSON: {error}") from None
    except RecursionError:
        raise too_deep() from None
    if not isinstance(document, dict) or set(document) != {"version", "tree"}:
        raise Error('a tree in JSON is an object with "version" and "tree", and nothing else')
    if document["version"] not in VERSIONS or document["version"] is True:
        raise Error(f"this tree has version {document['version']!r:.20}, and only 1 and 2 are read")
    tree = _decode(document["tree"])
    if not isinstance(tree, n.Expr | s.Script):
        raise Error(f"a tree is a formula or a Script, and this is a {type(tree).__name__}")
    # Types alone allow what the grammar does not, such as a range outside braces.
    reread = (parse if isinstance(tree, n.Expr) else parse_script)(str(tree), "<tree as text>")
    if reread != tree:
        raise Error(f"no text parses to this tree; the nearest is {str(reread)[:200]}")
    return tree


def json_schema() -> dict[str, Any]:
    """The JSON Schema of what `to_json` writes."""
    kinds = _kinds()
    unions = {
        base.__name__: {
            "type": "object",
            "required": ["type"],
            "properties": {"type": {"enum": (names := _names_under(base))}},
            "allOf": [
                {"if": {"properties": {"type": {"const": name}}}, "then": _reference(name)}
                for name in names
            ],
        }
        for base in (n.Node, n.Expr, s.Command)
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "An SMTL formula or script",
        "type": "object",
        "required": ["version", "tree"],
        "additionalProperties": False,
        "properties": {
            "version": {"enum": list(VERSIONS)},
            "tree": {"anyOf": [_reference("Expr"), _reference("Script")]},
        },
        "$defs": unions | {name: _node_schema(kind) for name, kind in kinds.items()},
    }


def _needs_version_2(node: n.Node) -> bool:
    """Whether a reader of version 1 could misread this node, by passing over what it does not know.

    An unknown type of node or function is one that it must refuse in any case.
    """
    match node:
        case n.Call(bounds=added) | s.Check(baseline=added) | s.Assert(baseline=added):
            return added is not None
        case n.Branch(label):
            return not isinstance(label, n.Label)
        case n.Arithmetic(op):
            return op == "^"
    return False


def _decode(root: Any) -> n.Node:
    objects = [root]
    for data in objects:
        if not isinstance(data, dict):
            raise Error(f"a node is an object, and {json.dumps(data)[:40]} is not")
        for name, value in data.items():
            if name != "span" and isinstance(value, dict | list):
                objects += value if isinstance(value, list) else [value]
    nodes: dict[int, n.Node] = {}
    for data in reversed(objects):
        nodes[id(data)] = _node(data, nodes)
    return nodes[id(root)]


def _node(data: dict[str, Any], nodes: dict[int, n.Node]) -> n.Node:
    name = str(data.get("type"))[:60]
    if (kind := _kinds().get(name)) is None:
        raise Error(f"there is no type of node {name}", hint=suggest(name, _kinds(), "types"))
    hints = _fields(kind) | _OPTIONAL.get(kind, {})
    if absent := [field for field in _fields(kind) if field not in data]:
        raise Error(f'a {name} needs "{absent[0]}"')
    if extra := [field for field in data if field not in (*hints, "type", "span")]:
        raise Error(f'a {name} has no "{extra[0][:60]}"', hint=suggest(extra[0], hints, "fields"))
    values = {}
    for field in hints.keys() & data.keys():
        hint, value = hints[field], data[field]
        if isinstance(value, dict):
            value = nodes[id(value)]
        elif isinstance(value, list):
            value = tuple(nodes[id(item)] for item in value)
        elif hint is Decimal and isinstance(value, str) and re.fullmatch(_NUMBER, value):
            value = Decimal(value)
        if not _fits(value, hint) or value not in (*_CHOICES.get((kind, field), [value]), None):
            wanted = json.dumps(_field_schema(kind, field, hint))
            raise Error(f'the "{field}" of a {name} is wrong', hint=f"its schema is {wanted}")
        values[field] = value
    node = kind(**values)
    if isinstance(node, n.Bounds) and (bool(node.low) != bool(node.high) or node.size == 1):
        raise Error('Bounds need both "low" and "high", or else a "rate" alone')
    return node if isinstance(node, s.Script | s.Statement | s.Command) else within_limits(node)


def _fits(value: Any, hint: Any) -> bool:
    if get_origin(hint) is tuple:
        return isinstance(value, tuple) and all(isinstance(v, get_args(hint)[0]) for v in value)
    return isinstance(value, hint)


@cache
def _kinds() -> dict[str, Any]:
    def under(base: type[n.Node]) -> Iterator[type[n.Node]]:
        for kind in base.__subclasses__():
            yield kind
            yield from under(kind)

    ours = (kind for kind in under(n.Node) if kind.__module__ in (n.__name__, s.__name__))
    return {kind.__name__: kind for kind in ours if kind not in (*_ABSTRACT, n.Parameter)}


@cache
def _fields(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {
        name: hints[name] for name in kind.__match_args__ if name not in _OPTIONAL.get(kind, ())
    }


def _names_under(base: type) -> list[str]:
    return [name for name, kind in _kinds().items() if issubclass(kind, base)]


def _reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{name}"}


def _node_schema(kind: Any) -> dict[str, Any]:
    hints = _fields(kind) | _OPTIONAL.get(kind, {})
    span = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}
    fields = {field: _field_schema(kind, field, hint) for field, hint in hints.items()}
    return {
        "type": "object",
        "required": ["type", *_fields(kind)],
        "additionalProperties": False,
        "properties": {"type": {"const": kind.__name__}, **fields, "span": span},
    }


def _field_schema(kind: type, field: str, hint: Any) -> dict[str, Any]:
    if isinstance(hint, UnionType):
        return {"anyOf": [_field_schema(kind, field, choice) for choice in get_args(hint)]}
    if get_origin(hint) is tuple:
        return {"type": "array", "items": _reference(get_args(hint)[0].__name__)}
    if hint is str and (kind, field) in _CHOICES:
        return {"enum": _CHOICES[kind, field]}
    if hint is Decimal:
        return {"type": "string", "pattern": _NUMBER}
    plain = {str: "string", bool: "boolean", NoneType: "null"}
    return {"type": plain[hint]} if hint in plain else _reference(hint.__name__)
