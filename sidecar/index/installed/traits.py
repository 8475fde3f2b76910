"""The traits of Rust's standard library and of the crates that Cargo has fetched.

A trait is sought by its name in its whole crate, since macros and re-exports hide most paths to one.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sidecar.index.installed.modules import RUST_CRATES, Modules
from sidecar.index.installed.outlines import (
    BaseReading,
    TypeOutline,
    bare_code,
    block_from,
    read_outlines,
    without_arguments,
)

_TRAIT = re.compile(r"\bpub (?:const |unsafe |auto )*trait (?P<name>\w+)(?P<head>[^{;]*)\{")
_ITEM = re.compile(r"\b(?:fn|const|type) (\w+)(?= *[(<:;=])")


class CrateTraits:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules

    def read(self, candidates: Sequence[str], member: str) -> BaseReading:
        """Looks for a member in a trait. A name with no path is of the standard library's prelude."""
        *path, name = candidates[-1].split(".")
        crate = path[0] if path and path[0] not in RUST_CRATES else "std"
        importer = self._modules.snapshot.root / self._modules.origin
        crates = [_traits_in(root.parent) for root in self._modules.files(importer, crate) if root.name == "lib.rs"]
        return read_outlines(
            lambda trait: [found for traits in crates for found in traits.get(trait, ())], name, member
        )


@lru_cache(maxsize=32)
def _traits_in(sources: Path) -> dict[str, list[TypeOutline]]:
    """The public traits of a crate by their names. They are kept, since an installed crate does not change."""
    traits = defaultdict(list)
    for file in filter(Path.is_file, sources.rglob("*.rs")):
        with suppress(OSError):
            text = file.read_text("utf-8", errors="replace")
            code = bare_code(text) if _TRAIT.search(text) else ""
            for trait in _TRAIT.finditer(code):
                members = _ITEM.findall(block_from(code, trait.end()))
                traits[trait["name"]].append(TypeOutline(frozenset(members), _supertraits(trait["head"])))
    return dict(traits)


def _supertraits(head: str) -> tuple[str, ...]:
    """The traits in a trait's head, such as `Read` and `Send` for `<T>: io::Read + Send + 'static`."""
    bounds = without_arguments(head).partition("where")[0]
    return tuple(re.findall(r"\b[A-Z]\w*", bounds))
