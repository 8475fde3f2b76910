"""How Ruby finds constants and methods."""

from collections.abc import Sequence

from sidecar.index.facts.unit import FILE, Symbol, Use
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import Rules, words
from sidecar.index.graph.values import NOWHERE, Found, Namespace, Outcome, Ref
from sidecar.index.layout import module_of

# Those of Object, Kernel and Class, with what Active Support adds to them.
_OF_EVERY_OBJECT = words(
    "to_s inspect hash eql? equal? nil? is_a? kind_of? instance_of? respond_to? respond_to_missing? method_missing"
    " class dup clone freeze frozen? tap then itself send public_send method methods display extend object_id to_enum"
    " enum_for initialize initialize_copy puts print p pp warn raise fail format sprintf printf open select system"
    " exec exit abort sleep rand loop lambda proc catch throw require load test gets binding caller fork spawn trap"
    " present? blank? presence try to_json as_json to_yaml to_param to_query in? with"
)


class RubyRules(Rules):
    DYNAMIC = True
    NAMESPACES = True
    DEFINES = r"(?:def|class|module|alias) (?:\S*[.:])?NAME|NAME\s*=[^=>~]|[^:]:NAME"
    SIDES_ARE_APART = True
    OF_CALLABLES = words("name new allocate ancestors superclass inherited included extended constants const_get")

    def locate(self, importer: str, spelling: str) -> Outcome:
        return Namespace(tuple(spelling.split(" ")))

    def submodule(self, module: Ref, name: str) -> Outcome:
        """Finds a method at the top of another file. That is sure if this file requires the other one."""
        refs = [
            Ref(file.path, number)
            for file in self.files.each(self.defining(name, "ruby"))
            for number in file.unit.members(FILE, name)
            if file.unit.symbols[number].kind == "function" and "local" not in file.unit.symbols[number].marks
        ]
        required = [ref for ref in refs if module.path in self.files.importing(module_of(ref.path), "ruby")]
        if required:
            return Found(tuple(required))
        return Found(tuple(refs), sure=False) if refs else NOWHERE

    def offers(self, symbol: Symbol, want: str) -> bool:
        side, _, use = want.rpartition(" ")
        is_method = symbol.kind in ("method", "function", "constructor", "property")
        if use not in ("call", "setter"):
            return not (use == "constant" and is_method)
        is_on_side = "mixed" in symbol.marks or ("static" in symbol.marks) == bool(side) or symbol.kind == "function"
        fits_use = "writer" in symbol.marks if use == "setter" else "setter" not in symbol.marks
        return is_method and is_on_side and fits_use

    def is_inherent(self, name: str) -> bool:
        return name in _OF_EVERY_OBJECT

    def in_namespace(self, file: File, namespace: str, name: str) -> Sequence[str]:
        """Only constants lie in a namespace."""
        return self.defining(name, "ruby") if name[:1].isupper() else ()

    def nearest(self, file: File, refs: list[Ref]) -> list[Ref]:
        """A class may be opened in many files. One of them stands for it, by preference the one of its name."""

        def distance(ref: Ref) -> tuple[bool, bool, bool, str]:
            symbol = self.files.symbol(ref)
            is_own_value = symbol.kind == "variable" and ref.path == file.path
            return not is_own_value, not is_named_after(ref.path, symbol.name), "declared" in symbol.marks, ref.path

        return [min(refs, key=distance)]

    def extending(self, file: File, name: str) -> Sequence[str]:
        return self.defining(name, "ruby")

    def extensions(self, file: File, name: str) -> Sequence[str]:
        return (file.path,)

    def may_be_assigned(self, path: str, use: Use) -> bool:
        return False


def is_named_after(path: str, constant: str) -> bool:
    """Whether a file is named after a constant, as `line_item.rb` is after `LineItem`."""
    return module_of(path).replace("_", "") == constant.lower()


RULES = RubyRules
