"""The git_history tool: log, blame and show, for the files that may be read and no others."""

from itertools import groupby
from typing import Literal

from pydantic import BaseModel, Field

from sidecar.errors import GitError, ToolError, Unreadable
from sidecar.tools.tool import MAX_LINE_CHARS, AnyTool, Tool, ToolContext
from sidecar.workspace.blame import blame
from sidecar.workspace.diff import Row, listing, rows
from sidecar.workspace.git import GitTree, Repository
from sidecar.workspace.secrets import mask
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip, counted, split_lines

MAX_COMMITS = 20
MAX_BLAMED_LINES = 100
MAX_SHOWN_FILES = 20
MAX_SHOWN_LINES = 300

_LOG = ("log", "--no-show-signature", "--no-notes", "--no-color", "--no-patch", "--encoding=UTF-8", "--date=short")
_LINES_AROUND = 3


class HistoryArguments(BaseModel):
    action: Literal["log", "blame", "show"]
    path: str | None = None
    commit: str | None = Field(default=None, description="For show")
    start_line: int = Field(default=1, description="For blame")
    end_line: int | None = None


def git_history(arguments: HistoryArguments, context: ToolContext) -> str:
    snapshot = context.snapshot
    path = _permitted_path(snapshot, arguments.path) if arguments.path else None
    with Repository(snapshot.root) as repository:
        try:
            tip = (snapshot.tree.commit if isinstance(snapshot.tree, GitTree) else None) or repository.find("HEAD")
        except GitError as error:
            raise ToolError("There is no git history here.") from error
        if not tip:
            return "There is no commit yet."
        commit = repository.commit(arguments.commit) if arguments.commit else tip
        if arguments.action == "log":
            return _log(repository, commit, path or ".", follow=bool(path and snapshot.exists(path)))
        if arguments.action == "show":
            return _show(repository, snapshot, commit, path or ".")
        if not path:
            raise ToolError("blame needs a path.")
        return _blame(repository, snapshot, tip, path, arguments)


def _permitted_path(snapshot: Snapshot, name: str) -> str:
    """Raises `Unreadable` for a file that may not be read. A file that is merely gone still has a history."""
    path = snapshot.resolve(name)
    if not (snapshot.root / path).is_relative_to(snapshot.root):
        raise Unreadable(name, "outside the workspace")
    if snapshot.exists(path):
        snapshot.read(path)
    elif reason := snapshot.policy.refusal(path, 0) or (snapshot.tree.ignores(path) and "ignored"):
        raise Unreadable(path, reason)
    return path


def _log(repository: Repository, commit: str, path: str, *, follow: bool) -> str:
    options = (f"--max-count={MAX_COMMITS + 1}", "--follow" if follow else "--no-follow", "--format=%h %ad %an: %s")
    lines = [
        clip(line, MAX_LINE_CHARS) for line in _masked_lines(repository.output(*_LOG, *options, commit, "--", path))
    ]
    more = ["(More: pass the last commit as `commit`.)"] if len(lines) > MAX_COMMITS else []
    return "\n".join(lines[:MAX_COMMITS] + more) or f"No commit touches {path}."


def _blame(repository: Repository, snapshot: Snapshot, tip: str, path: str, arguments: HistoryArguments) -> str:
    """The lines asked for, each run of them under the commit that last changed it."""
    lines = split_lines(snapshot.read(path))
    if not _version(repository, snapshot, tip).exists(path):
        return f"{path} has not been committed."
    first = max(arguments.start_line, 1)
    wanted = min(arguments.end_line or len(lines), len(lines))
    last = min(wanted, first + MAX_BLAMED_LINES - 1)
    if first > last:
        raise ToolError(f"{path} has {counted(len(lines), 'line')}.")
    shown = []
    for origin, numbers in groupby(range(first, last + 1), blame(repository, snapshot, tip, path).get):
        heading = f"{origin.commit[:10]} {origin.day} {origin.author}: {origin.subject}" if origin else "not committed"
        shown.append(clip(heading, MAX_LINE_CHARS))
        shown += [f"{number:>4}|{clip(lines[number - 1], MAX_LINE_CHARS)}" for number in numbers]
    return "\n".join(shown + ([f"(More: pass start_line {last + 1}.)"] if last < wanted else []))


def _show(repository: Repository, snapshot: Snapshot, commit: str, place: str) -> str:
    """A commit's message and its diff under one path. A file that may not be read is only named."""
    message = repository.output(*_LOG, "--max-count=1", "--no-follow", "--format=%h %ad %an%n%B", commit, "--")
    old, new = _version(repository, snapshot, repository.parent(commit)), _version(repository, snapshot, commit)
    changed = {path for path, _ in old.tree.entries.items() ^ new.tree.entries.items()}
    paths = sorted(path for path in changed if place in (".", path) or path.startswith(place + "/"))
    parts, room = [clip("\n".join(_masked_lines(message)).strip(), 2_000)], MAX_SHOWN_LINES
    for path in paths[:MAX_SHOWN_FILES]:
        try:
            _permitted_path(snapshot, path)
            whole_diff = rows(*(split_lines(side.read(path) if side.exists(path) else "") for side in (old, new)))
        except Unreadable as error:
            parts.append(f"{path}: not shown ({error.reason})")
            continue
        shown = _near_changes(whole_diff)
        advice = " Pass this path alone." if len(paths) > 1 else ""
        cut = f"({counted(len(shown) - room, 'more line')}.{advice})"
        parts.append("\n".join(filter(None, [path, listing(shown[:room]), cut if len(shown) > room else ""])))
        room = max(0, room - len(shown))
    if len(paths) > MAX_SHOWN_FILES:
        parts.append(f"({counted(len(paths) - MAX_SHOWN_FILES, 'more file')}. Pass a path to see one.)")
    return "\n\n".join(parts)


def _near_changes(diff: list[Row]) -> list[Row]:
    """The changed rows of a diff, and a few lines on either side of each."""
    reach = range(-_LINES_AROUND, _LINES_AROUND + 1)
    near = {row.line + offset for row in diff if row.mark != " " for offset in reach}
    return [row._replace(text=clip(row.text, MAX_LINE_CHARS)) for row in diff if row.line in near]


def _version(repository: Repository, snapshot: Snapshot, commit: str | None) -> Snapshot:
    return Snapshot(snapshot.root, repository.tree(commit).within(snapshot.tree), snapshot.policy)


def _masked_lines(output: bytes) -> list[str]:
    return split_lines(mask(output.decode(errors="replace")))


TOOLS: list[AnyTool] = [
    Tool(
        "git_history",
        "Why code is as it is: log (recent commits of a path), blame (who last changed lines), show (a commit's diff).",
        HistoryArguments,
        git_history,
        lambda arguments: f"reading the history of {arguments.path or arguments.commit or 'the repository'}",
    )
]
