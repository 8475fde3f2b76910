"""What the checks need to know of Ruby."""

from functools import cached_property

from sidecar.index.changes.conventions import Conventions
from sidecar.index.facts.unit import TYPES, Symbol, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import words
from sidecar.index.graph.values import Gap, Ref
from sidecar.index.languages.ruby import rails
from sidecar.index.languages.ruby.declarations import CORE_CLASSES
from sidecar.index.languages.ruby.rules import is_named_after

_OF_EXCEPTIONS = words("message full_message detailed_message backtrace cause exception")
_BUILTINS = {
    **dict.fromkeys(("StandardError", "RuntimeError"), _OF_EXCEPTIONS),
    "Comparable": words("between? clamp"),
    "Struct": words("to_a to_h members values each each_pair size length dig select map deconstruct"),
}


class RubyConventions(Conventions):
    MANIFESTS = ("Gemfile", "*.gemspec")
    WARNS_BY_NAME = True
    OVERRIDES_BY_NAME = True

    def builtin_has(self, base: str, name: str) -> bool | None:
        return name in _BUILTINS[base] if base in _BUILTINS else None

    def needs_imports(self, file: File) -> bool:
        return False

    def finds_otherwise(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """A model has a method for each column, and an autoloader makes a module of each folder."""
        if name[:1].isupper():
            return name.lower() in self._folders
        is_model = not gap.holder or bool(self.graph.lineages.of(gap.holder).outside)
        return is_model and rails.is_column(name, self._schema)

    def may_only_reopen(self, path: str, removed: Symbol) -> bool:
        """A class that has no superclass, in a file that is not named after it, may only add to another's class."""
        if "fallback" in removed.marks:
            return True
        if removed.kind not in TYPES:
            return False
        is_in_own_file = is_named_after(path, removed.name) and "declared" not in removed.marks
        is_defined_here = bool(removed.bases) or is_in_own_file
        return removed.name in CORE_CLASSES or not is_defined_here

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """Any library may add a method to every object."""
        return False

    @cached_property
    def _schema(self) -> str:
        return self.graph.files.snapshot.text_or_none(rails.SCHEMA) or ""

    @cached_property
    def _folders(self) -> set[str]:
        """The folders that Rails makes modules of, without underscores. They lie two steps or more below `app`."""
        paths = (path.split("/") for path in self.graph.files.snapshot.paths if path.endswith(".rb"))
        return {step.replace("_", "") for steps in paths if steps[0] == "app" for step in steps[2:-1]}


CONVENTIONS = RubyConventions
