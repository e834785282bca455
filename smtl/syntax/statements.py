"""The immutable tree of a script: statements, and the expressions that name sets and domains."""

from dataclasses import field
from typing import ClassVar

from smtl.syntax.nodes import Branch, Expr, Label, Name, Node, Number


class Option(Node):
    """`name = value`, after `with` or as an argument."""

    name: Name
    value: Node


class Apply(Node):
    """A function of sets or domains, such as `sample(runs, 100)` or `features("*")`."""

    name: str
    arguments: tuple[Node, ...]


class Where(Node):
    """The part of a set that satisfies a condition."""

    source: Node
    condition: Expr


class Except(Node):
    """A set or a domain, less another."""

    source: Node
    removed: Node


class Index(Node):
    """One group of a set that was split or clustered."""

    source: Node
    key: Expr


class Binding(Node):
    """A parameter, and the domain that it ranges over."""

    name: Name
    domain: Node | None = None


class Top(Node):
    """How many rows to keep: in all, or for each value of a parameter."""

    count: Number | None  # None for `top all`
    per: Name | None = None


class Statement(Node):
    """A command with its `with` and `into`. `doc` is the comment on the lines just above it."""

    form: ClassVar[str] = "{command}[ with {options}][ into {into}]"
    command: "Command"
    options: tuple[Option, ...] = ()
    into: Label | None = None
    doc: str = field(default="", kw_only=True)


class Script(Node):
    """Statements in the order in which they run."""

    statements: tuple[Statement, ...]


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
        super().__init_subclass__()


class Import(Command):
    form = "import {path}"
    path: Label


class DefineFormula(Command):
    form = "formula {name} = {body}"
    name: Name
    body: Expr


class DefineValue(Command):
    form = "value {name} = {body}"
    name: Name
    body: Expr


class DefineTemplate(Command):
    form = "template {name}({parameters}) = {body}"
    name: Name
    parameters: tuple[Binding, ...]
    body: Expr


class DefineMilestones(Command):
    form = "milestones {name} = {{ {branches} }}"
    name: Name
    branches: tuple[Branch, ...]


class Let(Command):
    form = "let {name} = {body}"
    name: Name
    body: Node


class Load(Command):
    form = "load {path} as {name}"
    path: Label
    name: Name


class Describe(Command):
    form = "describe {subject}"
    subject: Node


class Check(Command):
    form = "check {queries} on {subject}[ against {baseline}][ per {unit}]"
    queries: tuple[Expr, ...]
    subject: Node
    unit: str | None = None  # trace or step
    baseline: Node | None = None


class Assert(Command):
    form = "assert {formula} on {subject}[ against {baseline}]"
    formula: Expr
    subject: Node
    baseline: Node | None = None


class Explain(Command):
    form = "explain {formula} on {subject}[ trace {trace}]"
    formula: Expr
    subject: Node
    trace: Expr | None = None


class ExplainRow(Command):
    """Explains a row of the last table. Rows count from 1."""

    form = "explain {row}[ trace {trace}]"
    row: Number
    trace: Expr | None = None


class Find(Command):
    form = "find {formula} on {subject}[ top {top}]"
    formula: Expr
    subject: Node
    top: Top | None = None


class Show(Command):
    form = "show {subject} trace {trace}"
    subject: Node
    trace: Expr


class Measure(Command):
    form = "measure {values} on {subject}[ per {unit}]"
    values: tuple[Expr, ...]
    subject: Node
    unit: str | None = None


class Split(Command):
    form = "split {subject} by {value} as {name}"
    subject: Node
    value: Expr
    name: Name


class Cluster(Command):
    form = "cluster {subject}[ by {embeddings}] as {name}"
    subject: Node
    embeddings: tuple[Node, ...]
    name: Name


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


class Rules(Command):
    form = "rules on {subject}[ as {name}]"
    subject: Node
    name: Name | None = None


class Diff(Command):
    """`subject` is the new agent, and `baseline` the old."""

    form = "diff {subject} against {baseline}"
    subject: Node
    baseline: Node


class Why(Command):
    form = "why {formula} on {subject}"
    formula: Expr
    subject: Node


class Strategies(Command):
    form = "strategies on {subject}[ against {baseline}][ top {top}]"
    subject: Node
    baseline: Node | None = None
    top: Top | None = None


class Chains(Command):
    form = "chains on {subject}[ against {baseline}][ top {top}]"
    subject: Node
    baseline: Node | None = None
    top: Top | None = None


class Learn(Command):
    form = "learn[ from {domain}] on {subject} against {baseline}[ top {top}]"
    domain: Node | None
    subject: Node
    baseline: Node
    top: Top | None = None


class Predict(Command):
    form = "predict {target} on {subject} from {domain}"
    target: Expr
    subject: Node
    domain: Node


class Occupancy(Command):
    form = "occupancy on {subject}"
    subject: Node


class Report(Command):
    form = "report"


FORMULA_DEFINITIONS = (DefineFormula, DefineValue, DefineTemplate, DefineMilestones)
DEFINITIONS = (Import, *FORMULA_DEFINITIONS, Let)
