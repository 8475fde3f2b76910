"""What a face asks the engine to run."""

from typing import Literal

from pydantic import Field

from sidecar.report import Record

Thoroughness = Literal["quick", "medium", "very_thorough"]
Scope = Literal["changes", "staged", "branch", "commit", "files"]

MAX_TASK_CHARS = 200_000


class Request(Record):
    """`paths` and `lines` are what the user is looking at or, for a review, what is in scope.

    A path is absolute, or relative to the root. `lines` is an inclusive range in the first path.
    """

    agent: str
    task: str = Field(default="", max_length=MAX_TASK_CHARS)
    thoroughness: Thoroughness | None = None
    paths: tuple[str, ...] = ()
    lines: tuple[int, int] | None = None
    scope: Scope | None = None
    ref: str | None = None
    follow_up: str | None = None
    model: str | None = None
    no_model: bool = False
    fresh: bool = False
    read_only: bool = False
    tools: tuple[str, ...] | None = None
    label: str | None = None
