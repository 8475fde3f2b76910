"""What a language tells the resolver. The defaults suit one whose names are only matched."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import ClassVar, NamedTuple

from sidecar.index.catalog import pattern_for
from sidecar.index.facts.unit import Symbol, Use
from sidecar.index.graph.files import File, Files
from sidecar.index.graph.values import NOWHERE, Namespace, Outcome, Ref
from sidecar.workspace.snapshot import Snapshot

_ENDING = re.compile(r"(\.(d|native|web|ios|android|js|py))?\.[^./]*$")
_NOT_CODE = (".md", ".rst", ".txt", ".html", ".css", ".scss", ".snap", ".png", ".svg")


def words(text: str) -> frozenset[str]:
    """The words of a text, for a language's tables."""
    return frozenset(text.split())


def table(**names: str) -> dict[str, str]:
    """A mapping from each word to the keyword that it is listed under."""
    return {word: key for key, listed in names.items() for word in listed.split()}


def folders_above(path: str) -> Iterator[str]:
    """Yields the folders that hold a path, nearest first. The root is the empty string."""
    while path:
        path, _, _ = path.rpartition("/")
        yield path


class Accessor(NamedTuple):
    """A member under the name and the kind that another language gave it, such as Java's method `getSize`."""

    name: str
    kind: str


