"""The immutable tree of a script: statements, and the expressions that name sets and domains."""

from dataclasses import dataclass, field
from typing import ClassVar

from smtl.syntax.nodes import Branch, Expr, Label, Name, Node, Number


@dataclass(frozen=True, eq=False, repr=False)
class Option(Node):
    """`name = value`, after `with` or as an argument."""

    name: Name
    value: Node


@dataclass(frozen=True, eq=False, repr=False)
class Apply(Node):
    """A function of sets or domains, such as `sample(runs, 100)` or `features("*")`."""

    name: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Where(Node):
    """The part of a set that satisfies a condition."""

    source: Node
    condition: Expr


@dataclass(frozen=True, eq=False, repr=False)
class Except(Node):
    """A set or a domain, less another."""

    source: Node
    removed: Node


@dataclass(frozen=True, eq=False, repr=False)
class Index(Node):
    """One group of a set that was split or clustered."""

    source: Node
    key: Expr


@dataclass(frozen=True, eq=False, repr=False)
class Binding(Node):
    """A parameter, and the domain that it ranges over."""

    name: Name
    domain: Node | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Top(Node):
    """How many rows to keep: in all, or for each value of a parameter."""

    count: Number | None  # None for `top all`
    per: Name | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Statement(Node):
    """A command with its `with` and `into`. `doc` is the comment on the lines just above it."""

    form: ClassVar[str] = "{command}[ with {options}][ into {into}]"
    command: "Command"
    options: tuple[Option, ...] = ()
    into: Label | None = None
    doc: str = field(default="", kw_only=True)


@dataclass(frozen=True, eq=False, repr=False)
class Script(Node):
    """Statements in the order in which they run."""

    statements: tuple[Statement, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Command(Node):
    """A statement without its options.

    `form` says how it is written, with clauses that may be absent in brackets. The parser fills the
    fields in that order, and the printer writes them so.
    """

    form: ClassVar[str]
    keyword: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.keyword = cls.form.replace("[", " ").split()[0]
        cls.__doc__ = cls.__doc__ or cls.form  # or `dataclass` would make one, which is slow


@dataclass(frozen=True, eq=False, repr=False)
class Import(Command):
    form = "import {path}"
    path: Label


@dataclass(frozen=True, eq=False, repr=False)
class DefineFormula(Command):
    form = "formula {name} = {body}"
    name: Name
    body: Expr


@dataclass(frozen=True, eq=False, repr=False)
class DefineValue(Command):
    form = "value {name} = {body}"
    name: Name
    body: Expr


@dataclass(frozen=True, eq=False, repr=False)
class DefineTemplate(Command):
    form = "template {name}({parameters}) = {body}"
    name: Name
    parameters: tuple[Binding, ...]
    body: Expr


@dataclass(frozen=True, eq=False, repr=False)
class DefineMilestones(Command):
    form = "milestones {name} = {{ {branches} }}"
    name: Name
    branches: tuple[Branch, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Let(Command):
    form = "let {name} = {body}"
    name: Name
    body: Node


@dataclass(frozen=True, eq=False, repr=False)
class Load(Command):
    form = "load {path} as {name}"
    path: Label
    name: Name


@dataclass(frozen=True, eq=False, repr=False)
class Describe(Command):
    form = "describe {subject}"
    subject: Node


@dataclass(frozen=True, eq=False, repr=False)
class Check(Command):
    form = "check {queries} on {subject}[ against {baseline}][ per {unit}]"
    queries: tuple[Expr, ...]
    subject: Node
    unit: str | None = None  # trace or step
    baseline: Node | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Assert(Command):
    form = "assert {formula} on {subject}[ against {baseline}]"
    formula: Expr
    subject: Node
    baseline: Node | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Explain(Command):
    form = "explain {formula} on {subject}[ trace {trace}]"
    formula: Expr
    subject: Node
    trace: Expr | None = None


@dataclass(frozen=True, eq=False, repr=False)
class ExplainRow(Command):
    """Explains a row of the last table. Rows count from 1."""

    form = "explain {row}[ trace {trace}]"
    row: Number
    trace: Expr | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Find(Command):
    form = "find {formula} on {subject}[ top {top}]"
    formula: Expr
    subject: Node
    top: Top | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Show(Command):
    form = "show {subject} trace {trace}"
    subject: Node
    trace: Expr


@dataclass(frozen=True, eq=False, repr=False)
class Measure(Command):
    form = "measure {values} on {subject}[ per {unit}]"
    values: tuple[Expr, ...]
    subject: Node
    unit: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Split(Command):
    form = "split {subject} by {value} as {name}"
    subject: Node
    value: Expr
    name: Name


@dataclass(frozen=True, eq=False, repr=False)
class Cluster(Command):
    form = "cluster {subject}[ by {embeddings}] as {name}"
    subject: Node
    embeddings: tuple[Node, ...]
    name: Name


@dataclass(frozen=True, eq=False, repr=False)
class Infer(Command):
    form = (
        "infer {queries}[ for {bindings}] on {subject}[ against {baseline}][ per {unit}]"
        "[ having {having}][ top {top}]"
    )
    queries: tuple[Expr, ...]
    bindings: tuple[Binding, ...]
    subject: Node
    baseline: Node | None = None
    unit: str | None = None
    having: Expr | None = None
    top: Top | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Command):
    form = "rules on {subject}[ as {name}]"
    subject: Node
    name: Name | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Diff(Command):
    """`subject` is the new agent, and `baseline` the old."""

    form = "diff {subject} against {baseline}"
    subject: Node
    baseline: Node


@dataclass(frozen=True, eq=False, repr=False)
class Why(Command):
    form = "why {formula} on {subject}"
    formula: Expr
    subject: Node


@dataclass(frozen=True, eq=False, repr=False)
class Strategies(Command):
    form = "strategies on {subject}[ against {baseline}][ top {top}]"
    subject: Node
    baseline: Node | None = None
    top: Top | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Chains(Command):
    form = "chains on {subject}[ against {baseline}][ top {top}]"
    subject: Node
    baseline: Node | None = None
    top: Top | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Learn(Command):
    form = "learn[ from {domain}] on {subject} against {baseline}[ top {top}]"
    domain: Node | None
    subject: Node
    baseline: Node
    top: Top | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Predict(Command):
    form = "predict {target} on {subject} from {domain}"
    target: Expr
    subject: Node
    domain: Node


@dataclass(frozen=True, eq=False, repr=False)
class Occupancy(Command):
    form = "occupancy on {subject}"
    subject: Node


@dataclass(frozen=True, eq=False, repr=False)
class Report(Command):
    form = "report"


FORMULA_DEFINITIONS = (DefineFormula, DefineValue, DefineTemplate, DefineMilestones)
DEFINITIONS = (Import, *FORMULA_DEFINITIONS, Let)
