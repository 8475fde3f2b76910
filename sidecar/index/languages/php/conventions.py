"""What the checks need to know of PHP."""

from sidecar.index.changes.conventions import Conventions
from sidecar.index.changes.queries import is_type, members_of, parts_of
from sidecar.index.facts.unit import FUNCTIONS, Symbol, Use
from sidecar.index.graph.calls import Call
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import words
from sidecar.index.graph.values import Gap, Ref
from sidecar.index.layout import role_of

_OF_EXCEPTIONS = words(
    "getMessage getCode getFile getLine getTrace getTraceAsString getPrevious message code file line"
    " __construct __toString"
)
_BUILTINS = {
    **dict.fromkeys(("Exception", "RuntimeException", "LogicException", "InvalidArgumentException"), _OF_EXCEPTIONS),
    "BackedEnum": words("cases from tryFrom name value"),
}


class PhpConventions(Conventions):
    MANIFESTS = ("composer.json",)
    WARNS_BY_NAME = True
    OVERRIDES_BY_NAME = True

    def call(self, file: File, use: Use) -> Call:
        """A function ignores the arguments that it has no parameters for."""
        call = super().call(file, use)
        found = self.graph.inference.functions(file, self.graph.resolver.value(file, use.term))
        if call.keywords or not found:
            return call
        most = max(len(self.graph.files.symbol(ref).parameters or ()) for ref in found.refs)
        return call._replace(arguments=call.arguments[:most])

    def enforces_interfaces(self, file: File) -> bool:
        return True

    def builtin_has(self, base: str, name: str) -> bool | None:
        return name in _BUILTINS[base] if base in _BUILTINS else None

    def needs_imports(self, file: File) -> bool:
        """Outside a namespace, a name may be one of the aliases that a framework registers, such as Laravel's `DB`."""
        return any(symbol.kind == "namespace" and symbol.name for symbol in file.unit.symbols)

    def finds_otherwise(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """The case of a function's name does not matter."""
        if use.kind != "call":
            return False
        if gap.holder and is_type(self.graph, gap.holder):
            refs = [member for part in parts_of(self.graph, gap.holder) for member in members_of(self.graph, part)]
        else:
            refs = [ref for ref in self.graph.naming.named(name) if not self.graph.lineages.owner(ref)]
        functions = [symbol.name for symbol in map(self.graph.files.symbol, refs) if symbol.kind in FUNCTIONS]
        return any(other != name and other.lower() == name.lower() for other in functions)

    def may_only_reopen(self, path: str, removed: Symbol) -> bool:
        """A polyfill stands in for PHP's own function, and so does one that a test puts into the code's namespace."""
        may_be_mock = removed.kind == "function" and removed.name.islower() and role_of(path) == "test"
        return may_be_mock or "fallback" in removed.marks

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """Anything may set a property, a trait may rely on its class, and a pair that looks callable may not be."""
        is_constant = name.isupper()
        return (bool(use.call) or is_constant) and self.graph.files.symbol(holder).kind in ("class", "enum")


CONVENTIONS = PhpConventions
