"""The graphs from before and after a change, and how their files and symbols correspond."""

import posixpath
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache

from sidecar.index.changes.conventions import Conventions, conventions_of
from sidecar.index.changes.use_mapping import OldFileCopy
from sidecar.index.facts.unit import Use
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Outcome, Ref


class Versions:
    """Both graphs. `changed` maps each new or deleted path to its old path, or to None if it was added."""

    def __init__(self, old: Parts, new: Parts, changed: Mapping[str, str | None]) -> None:
        self.old = old
        self.new = new
        self.changed = changed
        self._moved = {old_path: path for path, old_path in changed.items() if old_path and old_path != path}
        self._old_copy = cache(lambda path: OldFileCopy(self.old_file(path), new.files[path]))
        self._conventions = cache(lambda family: conventions_of(family)(new))
        self._manifests = cache(self._changed_manifests)

    def conventions(self, file: File) -> Conventions:
        return self._conventions(file.family)

    def old_file(self, path: str) -> File:
        return self.old.files[self.changed.get(path) or path]

    def new_path(self, old_path: str) -> str:
        return self._moved.get(old_path, old_path)

    def old_text(self, path: str) -> str:
        return self.old.files.snapshot.text_or_none(path) or ""

    def new_text(self, path: str) -> str:
        return self.new.files.snapshot.text_or_none(path) or ""

    def exists(self, path: str) -> bool:
        """Whether the new version has a file."""
        return self.new.files.snapshot.exists(path)

    def has_new_syntax_errors(self, path: str) -> bool:
        return self.new.files[path].unit.errors > self.old_file(path).unit.errors

    def manifests(self, file: File) -> list[tuple[str, str]]:
        """The old and the new text of each changed file that lists the dependencies of this file's language."""
        return self._manifests(self.conventions(file).MANIFESTS)

    def before(self, ref: Ref) -> list[Ref]:
        """The old symbols in the place of a new one."""
        return self.old.naming.counterparts(self.old_file(ref.path).path, self.new.files[ref.path], ref.number)

    def after(self, ref: Ref) -> list[Ref]:
        """The new symbols in the place of an old one."""
        return self.new.naming.counterparts(self.new_path(ref.path), self.old.files[ref.path], ref.number)

    def formerly(self, file: File, use: Use) -> tuple[File, Use]:
        """A use, as if it stood in the old version of its file."""
        copy = self._old_copy(file.path)
        return copy.file, use._replace(term=copy.term(use.term), call=copy.term(use.call))

    def former_outcome(self, file: File, use: Use) -> Outcome:
        return self.old.resolver.resolve(*self.formerly(file, use))

    def _changed_manifests(self, patterns: tuple[str, ...]) -> list[tuple[str, str]]:
        def is_manifest(path: str) -> bool:
            return any(fnmatchcase(posixpath.basename(path), glob) or fnmatchcase(path, glob) for glob in patterns)

        return [(self.old_text(path), self.new_text(path)) for path in self.changed if is_manifest(path)]
