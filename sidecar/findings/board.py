"""The findings that stand in one workspace, kept in the store so that they outlive the process."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sidecar.errors import UsageError
from sidecar.findings.dismissals import Dismissal, Dismissals, seal_of
from sidecar.findings.follow import follow
from sidecar.findings.identity import with_own_ids
from sidecar.findings.suppress import ignored
from sidecar.findings.versions import Version, Versions
from sidecar.ids import full_id
from sidecar.report import Finding, Origin, Record
from sidecar.store import Store
from sidecar.workspace.git import Repository
from sidecar.workspace.secrets import is_masked, mask
from sidecar.workspace.snapshot import Snapshot

__all__ = ["Board", "Covered", "Dismissal"]

# Older versions of a file in which no finding stands any more. An undo or a branch switch may bring one back.
MAX_DORMANT_VERSIONS = 5
MAX_HELD_REVIEWS = 10


@dataclass(frozen=True)
class Covered:
    """Lines that a review finished reviewing. With no lines, the whole file.

    A check compared them with the commit `base`. Its older findings stay as they are if their ids are in `upheld`.
    """

    origin: Origin
    path: str
    start_line: int | None = None
    end_line: int | None = None
    base: str | None = None
    upheld: frozenset[str] = frozenset()


class Held(Record):
    """The review of a commit that is not checked out, with the texts that it saw."""

    findings: tuple[Finding, ...]
    coverage: tuple[Covered, ...]
    texts: dict[str, str | None]
    seals: dict[str, str] | None = None


class Board:
    """Blocking and thread-safe. Every method may raise `StoreError`."""

    def __init__(self, store: Store, root: Path) -> None:
        self._store = store
        self._files = store.table("findings", Versions, str(root))
        self._dismissals = Dismissals(store, root)
        self._held = store.table("held review", Held, str(root))
        self._root = root

    def identify(self, findings: Sequence[Finding], snapshot: Snapshot) -> list[Finding]:
        """The findings in their order, each with an id of its own. One that was dismissed has its dismissal's id."""
        by_path: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            by_path[finding.path].append(finding)
        identified = {path: iter(self._identify(path, found, snapshot)) for path, found in by_path.items()}
        return [next(identified[finding.path]) for finding in findings]

    def record(
        self, findings: Sequence[Finding], snapshot: Snapshot, coverage: Sequence[Covered], head: str | None = None
    ) -> None:
        """Adds a review's findings, in place of older ones of the same origin on the lines that it covered.

        What was found at `head` need not be true of another branch, so it waits until `admit` sees that checked out.
        """
        seals = {finding.id: seal for finding in findings if (seal := seal_of(finding, snapshot))}
        if not head or Repository(self._root).has_checked_out(head):
            self.admit()
            self._record(findings, snapshot.text_or_none, coverage, seals)
            return
        paths = {finding.path for finding in findings} | {lines.path for lines in coverage}.intersection(self.paths())
        texts = {path: snapshot.text_or_none(path) for path in paths}
        covered = [lines for lines in coverage if lines.path in paths]
        self._held.put(head, Held(findings=findings, coverage=covered, texts=texts, seals=seals))
        self._held.trim(MAX_HELD_REVIEWS)

    def admit(self) -> bool:
        """Records the reviews whose commits have since been checked out, and says whether there were any."""
        arrived = {head: it for head, it in self._held.items().items() if Repository(self._root).has_checked_out(head)}
        for head, held in arrived.items():
            self._record(held.findings, held.texts.get, held.coverage, held.seals or {})
            self._held.delete(head)
        return bool(arrived)

    def paths(self) -> list[str]:
        """The files that have findings, whether or not their code still stands."""
        return sorted(self._files.items())

    def blaming(self, paths: Collection[str]) -> list[str]:
        """The files in which a check found a use that one of `paths` broke. Such a finding names that file."""

        def blames(finding: Finding) -> bool:
            return finding.origin == "check" and any(path in finding.message for path in paths)

        files = self._files.items().items()
        return [path for path, file in files if any(blames(each) for old in file.versions for each in old.findings)]

    def bases(self, path: str, origin: Origin = "check") -> set[str]:
        """The commits against which a file's findings of one origin were made."""
        checked = (old for old in self._versions(path) if any(finding.origin == origin for finding in old.findings))
        return {version.base for version in checked if version.base}

    def current(self, path: str, text: str) -> list[Finding]:
        """The findings of a file at their places in `text`, without those dismissed, ignored or gone."""
        dismissed = self._dismissals.all()
        distinct = {
            (finding.start_line, finding.before, finding.quote, finding.origin, finding.title): finding
            for finding in _followed(self._versions(path), text)
            if not _is_dismissed(finding, dismissed) and not ignored(finding, text)
        }
        shown = distinct.values()
        return sorted(shown, key=lambda finding: (finding.start_line, len(finding.before)))

    def find(self, id: str) -> Finding | None:
        """The finding as it was made. `current` says where it stands now.

        Here and in `dismiss` and `restore`, the first characters of an id are enough.
        """
        made = self._made()
        version = made.get(full_id(id, made, "findingId") or id)
        return version.findings[0] if version else None

    def text_of(self, finding: Finding) -> str | None:
        """The text that a finding was made against, for as long as the finding is kept."""
        versions = self._versions(finding.path)
        return next((old.text for old in versions if any(each.id == finding.id for each in old.findings)), None)

    def dismiss(self, id: str) -> Dismissal:
        made, dismissed = self._made(), self._dismissals.all()
        id = full_id(id, {*made, *dismissed}, "findingId") or id
        if id in dismissed:
            return dismissed[id]
        if id not in made:
            raise UsageError(f"No finding has the id {id!r}.", "findingId")
        return self._dismissals.add(made[id])

    def restore(self, id: str) -> Dismissal:
        dismissed = self._dismissals.all()
        id = full_id(id, dismissed, "findingId") or id
        if id not in dismissed:
            raise UsageError(f"No dismissed finding has the id {id!r}.", "findingId")
        self._dismissals.remove(dismissed[id])
        return dismissed[id]

    def dismissals(self) -> list[Dismissal]:
        """Oldest first."""
        return list(self._dismissals.all().values())

    def stamp(self) -> object:
        """A value that changes whenever a finding or a dismissal does."""
        return self._files.stamp(), self._dismissals.stamp()

    def clear(self, paths: Iterable[str] | None = None) -> None:
        """Forgets the findings of some files, or of all. Dismissals stay."""
        if paths is None:
            self._files.clear()
            self._held.clear()
        for path in paths or ():
            self._files.delete(path)

    def _identify(self, path: str, findings: list[Finding], snapshot: Snapshot) -> list[Finding]:
        versions = self._versions(path)
        dismissed = self._dismissals.recognise(findings, snapshot, versions)
        stored = [finding for version in versions for finding in version.findings]
        standing = _followed(versions, snapshot.text_or_none(path) or "")
        return with_own_ids(findings, dismissed, self._dismissals.all(), stored, standing)

    def _record(
        self,
        findings: Sequence[Finding],
        text_of: Callable[[str], str | None],
        coverage: Sequence[Covered],
        seals: dict[str, str],
    ) -> None:
        found: dict[str, list[Finding]] = {}
        covered: dict[str, list[Covered]] = {}
        for finding in findings:
            found.setdefault(finding.path, []).append(finding)
        for lines in coverage:
            covered.setdefault(lines.path, []).append(lines)

        def work() -> None:
            for path in found.keys() | covered.keys():
                if (older := self._versions(path)) or path in found:
                    self._replace(path, older, text_of(path), found.get(path, []), covered.get(path, []), seals)

        self._store.atomically(work)

    def _made(self) -> dict[str, Version]:
        """Each finding by its id, alone in the version that it was made against."""
        versions = [
            Version(text=held.texts.get(finding.path) or "", findings=(finding,), seals=held.seals)
            for held in self._held.items().values()
            for finding in held.findings
        ]
        versions += [version for file in self._files.items().values() for version in reversed(file.versions)]
        return {finding.id: version.only(finding) for version in versions for finding in version.findings}

    def _versions(self, path: str) -> tuple[Version, ...]:
        return (self._files.get(path) or Versions()).versions

    def _replace(
        self,
        path: str,
        older: Sequence[Version],
        text: str | None,
        found: list[Finding],
        covered: list[Covered],
        seals: dict[str, str],
    ) -> None:
        upheld = {(lines.origin, id) for lines in covered for id in lines.upheld}
        found = [finding for finding in found if _key(finding) not in upheld]
        renewed, dismissed = set(map(_key, found)), self._dismissals.all()
        standing, dormant = [], []
        for version in older:
            moved = {_key(finding): finding for finding in follow(version.findings, version.text, text or "")}
            # A review leaves out what was dismissed, so that stays here for the day that it is restored.
            kept = tuple(
                finding
                for finding in version.findings
                if (key := _key(finding)) not in renewed
                and (key in upheld or finding.id in dismissed or not _holds(covered, finding.origin, moved.get(key)))
            )
            if any(_key(finding) in moved for finding in kept):
                standing.append(version.but(findings=kept))
            elif kept:
                dormant.append(version.but(findings=kept))
        base = next((lines.base for lines in covered if lines.base), None)
        seals = {finding.id: seals[finding.id] for finding in found if finding.id in seals}
        # A finding on a secret file quotes nothing, and is kept without the file's text.
        found = [finding for finding in found if text is not None or not finding.quote]
        newest = [Version(text=text or "", findings=found, base=base, seals=seals)] if found else []
        if versions := (*dormant[-MAX_DORMANT_VERSIONS:], *standing, *newest):
            self._files.put(path, Versions(versions=versions))
        else:
            self._files.delete(path)


