"""The packages, imports and written types of Kotlin. Its built-in types go by Java's names, so that the two compare."""

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import Reader, first, has, parts, text_of
from sidecar.index.facts.unit import RECEIVES, STAR, UNKNOWN, Parameter

TYPE_NODES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")

_IN_JAVA = {"Any": "Object", "Array": "list", "MutableList": "List", "MutableSet": "Set", "MutableMap": "Map"} | {
    name: name.lower() for name in ("Int", "Long", "Short", "Byte", "Char", "Float", "Double", "Boolean")
}


class Types(Reader):
    def on_package_header(self, node: Node) -> None:
        name = first(node, "qualified_identifier", "identifier")
        self.place = self.place._replace(scope=self.define(name, "namespace", node.parent or node))
        for annotation in parts(node.parent, "file_annotation"):
            if "JvmName(" in (text := text_of(annotation)) and text.count('"') == 2:
                _, class_name, _ = text.split('"')
                self.mark(self.place.scope, f"JvmName {class_name}")

    def on_import(self, node: Node) -> None:
        path, *alias = parts(node)
        steps, is_star = parts(path) or [path], has(node, "*")
        last = len(steps) if is_star else len(steps) - 1
        package = next((position for position, step in enumerate(steps[:last]) if text_of(step)[:1].isupper()), last)
        term = self.term("module", ".".join(map(text_of, steps[:package])))
        for step in steps[package:]:
            term = self.member(term, step, "import")
        bound = alias[0] if alias else steps[-1]
        self.define(STAR if is_star else bound, "import", node, type=term)
        name = STAR if is_star else text_of(steps[-1])
        self.add_import(node, ".".join(map(text_of, steps[:last])), name, text_of(alias[0]) if alias else "")

    def type(self, node: Node | None, kind: str = "read") -> int:
        if node is None:
            return UNKNOWN
        if node.type == "function_type":
            return self._function_type(node)
        if node.type != "user_type":
            return self.type(first(node, *TYPE_NODES), kind)
        name = text_of(first(node, "identifier"))
        known = self.local(name) or UNKNOWN
        if self.terms[known][:2] == ("variable", name):
            return known
        arguments = [self.type(argument) for listed in parts(node, "type_arguments")[-1:] for argument in parts(listed)]
        if name in _IN_JAVA:
            return self.library(_IN_JAVA[name], *arguments)
        return self.instance(self.named_type(node, kind), arguments)

    def on_user_type(self, node: Node) -> int:
        return self.type(node)

    on_nullable_type = on_function_type = on_user_type

    def named_type(self, node: Node, kind: str) -> int:
        """Records the uses in a dotted type name, and gives its term. The last name's use has the given `kind`."""
        term, steps = UNKNOWN, parts(node, "identifier")
        for step in steps:
            name, step_kind = text_of(step), kind if step == steps[-1] else "read"
            if term:
                term = self.member(term, step, step_kind, "type")
            else:
                term = self.use(name, step, step_kind, self.term("name", name, self.place.scope, "type"))
        return term

    def _function_type(self, node: Node) -> int:
        listed = first(node, "function_type_parameters")
        *receiver, result = [*map(self.type, parts(node, *TYPE_NODES))] or [UNKNOWN]
        parameters = tuple(Parameter("", self.type(parameter), False, "positional") for parameter in parts(listed))
        marks = ("opaque", RECEIVES) if receiver else ("opaque",)
        symbol = self.define(None, "function", node, type=result, parameters=parameters, marks=marks)
        self.update(symbol, bases=tuple(receiver))
        return self.term("symbol", symbol)

    def type_parameters(self, symbol: int, node: Node) -> None:
        declared = parts(first(node, "type_parameters"))
        self.generics(symbol, [(first(generic, "identifier"), parts(generic, *TYPE_NODES)) for generic in declared])

    def on_type_alias(self, node: Node) -> None:
        symbol = self.define(first(node, "identifier"), "alias", node)
        with self.at():
            self.type_parameters(symbol, node)
            self.update(symbol, type=self.type(first(node, *TYPE_NODES)))
