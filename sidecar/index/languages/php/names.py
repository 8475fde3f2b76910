"""The namespaces, imports and written types of PHP. Inside the graph, the steps of a namespace are joined by dots."""

import re
from collections.abc import Callable
from functools import partial

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, field, first, has, parts, text_of, words
from sidecar.index.facts.unit import FILE, UNKNOWN
from sidecar.index.languages.php import docblocks

CLASS_NAMES = ("name", "qualified_name", "relative_name", "relative_scope")

_SCALARS = words("int integer float string bool boolean true false resource")
_NOTHING = words("null void never")
_LISTS = words("array list iterable non-empty-array non-empty-list")
_ANYTHING = words("mixed object callable")
_DOCUMENTED = re.compile(r"(?P<name>[\w\\$-]+)(?:<(?P<arguments>.*)>)?")


class Names(Reader):
    def __init__(self, language: str, parse: Callable[[bytes], Node]) -> None:
        super().__init__(language, parse)
        self.namespace = FILE
        self.parent = UNKNOWN  # what `parent::` stands for
        self._imported: dict[str, list[str]] = {}  # the steps of each imported name
        self._spelled: set[str] = set()  # the names that the code uses

    def on_namespace_definition(self, node: Node) -> None:
        name, body = ".".join(_steps(text_of(field(node, "name")))), field(node, "body")
        self.namespace = self.define(name, "namespace", node, parent=FILE)
        self.place = self.place._replace(scope=self.namespace)
        self._imported = {}
        self.visit(body)

    def on_namespace_use_declaration(self, node: Node) -> None:
        prefix = _steps(text_of(first(node, "namespace_name")))
        for clause in parts(field(node, "body") or node, "namespace_use_clause"):
            path = parts(clause)[0]
            last, alias = (parts(path, "name") or [path])[-1], field(clause, "alias")
            steps = [*prefix, *_steps(text_of(path))]
            package, name = ".".join(steps[:-1]), text_of(alias or last)
            term = self.term("member", self.term("module", package), text_of(last), "")
            self._imported[name] = steps
            module = "\\".join(steps[:-1])
            self.add_import(last, module or text_of(last), text_of(last) if module else "", text_of(alias))
            falls_back = not package and (has(node, "function", "const") or has(clause, "function", "const"))
            if alias or not (falls_back or package == self.symbols[self.namespace].name):
                self.define(alias or last, "import", node, type=term)
            self.later(partial(self._use_import, name, last, term))

    def _use_import(self, name: str, node: Node, term: int) -> None:
        """PHP loads nothing for an import, so one that no code uses may name what does not exist."""
        with self.at(guarded=name not in self._spelled):
            self.use(text_of(node), node, "import", term)

    def named(self, node: Node, kind: str, want: str) -> int:
        """Records a use of a class, a function or a constant."""
        spelling = text_of(node)
        if (own := self._own_class(spelling)) is not None:
            return own
        self._spelled.add(spelling)
        last = (parts(node, "name") or [node])[-1]
        return self.use(text_of(last), last, kind, self._term_of(spelling, want))

    def _own_class(self, spelling: str) -> int | None:
        if spelling.lower() in ("self", "static"):
            return self.place.this and self.term("class", self.place.this)
        return self.parent if spelling.lower() == "parent" else None

    def _term_of(self, spelling: str, want: str) -> int:
        """Gives the term of a name, which may be plain, relative to a namespace or an import, or absolute."""
        *outer, name = _steps(spelling) or [""]
        if "\\" not in spelling:
            return self.term("name", name, self.namespace, want)
        if not spelling.startswith("\\"):
            current = _steps(self.symbols[self.namespace].name)
            start = current if outer[0] == "namespace" else self._imported.get(outer[0], [*current, outer[0]])
            outer = [*start, *outer[1:]]
        return self.term("member", self.term("module", ".".join(outer)), name, want)

    def type(self, node: Node | None, kind: str = "read") -> int:
        if node is None:
            return UNKNOWN
        if node.type == "primitive_type" or text_of(node) in ("self", "static"):
            return self.documented(text_of(node))
        if node.type in CLASS_NAMES:
            return self.instance(self.named(node, kind, "type"))
        return self.either(*[self.type(inner, kind) for inner in parts(node)])

    def declared(self, node: Node | None, documented: str) -> int:
        """Gives the type that the code declares, or the docblock's where that says more than the code can."""
        written = self.type(node)
        says_more = (
            not node or text_of(node).lstrip("?") in _LISTS | _ANYTHING or re.search(r"[<\[$]|static", documented)
        )
        return (self.documented(documented) if says_more else UNKNOWN) or written

    def documented(self, text: str) -> int:
        """Gives the term of a type in a docblock. Its names are not uses, since nothing breaks with them."""
        text = text.lstrip("?")
        if len(options := docblocks.split(text, "|&")) > 1:
            return self.either(*map(self.documented, options))
        if text.endswith("[]"):
            return self.library("list", self.documented(text[:-2].removeprefix("(").removesuffix(")")))
        if not (found := _DOCUMENTED.fullmatch(text)) or found["name"] in _ANYTHING:
            return UNKNOWN
        name, arguments = found["name"], [*map(self.documented, docblocks.split(found["arguments"] or "", ","))]
        if name in ("static", "$this"):
            return self.place.this
        if name == "self":
            return self.instance(self.place.this and self.term("class", self.place.this))
        if name == "class-string":
            return self.library("type", *arguments) if arguments else UNKNOWN
        if name in _LISTS:
            return self.library("list", *arguments[-1:])
        if name in _SCALARS | _NOTHING or "-" in name:
            return self.library("null" if name in _NOTHING or name == "false" else name)
        if parameter := self.local(name):
            return parameter
        # A collection's first argument is its key, where it has two.
        is_keyed = len(arguments) == 2 and name.endswith(("Collection", "Iterator", "Traversable", "Paginator"))
        return self.instance(self._term_of(name, "type"), arguments[1:] if is_keyed else arguments)

    def templates(self, symbol: int, tags: list[docblocks.Tag]) -> None:
        declared = [tag for tag in tags if tag.kind == "template"]
        for tag in declared:
            self.bind(tag.name, self.term("variable", tag.name, self.documented(tag.type)))
        self.update(symbol, generics=tuple(tag.name for tag in declared))


def _steps(spelling: str) -> list[str]:
    return re.findall(r"[^\\.\s]+", spelling)
