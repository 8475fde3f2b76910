"""The interface that GitHub and GitLab both implement, and the records that pass through it."""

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
    """A pull request. `name` is as the forge writes it, such as #7, and `project` is its target's web address."""

    name: str
    url: str
    project: str
    base: str
    head: str
    intent: Intent


class DiffLine(NamedTuple):
    """A line of the new file that a diff shows. `old` is its former number, unless it was added."""

    hunk: int
    old: int | None
    text: str


@dataclass(frozen=True)
class Patch:
    """The diff of one file. `lines` are by their numbers in the new file."""

    old_path: str
    lines: dict[int, DiffLine]


@dataclass(frozen=True)
class Comment:
    """A comment to post on lines. `old_path` and `old_last` say where its last line stood, unless it was added."""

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


# It writes the summary's text, given the comments whose lines the forge rejected.
Summary = Callable[[Collection[Comment]], str]


class Forge(Protocol):
    """One pull request on a forge. `pull` must be called first. Every coroutine may raise `ForgeError`."""

    git_user: str

    async def pull(self) -> Pull: ...

    async def patches(self) -> dict[str, Patch]:
        """The forge's own diff, by new path. Only its lines can take a comment. A large file's may come empty."""

    async def threads(self) -> list[Thread]:
        """The threads that this account or a bot began. Anyone else could paste a marker to hide a finding."""

    async def publish(self, comments: Sequence[Comment], summary: Summary, mark: str) -> list[Comment]:
        """Adds the comments and the summary, in place of an earlier one that starts with `mark`.

        Returns the comments whose lines were rejected.
        """

    def suggestion(self, lines: int) -> str:
        """What follows the fence of a suggestion that replaces so many lines, down to that of its comment."""

    def link(self, path: str, line: int) -> str: ...


def read_patch(old_path: str, diff: str) -> Patch:
    """Reads the unified diff of one file."""
    lines: dict[int, DiffLine] = {}
    hunk = old = new = 0
    for row in diff.split("\n"):
        mark, text = row[:1], row[1:].removesuffix("\r")
        if header := re.match(r"@@ -(?P<old>\d+)\S* \+(?P<new>\d+)", row):
            hunk, old, new = hunk + 1, int(header["old"]), int(header["new"])
        elif hunk and mark == " ":
            lines[new] = DiffLine(hunk, old, text)
            old, new = old + 1, new + 1
        elif hunk and mark == "+":
            lines[new] = DiffLine(hunk, None, text)
            new += 1
        elif hunk and mark == "-":
            old += 1
    return Patch(old_path, lines)
