"""The Report, and its parts other than findings."""

import re
from typing import Literal

from pydantic import Field

from sidecar.report.finding import Finding
from sidecar.report.record import Omission, Record, Reference, is_absent

Status = Literal["completed", "partial", "failed", "cancelled"]
Size = Literal["small", "medium", "large"]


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
    steps: tuple[Step, ...] | None = Field(default=None, exclude_if=is_absent)
    sources: tuple[Source, ...] | None = Field(default=None, exclude_if=is_absent)
    edits: tuple[Edit, ...] | None = Field(default=None, exclude_if=is_absent)
    pull_request: PullRequest | None = Field(default=None, exclude_if=is_absent)
    flow: tuple[FlowStep, ...] | None = Field(default=None, exclude_if=is_absent)
    subject: Subject | None = Field(default=None, exclude_if=is_absent)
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
