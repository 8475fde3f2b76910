"""The commit that last changed each line of a file."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import NamedTuple

from sidecar.workspace.diff import LineMap
from sidecar.workspace.git import Repository
from sidecar.workspace.secrets import mask
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_BLAME = ("blame", "--incremental", "--no-textconv", "--no-ignore-revs-file", "--encoding=UTF-8")
_BLAMED = re.compile(r"(?P<commit>[0-9a-f]{40,}) \d+ (?P<first>\d+) (?P<count>\d+)")
# A commit may claim any time, and a date cannot hold every one.
_LATEST_TIME = 2**33


class LastChange(NamedTuple):
    """The commit that last changed a line.

    `age` counts the file's blamed commits that came after it. If it `is_oldest`, git knows of none before it.
    """

    commit: str
    age: int
    day: date
    author: str
    subject: str
    is_oldest: bool


def blame(repository: Repository, snapshot: Snapshot, tip: str, path: str) -> dict[int, LastChange]:
    """The last change of each line of the snapshot's text that is committed. Raises `GitError` or `Unreadable`.

    Git blames the committed file, and a diff carries that over.
    """
    committed = Snapshot(snapshot.root, repository.tree(tip).within(snapshot.tree), snapshot.policy)
    if not committed.exists(path):
        return {}
    output = mask(repository.output(*_BLAME, tip, "--", path).decode(errors="replace"))
    moved = LineMap(split_lines(committed.read(path)), split_lines(snapshot.read(path)))
    return {now: origin for line, origin in _origins(split_lines(output)).items() if (now := moved.kept(line))}


def _origins(output: Iterable[str]) -> dict[int, LastChange]:
    """Reads git's output, which names the commits from the newest back, and describes each only the first time."""
    commits: dict[int, str] = {}
    details: dict[str, dict[str, str]] = {}
    for line in output:
        if found := _BLAMED.fullmatch(line):
            commit, first, count = found["commit"], int(found["first"]), int(found["count"])
            fields = details.setdefault(commit, {})
            commits |= dict.fromkeys(range(first, first + count), commit)
        else:
            key, _, value = line.partition(" ")
            fields[key] = value
    origins = {commit: _origin(commit, age, details[commit]) for age, commit in enumerate(details)}
    return {line: origins[commit] for line, commit in commits.items()}


def _origin(commit: str, age: int, fields: dict[str, str]) -> LastChange:
    day = datetime.fromtimestamp(min(int(fields["author-time"]), _LATEST_TIME), UTC).date()
    return LastChange(commit, age, day, fields["author"], fields["summary"], "boundary" in fields)
