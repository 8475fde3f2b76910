"""The packages of Java and Kotlin, how each sees the other's members, and the containers of their libraries."""

import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from sidecar.index.facts.unit import FILE, STAR, TYPES, Symbol
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import Accessor, Rules, table, words
from sidecar.index.graph.values import Namespace, Outcome, Ref
from sidecar.index.languages.java.accessors import getter_of, is_kotlin, properties_of, setter_of

_OF_JAVA_LANG = words(
    "toString equals hashCode getClass clone finalize values valueOf name ordinal compareTo Object String Record"
    " entries"
)


class JavaRules(Rules):
    CLASS_SCOPE = "always"
    NAMESPACES = True
    DEFINES = (
        r"\b(?:(?:class|interface|enum|record|object|typealias|fun|val|var) "
        r"|(?:fun|val|var)\b[^\n=]*[.>]\s*)`?NAME(?:\W|$)"
    )
    OVERLOADS = True
    FIELDS_ARE_APART = True
    IMPORTS_EXTENSIONS = True
    CALLABLES = words("Function BiFunction Consumer BiConsumer Predicate BiPredicate UnaryOperator")
    MAPS = words("Map HashMap LinkedHashMap TreeMap SortedMap ConcurrentMap ConcurrentHashMap EnumMap Entry")
    PRIMITIVES: ClassVar = table(
        number="byte short char int long float double", truth="boolean", text="String", list="list"
    )
    ABOVE_PRIMITIVES = words("Comparable Serializable")
    BOXES: ClassVar = {"char": "Character", "boolean": "Boolean", "String": "CharSequence", "int": "Integer Number"} | {
        name: f"{name.title()} Number" for name in ("byte", "short", "long", "float", "double")
    }
    SUPERTYPES: ClassVar = {"Class": words("Type AnnotatedElement GenericDeclaration Serializable")}
    PROTOCOLS: ClassVar = {"each": "iterator", "call": "invoke", "index": "get"}
    METHODS: ClassVar = table(
        same="stream parallelStream iterator listIterator subList distinct limit skip findFirst findAny toList"
        " toSet toMutableList asSequence take drop reversed filterNotNull orEmpty asStateFlow distinctUntilChanged",
        item="get getOrDefault getFirst getLast getValue next peek poll pop remove orElse orElseThrow orElseGet"
        " computeIfAbsent newInstance cast join value getOrNull getOrThrow await",
        values="values",
        keys="keySet",
        takes="filter forEach ifPresent anyMatch allMatch noneMatch removeIf sorted sort"
        " filterNot any all none count onEach sortedBy sortedByDescending distinctBy collect update",
        finds="first firstOrNull last lastOrNull single singleOrNull find maxByOrNull minByOrNull",
        maps="map mapNotNull",
        flattens="flatMap",
        text="toString substring trim toLowerCase toUpperCase getName getSimpleName getMessage",
    )
    FUNCTIONS: ClassVar = table(
        first="requireNonNull checkNotNull unmodifiableList unmodifiableSet unmodifiableMap",
        wraps="Optional.of Optional.ofNullable List.of Set.of Stream.of",
        text="String.valueOf String.format String.join",
    )

    def locate(self, importer: str, spelling: str) -> Outcome:
        return Namespace((spelling,))

    def is_builtin(self, name: str) -> bool:
        return name in _OF_JAVA_LANG

    def in_namespace(self, file: File, namespace: str, name: str) -> Sequence[str]:
        """In Java, only types lie in a package. What a Kotlin script defines is its own."""
        if name.islower() and not self._kotlin_paths:
            return ()
        return [path for path in self.defining(name, "java") if not path.endswith(".kts")]

    def nearest(self, file: File, refs: list[Ref]) -> list[Ref]:
        """Several modules of a build may each have a class of one name. Kotlin's functions overload each other."""
        seen = [ref for ref in refs if ref.path == file.path or "private" not in self.files.symbol(ref).marks]
        types = [ref for ref in seen if self.files.symbol(ref).kind in TYPES]
        others = [ref for ref in seen if ref not in types]
        return [*sorted(types, key=lambda ref: -len(posixpath.commonpath([ref.path, file.path])))[:1], *others]

    def extensions(self, file: File, name: str) -> Sequence[str]:
        """A Kotlin file sees its own extensions, its package's, and those of the packages that it imports from."""
        if not is_kotlin(file.path):
            return ()
        unit, packages = file.unit, {_package_of(file)}
        for number in (*unit.by_name.get(name, ()), *unit.by_name.get(STAR, ())):
            if unit.symbols[number].kind == "import":
                packages.add(_imported_package(file, unit.symbols[number].type))
        homes = self.files.each(filter(is_kotlin, self.defining(name, "java")))
        return [home.path for home in homes if home.path == file.path or _shares_extension(home, name, packages)]

    def providers(self, importer: str, space: Namespace) -> list[Ref]:
        """To Java, what stands at the top of `Cart.kt` is a static member of the class `CartKt`."""
        if is_kotlin(importer) or not self._kotlin_paths:
            return []
        homes = self.files.each([*self._file_classes.get(space.last, ()), *self._renamed_classes.get(space.last, ())])
        return [
            Ref(home.path, _package_symbol(home))
            for home in homes
            if f"{_package_of(home)}.{space.last}".lstrip(".") in space.names
        ]

    def accessors(self, path: str, name: str, want: str) -> Sequence[Accessor]:
        if not is_kotlin(path):
            return [Accessor(found, "property") for found in properties_of(name)] if want == "call" else ()
        if want not in ("field", "write") or not name[:1].islower():
            return ()
        return [Accessor(setter_of(name) if want == "write" else getter_of(name), "method")]

    def other_spellings(self, path: str, symbol: Symbol) -> Sequence[str]:
        if not self._kotlin_paths:
            return ()
        if symbol.kind == "property" and is_kotlin(path):
            names = [getter_of(symbol.name), setter_of(symbol.name)]
        else:
            names = properties_of(symbol.name) if symbol.kind == "method" else []
        return [name for name in names if name != symbol.name]

    @cached_property
    def _kotlin_paths(self) -> list[str]:
        return [path for path in self.snapshot.paths if path.endswith(".kt")]

    @cached_property
    def _file_classes(self) -> dict[str, list[str]]:
        """The Kotlin files that Java knows by each class name, such as `CartKt` for `Cart.kt`."""
        classes: dict[str, list[str]] = {}
        for path in self._kotlin_paths:
            stem = posixpath.basename(path).removesuffix(".kt")
            classes.setdefault(f"{stem[:1].upper()}{stem[1:]}Kt", []).append(path)
        return classes

    @cached_property
    def _renamed_classes(self) -> dict[str, list[str]]:
        """The Kotlin files that `@file:JvmName` gives another class name, by that name."""
        classes: dict[str, list[str]] = {}
        for home in self.files.each(self.files.mentioning("JvmName", "java")):
            for mark in home.unit.symbols[_package_symbol(home)].marks:
                classes.setdefault(mark.removeprefix("JvmName "), []).append(home.path)
        return classes


def _package_symbol(file: File) -> int:
    """Gives the number of the file's package, which is the first symbol after the file's own, or else `FILE`."""
    return next((number for number, symbol in enumerate(file.unit.symbols[:2]) if symbol.kind == "namespace"), FILE)


def _package_of(file: File) -> str:
    return file.unit.symbols[_package_symbol(file)].name


def _imported_package(file: File, term: int) -> str:
    match file.unit.terms[term]:
        case ("member", owner, *_):
            return _imported_package(file, owner)
    return file.unit.last_name(term)


def _shares_extension(file: File, name: str, packages: set[str]) -> bool:
    """Whether a file lies in one of the packages, and has an extension of this name that is not private."""
    symbols = (file.unit.symbols[number] for number in file.unit.by_name.get(name, ()))
    is_shared = any("extends" in symbol.marks and "private" not in symbol.marks for symbol in symbols)
    return is_shared and _package_of(file) in packages


RULES = JavaRules
