"""Imports and exports, in the standard's form and in CommonJS's."""

import re

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of
from sidecar.index.facts.unit import FILE, STAR, WHOLE
from sidecar.index.languages.script.expressions import FUNCTION_VALUES, Expressions

_EXCUSED = re.compile(r"@ts-(?:ignore|expect-error)")
_COMMON_JS = re.compile(r"(?:module\.)?exports(?:\.(?P<name>[\w$]+))?")
# `exports` in any other place than these assignments, which may add names that the reader does not see.
_OTHER_EXPORTS = re.compile(r"(?<![\w$.])(?:module\.)?exports\b(?!\.[\w$]+|\s*=[^=])")


class ScriptReader(Expressions):
    def file(self, root: Node, text: str) -> None:
        self._assigned = {}
        # A comment excuses the line below it.
        lines = enumerate(text.split("\n"), 1)
        self.excused_lines = {number + 1 for number, line in lines if "@ts-" in line and _EXCUSED.search(line)}
        self.is_unchecked = "@ts-nocheck" in text
        self._top = root
        self._exports = self.define(None, "exports", root)
        super().file(root, text)
        exported = any(symbol.parent == self._exports for symbol in self.symbols)
        if exported or parts(root, "import_statement", "export_statement"):
            self.exports = self._exports
        if _OTHER_EXPORTS.search(text) and not parts(root, "export_statement"):
            self.mark(FILE, "open")

    def is_top_level(self, declaration: Node) -> bool:
        holder = declaration.parent and declaration.parent.parent
        return bool(holder and (holder == self._top or holder.type in ("export_statement", "ambient_declaration")))

    def on_import_statement(self, node: Node) -> None:
        required = first(node, "import_require_clause")
        if not (source := field(required or node, "source")):
            return
        self._add_imports(source, [required] if required else parts(first(node, "import_clause")))
        with self.at(guarded=node.has_error):
            module = self.module(source)
            if required:
                self.define(first(required), "import", node, type=module)
            for clause in parts(first(node, "import_clause")):
                if clause.type == "identifier":
                    default = self.use("default", clause, "import", self.term("member", module, "default", ""))
                    self.define(clause, "import", node, type=default)
                elif clause.type == "namespace_import":
                    self.define(first(clause), "import", node, type=module)
                for taken in parts(clause, "import_specifier"):
                    name = self.key(field(taken, "name"))
                    self.define(
                        field(taken, "alias") or name, "import", taken, type=self.member(module, name, "import")
                    )

    def on_export_statement(self, node: Node) -> None:
        source, declaration = field(node, "source"), field(node, "declaration")
        module = self.module(source) if source else None
        if source:
            clauses = [child for child in node.children if child.type in ("*", "namespace_export", "export_clause")]
            self._add_imports(source, clauses)
        self.visit_all(parts(node, "decorator"))
        if declaration:
            start = len(self.symbols)
            self.visit(declaration)
            for number in range(start, len(self.symbols)):
                if (symbol := self.symbols[number]).parent == self.place.scope and symbol.name:
                    exported = "default" if has(node, "default") else symbol.name
                    self._export(exported, node, self.term("name", symbol.name, self.place.scope, ""))
        elif value := field(node, "value") or (first(node) if has(node, "=") else None):
            self._export(WHOLE if has(node, "=") else "default", node, self._exported(value))
        elif module and (space := first(first(node, "namespace_export"))):
            self._export(text_of(space), node, module)
        elif module and has(node, "*"):
            self._export(STAR, node, module)
        for specifier in parts(first(node, "export_clause")):
            if name := field(specifier, "name"):
                term = self.member(module, name, "import") if module else self.name(name, "import")
                self._export(text_of(field(specifier, "alias") or name), specifier, term)

    def _add_imports(self, source: Node, clauses: list[Node]) -> None:
        """Notes what an `import` or an `export ... from` takes."""
        module, count = text_of(source)[1:-1], len(self.imports)
        for clause in clauses:
            if clause.type == "identifier":
                self.add_import(clause, module, "default", text_of(clause))
            elif clause.type == "*":
                self.add_import(clause, module, STAR)
            elif clause.type in ("named_imports", "export_clause"):
                for name in parts(clause):
                    self.add_import(name, module, text_of(field(name, "name")), text_of(field(name, "alias")))
            else:
                self.add_import(clause, module, alias=text_of(first(clause)))
        if len(self.imports) == count:
            self.add_import(source, module)

    def _exported(self, value: Node, name: Node | None = None) -> int:
        if value.type in FUNCTION_VALUES:
            return self.term("symbol", self.function(value, field(value, "name") or name, "function"))
        term = self.reference(value, "import")
        if value.type == "object" and not parts(value, "spread_element"):
            # The module has no name for the object, and so cannot add to it: it is not open.
            self.update(self._symbol_in(term), marks=())
        return term

    def _symbol_in(self, term: int) -> int:
        _, symbol = self.terms[term]
        return int(symbol)

    def _export(self, name: str, node: Node, term: int) -> None:
        """All that a namespace holds is seen from outside, so there only a new name needs a symbol."""
        if self.place.scope == FILE:
            self.define(name, "import", node, parent=self._exports, type=term)
        elif node.type == "export_specifier" and field(node, "alias"):
            self.define(name, "import", node, type=term)

    def on_assignment_expression(self, node: Node) -> int:
        left, right = field(node, "left"), field(node, "right")
        if not (left and right and (found := _COMMON_JS.fullmatch(text_of(left)))):
            return super().on_assignment_expression(node)
        if self.place.scope != FILE:
            self.mark(FILE, "open")
        if found["name"] and right.type in FUNCTION_VALUES:
            symbol = self.function(right, field(left, "property"), "function", whole=node)
            self.update(symbol, parent=self._exports)
            return self.term("symbol", symbol)
        value = self._exported(right)
        if not found["name"] and right.type == "object" and not parts(right, "spread_element"):
            literal = self._symbol_in(value)
            for number in range(literal, len(self.symbols)):
                if self.symbols[number].parent == literal:
                    self.update(number, parent=self._exports)
        else:
            self.define(found["name"] or WHOLE, "import", node, parent=self._exports, type=value)
        return value

    def on_internal_module(self, node: Node) -> None:
        name, body, outer = field(node, "name"), field(node, "body"), self._top
        symbol = self.define(name if name and name.type == "identifier" else None, "module", node, marks=("open",))
        with self.at(scope=symbol):
            self._top = body or outer
            self.visit_all(parts(body))
            self._top = outer

    on_module = on_internal_module


READER = ScriptReader
