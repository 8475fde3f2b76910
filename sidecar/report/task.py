"""A task at one moment, with its progress."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from sidecar.report.record import Record, is_absent
from sidecar.report.result import Report, Status, Usage

State = Literal["queued", "running", Status]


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
    conversation_id: str | None = Field(default=None, exclude_if=is_absent)
    state: State = "queued"
    times: Times
    progress: Progress = Field(default_factory=Progress)
    usage: Usage = Field(default_factory=Usage)
    report: Report | None = Field(default=None, exclude_if=is_absent)

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")
