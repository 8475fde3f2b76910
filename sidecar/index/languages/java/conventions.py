"""What the checks need to know of Java and Kotlin."""

import re

from sidecar.index.changes.conventions import Conventions
from sidecar.index.changes.queries import receiver_of, star_imports
from sidecar.index.facts.unit import RECEIVES, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import words
from sidecar.index.graph.values import NULL, Found, Gap, Object, Ref
from sidecar.index.languages.java.accessors import getter_of, is_kotlin, properties_of, setter_of

_OF_ENUMS = words("name ordinal compareTo getDeclaringClass describeConstable values valueOf entries")
# What Kotlin's library adds to every type, and what its compiler and the usual plugins write for a class.
_OF_KOTLIN = re.compile(
    r"let|also|apply|run|takeIf|takeUnless|to|use|javaClass|java|component\d+|serializer|CREATOR"
    r"|runCatching|rangeTo|coerce\w+"
)


class JavaConventions(Conventions):
    MANIFESTS = ("pom.xml", "build.gradle", "build.gradle.kts")
    PLATFORM_NAMESPACES = ("java", "javax")
    OVERRIDES_BY_NAME = True

    def spells_out_methods(self, path: str) -> bool:
        """Kotlin may also serve one by a property or by delegation."""
        return not is_kotlin(path)

    def inherited_spellings(self, path: str, name: str, kind: str) -> tuple[str, ...]:
        """Java keeps fields and methods apart. Kotlin sees a class's `getMessage()` as the property `message`."""
        if is_kotlin(path):
            return name, f"{name}()", f"{getter_of(name)}()"
        return {"field": (name,), "method": (f"{name}()",)}.get(kind, (name, f"{name}()"))

    def builtin_has(self, base: str, name: str) -> bool | None:
        return name in _OF_ENUMS if base == "Enum" else None

    def sees_all_names(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """Only calls of methods are judged. A build may write a type, and a star import may bring anything."""
        if is_kotlin(file.path):
            return False
        is_bare_call = use.kind == "call" and name[:1].islower() and file.unit.terms[use.term][0] == "name"
        return is_bare_call and not any(source[:1].isupper() for source in star_imports(file))

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """In Kotlin, a smart cast may lead to any type of the project, and an import may bring an extension."""
        if not is_kotlin(file.path):
            return not is_kotlin(holder.path)
        return not (star_imports(file) or self.graph.files.defining(name, "java") or self._is_imported(file, name))

    def finds_otherwise(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """A library's extension may take the place of a member, once it is imported."""
        if not is_kotlin(file.path) or use.kind == "import" or file.unit.terms[use.term][0] != "member":
            return False
        # A parameter whose type is `Cart.() -> Unit` is called as if it were a member.
        functions = (file.unit.symbols[number] for number in file.unit.around(use.within))
        if use.call and any(given.name == name for function in functions for given in function.parameters or ()):
            return True
        imports = (file.unit.symbols[number] for number in file.unit.by_name.get(name, ()))
        sources = (self.graph.resolver.outcome(file, symbol.type) for symbol in imports if symbol.kind == "import")
        return bool(_OF_KOTLIN.fullmatch(name)) or any(isinstance(source, Gap) for source in sources)

    def sees_all_overloads(self, file: File, use: Use) -> bool:
        """Java sees a receiver or a continuation as one more parameter. In Kotlin, a library may have a namesake."""
        found = self.graph.resolver.outcome(file, use.term)
        refs = found.refs if isinstance(found, Found) else ()
        if not is_kotlin(file.path):
            return not any(is_kotlin(ref.path) for ref in refs)
        if file.unit.last_name(use.term)[:1].isupper():
            return True
        around = [Ref(file.path, number) for number in file.unit.around(use.within) if receiver_of(file, use) is None]
        return not star_imports(file) and not any(map(self._has_unseen_receiver, [*refs, *around]))

    def _has_unseen_receiver(self, ref: Ref) -> bool:
        """Whether a function has a receiver that may have members which the project does not define."""
        symbol = self.graph.files.symbol(ref)
        if RECEIVES not in symbol.marks:
            return False
        receiver = self.graph.resolver.value(self.graph.files[ref.path], symbol.bases[0])
        if isinstance(receiver, Object):
            return bool(self.graph.lineages.of(receiver.ref).outside)
        return receiver != NULL

    def may_mean_another(self, file: File, name: str, found: Found) -> bool:
        """Kotlin tries each scope and each receiver in turn, and a function may have the name of a class."""
        if not is_kotlin(file.path):
            return False
        owners = {self.graph.lineages.owner(ref) for ref in found.refs}
        if owners != {None} and name[:1].islower() and self._is_imported(file, name):
            return True
        rivals = [ref for ref in self.graph.naming.named(name) if ref not in found.refs and ref not in owners]
        return any(
            ref.path == file.path or not self.graph.lineages.owner(ref) for ref in rivals if self._sees(file, ref)
        )

    def has_misread_definition(self, file: File, text: str, name: str) -> bool:
        """Kotlin's grammar may take an annotated declaration for an expression, with no error."""
        if not is_kotlin(file.path) or name in file.unit.by_name:
            return False
        keywords = "class|object|interface|fun|val|var" if file.unit.errors else "class|object|interface|fun"
        code = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", text)
        return bool(re.search(rf"(?<!:)\b(?:{keywords}) +{re.escape(name)}\b(?![.<?])", code))

    def respelled(self, file: File, use: Use, before: str, after: str, old: str, new: str) -> str:
        """Where a use spells a member as the other language's accessor or property, the new name is spelled so too."""
        if is_kotlin(file.path):
            is_property_syntax = use.kind != "call" and not properties_of(old)
            return next(iter(properties_of(new)), new) if is_property_syntax else new
        homes = self.graph.naming.named(new)
        if properties_of(old) and any(is_kotlin(ref.path) and self._is_property(ref) for ref in homes):
            return setter_of(new) if old.startswith("set") else getter_of(new)
        return new

    def _is_property(self, ref: Ref) -> bool:
        return self.graph.files.symbol(ref).kind == "property"

    def _is_imported(self, file: File, name: str) -> bool:
        return any(file.unit.symbols[number].kind == "import" for number in file.unit.by_name.get(name, ()))

    def _sees(self, file: File, ref: Ref) -> bool:
        """Whether a definition is in the file's package, or may be imported there."""
        home = self.graph.files[ref.path].unit
        is_near = home.namespace(ref.number) == file.unit.namespace(len(file.unit.symbols) - 1)
        return is_near or bool(star_imports(file)) or self._is_imported(file, home.symbols[ref.number].name)


CONVENTIONS = JavaConventions
