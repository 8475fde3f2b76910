"""The findings that stand in one workspace, kept in the store so that they outlive the process."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from sidecar.errors import UsageError
from sidecar.findings import causes
from sidecar.findings.coverage import Covered, after_review, key_of
from sidecar.findings.dismissals import Dismissal, Dismissals, seal_of
from sidecar.findings.follow import follow
from sidecar.findings.identity import with_own_ids
from sidecar.findings.suppress import ignored
from sidecar.findings.versions import FileFindings, Version
from sidecar.ids import full_id
from sidecar.report import Finding, Origin, Record
from sidecar.store import Store
from sidecar.workspace.git import Repository
from sidecar.workspace.secrets import is_masked, mask
from sidecar.workspace.snapshot import Snapshot

MAX_HELD_REVIEWS = 10


class HeldReview(Record):
    """The review of a commit that is not checked out, with the texts that it saw."""

    findings: tuple[Finding, ...]
    coverage: tuple[Covered, ...]
    texts: dict[str, str | None]
    seals: dict[str, str] | None = None


class Board:
    """Stores the findings of one workspace, and tells where they stand now.

    It is thread-safe. Every method blocks, and may raise `StoreError`.
    """

    def __init__(self, store: Store, root: Path) -> None:
        self._store = store
        self._files = store.table("findings", FileFindings, str(root))
        self._dismissals = Dismissals(store, root)
        self._held = store.table("held review", HeldReview, str(root))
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
        covered = [lines for lines in coverage if lines.path in paths or lines.was]
        self._held.put(head, HeldReview(findings=findings, coverage=covered, texts=texts, seals=seals))
        self._held.trim(MAX_HELD_REVIEWS)

    def admit(self) -> bool:
        """Records the reviews whose commits have since been checked out, and says whether there were any."""
        repository = Repository(self._root)
        arrived = {head: held for head, held in self._held.items().items() if repository.has_checked_out(head)}
        for head, held in arrived.items():
            self._record(held.findings, held.texts.get, held.coverage, held.seals or {})
            self._held.delete(head)
        return bool(arrived)

    def paths(self) -> list[str]:
        """The files that have findings, whether or not their code still stands."""
        return sorted(self._files.items())

    def judge_causes(self, snapshot: Snapshot) -> None:
        """Hides the findings whose change is undone in the snapshot, and shows again those whose change is back."""

        def judged(version: Version) -> Version:
            return version.but(undone=causes.undone(version, snapshot))

        for path in self.paths():
            if any(judged(version) != version for version in self._versions(path)):
                self._rewrite(path, judged)

    def forget(self, findings: Iterable[Finding]) -> None:
        """Takes these findings out of the store."""
        gone: dict[str, set[tuple[Origin, str]]] = defaultdict(set)
        for finding in findings:
            gone[finding.path].add(key_of(finding))

        def without_them(version: Version) -> Version:
            return version.but(findings=tuple(old for old in version.findings if key_of(old) not in gone[old.path]))

        for path in gone:
            self._rewrite(path, without_them)

    def bases(self, path: str, origin: Origin = "check") -> set[str]:
        """The commits against which a file's findings of one origin were made."""
        return {
            version.base
            for version in self._versions(path)
            if version.base and any(finding.origin == origin for finding in version.findings)
        }

    def current(self, path: str, text: str) -> list[Finding]:
        """The findings of a file at their places in `text`, without those dismissed, ignored or gone."""
        dismissed = self._dismissals.all()
        distinct = {
            (finding.start_line, finding.before, finding.quote, finding.origin, finding.title): finding
            for finding in _followed(self._versions(path), text)
            if not _is_dismissed(finding, dismissed) and not ignored(finding, text)
        }
        return sorted(distinct.values(), key=lambda finding: (finding.start_line, len(finding.before)))

    def find(self, id: str) -> Finding | None:
        """The finding as it was made. `current` says where it stands now.

        Here and in `dismiss` and `restore`, the first characters of an id are enough.
        """
        originals = self._originals()
        version = originals.get(full_id(id, originals, "findingId") or id)
        return version.findings[0] if version else None

    def text_of(self, finding: Finding) -> str | None:
        """The text that a finding was made against, for as long as the finding is kept."""
        for version in self._versions(finding.path):
            if any(stored.id == finding.id for stored in version.findings):
                return version.text
        return None

    def dismiss(self, id: str) -> Dismissal:
        """Puts a finding away until it is restored. Raises `UsageError` if no finding has the id."""
        originals, dismissed = self._originals(), self._dismissals.all()
        id = full_id(id, {*originals, *dismissed}, "findingId") or id
        if id in dismissed:
            return dismissed[id]
        if id not in originals:
            raise UsageError(f"No finding has the id {id!r}.", "findingId")
        return self._dismissals.add(originals[id])

    def restore(self, id: str) -> Dismissal:
        """Takes a dismissal back. Raises `UsageError` if none has the id."""
        dismissed = self._dismissals.all()
        id = full_id(id, dismissed, "findingId") or id
        if id not in dismissed:
            raise UsageError(f"No dismissed finding has the id {id!r}.", "findingId")
        self._dismissals.remove(dismissed[id])
        return dismissed[id]

    def dismissals(self) -> list[Dismissal]:
        """All dismissals, oldest first."""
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

    def _rewrite(self, path: str, rewritten: Callable[[Version], Version]) -> None:
        self._store.atomically(lambda: self._put(path, [rewritten(version) for version in self._versions(path)]))

    def _put(self, path: str, versions: Iterable[Version]) -> None:
        if kept := tuple(version for version in versions if version.findings):
            self._files.put(path, FileFindings(versions=kept))
        else:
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
        found: dict[str, list[Finding]] = defaultdict(list)
        covered: dict[str, list[Covered]] = defaultdict(list)
        for finding in findings:
            found[finding.path].append(finding)
        for lines in coverage:
            covered[lines.path].append(lines)
        change = {lines.path: lines.was for lines in coverage if lines.was}

        def newest(path: str) -> Version:
            text = text_of(path)
            return Version(
                text=text or "",
                # A finding on a secret file quotes nothing, and is kept without the file's text.
                findings=tuple(new for new in found[path] if text is not None or not new.quote),
                base=next((lines.base for lines in covered[path] if lines.base), None),
                seals={finding.id: seals[finding.id] for finding in found[path] if finding.id in seals},
                change=causes.stored_change(change, path) if any(new.origin != "check" for new in found[path]) else {},
            )

        def store_all() -> None:
            dismissed = self._dismissals.all()
            for path in found.keys() | covered.keys():
                if (older := self._versions(path)) or found[path]:
                    self._put(path, after_review(older, newest(path), covered[path], dismissed))

        self._store.atomically(store_all)

    def _originals(self) -> dict[str, Version]:
        """Each finding by its id, alone in the version of its file that it was made against."""
        versions = [
            Version(text=held.texts.get(finding.path) or "", findings=(finding,), seals=held.seals)
            for held in self._held.items().values()
            for finding in held.findings
        ]
        versions += [version for file in self._files.items().values() for version in reversed(file.versions)]
        return {finding.id: version.only(finding) for version in versions for finding in version.findings}

    def _versions(self, path: str) -> tuple[Version, ...]:
        return (self._files.get(path) or FileFindings()).versions


def _followed(versions: Sequence[Version], text: str) -> list[Finding]:
    """The findings at their places in `text`, which may be masked or not."""
    masked = cache(lambda path: mask(text, path))
    followed: list[Finding] = []
    for old in versions:
        in_force = [finding for finding in old.findings if finding.id not in old.undone]
        if not old.text:
            followed += in_force  # Nothing is known of a secret file's text, so its finding stays where it is.
        elif in_force:
            followed += follow(in_force, old.text, masked(in_force[0].path) if is_masked(old.text) else text)
    return followed


def _is_dismissed(finding: Finding, dismissed: dict[str, Dismissal]) -> bool:
    return finding.id in dismissed and dismissed[finding.id].title == finding.title
