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
    """The defaults fit a compiled language with no special ways."""

    # These glob patterns fit the names of the files that list dependencies.
    MANIFESTS: ClassVar[tuple[str, ...]] = ()
    # The project's code in these namespaces stands in for what newer platforms have.
    PLATFORM_NAMESPACES: ClassVar[tuple[str, ...]] = ()
    # A module's default export is imported under this name.
    DEFAULT_EXPORT: ClassVar = ""
    # An import that follows this format gives the name `new` the name `old`.
    IMPORT_ALIAS: ClassVar = ""
    # These methods answer for any member that an object lacks.
    CATCH_ALLS: ClassVar[tuple[str, ...]] = ()

    MODULES_ARE_FOLDERS: ClassVar = False
    HAS_PROTOTYPES: ClassVar = False  # A function may be declared in one place, and have its body in another.
    OBJECTS_MEET_INTERFACES: ClassVar = False  # They do so by having the members, which interfaces never supply.
    WARNS_BY_NAME: ClassVar = False  # Most receivers have no known type, so a telling name has to be enough.
    OVERRIDES_BY_NAME: ClassVar = False  # A method overrides its base's namesake without saying so.
    IMPLICITLY_ABSTRACT: ClassVar = False  # A class may be abstract without saying so.
    LOOSE_OVERRIDES: ClassVar = False  # Any base may supply an abstract method, and with any parameters.

    def __init__(self, graph: Parts) -> None:
        self.graph = graph

    # Calls

    def call(self, file: File, use: Use) -> Call:
        """A use's call, with its arguments as the language counts them."""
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

    def is_unreadable_property(self, symbol: Symbol) -> bool:
        """Whether it is a property whose getter takes an argument, which nothing can give it."""
        return False

    def must_match_prototype(self, path: str) -> bool:
        """Whether a function in this file must have its prototype's parameters, and cannot be an overload."""
        return False

    # Types

    def enforces_abstract_members(self, lineage: Sequence[Symbol]) -> bool:
        """Whether a class with these ancestors fails if it lacks one of their abstract members."""
        return True

    def enforces_interfaces(self, file: File) -> bool:
        """Whether a class in this file must have all the members of the interfaces that it names."""
        return self.graph.rules(file).declares_members(file.path)

    def spells_out_methods(self, path: str) -> bool:
        """Whether a class in this file can serve a library's abstract method only by a method of the same name."""
        return False

    def inherits_from(self, heir: Symbol, base: str) -> bool:
        """Whether a type gets the members of a library's base, which has this dotted name."""
        return True

    def inherited_spellings(self, path: str, name: str, kind: str) -> tuple[str, ...]:
        """The names under which a library's base may give a member of this kind to a type in this file."""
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
        """Whether the graph would find a name that has no receiver, or that is sought in a package, if it existed."""
        return False

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """Whether the graph sees every member of a module, or of a type whose bases are all the project's."""
        return True

    def knows_own_object(self, file: File, use: Use) -> bool:
        """Whether what looks like the object of the method around a use is that for certain."""
        return True

    def sees_all_overloads(self, file: File, use: Use) -> bool:
        """Whether a call that none of the project's functions of its name takes can mean no other function."""
        return True

    def sees_all_modules(self, file: File, spelling: str) -> bool:
        """Whether a module that is not found would have to be a file of the project."""
        return True

    # Fixes

    def respelled(self, file: File, use: Use, before: str, after: str, old: str, new: str) -> str:
        """What takes the place of a renamed name, which stands between these two parts of its file's text."""
        return new


def conventions_of(family: str) -> type[Conventions]:
    """The conventions of a family of languages whose names are resolved."""
    found: type[Conventions] = resolve_name(f"sidecar.index.languages.{family}.conventions:CONVENTIONS")
    return found
