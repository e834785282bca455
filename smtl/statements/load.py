"""`load "PATH or glob" as NAME`."""

from smtl.feedback import notice
from smtl.semantics import options as o
from smtl.semantics.binder import SetShape
from smtl.semantics.options import Takes
from smtl.statements.framework import Binder, Description, Options, Result, Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.traces.choices import CHOICES, check_options

LABELS = o.text("labels", "a file with a row of facts for each trace", Takes.FILE)
# Each goes by its name to `smtl.load`, and is an option of every command that loads a file.
OPTIONS = (
    o.words("trace", "the column, or columns, that hold each trace's id", Takes.COLUMNS),
    o.text("step", "the column that orders the rows of a trace", Takes.COLUMN),
    o.text("time", "the clock: a column of seconds or of dates", Takes.COLUMN),
    o.words("end", "the flag, or flags, set on the last row of a trace", Takes.COLUMNS),
    o.choice(
        "recurring",
        "whether an id that comes again is the same trace or a new one",
        CHOICES["recurring"],
        None,
    ),
    o.choice(
        "observed",
        "whether a row's state is from before or after its action",
        CHOICES["observed"],
        None,
    ),
    o.words(
        "unmoved",
        "in a log observed after: actions and rewards that have other names",
        Takes.COLUMNS,
    ),
    LABELS,
    o.text("key", "the column of the labels that names the trace", Takes.COLUMN),
    o.new_names("rename", "new names for columns, each as OLD = NEW"),
    o.text("format", "the reader to use, where the file's ending does not say"),
    o.text("members", "a glob that chooses among the files of an archive"),
    o.text("steps", "the field of a JSON run that holds its list of steps"),
    o.text("sheet", "the sheet of a workbook"),
    o.text("encoding", 'how text is encoded, if not as Unicode: "cp1252", say'),
    o.text("separator", "the character between fields"),
    o.whole(
        "header",
        "the line that holds the names of the columns, or 0 if none does",
        None,
        most=10**6,
    ),
    o.choice("decimal", "the mark before decimals", CHOICES["decimal"], None),
    o.choice(
        "dates",
        "how to read 01/02/2024, or whether 45365.5 is a spreadsheet's date",
        CHOICES["dates"],
        None,
    ),
    o.words("missing", "words that stand for a missing value"),
    o.words("text", "columns to keep as labels, whatever they look like", Takes.COLUMNS),
    o.flag("stream", "whether to read Parquet files from disk in parts (if they are large)", None),
)


def bind(command: s.Load, options: Options, binder: Binder) -> None:
    binder.name_set(command.name, SetShape(source=command))
    check_options(options.given())


def run(command: s.Load, options: Options, workspace: Workspace) -> Result:
    from smtl.display.sentences.sets import on_loading
    from smtl.traces.loading import load
    from smtl.traces.sets import TraceSet

    # The glob is expanded apart from the folder, which may have a `[` in its name.
    traces = load(command.path.text, folder=workspace.folder, **options.given())
    workspace.name_set(command.name, TraceSet(traces))
    notice(f"{command.name}: {on_loading(traces)}")
    return Result()


def _reads(command: s.Load, options: Options) -> list[n.Label]:
    if (labels := options[LABELS]) is None:
        return [command.path]
    return [command.path, n.Label(labels, span=options.node(LABELS).span)]


STATEMENT = Description(
    usage='load "PATH or glob" as NAME',
    summary="Reads traces: a table with a row for each step.",
    example='load "agent.csv" as agent with trace = "episode"',
    options=OPTIONS,
    bind=bind,
    run=run,
    suffixes=(),
    reads=_reads,
)
