"""What GitHub and GitLab have in common."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Protocol

from pydantic import Field

from sidecar.request import Intent

# An id from a forge becomes an argument of git.
Commit = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]


@dataclass(frozen=True)
class Pull:
    """`name` is as the forge writes it, such as #7. `project` is the web address of the project that it is made to."""

    name: str
    url: str
    project: str
    base: str
    head: str
    intent: Intent


class Line(NamedTuple):
    """A line of the new file that a diff shows. `old` is its former number, unless it was added."""

    hunk: int
    old: int | None
    text: str


@dataclass(frozen=True)
class Patch:
    old_path: str
    lines: dict[int, Line]


@dataclass(frozen=True)
class Comment:
    """`old_path` and `old_last` say where its last line stood before the change, unless that line was added."""

    path: str
    first: int
    last: int
    body: str
    old_path: str
    old_last: int | None


@dataclass(frozen=True)
class Thread:
    """A comment that Sidecar may have left. `line` is where it stands now, unless its code has changed."""

    body: str
    url: str
    path: str
    line: int | None
    resolved: bool


# The summary's text, given the comments whose lines the forge rejected.
Summary = Callable[[Collection[Comment]], str]


class Forge(Protocol):
    """One pull request. `pull` comes first. Every coroutine may raise `ForgeError`."""

    git_user: str

    async def pull(self) -> Pull: ...

    async def patches(self) -> dict[str, Patch]:
        """The forge's own diff, by new path. Only its lines can take a comment. A large file's may come empty."""

    async def threads(self) -> list[Thread]:
        """Those that this account began, or a bot. Anyone else could paste a marker to hide a finding."""

    async def publish(self, comments: Sequence[Comment], summary: Summary) -> list[Comment]:
        """Adds the comments, and the summary or its new text. Returns the comments whose lines were rejected."""

    def suggestion(self, lines: int) -> str:
        """What follows the fence of a suggestion that replaces so many lines, down to that of its comment."""

    def link(self, path: str, line: int) -> str: ...


def read_patch(old_path: str, diff: str) -> Patch:
    lines: dict[int, Line] = {}
    hunk = old = new = 0
    for row in diff.split("\n"):
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
            hunk, old, new = hunk + 1, int(header[1]), int(header[2])
        elif hunk and row.startswith((" ", "+", "-")):
            if row[0] != "-":
                lines[new] = Line(hunk, old if row[0] == " " else None, row[1:].removesuffix("\r"))
            old, new = old + (row[0] != "+"), new + (row[0] != "-")
    return Patch(old_path, lines)
