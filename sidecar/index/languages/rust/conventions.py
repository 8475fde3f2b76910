"""What the checks need to know of Rust."""

import re

from sidecar.index.changes.conventions import Conventions
from sidecar.index.facts.unit import Use
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import words
from sidecar.index.graph.values import Gap, Ref

# The commonest traits of the standard library, whose source is often not installed.
_STANDARD_TRAITS = {
    **dict.fromkeys(words("Copy Eq Send Sized Sync Unpin"), ""),
    "AsMut": "as_mut",
    "AsRef": "as_ref",
    "Borrow": "borrow",
    "Clone": "clone clone_from to_owned",
    "Debug": "fmt",
    "Default": "default",
    "Deref": "deref Target",
    "DerefMut": "deref_mut",
    "Display": "fmt to_string",
    "Drop": "drop",
    "Error": "source description cause provide",
    "From": "from",
    "FromIterator": "from_iter",
    "FromStr": "from_str Err",
    "Hash": "hash hash_slice",
    "Index": "index Output",
    "Into": "into",
    "IntoIterator": "into_iter Item IntoIter",
    "Ord": "cmp max min clamp",
    "PartialEq": "eq ne",
    "PartialOrd": "partial_cmp lt le gt ge",
    "TryFrom": "try_from Error",
}


class RustConventions(Conventions):
    MANIFESTS = ("Cargo.toml",)
    PLATFORM_NAMESPACES = ("std",)
    IMPORT_ALIAS = "{new} as {old}"

    def builtin_has(self, base: str, name: str) -> bool | None:
        *path, trait = base.split(".")
        is_standard = not path or path[0] in ("std", "core", "alloc")
        return name in _STANDARD_TRAITS[trait].split() if is_standard and trait in _STANDARD_TRAITS else None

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
