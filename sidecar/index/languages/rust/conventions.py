"""What the checks need to know of Rust."""

import re

from sidecar.index.changes.conventions import Conventions
from sidecar.index.facts.unit import Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Gap, Ref


class RustConventions(Conventions):
    MANIFESTS = ("Cargo.toml",)
    PLATFORM_NAMESPACES = ("std",)
    IMPORT_ALIAS = "{new} as {old}"

    def sees_all_names(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """Only a bare call of a function is judged, as a derive may write a type, and a bare word may be a crate."""
        return use.kind == "call" and bool(use.call) and name.islower() and file.unit.terms[use.term][0] == "name"

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """Any trait in scope, and any derive, may give a type a function."""
        return use.kind != "call" or self.graph.files.symbol(holder).kind == "module"

    def respelled(self, file: File, use: Use, before: str, after: str, old: str, new: str) -> str:
        """A shorthand, as in `Cart { size }`, is a field and a variable at once, and only the field was renamed."""
        is_field = file.unit.terms[use.term][-1] == "field"
        is_alone = before.rstrip().endswith(("{", ",")) and re.match(r"\s*[,}]", after)
        return f"{new}: {old}" if is_field and is_alone else new


CONVENTIONS = RustConventions
