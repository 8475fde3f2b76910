"""What a task gives back, as every face shows it. Paths are relative to the root, and lines count from 1."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

Status = Literal["completed", "partial", "failed", "cancelled"]
State = Literal["queued", "running", Status]
Severity = Literal["error", "warning", "info"]
Category = Literal["bug", "security", "performance", "maintainability", "convention"]
Origin = Literal["model", "check", "tool", "test"]
Size = Literal["small", "medium", "large"]
Question = Literal["references", "callers", "callees", "implementations", "impact"]
EntryKind = Literal["route", "command", "job", "program"]

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
QUESTIONS: tuple[Question, ...] = get_args(Question)

_GAPS_SHOWN = 10
_ENTRY_POINTS_SHOWN = 30
_PROGRAMS = {"check": "structural check", "tool": "the project's tools", "test": "the project's tests"}


def at_least(severity: Severity, floor: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(floor)


def _absent(value: object) -> bool:
    return value is None


class Record(BaseModel):
    """Immutable data that crosses a boundary as JSON with camelCase keys."""

    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Reference(Record):
    """Lines that exist. `excerpt` is the first few of them, as they stood."""

    path: str
    start_line: int
    end_line: int
    note: str = ""
    excerpt: str = ""

    def plain(self, note: str = "") -> "Reference":
        """Without what a subclass adds, as a Report holds it."""
        return Reference(**{name: getattr(self, name) for name in Reference.model_fields} | {"note": note or self.note})


class Omission(Record):
    """A claim that was rejected, a file that was not reviewed, checked or read, or a removal left unjudged."""

    path: str
    reason: str


class GraphSymbol(Reference):
    """The line that names a definition."""

    name: str
    kind: str


class GraphReference(Reference):
    """A use of `symbol`, which is defined at `definition`, unless it may be any of several. It lies `within` another.

    With `through`, the code names that member, which overrides `symbol` or is overridden by it. `depth` counts the
    steps from what was asked about.
    """

    certainty: Literal["resolved", "name"]
    kind: str
    symbol: str
    definition: str | None = None
    within: str = ""
    through: str | None = None
    depth: int = 1
    test: bool = False


class EntryPoint(Record):
    """A way into the application. A route's `name` is its `method` and its `path`.

    `definition` is that of its `handler`, if the project has it. If the name is `computed`, `${...}` stands in it for
    what only the running program knows.
    """

    kind: EntryKind
    name: str
    method: str | None = None
    path: str | None = None
    handler: str
    definition: Reference | None = None
    declared: Reference
    framework: str
    computed: bool = False

    @property
    def title(self) -> str:
        return self.name if self.kind == "route" else f"{self.kind} {self.name}"

    @property
    def place(self) -> Reference:
        return self.definition or self.declared


class EntryPoints(Record):
    """`notes` say what may be missing."""

    entry_points: tuple[EntryPoint, ...] = ()
    notes: tuple[str, ...] = ()


class GraphAnswer(Record):
    """`symbols` are what the question was taken to be about. `total` counts the references before any cut.

    `unread` are the files that hold the name and that the graph could not read. `mentions` are the lines outside code
    that spell it. Neither counts in `total`. An impact has the `entry_points` from which the symbols can run.
    """

    question: Question
    symbols: tuple[GraphSymbol, ...]
    references: tuple[GraphReference, ...]
    total: int
    notes: tuple[str, ...] = ()
    unread: tuple[Omission, ...] = ()
    mentions: tuple[Reference, ...] = ()
    entry_points: tuple[EntryPoint, ...] = Field(default=(), exclude_if=lambda found: not found)

    def groups(self, code: Callable[[str], str] = str) -> list[tuple[str, list[GraphReference]]]:
        """The references as they are shown, under headings that may be empty. `code` marks up a name or a place."""
        groups: dict[str, list[GraphReference]] = {}
        is_impact = self.question == "impact"
        for reference in sorted(self.references, key=lambda use: (use.certainty == "name", is_impact and use.test)):
            groups.setdefault(self._heading(reference, code), []).append(reference)
        return list(groups.items())

    def mentions_shown(self) -> tuple[str, tuple[Reference, ...]]:
        """A heading, and the first few mentions."""
        shown = self.mentions[:_GAPS_SHOWN]
        which = f" (the first {len(shown)})" if len(shown) < len(self.mentions) else ""
        return f"Outside code, these lines spell the name{which}:", shown

    def entry_points_shown(self) -> tuple[str, tuple[EntryPoint, ...]]:
        """A heading, and the nearest entry points."""
        shown = self.entry_points[:_ENTRY_POINTS_SHOWN]
        which = f" (the nearest {len(shown)} of {len(self.entry_points):,})" if shown != self.entry_points else ""
        return f"Entry points that reach it{which}:", shown

    def unread_shown(self) -> tuple[str, tuple[Omission, ...]]:
        """A heading, and the first few files that were not read."""
        shown = self.unread[:_GAPS_SHOWN]
        which = f" (the first {len(shown)} of {len(self.unread):,})" if len(shown) < len(self.unread) else ""
        return f"These files hold the name, and could not be read{which}:", shown

    def tally(self, rest: str) -> str:
        """How many there are. `rest` says how to get those that were cut."""
        cut = self.total - len(self.references)
        if cut:
            return f"{cut:,} more of {self.total:,} not shown. {rest}"
        return f"{self.total or 'None'} found{' in the code that was read' if self.unread or self.mentions else ''}."

    def _heading(self, one: GraphReference, code: Callable[[str], str]) -> str:
        if one.certainty == "name":
            return "By name only, so they may refer to something else:"
        if self.question == "impact":
            return "Tests:" if one.test else "Code:"
        if len(self.symbols) > 1 and self.question != "callees":
            return f"Of {code(one.symbol)} at {code(str(one.definition))}:"
        return ""


class OtherUse(Record):
    """A place for a fix, in any line of the file that reads `before`, `quote` and `after`, wherever it has moved."""

    before: str
    quote: str
    after: str
    replacement: str


class Fix(Record):
    """The text that replaces a finding's quote. Where that is a renamed import, its `other_uses` must change too."""

    replacement: str
    other_uses: tuple[OtherUse, ...] | None = Field(default=None, exclude_if=_absent)


