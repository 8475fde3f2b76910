"""Python's built-in names and types, and pytest's fixtures."""

import builtins
import posixpath
import re
from collections.abc import Sequence
from typing import ClassVar

from sidecar.index.facts.unit import FILE, Symbol
from sidecar.index.graph.rules import folders_above, table, words
from sidecar.index.graph.values import Namespace, Ref
from sidecar.index.languages.python import FIXTURES
from sidecar.index.languages.python.modules import ImportRules

_BUILTINS = frozenset(dir(builtins)) | {"_", "reveal_type", "WindowsError"}


class PythonRules(ImportRules):
    DYNAMIC = True
    CLASS_SCOPE = "body"
    ANY = frozenset({"Any", "object", "Protocol", "Callable", "type"})
    MAPS = words("map dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict WeakValueDictionary")
    MAPS_GIVE_KEYS = True
    TEXT = "str"
    PROTOCOLS: ClassVar = {"call": "__call__", "each": "__iter__", "index": "__getitem__"}
    METHODS: ClassVar = table(
        same="copy union intersection difference",
        item="get pop popleft setdefault get_nowait result __enter__",
        values="values",
        keys="keys",
        pairs="items",
        text="format join strip lstrip rstrip lower upper replace decode",
    )
    FUNCTIONS: ClassVar = table(
        first="copy deepcopy dataclasses.replace",
        lists="list set frozenset tuple sorted reversed iter deque",
        numbered="enumerate",
        zips="zip",
        next="next",
        text="str repr",
    )

    def providers(self, importer: str, space: Namespace) -> list[Ref]:
        if space.names != (FIXTURES,):
            return []
        paths = [importer, *(posixpath.join(folder, "conftest.py") for folder in folders_above(importer))]
        return [Ref(path, FILE) for path in paths if self.snapshot.exists(path)]

    def is_builtin(self, name: str) -> bool:
        return name in _BUILTINS or self.is_inherent(name)

    def is_inherent(self, name: str) -> bool:
        return name.startswith("__") and name.endswith("__")

    def sees(self, importer: str, ref: Ref, symbol: Symbol) -> bool:
        return not symbol.name.startswith("_") or bool(self.files[ref.path].unit.members(FILE, "__all__"))

    def quoting(self, name: str) -> Sequence[str]:
        """Python spells names in strings in `__all__`, and in the targets of `patch`."""
        quoted = re.compile(rf"""[."']{re.escape(name)}[."']""")
        marks = ("patch", "__all__")
        paths = [path for mark in marks for path in self.files.mentioning(mark, "python", pattern=quoted.pattern)]
        texts = ((path, self.snapshot.text_or_none(path) or "") for path in paths if self.files.may_quote(path, name))
        return [path for path, text in texts if name in text and quoted.search(text)]


RULES = PythonRules
