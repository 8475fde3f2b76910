"""From a request to the two versions that a review compares, and the files in which they differ."""

import threading
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import accumulate

from sidecar.config.load import Config
from sidecar.errors import GitError, Unreadable, UsageError
from sidecar.request import Intent, Request
from sidecar.review.job import ReviewJob
from sidecar.review.scoping.changes import Change, compare
from sidecar.review.scoping.entry_points import Reach, reach_of
from sidecar.review.scoping.evidence import Evidence, gather
from sidecar.review.scoping.intent import MAX_COMMITS, AuthorClaims
from sidecar.review.scoping.inventory import Executables, ListedFile, inventory
from sidecar.workspace.git import BAD_NAME, Commit, GitTree, Repository, legible
from sidecar.workspace.globs import matcher
from sidecar.workspace.policy import SECRET
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import counted, split_lines

MAX_FILES = 5_000
MAX_BYTES = 100_000_000
BINARY = "a binary file"
EXCLUDED = "excluded by review.exclude"
UNMERGED = "has an unresolved merge conflict"

_MAX_FILES_ELSEWHERE = 200
_MAX_NAMED_PLACES = 3


@dataclass(frozen=True)
class Scope:
    """The `old` and the `new` version that a review compares, which `words` names for the user.

    `config` and the project's rules come from `trusted`. If `whole`, files are reviewed whether or not they changed.
    `moves` holds the old path of each file that did change, and `left_out` the reason for each that was not read.

    `files` lists what became of each file in scope, and `elsewhere` of those that the request's paths leave out.
    `unread_before` holds the reason for each file whose old version may not be read. The `absent` files belong to the
    new version, but a sparse checkout or a partial clone lacks them.
    """

    words: str
    config: Config
    trusted: Snapshot
    old: Snapshot | None
    new: Snapshot
    changes: list[Change]
    moves: dict[str, str | None]
    left_out: dict[str, str]
    whole: bool = False
    selection: range | None = None
    claims: AuthorClaims = field(default_factory=lambda: AuthorClaims(Intent()))
    files: Sequence[ListedFile] = ()
    elsewhere: Sequence[ListedFile] = ()
    evidence: Evidence = field(default_factory=Evidence)
    unread_before: dict[str, str] = field(default_factory=dict)
    absent: Set[str] = frozenset()
    reach: Reach = field(default_factory=Reach)

    def missed(self, path: str) -> bool:
        """Whether a file that was left out should have been reviewed. One that the policy keeps back should not."""
        reason, entry = self.left_out[path], self.new.tree.entries.get(path)
        if not entry:
            return reason in (UNMERGED, BAD_NAME)
        return not (reason.startswith((SECRET, BINARY, EXCLUDED)) or self.new.policy.refusal(path, entry.size))


def find_scope(job: ReviewJob, repository: Repository) -> Scope:
    """The scope that a job's request asks for. Raises `UsageError` or `GitError` if it cannot be reviewed."""
    request = job.request
    kind = _kind_of(request)
    _refuse_contradictions(request, kind)
    scope, commits = _scope_of(kind, job, repository)
    stated = request.intent or Intent()
    if not stated.branch and kind not in ("files", "commit") and not request.head:
        stated = stated.but(branch=repository.branch())
    # A linter sees the disk, unless the head is one that need not be checked out.
    linted = scope.new if request.head else job.snapshot
    evidence = gather(request.diagnostics, linted, scope.new, {change.path for change in scope.changes})
    return replace(scope, claims=AuthorClaims(stated, tuple(commits)), evidence=evidence)


def with_reach(job: ReviewJob, scope: Scope, stopped: threading.Event) -> Scope:
    """The scope with the entry points that it reaches. Blocks."""
    old = None if scope.whole else scope.old
    return replace(scope, reach=reach_of(scope.changes, old, scope.new, scope.selection, job.index, stopped))


def _kind_of(request: Request) -> str:
    if request.scope:
        return request.scope
    if request.paths:
        return "files"
    return "branch" if request.ref or request.head else "changes"


def _refuse_contradictions(request: Request, kind: str) -> None:
    if request.head and (kind != "branch" or request.uncommitted):
        raise UsageError("A head goes only with a review of a branch's commits.", "head")
    if request.uncommitted and kind not in ("branch", "changes"):
        raise UsageError(f"Uncommitted changes go with a branch review, not with the scope {kind!r}.", "uncommitted")
    if request.ref and kind not in ("branch", "commit"):
        raise UsageError(f"A ref goes with a branch or a commit review, not with the scope {kind!r}.", "ref")
    if request.lines and kind != "files":
        raise UsageError(f"A range goes with a review of one file, not with the scope {kind!r}.", "range")