def _followed(versions: Sequence[Version], text: str) -> list[Finding]:
    """The findings at their places in `text`, which may be masked or not."""
    masked = cache(lambda path: mask(text, path))
    followed: list[Finding] = []
    for old in versions:
        if not old.text:
            followed += old.findings  # Nothing is known of a secret file's text, so its finding stays where it is.
        elif old.findings:
            followed += follow(old.findings, old.text, masked(old.findings[0].path) if is_masked(old.text) else text)
    return followed


def _is_dismissed(finding: Finding, dismissed: dict[str, Dismissal]) -> bool:
    return finding.id in dismissed and dismissed[finding.id].title == finding.title


def _key(finding: Finding) -> tuple[Origin, str]:
    """In a store that release 0.1.0 wrote, findings of two origins on one line may share an id."""
    return finding.origin, finding.id


def _holds(coverage: list[Covered], origin: Origin, finding: Finding | None) -> bool:
    """Whether a review of this origin covered a finding. Only the whole file covers one whose code is gone."""
    ranges = [(lines.start_line, lines.end_line) for lines in coverage if lines.origin == origin]
    if any(first is None or last is None for first, last in ranges):
        return True
    return finding is not None and all(
        any(first <= line <= last for first, last in ranges if first and last)
        for line in range(finding.start_line, finding.end_line + 1)
    )
