"""The ways in which a name may exist though the graph does not find it, for old uses and new ones alike."""

import posixpath
from functools import cache, cached_property

from sidecar.index.catalog import family_of, is_resolved
from sidecar.index.changes.faults import Declaration
from sidecar.index.changes.queries import ancestry, form_of, is_type, receiver_of, receivers, whole_word, written_module
from sidecar.index.changes.versions import Versions
from sidecar.index.facts.unit import Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Object, Ref, options_of


class HiddenNames:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._new = versions.new
        self.is_obscured = cache(self._is_obscured)
        self._writes = cache(self._find_writes)
        self._assignment = cache(self._find_assignment)

    def assignment(self, file: File, name: str, use: Use, holder: Ref) -> Declaration | None:
        """A place that may give the receiver of a use this member, where the language allows that."""
        if receiver_of(file, use) is None or not self._new.rules(file).may_be_assigned(file.path, use):
            return None
        related = frozenset([*self.subclasses(file, use, holder), *ancestry(self._new, holder)])
        return self._assignment(name, file.family, related, file.is_test(use.within))

    def subclasses(self, file: File, use: Use, holder: Ref) -> list[Ref]:
        """The subclasses of `holder` whose members the receiver of a use may have."""
        if self._new.rules(file).declares_members(file.path):
            return []
        values = receivers(self._new, file, use)
        may_be_instance = any(not isinstance(value, Object) or value.side == "instance" for value in values)
        return self._new.hierarchy.subtypes(holder) if may_be_instance else []

    def is_member_of_callables(self, file: File, name: str, use: Use) -> bool:
        """Whether the receiver may be a function or a class, and all those have such a member."""
        return name in self._new.rules(file).OF_CALLABLES and any(
            not isinstance(value, Object) or value.side == "class" or self._new.inference.functions(file, value)
            for value in receivers(self._new, file, use)
        )

    def is_generated(self, spelling: str) -> bool:
        """Whether a .gitignore names a source file for the module, which a build must therefore write."""
        module = posixpath.basename(written_module(spelling))
        # A dot stands before a file's ending in some languages, and after a package in others.
        without_ending, _, last_step = module.rpartition(".")
        return not self._ignored_modules.isdisjoint([module, without_ending, last_step])

    @cached_property
    def _ignored_modules(self) -> set[str]:
        lists = (path for path in self._new.files.snapshot.paths if posixpath.basename(path) == ".gitignore")
        patterns = (line.strip() for path in lists for line in self._versions.new_text(path).split("\n"))
        sources = (pattern for pattern in patterns if not pattern.startswith(("#", "!")) and is_resolved(pattern))
        return {posixpath.splitext(posixpath.basename(source))[0] for source in sources}

    def _is_obscured(self, name: str, family: str) -> bool:
        """Whether the change put the name into code that cannot be read: a macro, or a stretch with a syntax error."""
        for path in self._versions.changed:
            if family_of(path) != family or name not in (text := self._versions.new_text(path)):
                continue
            now, was = self._new.files[path], self._versions.old_file(path)
            if not now.readable or _bare_words(now, name) > _bare_words(was, name):
                return True
            if self._versions.conventions(now).has_misread_definition(now, text, name):
                return True
            if now.unit.errors and _unread(now, text, name) > _unread(was, self._versions.old_text(was.path), name):
                return True
        return False

    def _find_assignment(self, name: str, family: str, holders: frozenset[Ref], in_test: bool) -> Declaration | None:
        for path, write in self._writes(name, family):
            file = self._new.files[path]
            # What a test sets is not there for the program.
            if (in_test or not file.is_test(write.within)) and self._may_write_to(file, write, holders):
                return Declaration(path, write.line)
        return None

    def _find_writes(self, name: str, family: str) -> list[tuple[str, Use]]:
        """The writes to any member of a name, each with its file."""
        return [
            (file.path, use)
            for file in self._new.files.each(self._new.files.mentioning(name, family))
            for use in file.unit.uses(name)
            if use.kind == "write" and receiver_of(file, use) is not None
        ]

    def _may_write_to(self, file: File, write: Use, holders: frozenset[Ref]) -> bool:
        receiver = receiver_of(file, write) or 0
        if file.unit.last_name(receiver) == "prototype":
            return True
        is_constructor_keyword = write.guarded and form_of(file, receiver) == "instance"
        if is_constructor_keyword:
            return False
        values = options_of(self._new.resolver.value(file, receiver))
        if None in values and any(is_type(self._new, holder) for holder in holders):
            return True
        return any(isinstance(value, Object) and value.ref in holders for value in values)


def _bare_words(file: File, name: str) -> int:
    return sum(form_of(file, use.term) == "word" for use in file.unit.uses(name))


def _unread(file: File, text: str, name: str) -> int:
    """How often a text has a name where its reader saw neither a definition nor a sound use."""
    uses = sum(not use.guarded for use in file.unit.uses(name))
    definitions = sum(symbol.name == name for symbol in file.unit.symbols)
    return len(whole_word(name).findall(text)) - uses - definitions
