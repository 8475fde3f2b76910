"""What the checks need to know of C and C++."""

from sidecar.index.changes.conventions import Conventions
from sidecar.index.facts.unit import Use
from sidecar.index.graph.files import File
from sidecar.index.graph.values import Ref


class CConventions(Conventions):
    MANIFESTS = ("CMakeLists.txt", "meson.build", "configure.ac")
    PLATFORM_NAMESPACES = ("std",)
    HAS_PROTOTYPES = True
    IMPLICITLY_ABSTRACT = True

    def must_match_prototype(self, path: str) -> bool:
        return path.endswith(".c")

    def sees_all_members(self, file: File, name: str, holder: Ref, use: Use) -> bool:
        """A macro or a build condition may give any type a member."""
        return False

    def sees_all_overloads(self, file: File, use: Use) -> bool:
        """In C++, templates, conversions and a library's overloads take too many calls."""
        return file.path.endswith(".c")


CONVENTIONS = CConventions
