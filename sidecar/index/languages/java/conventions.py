"""What the checks need to know of Java."""

from sidecar.index.changes.conventions import Conventions
from sidecar.index.facts.unit import Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Gap


class JavaConventions(Conventions):
    MANIFESTS = ("pom.xml", "build.gradle", "build.gradle.kts")
    PLATFORM_NAMESPACES = ("java", "javax")

    def sees_all_names(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """Only for calls of methods. A build may write a type, and an import of all names may bring anything."""
        has_static_star = any(
            symbol.name == "*" and file.unit.last_name(symbol.type)[:1].isupper() for symbol in file.unit.symbols
        )
        return (
            use.kind == "call" and name[:1].islower() and file.unit.terms[use.term][0] == "name" and not has_static_star
        )


CONVENTIONS = JavaConventions