class Rules:
    """A language overrides what differs. The methods that read the project are asked through `Lookups`."""

    DYNAMIC: ClassVar = False  # Members can be added while the program runs.
    CLASS_SCOPE: ClassVar = "never"  # A member needs no receiver "never", in the class's "body", or "always".
    NAMESPACES: ClassVar = False  # Files share their top-level names.
    OVERLOADS: ClassVar = False  # Functions of one name are told apart by their arguments.
    FIELDS_ARE_APART: ClassVar = False  # A field and a method may have one name.
    SIDES_ARE_APART: ClassVar = False  # A class and its instances have different methods.
    IMPORTS_EXTENSIONS: ClassVar = False  # `extensions` gives only those that a file sees, so one is likely meant.
    STRUCTURAL: ClassVar = False  # A type implements an interface by having its methods.
    CLOSED_MODULES: ClassVar = False  # A module does not see the names of the module around it.

    # The constants from here on name types that the project does not define.
    ANY: ClassVar[frozenset[str]] = frozenset()  # These say nothing of a value.
    TRANSPARENT: ClassVar[frozenset[str]] = frozenset()  # These stand for their first argument.
    LOOSENING: ClassVar[frozenset[str]] = frozenset()  # These do too, but do not ask for all of its members.
    CALLABLES: ClassVar[frozenset[str]] = frozenset()  # These are functions, of parameters and then a result.
    POINTERS: ClassVar[frozenset[str]] = frozenset()  # These have the members of their first argument.
    MAPS: ClassVar[frozenset[str]] = frozenset({"map"})
    MAPS_GIVE_KEYS: ClassVar = False  # A loop over a map meets its keys, rather than pairs.
    TEXT: ClassVar = "String"
    PRIMITIVES: ClassVar[Mapping[str, str]] = {}  # These have no subtypes. Each converts to later ones of its group.
    ABOVE_PRIMITIVES: ClassVar[frozenset[str]] = frozenset()  # Any primitive may be passed as one of these.
    BOXES: ClassVar[Mapping[str, str]] = {}  # This says what else each primitive may be passed as.
    SUPERTYPES: ClassVar[Mapping[str, frozenset[str]]] = {}  # These types have no other supertypes than those listed.

    OF_CALLABLES: ClassVar[frozenset[str]] = frozenset()  # Every function and class has these members.
    PROTOCOLS: ClassVar[Mapping[str, str]] = {}  # These members serve "call", "each", "index" and "forward".
    # These say what the library's methods and functions give, in the terms of library.py.
    METHODS: ClassVar[Mapping[str, str]] = {}
    FUNCTIONS: ClassVar[Mapping[str, str]] = {}

    # The text of a file that defines NAME for other files matches this pattern of RE2. No other file is parsed for it.
    DEFINES: ClassVar = ""

    def __init__(self, files: Files) -> None:
        self.files = files

    @property
    def snapshot(self) -> Snapshot:
        return self.files.source.indexed

    def locate(self, importer: str, spelling: str) -> Outcome:
        """The module that an import names."""
        return None

    def submodule(self, module: Ref, name: str) -> Outcome:
        """A module that is a member of another with no import. None says that there may be one, unseen."""
        return NOWHERE

    def outermost(self, file: File, name: str, want: str) -> Outcome:
        """What a name is when no scope has it."""
        return NOWHERE

    def providers(self, importer: str, space: Namespace) -> list[Ref]:
        """The modules from which a framework gives a file its names, nearest first."""
        return []

    def is_builtin(self, name: str) -> bool:
        """Whether the language itself defines a name."""
        return False

    def is_inherent(self, name: str) -> bool:
        """Whether every type has such a member."""
        return self.is_builtin(name)

    def offers(self, symbol: Symbol, want: str) -> bool:
        """Whether a symbol can be what a use wants, by what only this language knows."""
        return True

    def accessors(self, path: str, name: str, want: str) -> Sequence[Accessor]:
        """The members that a use in one language of a family may mean, as another language defines them."""
        return ()

    def other_spellings(self, path: str, symbol: Symbol) -> Sequence[str]:
        """The names under which a member is such an accessor."""
        return ()

    def sees(self, importer: str, ref: Ref, symbol: Symbol) -> bool:
        """Whether an import of all names brings this one."""
        return True

    def shared_imports(self, file: File) -> Sequence[Ref]:
        """The imports of all names that other files make for this one."""
        return ()

    def namespace_of(self, file: File, number: int) -> str:
        """The dotted name under which other files know what a symbol holds."""
        return file.unit.namespace(number)

    def in_namespace(self, file: File, namespace: str, name: str) -> Sequence[str]:
        """The files that may define the name there."""
        return self.defining(name, file.family)

    def defining(self, name: str, family: str) -> list[str]:
        """The files that may define a name for other files."""
        return self.files.defining(name, family, pattern_for(self.DEFINES, name))

    def nearest(self, file: File, refs: list[Ref]) -> list[Ref]:
        """Of the definitions of one name in one namespace, those that a file means."""
        return refs

    def extending(self, file: File, name: str) -> Sequence[str]:
        """The files that may add members to a type of this file."""
        return ()

    def extensions(self, file: File, name: str) -> Sequence[str]:
        """The files that may add a member of this name to any type, or to a library's."""
        return ()

    def quoting(self, name: str) -> Sequence[str]:
        """The files that may use a name inside a string, where the index sees no names."""
        return ()

    def checks_calls(self, path: str) -> bool:
        """Whether a call with too few or too many arguments is an error."""
        return True

    def declares_members(self, path: str) -> bool:
        """Whether a value has only the members that its type declares."""
        return not self.DYNAMIC

    def may_be_assigned(self, path: str, use: Use) -> bool:
        """Whether an assignment can make the member that a use needs."""
        return not self.declares_members(path)

    def absent(self, stem: str, path: str) -> Outcome:
        """The outcome for a module that has no file. It is unknown if it may be compiled, be generated or be a link."""
        root = self.snapshot.root
        self.files.disk_reads += 1
        unseen = stem in self.stems or self.snapshot.tree.ignores(path)
        return None if unseen or (root / path).is_symlink() or (root / stem).is_symlink() else NOWHERE

    @cached_property
    def stems(self) -> set[str]:
        """The paths without their endings: `a/b` for `a/b.pyx`, `a/b.d.ts` and `a/b.ios.js`, but not `a/b.test.js`."""
        return {stem for stem in map(_stem_of, self.snapshot.paths) if stem is not None}


@lru_cache(maxsize=50_000)
def _stem_of(path: str) -> str | None:
    """Each snapshot asks this of every path."""
    return None if path.endswith(_NOT_CODE) else _ENDING.sub("", path)
