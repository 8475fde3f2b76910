"""Turns any grammar's tree into the small one of syntax.py. It parses, so only a worker runs it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from sidecar.index.graph.routes.syntax import EXPORTED, NOTHING, Node

if TYPE_CHECKING:
    from sidecar.index.facts.parse import Node as Parsed

# The types of node that each method of `_Simplifier` takes. The grammars seldom use one name for two things.
_TYPES = {
    "name": "identifier type_identifier property_identifier field_identifier package_identifier constant name this self"
    " variable_name qualified_name shorthand_property_identifier true false boolean nil none null integer number",
    "text": "string template_string interpreted_string_literal raw_string_literal string_literal encapsed_string"
    " interpolated_string_expression bare_symbol bare_string delimited_symbol",
    "word": "simple_symbol hash_key_symbol verbatim_string_literal",
    "member": "attribute member_expression selector_expression qualified_type field_expression scoped_identifier"
    " field_access member_access_expression scope_resolution class_constant_access_expression navigation_expression",
    "call": "call call_expression new_expression method_invocation invocation_expression object_creation_expression"
    " function_call_expression member_call_expression scoped_call_expression annotation marker_annotation"
    " constructor_invocation composite_literal",
    "pair": "pair keyword_argument keyed_element element_value_pair argument attribute_argument value_argument"
    " array_element_initializer",
    "collection": "list tuple set array object dictionary hash literal_value array_creation_expression symbol_array"
    " string_array element_value_array_initializer collection_literal collection_expression initializer_expression",
    "sum": "binary_operator binary_expression concatenated_string",
    "assign": "assignment augmented_assignment assignment_expression variable_declarator short_var_declaration var_spec"
    " const_spec assignment_statement let_declaration const_item static_item public_field_definition field_definition"
    " property_element enum_assignment",
    "function": "function_definition function_declaration function_expression arrow_function method_definition lambda"
    " method_declaration func_literal function_item closure_expression lambda_expression local_function_statement"
    " anonymous_function method do_block",
    "klass": "class_definition class_declaration abstract_class_declaration interface_declaration class module",
    "loop": "for_statement for_in_statement",
    "branch": "if_statement if_expression try_statement switch_statement expression_switch_statement",
    "result": "return_statement return_expression",
    "export": "export_statement",
    "first": "parenthesized_expression expression_statement await_expression await as_expression satisfies_expression"
    " non_null_expression literal_element expression_list generic_function generic_name generic_type user_type"
    " reference_expression try_expression list_splat spread_element decorator unary_expression delegation_specifier",
}
_CONTENTS = ("string_content", "string_fragment", "escape_sequence")
_INSERTS = ("interpolation", "template_substitution")
_ARGUMENTS = ("arguments", "argument_list", "attribute_argument_list", "value_arguments", "literal_value")
_BODIES = ("class_body", "function_body")
_BASES = ("class_heritage", "superclass", "super_interfaces", "base_list", "base_clause", "class_interface_clause")
_SKIPPED = frozenset({"decorator", "attribute_list", "modifiers", "import_statement", "import_from_statement"})
_ESCAPE = re.compile(r"""\\([\\"'/])""")


def simplify(language: str, text: str, lines: Sequence[int] | None) -> Node:
    """The small tree of a text. With `lines`, which are sorted, a named function keeps only a body that holds one."""
    from sidecar.index.facts.parse import syntax_tree

    return _Simplifier(language, lines).block(syntax_tree(language, text))


class _Simplifier:
    """Each public method turns the types of node that `_TYPES` gives for it into one small node."""

    def __init__(self, language: str, lines: Sequence[int] | None) -> None:
        self._language = language
        self._lines = lines
        self._methods: dict[str, Callable[[Parsed], Node]] = {
            kind: getattr(self, method) for method, kinds in _TYPES.items() for kind in kinds.split()
        }
        if language == "csharp":
            self._methods["attribute"] = self.call
        if language == "ruby":
            self._methods["block"] = self.function

    def node(self, parsed: "Parsed | None") -> Node:
        return self._methods.get(parsed.type, self.block)(parsed) if parsed else NOTHING

    def nodes(self, parsed: Iterable["Parsed"]) -> list[Node]:
        return [self.node(child) for child in parsed if child.type not in _SKIPPED]

    def block(self, parsed: "Parsed") -> Node:
        return _made("block", parsed, self.nodes(_children(parsed)), parsed.type)

    def branch(self, parsed: "Parsed") -> Node:
        return _made("branch", parsed, self.nodes(_children(parsed)))

    def first(self, parsed: "Parsed") -> Node:
        return self.node(next(iter(_children(parsed)), None))

    def result(self, parsed: "Parsed") -> Node:
        return _made("return", parsed, [self.first(parsed)])

    def name(self, parsed: "Parsed") -> Node:
        return _made("name", parsed, text=_source(parsed))

    def word(self, parsed: "Parsed") -> Node:
        return _made("text", parsed, text=_source(parsed).lstrip(":@").strip('"'))

    def text(self, parsed: "Parsed") -> Node:
        pieces = []
        for child in parsed.named_children:
            if child.type in _CONTENTS or child.type.endswith("_content"):
                pieces.append(_made("text", child, text=_ESCAPE.sub(r"\1", _source(child))))
            elif child.type in _INSERTS:
                pieces += self.nodes(inner for inner in _children(child) if inner.type != "interpolation_brace")[:1]
            elif child.type in self._methods:
                pieces.append(self.node(child))
        if all(piece.kind == "text" for piece in pieces):
            return _made("text", parsed, text="".join(piece.text for piece in pieces))
        return _made("joined", parsed, [_made("text", parsed), *pieces])

    def sum(self, parsed: "Parsed") -> Node:
        operator = _field(parsed, "operator")
        is_sum = not operator or operator.type in ("+", ".")
        return _made("joined", parsed, self.nodes(_children(parsed))) if is_sum else self.block(parsed)

    def member(self, parsed: "Parsed") -> Node:
        *owners, name = _children(parsed)
        return self._member(parsed, owners[0], name) if owners else self.node(name)

    def call(self, parsed: "Parsed") -> Node:
        children = _children(parsed)
        given = _field(parsed, "arguments") or next((child for child in children if child.type in _ARGUMENTS), None)
        if not children or children[0].type == "constructor_invocation":
            return self.first(parsed)
        if given and children[0].type in ("slice_type", "array_type", "map_type"):
            return self.node(given)
        owner, name = _field(parsed, "receiver", "object", "scope"), _field(parsed, "method", "name")
        callee = self._member(parsed, owner, name) if owner and name else self.node(children[0])
        arguments = self.nodes([*_children(given), *filter(None, [_field(parsed, "block")])])
        return _made("call", parsed, [callee, *arguments])._replace(line=callee.line)

    def pair(self, parsed: "Parsed") -> Node:
        parts = self.nodes(_children(parsed))
        if len(parts) == 1 and parts[0].kind == "assign":
            return parts[0]._replace(kind="pair")
        if len(parts) == 2:
            return _made("pair", parsed, parts)
        return next(iter(parts), NOTHING)

    def collection(self, parsed: "Parsed") -> Node:
        parts = self.nodes(_children(parsed))
        if parsed.type == "object":
            parts = [part._replace(kind="pair", parts=(part, part)) if part.kind == "name" else part for part in parts]
        return _made("map" if any(part.kind == "pair" for part in parts) else "list", parsed, parts)

    def assign(self, parsed: "Parsed") -> Node:
        children = _children(parsed)
        if not any(child.type in ("=", ":=", "+=") for child in parsed.children) or len(children) < 2:
            return NOTHING
        target = self.node(_field(parsed, "left", "name", "pattern", "property") or children[0])
        value = self.node(children[-1])
        if any(child.type == "+=" for child in parsed.children):
            value = _made("joined", parsed, [target, value])
        if target.text == "exports":
            target = target._replace(kind="name", text=EXPORTED, parts=())
        return _made("assign", parsed, [target, value])

    def export(self, parsed: "Parsed") -> Node:
        if not any(child.type == "default" for child in parsed.children):
            return self.block(parsed)
        exported = self.node(_field(parsed, "value", "declaration"))
        assignment = _made("assign", parsed, [_made("name", parsed, text=EXPORTED), exported])
        return _made("block", parsed, [exported, assignment]) if exported.kind == "class" else assignment

    def loop(self, parsed: "Parsed") -> Node:
        header = next((child for child in _children(parsed) if child.type == "range_clause"), parsed)
        variable, items = _field(header, "left"), _field(header, "right")
        if not (variable and items):
            return self.branch(parsed)
        if variable.type == "expression_list":  # Go gives the position first.
            variable = _children(variable)[-1]
        return _made("loop", parsed, [self.node(variable), self.node(items), self.node(_field(parsed, "body"))])

    def function(self, parsed: "Parsed") -> Node:
        name, body = _field(parsed, "name"), _body(parsed)
        statements = []
        if body and (not name or self._is_wanted(body)):
            is_block = body.type.endswith(("block", "body", "_statement", "_clause"))
            statements = self.nodes(_children(body)) if is_block else [self.node(body)]
            if statements and (not is_block or self._language == "rust"):
                statements[-1] = _made("return", body, statements[-1:])
        parameters = [parameter for child in _declared_parameters(parsed) for parameter in self._parameters(child)]
        return self._definition("function", parsed, statements, parameters)

    def klass(self, parsed: "Parsed") -> Node:
        if not parsed.parent:
            return self.block(parsed)
        clauses = [child for child in _children(parsed) if child.type in (*_BASES, "delegation_specifiers")]
        bases = self.nodes(base for clause in [*clauses, _field(parsed, "superclasses")] for base in _children(clause))
        bases = [inner for base in bases for inner in (base.parts if base.kind == "block" else [base])]
        return self._definition("class", parsed, self.nodes(_children(_body(parsed))), bases)

    def _definition(self, kind: str, parsed: "Parsed", body: list[Node], parameters: list[Node]) -> Node:
        holders = [child for child in _children(parsed) if child.type in ("modifiers", "attribute_list")]
        decorators = [inner for holder in holders for inner in _children(holder)]
        decorators += [child for child in _children(parsed) if child.type == "decorator"]
        before = parsed.prev_named_sibling
        while before and (before.type == "decorator" or before.is_extra):
            if not before.is_extra:
                decorators.insert(0, before)
            before = before.prev_named_sibling
        name = _field(parsed, "name")
        node = _made(kind, parsed, body, _source(name), name)
        return node._replace(parameters=tuple(parameters), decorators=tuple(map(self.node, decorators)))

    def _parameters(self, parsed: "Parsed") -> list[Node]:
        names = parsed.children_by_field_name("name") or [_field(parsed, "pattern") or [*_children(parsed), parsed][0]]
        default = self.nodes(filter(None, [_field(parsed, "value", "right")]))
        return [_made("parameter", parsed, default, _source(name)) for name in names if _source(name) != "self"]

    def _member(self, parsed: "Parsed", owner: "Parsed", name: "Parsed") -> Node:
        name = _children(name)[0] if name.type == "generic_name" else name
        member = _made("member", parsed, [self.node(owner)], _source(name), name)
        return member._replace(end=name.end_byte)

    def _is_wanted(self, body: "Parsed") -> bool:
        """Whether a function's body holds one of the lines that were asked for."""
        if self._lines is None:
            return True
        following = bisect_left(self._lines, body.start_point[0] + 1)
        return following < len(self._lines) and self._lines[following] <= body.end_point[0] + 1


def _made(
    kind: str, parsed: "Parsed", parts: Sequence[Node] = (), text: str = "", name: "Parsed | None" = None
) -> Node:
    row, column = (name or parsed).start_point
    return Node(kind, text, tuple(parts), row + 1, column, parsed.end_point[0] + 1, parsed.start_byte, parsed.end_byte)


def _field(parsed: "Parsed", *names: str) -> "Parsed | None":
    return next(filter(None, map(parsed.child_by_field_name, names)), None)


def _declared_parameters(function: "Parsed") -> list["Parsed"]:
    """A lambda may have one parameter without parentheses, in either field."""
    if single := _field(function, "parameter"):
        return [single]
    listed = _field(function, "parameters")
    return [listed] if listed and not listed.children else _children(listed)


def _body(parsed: "Parsed") -> "Parsed | None":
    return _field(parsed, "body") or next((child for child in _children(parsed) if child.type in _BODIES), None)


def _children(parsed: "Parsed | None") -> list["Parsed"]:
    return [child for child in parsed.named_children if not child.is_extra] if parsed else []


def _source(parsed: "Parsed | None") -> str:
    return (parsed.text or b"").decode(errors="replace") if parsed else ""
