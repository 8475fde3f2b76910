"""The namespaces of PHP, and the containers of its library and of Laravel."""

from typing import ClassVar

from sidecar.index.facts.unit import Use
from sidecar.index.graph.rules import Rules, table, words
from sidecar.index.graph.values import Namespace, Outcome


class PhpRules(Rules):
    DYNAMIC = True
    NAMESPACES = True
    DEFINES = r"(?i:class|interface|trait|enum) NAME|(?i:function)\W+NAME|(?i:namespace|const|define)\b[^;]*\WNAME"
    FIELDS_ARE_APART = True
    ANY = words("stdClass Closure")
    TEXT = "string"
    PROTOCOLS: ClassVar = {"call": "__invoke", "each": "getIterator", "index": "offsetGet"}
    METHODS: ClassVar = table(
        same="all values unique reverse slice take merge toArray",
        item="pop shift current",
        takes="filter reject each sortBy sortByDesc",
        finds="first last",
        maps="map",
    )
    FUNCTIONS: ClassVar = table(
        first="array_filter array_values array_reverse array_slice array_unique",
        next="reset end current array_pop array_shift",
        lists="collect iterator_to_array",
    )

    def locate(self, importer: str, spelling: str) -> Outcome:
        return Namespace((spelling,))

    def may_be_assigned(self, path: str, use: Use) -> bool:
        """An assignment makes a property, but never a method."""
        return use.kind != "call"


RULES = PhpRules
