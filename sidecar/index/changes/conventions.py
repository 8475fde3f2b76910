"""What a language tells the checks. Each has a subclass in its folder, named `CONVENTIONS` in `conventions.py`."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import ClassVar

from sidecar.index.facts.unit import Parameter, Symbol, Use
from sidecar.index.graph.calls import Call
from sidecar.index.graph.files import File
from sidecar.index.graph.parts import Parts
from sidecar.index.graph.values import Found, Gap, Ref


class Conventions:
    MANIFESTS: ClassVar[tuple[str, ...]] = ()  # glob patterns for the names of the files that list dependencies
    PLATFORM_NAMESPACES: ClassVar[tuple[str, ...]] = ()  # code in these stands in for what newer platforms have
    DEFAULT_EXPORT: ClassVar = ""  # the name under which a module's default export is imported
    IMPORT_ALIAS: ClassVar = ""  # how an import gives the name `new` the name `old`
    CATCH_ALLS: ClassVar[tuple[str, ...]] = ()  # the methods that answer for any member that an object lacks

    MODULES_ARE_FOLDERS: ClassVar = False
    HAS_PROTOTYPES: ClassVar = False  # a function may be declared in one place, and have its body in another
    OBJECTS_MEET_INTERFACES: ClassVar = False  # by having their members, which the interfaces never supply
    WARNS_BY_NAME: ClassVar = False  # most receivers have no known type, so a telling name has to be enough
    OVERRIDES_BY_NAME: ClassVar = False  # a method overrides its base's namesake without saying so
    IMPLICITLY_ABSTRACT: ClassVar = False  # a class may be abstract without saying so
    LOOSE_OVERRIDES: ClassVar = False  # any base may supply an abstract method, and with any parameters

    def __init__(self, graph: Parts) -> None:
        self.graph = graph

    # Calls

    def call(self, file: File, use: Use) -> Call:
        return Call(*file.unit.terms[use.call][1:])

    def refusal(self, parameters: Sequence[Parameter], call: Call) -> str:
        """The error that a call which does not fit raises, if it is only found when the program runs."""
        return ""

    def is_implicit_constructor(self, found: Found, call: Call) -> bool:
        """Whether the language supplies what a call runs, beside the constructors that were found."""
        return False

    def may_mean_another(self, file: File, name: str, found: Found) -> bool:
        """Whether the language goes on looking when the nearest functions of a name do not take a call."""
        return False

    def is_needy_property(self, symbol: Symbol) -> bool:
        """Whether it is a property whose getter takes an argument, which nothing can give it."""
        return False

    def must_match_prototype(self, path: str) -> bool:
        """Not where a function with other parameters would be an overload."""
        return False

    # Types

    def enforces_abstract_members(self, lineage: Sequence[Symbol]) -> bool:
        return True

    def enforces_interfaces(self, file: File) -> bool:
        return self.graph.rules(file).declares_members(file.path)

    def inherits_from(self, heir: Symbol, base: str) -> bool:
        """Whether a type gets the members of a library's base, which has this dotted name."""
        return True

    def inherited_spellings(self, path: str, name: str) -> tuple[str, ...]:
        """The names under which a library's base may give a member to a type in this file."""
        return (name,)

    def builtin_has(self, base: str, name: str) -> bool | None:
        """Whether a type that needs no import has a member. None if that is not known."""
        return None

    def may_be_generated(self, member: Symbol) -> bool:
        """Whether a library's base that adds members to its subclasses may add one like this."""
        return True

    def may_need_no_import(self, file: File, use: Use) -> bool:
        """Whether a library's name is in scope even after its import was removed."""
        return False

    # Names that are not found

    def finds_otherwise(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """Whether the language, or a framework, is known to find the name in a way that the graph does not."""
        return False

    def has_misread_definition(self, file: File, text: str, name: str) -> bool:
        """Whether a file's text defines the name, though its grammar took that for something else."""
        return False

    def needs_imports(self, file: File) -> bool:
        """Whether a library's bare name is gone for certain once its import is."""
        return self.graph.rules(file).DYNAMIC

    def may_only_reopen(self, path: str, removed: Symbol) -> bool:
        """Whether a definition may only have added to, or stood in for, one of a library or of the language."""
        return False

    # Fixtures

    def is_fixture_request(self, file: File, use: Use) -> bool:
        return False

    def is_fixture(self, symbol: Symbol) -> bool:
        return False

    def may_be_plugged_in(self, fixture: str, manifests: Sequence[tuple[str, str]]) -> bool:
        """Whether a fixture may come from elsewhere. `manifests` are the old and the new text of those that changed."""
        return False

    # New uses. One is only judged where the graph sees all that the language does.

    def sees_all_names(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """For a name that has no receiver, or that is sought in a package."""
        return False

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """Of a type or a module, if all its bases are the project's."""
        return True

    def knows_own_object(self, file: File, use: Use) -> bool:
        """Whether what looks like the object of the method around a use is that for certain."""
        return True

    def sees_all_overloads(self, file: File, use: Use) -> bool:
        """For a call that none of the project's functions of its name takes."""
        return True

    def sees_all_modules(self, file: File, spelling: str) -> bool:
        """Whether a module that is not found would have to be a file of the project."""
        return True

    # Fixes

    def respelled(self, file: File, use: Use, before: str, after: str, old: str, new: str) -> str:
        """What takes the place of a renamed name, which stands between these two parts of its file's text."""
        return new


def conventions_of(family: str) -> type[Conventions]:
    """For a family whose names are resolved."""
    found: type[Conventions] = resolve_name(f"sidecar.index.languages.{family}.conventions:CONVENTIONS")
    return found
