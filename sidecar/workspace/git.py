"""The versions of the workspace that git holds, read without running anything that git's settings name."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from sidecar.errors import GitError, Unreadable, UsageError
from sidecar.workspace.policy import ALWAYS_IGNORED
from sidecar.workspace.snapshot import Tree, TreeEntry

TIMEOUT_SECONDS = 60
LINK = "a symbolic link"
SUBMODULE = "a submodule"
BAD_NAME = "its name is not valid UTF-8"
MISSING = "missing from this clone"

_GIT = ("git", "--no-pager", "--no-replace-objects", "--literal-pathspecs", "-c", "core.fsmonitor=false")
_INHERITED_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES")
# A partial clone fetches what it lacks, through programs that the repository names. With no protocol it cannot.
_FIXED_VARIABLES = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
_EXECUTABLE = "100755"
_NEVER_READ = ALWAYS_IGNORED | {".."}
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "origin/trunk", "trunk")


def legible(path: str) -> str:
    """A name from git that can go into a report: the bytes in it that are not UTF-8 are replaced."""
    return os.fsencode(path).decode(errors="replace")


class Commit(NamedTuple):
    message: str
    paths: frozenset[str]


class NonEntry(NamedTuple):
    """Something that git lists and that is never read as a file, such as a link, with the reason."""

    reason: str
    blob: str


class _Listed(NamedTuple):
    path: str
    mode: str
    blob: str


@dataclass(frozen=True, eq=False)
class GitTree:
    """A commit or the staging area, below the root. An entry's stamp is the id of its blob.

    `others` holds what git lists but is no entry. `unmerged` paths have no one version.
    A partial clone lacks the blobs of the `missing` entries.
    """

    repository: "Repository"
    entries: dict[str, TreeEntry]
    others: dict[str, NonEntry]
    commit: str | None = None
    unmerged: frozenset[str] = frozenset()
    workspace: Tree | None = None
    executables: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)

    def data(self, path: str) -> bytes:
        if (data := self.repository.blob(self.entries[path].stamp)) is None:
            raise Unreadable(path, MISSING)
        return data

    def ignores(self, path: str) -> bool:
        return path in self.others or bool(self.workspace and self.workspace.ignores(path))

    def reason_for(self, path: str) -> str | None:
        """Why a path that git lists is no entry. It is None for any other path."""
        return self.others[path].reason if path in self.others else None

    def within(self, workspace: Tree) -> "GitTree":
        """This tree without the files that the workspace leaves out."""
        hidden = {path for path in self.entries.keys() - workspace.entries.keys() if workspace.ignores(path)}
        entries = {path: entry for path, entry in self.entries.items() if path not in hidden}
        others = self.others | {path: NonEntry("ignored", self.entries[path].stamp) for path in hidden}
        return replace(self, entries=entries, others=others, workspace=workspace)

    def differences(self, other: "GitTree") -> set[str]:
        """The paths that only one tree has, or that the two hold in different versions or modes."""
        pairs = (self.entries.items() ^ other.entries.items(), self.others.items() ^ other.others.items())
        return {path for unlike in pairs for path, _ in unlike} | (self.executables ^ other.executables)


class Repository:
    """The repository that holds `root`, perhaps below its top. Paths are relative to `root`. Raises `GitError`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED_VARIABLES)
        }
        self._env = kept | _FIXED_VARIABLES | {"SIDECAR_BLANK": ""}
        self._lock = threading.Lock()
        self._reader: subprocess.Popen[bytes] | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the process that reads blobs. Trees stay readable, only more slowly."""
        with self._lock:
            self._closed = True
            if self._reader:
                self._reader.communicate()
            self._reader = None

    def find(self, ref: str) -> str | None:
        """The id of the commit that a ref names. Only such ids are passed on to git, so no ref is ever an option."""
        if not ref or ref.startswith(("-", "^")) or "\0" in ref:
            return None
        found = self._call("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        if found.returncode == 0:
            return found.stdout.decode().strip()
        self.run("rev-parse", "--git-dir")  # Raises if it is the repository that is missing.
        return None

    def commit(self, ref: str) -> str:
        if found := self.find(ref):
            return found
        raise UsageError(f"{ref!r} names no commit in this repository.{self._shallow_hint()}", "ref")

    def parent(self, commit: str) -> str | None:
        """The first parent. Where a shallow clone has cut it off, that is an error, not a first commit."""
        header = self.run("cat-file", "commit", commit).partition("\n\n")[0]
        parents = [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]
        if parents and not self.find(parents[0]):
            raise GitError(f"The parent of commit {commit[:10]} is missing.{self._shallow_hint()}")
        return parents[0] if parents else None

    def default_branch(self) -> str:
        for name in _DEFAULT_BRANCHES:
            if self.find(name):
                target = self._call("symbolic-ref", "--quiet", "--short", f"refs/remotes/{name}").stdout
                return os.fsdecode(target).strip() or name
        raise UsageError("No default branch was found (origin/HEAD, main, master or trunk). Name the base.", "ref")

    def merge_base(self, ref: str, head: str = "HEAD") -> str:
        """The commit at which `head` left `ref`."""
        found = self._call("merge-base", self.commit(ref), self.commit(head))
        if found.returncode:
            raise GitError(f"{head} and {ref} have no commit in common.{self._shallow_hint()}")
        return found.stdout.decode().strip()

    def has_checked_out(self, commit: str) -> bool:
        """Whether HEAD is that commit or comes after it."""
        return not self._call("merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD").returncode

    def branch(self) -> str:
        """The name of the branch that is checked out, or nothing."""
        return self._call("symbolic-ref", "--quiet", "--short", "HEAD").stdout.decode(errors="replace").strip()

    def commits(self, base: str | None, head: str, limit: int) -> list[Commit]:
        """The commits that `head` has and `base` lacks, newest first. Both are ids. Merges are left out."""
        ids = self.run("rev-list", "--no-merges", f"--max-count={limit}", head, *([f"^{base}"] if base else []), "--")
        options = ("--stdin", "-r", "-z", "--root", "--always", "--name-only", "--relative", "--no-renames")
        told = self.output("diff-tree", *options, "--encoding=UTF-8", "--format=%x00%x00>%B", send=ids)
        rows = [row.lstrip("\0").split("\0") for row in told.decode(errors="replace").split("\0\0")]
        commits = [
            Commit(message.removeprefix(">").strip(), frozenset(path.removeprefix("\n") for path in paths))
            for message, *paths in rows
        ]
        return [commit for commit in commits if commit.message]

    def tree(self, commit: str | None) -> GitTree:
        """The files of a commit, given by its id. None is the empty tree."""
        rows = self._rows("ls-tree", "-r", "-z", "--end-of-options", commit) if commit else []
        return self._tree([_Listed(path, mode, blob) for (mode, _, blob), path in rows], commit)

    def staged(self) -> GitTree:
        # `git commit --all` shows its hooks a staging area of its own.
        if staging := os.environ.get("GIT_INDEX_FILE"):
            folder = Path(self.run("rev-parse", "--absolute-git-dir").removesuffix("\n"))
            if Path(staging).resolve().is_relative_to(folder.resolve()):
                self._env["GIT_INDEX_FILE"] = str(Path(staging).resolve())
        rows = self._rows("ls-files", "--stage", "-z")
        # What `git add --intent-to-add` lists is not going to be committed.
        empty = self.run("hash-object", "-t", "tree", "--stdin").strip()
        staged = set(self._changed("--cached", "--ita-invisible-in-index", empty))
        merged = [_Listed(path, mode, blob) for (mode, blob, stage), path in rows if stage == "0" and path in staged]
        unmerged = [path for (_, _, stage), path in rows if stage != "0"]
        return self._tree(merged, None, unmerged)

    def missing_folders(self, base: str, head: str) -> list[str]:
        """The ids of the trees that a partial clone lacks, in the commits from `base` to `head`."""
        commits = self.run("rev-list", head, f"^{base}", "--").split()
        return self._missing([base, *commits], "--filter=blob:none")

    def missing_files(self, *commits: str) -> list[str]:
        """The ids of the blobs of these commits that a partial clone lacks."""
        return self._missing(commits)

    def is_sparse(self) -> bool:
        return self._call("config", "--type=bool", "core.sparseCheckout").stdout.strip() == b"true"

    def touched(self, commit: str | None) -> set[str]:
        """The paths on disk that may differ from a commit, untracked ones too. A nested repository ends in `/`."""
        never = (f"--exclude={name}" for name in ALWAYS_IGNORED)
        untracked = self.run("ls-files", "-z", "--others", "--exclude-standard", *never)
        tracked = self._changed(commit) if commit else self.run("ls-files", "-z").split("\0")
        return {*tracked, *untracked.split("\0")} - {""}

    def tracked_though_ignored(self) -> set[str]:
        """The tracked paths that git's ignore rules match, without those that an `.ignore` file hides from Sidecar."""
        listing = ("ls-files", "-z", "--cached", "--ignored")
        if paths := set(self.run(*listing, "--exclude-standard").split("\0")) - {""}:
            paths -= set(self.run(*listing, "--exclude-per-directory=.ignore").split("\0"))
        return {path for path in paths if _NEVER_READ.isdisjoint(path.lower().split("/")) and legible(path) == path}

    def executables(self, paths: Iterable[str]) -> set[str]:
        """Which of these files on disk git would commit as executable."""
        ignores_modes = self._call("config", "--type=bool", "core.fileMode").stdout.strip() == b"false"
        if ignores_modes or sys.platform == "win32":  # To Windows, every file is executable.
            rows = self._rows("ls-files", "--stage", "-z")
            return {path for (mode, *_), path in rows if mode == _EXECUTABLE}.intersection(paths)
        return {path for path in paths if os.access(self.root / path, os.X_OK)}

    def blob(self, blob: str) -> bytes | None:
        with self._lock:
            if self._closed:
                done = self._call("cat-file", "blob", blob)
                return None if done.returncode else done.stdout
            if not self._reader or self._reader.poll() is not None:
                self._reader = subprocess.Popen(
                    [*_GIT, "cat-file", "--batch"],
                    cwd=self.root,
                    env=self._env,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            assert self._reader.stdin and self._reader.stdout
            self._reader.stdin.write(f"{blob}\n".encode())
            self._reader.stdin.flush()
            match self._reader.stdout.readline().split():
                case [_, b"blob", size]:
                    return self._reader.stdout.read(int(size) + 1)[:-1]
                case []:
                    self._reader.communicate()
            return None

    def run(self, *arguments: str, send: str = "") -> str:
        """What a git command prints. Unlike `os.fsdecode` on Windows, this takes bytes that are not UTF-8."""
        return self.output(*arguments, send=send).decode(sys.getfilesystemencoding(), "surrogateescape")

    def output(self, *arguments: str, send: str = "") -> bytes:
        done = self._call(*arguments, send=send)
        if done.returncode == 0:
            return done.stdout
        reason = done.stderr.decode(errors="replace").strip()
        if "not a git repository" in reason:
            raise GitError(f"{self.root} is not in a git repository. Name the files to review, or run `git init`.")
        if "promisor remote" in reason:
            raise GitError("This partial clone lacks files of that version. Clone without --filter, or check it out.")
        raise GitError(f"git failed: {reason}")

    def _call(self, *arguments: str, send: str = "") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                [*_GIT, *arguments],
                cwd=self.root,
                env=self._env,
                input=send.encode(),
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise GitError(f"git did not answer within {TIMEOUT_SECONDS} seconds.") from error
        except OSError as error:
            raise GitError(
                f"git could not be run: {error.strerror}. Install it, or name the files to review."
            ) from error

    def _changed(self, *against: str) -> list[str]:
        """The paths that `diff-index` lists. It would run a changed file's clean filter, so each filter is blanked."""
        filters = self._call("config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout
        blanks = [f"--config-env={name}=SIDECAR_BLANK" for name in os.fsdecode(filters).split("\0") if name]
        options = ("-z", "--name-only", "--relative", "--no-renames", "--ignore-submodules=dirty")
        return self.run(*blanks, "diff-index", *options, *against, "--").split("\0")

    def _rows(self, *arguments: str) -> list[tuple[list[str], str]]:
        rows = (row.partition("\t") for row in self.run(*arguments).split("\0") if row)
        return [(fields.split(), path) for fields, _, path in rows]

    def _missing(self, commits: Iterable[str], *options: str) -> list[str]:
        listing = ("rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", *options, "--stdin")
        listed = self.run(*listing, send="".join(f"{commit}\n" for commit in commits))
        return [line.removeprefix("?") for line in listed.split()]

    def _sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        """The size of each of these blobs that the clone holds."""
        sizing = ("cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
        wanted = "".join(f"{blob}\n" for blob in blobs)
        try:
            listed = self.run(*sizing, send=wanted)
        except GitError:
            # Older versions of git give up at the first blob that a partial clone lacks.
            held = ("--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin")
            listed = self.run(*sizing, send=self.run("rev-list", *held, send=wanted))
        return {blob: int(size) for blob, size in map(str.split, listed.splitlines()) if size.isdigit()}

    def _tree(self, files: list[_Listed], commit: str | None, unmerged: Iterable[str] = ()) -> GitTree:
        tree = GitTree(self, {}, {}, commit, frozenset(unmerged))
        sizes = self._sizes(file.blob for file in files if file.mode.startswith("100"))
        for path, mode, blob in files:
            if not mode.startswith("100"):
                tree.others[path] = NonEntry(LINK if mode == "120000" else SUBMODULE, blob)
            elif not _NEVER_READ.isdisjoint(path.lower().split("/")):
                tree.others[path] = NonEntry("ignored", blob)
            elif legible(path) != path:
                tree.others[path] = NonEntry(BAD_NAME, blob)
            else:
                tree.entries[path] = TreeEntry(sizes.get(blob, 0), blob)
                if blob not in sizes:
                    tree.missing.add(path)
                if mode == _EXECUTABLE:
                    tree.executables.add(path)
        return tree

    def _shallow_hint(self) -> str:
        shallow = self.run("rev-parse", "--is-shallow-repository").strip() == "true"
        return (
            " This is a shallow clone: run `git fetch --unshallow`, or check out with fetch-depth 0." if shallow else ""
        )
