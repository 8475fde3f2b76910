"""What the checks need to know of C#."""

import re

from sidecar.index.changes.conventions import Conventions
from sidecar.index.facts.unit import Symbol, Use
from sidecar.index.graph.calls import Call
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Found, Gap, Object, Ref


class CSharpConventions(Conventions):
    MANIFESTS = ("*.csproj", "*.props")
    PLATFORM_NAMESPACES = ("System", "Microsoft")

    def is_implicit_constructor(self, found: Found, call: Call) -> bool:
        """Any struct can be made with no arguments."""
        files, ref = self.graph.files, found.refs[0]
        made = files.parent(ref) if files.symbol(ref).kind == "constructor" else ref
        return not call.arguments and files.symbol(made).kind == "struct"

    def inherits_from(self, heir: Symbol, base: str) -> bool:
        """Only an interface inherits from interfaces, which go by names like `IList`. An enum's base is its storage."""
        is_interface = re.match("I[A-Z]", base.rpartition(".")[2])
        return heir.kind == "interface" or (heir.kind == "class" and not is_interface)

    def finds_otherwise(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """The graph takes `Size?` for `Size`, though a nullable value has members of its own."""
        is_value_type = gap.holder is not None and self.graph.files.symbol(gap.holder).kind in ("struct", "enum")
        return is_value_type and name in ("HasValue", "Value", "GetValueOrDefault")

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """A library may extend any type with a method, and a build may write the rest of a partial one."""
        marks = self.graph.files.symbol(holder).marks
        return "partial" not in marks and (use.kind != "call" or "static" in marks)

    def sees_all_overloads(self, file: File, use: Use) -> bool:
        """A library's extension method may take what an instance's own does not."""
        match file.unit.terms[use.term]:
            case ("member", int(receiver), *_):
                value = self.graph.resolver.value(file, receiver)
                if not isinstance(value, Object):
                    return False
                return value.side != "instance" or not self.graph.lineages.of(value.ref).outside
        return True


CONVENTIONS = CSharpConventions
