"""The names and the containers that JavaScript's platforms give."""

import re
from typing import ClassVar

from sidecar.index.facts.unit import FILE
from sidecar.index.graph.files import File
from sidecar.index.graph.rules import table, words
from sidecar.index.graph.values import NOWHERE, Found, Outcome, Ref
from sidecar.index.languages.script.modules import TYPED, ImportRules

# A file that drops its own version of one of these falls back on the platform's.
_GLOBALS = re.compile(
    r"_*(?:dirname|filename)|require|process|global\w*|window|self|document|navigator|location|console|crypto|fetch"
    r"|performance|structuredClone|queueMicrotask|atob|btoa|(?:set|clear)(?:Timeout|Interval|Immediate)|\w+AnimationFrame"
    r"|Promise(?:Like|Settled\w+)?|Symbol|(?:Weak)?(?:Map|Set|Ref)|Buffer|URL(?:SearchParams|Pattern)?|Text..coder"
    r"|Abort(?:Controller|Signal)|Event(?:Target|Listener|Source)?|(?:Headers|Request|Response|Body)(?:Init|Info)?"
    r"|Object|Array|(?:Type|Range|Syntax|Aggregate)?Error|FormData|Blob|File|WebSocket|\w+ableStream"
    r"|\w*Disposable\w*|Awaited|NoInfer|Omit|Parameters|(?:Return|Instance)Type|NonNullable"
    r"|describe|it|test|expect|(?:before|after)(?:Each|All)?|vi|jest"
)
_OF_OBJECTS = words("constructor hasOwnProperty toLocaleString toString valueOf")
_MOST_SHARING_FILES = 20  # Each of them is read, and a common name is defined in thousands.


class ScriptRules(ImportRules):
    DYNAMIC = True
    ANY = frozenset({"Function", "Object", "ReturnType", "InstanceType", "Parameters", "Exclude", "Extract"})
    TRANSPARENT = frozenset({"Readonly", "Partial", "Required", "NonNullable", "Omit", "Pick", "NoInfer"})
    LOOSENING = frozenset({"Partial", "Omit", "Pick"})
    MAPS = frozenset({"map", "Map", "WeakMap", "ReadonlyMap", "Record"})
    OF_CALLABLES = words("length name prototype call apply bind")
    TEXT = "string"
    METHODS: ClassVar = table(
        same="slice concat reverse toReversed catch finally",
        item="get at pop shift deref",
        values="values",
        keys="keys",
        pairs="entries",
        takes="filter sort toSorted forEach some every findIndex",
        finds="find findLast",
        maps="map then",
        flattens="flatMap",
        text="join toString trim toLowerCase toUpperCase replace",
    )
    FUNCTIONS: ClassVar = table(
        first="Object.freeze Object.assign structuredClone",
        wraps="Promise.resolve",
        lists="Array.from Object.values",
        text="String JSON.stringify",
    )

    def outermost(self, file: File, name: str, want: str) -> Outcome:
        """Files with no import or export share their names."""
        paths = () if self.is_builtin(name) else self.files.defining(name, file.family)[:_MOST_SHARING_FILES]
        homes = self.files.each(paths)
        refs = [
            Ref(home.path, number)
            for home in homes
            if home.unit.exports == FILE and (file.unit.exports == FILE or home.path.endswith(".d.ts"))
            for number in home.unit.members(FILE, name)
            if home.unit.symbols[number].kind != "import"
        ]
        return Found(tuple(refs), sure=len({ref.path for ref in refs}) == 1) if refs else NOWHERE

    def is_builtin(self, name: str) -> bool:
        return bool(_GLOBALS.fullmatch(name))

    def is_inherent(self, name: str) -> bool:
        return name in _OF_OBJECTS

    def checks_calls(self, path: str) -> bool:
        return path.endswith(TYPED)

    declares_members = checks_calls


RULES = ScriptRules