class Reproduction(Record):
    """A file, and a shell command that is run at the root. A command that needs no file has an empty `path`."""

    path: str
    content: str
    command: str


class Attempt(Record):
    """How a reproduction ended on one version of the code. `detail` says why it gave no verdict."""

    version: str
    outcome: Literal["passed", "failed", "stopped", "not_run"]
    detail: str = ""


class Proof(Record):
    """A reproduction that Sidecar saw fail on the change, with this `output`, and pass on another version."""

    reproduction: Reproduction
    output: str
    versions: tuple[Attempt, ...]

    @property
    def passes_on(self) -> list[str]:
        return [attempt.version for attempt in self.versions if attempt.outcome == "passed"]

    @property
    def sentence(self) -> str:
        passes = " and ".join("on the base" if version == "base" else "with the fix" for version in self.passes_on)
        return f"The reproduction fails on the change, and passes {passes}."


class Finding(Record):
    """A problem in `quote`. With `before` and `after` it makes whole lines, which gives columns in any encoding.

    `doubt` says what could not be checked. A `reproduction` is one that has yet to be run, so no Report holds it.
    """

    id: str
    path: str
    start_line: int
    end_line: int
    before: str
    quote: str
    after: str
    severity: Severity
    category: Category
    title: str
    message: str
    origin: Origin
    verified: bool = False
    fix: Fix | None = Field(default=None, exclude_if=_absent)
    related: tuple[Reference, ...] = ()
    proof: Proof | None = Field(default=None, exclude_if=_absent)
    doubt: str = Field(default="", exclude_if=lambda doubt: not doubt)
    reproduction: Reproduction | None = Field(default=None, exclude_if=_absent)

    @property
    def assurance(self) -> str:
        """What stands behind it, in a word or two."""
        if self.origin != "model":
            return _PROGRAMS[self.origin]
        if self.proof:
            return "proved"
        if self.doubt:
            return "not proved" if self.verified else "could not be checked"
        return "verified" if self.verified else "not verified"

    @property
    def evidence(self) -> str:
        """A sentence or two on its proof or its doubt, for a face that shows only plain text."""
        words = self.proof.sentence if self.proof else self.doubt
        return words and f"{self.assurance.capitalize()}. {words}"

    @property
    def flag(self) -> str:
        """The assurance of a model's finding where that is more, or less, than a verifier's word."""
        if self.origin != "model" or self.assurance == "verified":
            return ""
        return self.assurance if self.proof or self.doubt else "unverified"


class Ran(Record):
    """A command of a review, which ran in `folder` on one `version` of the code.

    It `failed` if it found something, whether or not that is new. One that was `stopped` or `not_run` gave no verdict,
    and `detail` says why.
    """

    command: str
    outcome: Literal["passed", "failed", "stopped", "not_run"]
    seconds: float = 0
    folder: str = "."
    version: Literal["change", "base", "undone", "fix"] = "change"
    detail: str = ""


class Step(Record):
    """One step of a plan. `depends_on` holds the numbers, from 1, of earlier steps."""

    title: str
    detail: str = ""
    references: tuple[Reference, ...] = ()
    depends_on: tuple[int, ...] = ()
    size: Size = "medium"


