"""What a face asks the engine to run."""

from typing import Literal

from pydantic import Field

from sidecar.report import Record, Severity

Thoroughness = Literal["quick", "medium", "very_thorough"]
Scope = Literal["changes", "staged", "branch", "commit", "files"]

MAX_TASK_CHARS = 200_000
MAX_DIAGNOSTICS = 100_000


class Intent(Record):
    """What the author says of a change outside its commits, as in a pull request. A reviewer takes it as claims."""

    title: str = ""
    text: str = ""
    branch: str = ""


class Diagnostic(Record):
    """What a compiler or a linter said. The path is absolute, or relative to the root, and lines count from 1.

    So does `column`, which is 0 if it is not known.
    """

    path: str
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)
    message: str
    severity: Severity = "warning"
    source: str = ""
    code: str = ""
    column: int = 0


class Request(Record):
    """`paths` and `lines` are what the user is looking at or, for a review, what is in scope.

    A path is absolute, or relative to the root. `lines` is an inclusive range in the first path. `columns` are the
    characters, from 1, at which a selection starts and ends, or where the cursor is.

    A request continues a conversation after the task `follow_up`, or at the end of the one with `conversation_id`. An
    id that is not known opens a new one. With `finding_id` it is about that finding, and `task` may be empty.

    A review of a branch compares `head`, or else HEAD, with its merge base with `ref`. With `uncommitted` it compares
    the disk and the buffers instead. A `pull_request`, by number or URL, stands for `ref`, `head` and `intent`.

    With `run`, a review also runs the project's own tools and tests.

    A request is `unattended` if a hook or a save made it. It then uses no provider that the user has not chosen.
    """

    agent: str
    task: str = Field(default="", max_length=MAX_TASK_CHARS)
    thoroughness: Thoroughness | None = None
    paths: tuple[str, ...] = ()
    lines: tuple[int, int] | None = None
    scope: Scope | None = None
    ref: str | None = None
    follow_up: str | None = None
    conversation_id: str | None = Field(default=None, min_length=1, max_length=200)
    finding_id: str | None = None
    columns: tuple[int, int] | None = None
    model: str | None = None
    no_model: bool = False
    fresh: bool = False
    read_only: bool = False
    tools: tuple[str, ...] | None = None
    label: str | None = None
    head: str | None = None
    uncommitted: bool = False
    intent: Intent | None = None
    diagnostics: tuple[Diagnostic, ...] = Field(default=(), max_length=MAX_DIAGNOSTICS)
    pull_request: int | str | None = None
    post: bool = False
    unattended: bool = False
    run: bool = False
