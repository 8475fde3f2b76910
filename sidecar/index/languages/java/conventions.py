"""What the checks need to know of Java."""

from sidecar.index.changes.conventions import Conventions
from sidecar.index.changes.reading import star_imports
from sidecar.index.facts.unit import Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Gap


class JavaConventions(Conventions):
    MANIFESTS = ("pom.xml", "build.gradle", "build.gradle.kts")
    PLATFORM_NAMESPACES = ("java", "javax")

    def sees_all_names(self, file: File, name: str, use: Use, gap: Gap) -> bool:
        """Only for calls of methods. A build may write a type, and an import of all names may bring anything."""
        is_bare_call = use.kind == "call" and name[:1].islower() and file.unit.terms[use.term][0] == "name"
        return is_bare_call and not any(source[:1].isupper() for source in star_imports(file))


CONVENTIONS = JavaConventions