def _scope_of(kind: str, job: ReviewJob, repository: Repository) -> tuple[Scope, list[Commit]]:
    if kind == "files":
        return _files(job, repository), []
    if kind == "changes":
        return _on_disk(job, repository, "the uncommitted changes", repository.find("HEAD"), job.load_config(None)), []
    if kind == "staged":
        old, new = repository.tree(repository.find("HEAD")), repository.staged()
        return _between(job, "the staged changes", old, new, from_base=False), []
    if kind == "commit":
        commit = repository.commit(job.request.ref or "HEAD")
        old, new = repository.tree(parent := repository.parent(commit)), repository.tree(commit)
        scope = _between(job, f"commit {commit[:10]}", old, new, from_base=True)
        return scope, repository.commits(parent, commit, MAX_COMMITS)
    return _branch(job, repository)


def _branch(job: ReviewJob, repository: Repository) -> tuple[Scope, list[Commit]]:
    request = job.request
    if not (head := repository.commit(request.head) if request.head else repository.find("HEAD")):
        raise GitError("This branch has no commit yet. Review the uncommitted or the staged changes.")
    ref = request.ref or repository.default_branch()
    base = repository.merge_base(ref, request.head or "HEAD")
    commits = repository.commits(base, head, MAX_COMMITS)
    if request.uncommitted:
        words = f"this branch's commits and uncommitted changes since it left {ref} at {base[:10]}"
        trusted = Snapshot(job.snapshot.root, repository.tree(base), job.snapshot.policy)
        return replace(_on_disk(job, repository, words, base, job.load_config(trusted)), trusted=trusted), commits
    words = f"this branch's commits since it left {ref} at {base[:10]}"
    if request.head:
        words = f"the commits from {base[:10]} to {head[:10]}"
    return _between(job, words, repository.tree(base), repository.tree(head), from_base=True), commits


def _files(job: ReviewJob, repository: Repository) -> Scope:
    if not job.request.paths:
        raise UsageError("Name the files or folders to review.", "uris")
    new, config = job.snapshot, job.load_config(None)
    places = _places(job, new)
    paths = {path for path in (*new.tree.entries, *new.overlay) if _lies_in(path, places)}
    paths |= {place for place in places if not (new.root / place).is_dir()}
    left_out = {place: "ignored" for place in places if place not in paths and new.tree.ignores(place)}
    try:
        old = Snapshot(new.root, repository.tree(repository.find("HEAD")).within(new.tree), new.policy)
    except GitError:
        old = None
    words = ", ".join("the whole workspace" if place == "." else place for place in sorted(places))
    scope = _compared(words if len(places) <= _MAX_NAMED_PLACES else "the named files", config, None, new, paths)
    if old:
        since = compare(old, new, scope.moves)
        scope = replace(scope, old=old, moves=since.moves, unread_before=since.unread_before)
    scope = replace(scope, left_out=scope.left_out | left_out, whole=True)
    return _selected(scope, places, *job.request.lines) if job.request.lines else scope


def _selected(scope: Scope, places: set[str], first: int, last: int) -> Scope:
    """The scope of one file, narrowed to a range of its lines."""
    if len(places) > 1 or (scope.new.root / min(places)).is_dir():
        raise UsageError("A range goes with a review of exactly one file.", "range")
    for change in scope.changes:
        length = len(split_lines(change.new_text or ""))
        if not 1 <= first <= min(last, length):
            raise UsageError(f"{change.path} has {counted(length, 'line')}, so not {first}-{last}.", "range")
        last = min(last, length)
    lines = f"line {first}" if first == last else f"lines {first}-{last}"
    return replace(scope, words=f"{lines} of {min(places)}", selection=range(first, last + 1))


def touched_on_disk(new: Snapshot, repository: Repository, since: str | None) -> tuple[Snapshot, set[str]]:
    """A commit, and the paths in which the disk and the buffers may differ from it."""
    tree = repository.tree(since).within(new.tree)
    paths = {path.rstrip("/") for path in repository.touched(since)}
    # What git lists as one path (a submodule, a nested repository) keeps its buffers to itself.
    foreign = {*tree.others, *paths}
    paths |= {path for path in new.overlay if not _lies_in(path.rpartition("/")[0], foreign)}
    return Snapshot(new.root, tree, new.policy), paths


def _on_disk(job: ReviewJob, repository: Repository, words: str, since: str | None, config: Config) -> Scope:
    """The scope from the commit `since` to the buffers over the disk."""
    new = job.snapshot
    old, paths = touched_on_disk(new, repository, since)
    assert isinstance(old.tree, GitTree)
    words, asked = _narrowed(job, words, new, paths)
    scope = _compared(words, config, old, new, asked)
    if repository.is_sparse():
        scope = replace(scope, absent=old.tree.entries.keys() - new.tree.entries.keys() - paths)
    executables = Executables(old.tree.executables, repository.executables(filter(new.exists, paths)))
    return _with_inventory(scope, paths, asked, executables)