class FlowStep(Reference):
    """A definition in a chain of resolved calls. The step at index `caller` calls it, at `call`."""

    name: str
    caller: int | None = None
    call: Reference | None = None


class Subject(Record):
    """The symbol that a question was about, which "it" means in the next. With no `path`, it is each of that name."""

    name: str
    path: str | None = None


class Source(Record):
    url: str
    title: str = ""


class Edit(Record):
    """A proposal for a whole file. It creates the file if `old_text` is None, and deletes it if `new_text` is."""

    path: str
    old_text: str | None
    new_text: str | None


class PullRequest(Record):
    """The pull request that was reviewed, the commit that was its head, and whether the review is on it."""

    url: str
    head: str
    posted: bool = False


class Usage(Record):
    turns: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    web_searches: int = Field(default=0, exclude_if=lambda searches: not searches)
    cost_usd: float | None = 0.0
    duration_ms: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens

    def __add__(self, other: "Usage") -> "Usage":
        """The total. One unknown price makes the total cost unknown."""
        totals = {}
        for name in Usage.model_fields:
            ours, theirs = getattr(self, name), getattr(other, name)
            totals[name] = None if ours is None or theirs is None else ours + theirs
        return self.but(**totals)


class Report(Record):
    """The whole result of a task. Its `usage` includes that of the tasks it started."""

    task_id: str = ""
    agent: str = ""
    root: str = ""
    model: str | None = None
    summary: str
    status: Status
    stop_reason: str
    references: tuple[Reference, ...] = ()
    findings: tuple[Finding, ...] = ()
    rejected: tuple[Omission, ...] = ()
    skipped: tuple[Omission, ...] = ()
    unchecked: tuple[Omission, ...] = ()
    unjudged: tuple[Omission, ...] = ()
    ran: tuple[Ran, ...] = ()
    steps: tuple[Step, ...] | None = Field(default=None, exclude_if=_absent)
    sources: tuple[Source, ...] | None = Field(default=None, exclude_if=_absent)
    edits: tuple[Edit, ...] | None = Field(default=None, exclude_if=_absent)
    pull_request: PullRequest | None = Field(default=None, exclude_if=_absent)
    flow: tuple[FlowStep, ...] | None = Field(default=None, exclude_if=_absent)
    subject: Subject | None = Field(default=None, exclude_if=_absent)
    cached: bool = False
    usage: Usage = Field(default_factory=Usage)

    @property
    def further_references(self) -> tuple[Reference, ...]:
        """Those that add to the summary. An answer from the index has already shown each single line that it names."""
        if self.stop_reason != "no_model":
            return self.references
        named = set(re.findall(r"`([^`\n]+:\d+)`", self.summary))
        return tuple(
            place
            for place in self.references
            if place.start_line < place.end_line or f"{place.path}:{place.start_line}" not in named
        )

    @property
    def proposes_changes(self) -> bool:
        return bool(self.edits) or any(finding.fix for finding in self.findings)

    @property
    def statement(self) -> str:
        """The first paragraph of the summary. A review's says what was checked, and what was not."""
        return self.summary.partition("\n\n")[0]


class Times(Record):
    created: datetime
    started: datetime | None = None
    ended: datetime | None = None


class ToolUse(Record):
    """A call that an agent makes. `title` says what it does, and `path` and `line` say where, if it has a place."""

    id: str
    tool: str
    title: str
    state: Literal["running", "completed", "failed"] = "running"
    path: str | None = None
    line: int | None = None


class Progress(Record):
    """What a task is doing now. `draft` is its answer so far, which has not been checked against the code.

    `tools` are the calls of the current turn. They are told twice: as they begin, and when all have ended.
    """

    message: str = ""
    turn: int = 0
    max_turns: int = 0
    draft: str = Field(default="", exclude_if=lambda draft: not draft)
    tools: tuple[ToolUse, ...] = Field(default=(), exclude_if=lambda tools: not tools)

    def __str__(self) -> str:
        turn = f"turn {self.turn} of {self.max_turns}" if self.turn else ""
        return ": ".join(filter(None, [turn, self.message]))


class Task(Record):
    """A run at one moment. Its `usage` is its own, without that of its children."""

    task_id: str
    agent: str
    label: str
    root: str
    parent_id: str | None = None
    conversation_id: str | None = Field(default=None, exclude_if=_absent)
    state: State = "queued"
    times: Times
    progress: Progress = Field(default_factory=Progress)
    usage: Usage = Field(default_factory=Usage)
    report: Report | None = Field(default=None, exclude_if=_absent)

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")
