"""Rust's crates and modules, and the containers of its standard library."""

import posixpath
from collections.abc import Sequence
from typing import ClassVar

from sidecar.index.facts.unit import FILE, Symbol
from sidecar.index.graph.files import File, Files
from sidecar.index.graph.rules import Rules, folders_above, table, words
from sidecar.index.graph.values import NOWHERE, Found, Namespace, Outcome, Ref, module_at
from sidecar.index.languages.rust.cargo import Crates

_PRELUDE = words(
    "Option Some None Result Ok Err Box Vec String Default Iterator Clone Copy Drop From Into AsRef Send Sync"
    " drop ToString std core alloc clone default from into to_string fmt eq cmp hash as_ref type_id borrow"
    " TryFrom TryInto FromIterator Future IntoFuture size_of align_of try_from try_into"
)
_OWN_FOLDER = ("mod.rs", "lib.rs", "main.rs")


class RustRules(Rules):
    FIELDS_ARE_APART = True
    CLOSED_MODULES = True
    POINTERS = words("Box Rc Arc Pin Cow Ref RefMut MutexGuard LazyLock Lazy ManuallyDrop NonNull Guard")
    MAPS = frozenset({"map", "HashMap", "BTreeMap", "IndexMap", "FxHashMap", "DashMap"})
    PROTOCOLS: ClassVar = {"forward": "Target", "each": "next", "index": "index"}
    METHODS: ClassVar = table(
        same="iter iter_mut into_iter as_ref as_mut as_deref as_deref_mut cloned copied rev skip take peekable by_ref"
        " chain ok ok_or ok_or_else map_err or or_else as_slice to_vec drain collect context with_context entry"
        " par_iter",
        item="unwrap expect unwrap_or unwrap_or_else unwrap_or_default borrow borrow_mut into_inner or_insert"
        " or_insert_with or_default get_or_insert_with get_or_init",
        maybe="get get_mut first last first_mut last_mut next peek pop pop_front pop_back nth lock read write upgrade",
        values="values values_mut into_values",
        keys="keys",
        numbered="enumerate",
        takes="filter for_each any all retain position take_while skip_while find inspect sort_by_key is_some_and",
        maps="map",
        flattens="and_then filter_map flat_map find_map map_or map_or_else",
        text="to_string",
    )
    FUNCTIONS: ClassVar = table(
        wraps="Some Ok Box.new Box.pin Rc.new Arc.new Pin.new Mutex.new RwLock.new RefCell.new",
        first="mem.take mem.replace",
        constructs="Vec.new Vec.with_capacity String.new HashMap.new HashSet.new BTreeMap.new PathBuf.new Path.new",
    )

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._crates = Crates(files)
        self._parents: dict[str, str | None] = {}

    def locate(self, importer: str, spelling: str) -> Outcome:
        """The reader spells a module as "crate", "super/super", "mod a/b", "path FILE" or "extern NAME"."""
        form, _, name = spelling.partition(" ")
        folder = posixpath.dirname(importer)
        if form == "extern":
            return self._crate(importer, name) or Namespace((name,))
        if form == "path":
            path = posixpath.normpath(posixpath.join(folder, name))
            return module_at(path) if self.snapshot.exists(path) else None
        if form == "mod":
            stems = [posixpath.join(home, name) for home in (_folder_of(importer), folder)]
            paths = (stem + ending for stem in stems for ending in (".rs", "/mod.rs"))
            found = next((path for path in paths if path != importer and self.snapshot.exists(path)), None)
            return module_at(found) if found else self.absent(stems[0], f"{stems[0]}.rs")
        module: str | None = importer
        if form == "crate":
            while module and (parent := self._parent(module)):
                module = parent
        else:
            for _ in form.split("/"):
                module = module and self._parent(module)
        return module_at(module) if module else None

    def submodule(self, module: Ref, name: str) -> Outcome:
        """An exported macro is a member of its crate."""
        return self._macro(name) if module.number == FILE and module.path.endswith("lib.rs") else NOWHERE

    def outermost(self, file: File, name: str, want: str) -> Outcome:
        if want == "macro":
            return self._macro(name)
        return (want in ("", "type") and self._crate(file.path, name)) or NOWHERE

    def is_builtin(self, name: str) -> bool:
        return name in _PRELUDE

    def sees(self, importer: str, ref: Ref, symbol: Symbol) -> bool:
        module: str | None = importer
        while module and module != ref.path and "pub" not in symbol.marks:
            module = self._parent(module)
        return bool(module)

    def extending(self, file: File, name: str) -> Sequence[str]:
        return self.files.matching(name, "rust", before=r"impl\b[^{;]{0,400}?")

    def extensions(self, file: File, name: str) -> Sequence[str]:
        return self.files.defining(name, "rust")

    def _macro(self, name: str) -> Outcome:
        refs = [
            Ref(home.path, number)
            for home in self.files.each(self.files.defining(name, "rust"))
            for number, symbol in enumerate(home.unit.symbols)
            if symbol.name == name and symbol.kind == "macro"
        ]
        return Found(tuple(refs), sure=len({ref.path for ref in refs}) == 1) if refs else NOWHERE

    def _crate(self, importer: str, name: str) -> Found | None:
        root = self._crates.root_of(importer, name)
        return module_at(root) if root else None

    def _parent(self, path: str) -> str | None:
        """Finds the file that declares a file as a module. The root of a crate has none."""
        if path not in self._parents:
            self._parents[path] = self._find_parent(path)
        return self._parents[path]

    def _find_parent(self, path: str) -> str | None:
        if path.endswith(("/lib.rs", "/main.rs")):
            return None
        above, name = posixpath.split(_folder_of(path))
        candidates = []
        for folder in [above, *folders_above(above)][:2]:
            candidates += [f"{folder}.rs", *(posixpath.join(folder, file) for file in _OWN_FOLDER)]
        candidates += self.files.defining(name, "rust")
        others = (candidate for candidate in candidates if self.snapshot.exists(candidate) and candidate != path)
        return next((other for other in others if self._declares(other, path)), None)

    def _declares(self, parent: str, path: str) -> bool:
        modules = (term for term in self.files[parent].unit.terms if term[0] == "module")
        spellings = (spelling for _, spelling in modules if spelling.startswith(("mod ", "path ")))
        return any(self.locate(parent, spelling) == module_at(path) for spelling in spellings)


def _folder_of(path: str) -> str:
    """Where a module's own modules lie."""
    return posixpath.dirname(path) if posixpath.basename(path) in _OWN_FOLDER else path.removesuffix(".rs")


RULES = RustRules