def _between(job: ReviewJob, words: str, old: GitTree, new: GitTree, *, from_base: bool) -> Scope:
    """The scope between two git trees. With `from_base`, the settings and the rules are those of the old one."""
    disk = job.snapshot
    # The base is read whole, since a change could otherwise drop its own rules by ignoring them.
    config = job.load_config(Snapshot(disk.root, old, disk.policy) if from_base else None)
    before, after = (Snapshot(disk.root, tree.within(disk.tree), config.policy) for tree in (old, new))
    differing = old.differences(new) | new.unmerged
    words, paths = _narrowed(job, words, after, differing)
    scope = _compared(words, config, before, after, paths - new.unmerged)
    scope = _with_inventory(scope, differing, paths, Executables(old.executables, new.executables))
    trusted = Snapshot(disk.root, old, config.policy) if from_base else after
    unmerged = dict.fromkeys(map(legible, paths & new.unmerged), UNMERGED)
    return replace(scope, trusted=trusted, left_out=scope.left_out | unmerged, absent=new.missing)


def _compared(words: str, config: Config, old: Snapshot | None, new: Snapshot, paths: set[str]) -> Scope:
    """The scope of these paths, without those that the settings exclude. One that is too large is refused."""
    config.check()
    patterns = config.settings.review.exclude
    excluded = set(filter(matcher(patterns, among=[*paths, *new.paths]), paths)) if patterns else set()
    misnamed = {path for path in paths - excluded if legible(path) != path}
    paths = paths - excluded - misnamed
    old_entries = old.tree.entries if old else {}
    sizes = [entry.size for path in paths if (entry := new.tree.entries.get(path) or old_entries.get(path))]
    if len(sizes) > MAX_FILES or sum(size for size in sizes if size <= new.policy.max_file_bytes) > MAX_BYTES:
        raise UsageError(
            f"A review takes at most {MAX_FILES:,} files and {MAX_BYTES // 10**6} MB, and this scope, with "
            f"{counted(len(sizes), 'file')}, is larger. Name fewer paths, or leave some out with review.exclude."
        )
    found = compare(old, new, paths)
    left_out = found.unreadable | dict.fromkeys(map(legible, excluded), EXCLUDED)
    left_out |= dict.fromkeys(map(legible, misnamed), BAD_NAME)
    return Scope(words, config, new, old, new, found.changes, found.moves, left_out, unread_before=found.unread_before)


def _with_inventory(scope: Scope, paths: set[str], asked: set[str], executables: Executables) -> Scope:
    """The scope with the list of what became of each file. Of those not `asked` for, only so many are compared."""
    assert scope.old
    others = set(sorted(path for path in paths - asked if legible(path) == path)[:_MAX_FILES_ELSEWHERE])
    rest = compare(scope.old, scope.new, others)
    files = inventory(scope.old, scope.new, scope.changes, scope.left_out, executables.among(asked))
    elsewhere = inventory(scope.old, scope.new, rest.changes, rest.unreadable, executables.among(others))
    return replace(scope, files=files, elsewhere=elsewhere)


def _narrowed(job: ReviewJob, words: str, new: Snapshot, paths: set[str]) -> tuple[str, set[str]]:
    """The scope's words and paths, kept to the files and folders that the request names, if it names any."""
    if not job.request.paths:
        return words, paths
    places = _places(job, new, paths)
    return f"{words} in {', '.join(sorted(places))}", {path for path in paths if _lies_in(path, places)}


def _places(job: ReviewJob, new: Snapshot, known: Iterable[str] = ()) -> set[str]:
    """The files and folders that a request names, relative to the root. Each must exist, or hold a `known` path."""
    places = set()
    for name in job.request.paths:
        try:
            place = new.resolve(name)
        except Unreadable as error:
            raise UsageError(f"{name} cannot be reviewed: it is {error.reason}.", "uris") from error
        if not (new.root / place).is_relative_to(new.root):
            raise UsageError(f"{name} cannot be reviewed: it is outside the workspace.", "uris")
        if not (new.exists(place) or (new.root / place).exists() or any(_lies_in(path, {place}) for path in known)):
            raise UsageError(f"{name} cannot be reviewed: there is no such file or folder.", "uris")
        places.add(place)
    return places


def _lies_in(path: str, places: Set[str]) -> bool:
    path_and_its_folders = accumulate(path.split("/"), lambda folder, name: f"{folder}/{name}")
    return "." in places or not places.isdisjoint(path_and_its_folders)
