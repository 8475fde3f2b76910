"""The statements and expressions of Ruby. A name that is no local variable is a call, with or without parentheses."""

import re
from typing import ClassVar

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, has, parts, text_of, words
from sidecar.index.facts.unit import CONSTRUCTOR, FUNCTIONS, UNKNOWN
from sidecar.index.languages.ruby import rails
from sidecar.index.languages.ruby.macros import Macros, makes_class, name_of, symbols_in

_ASKS_FIRST = re.compile(r"\b(?:respond_to|defined|method_defined|const_defined)\?")
_EXPECTS_FAILURE = re.compile(r"\b(?:NoMethodError|NameError|ArgumentError)\b")
_CONSTANTS = ("constant", "scope_resolution")
_SPREADS = ("splat_argument", "hash_splat_argument", "forward_argument")
_SENDS = words("send public_send __send__ method")
_TRIES = words("try try! respond_to?")
_LOADS_A_FILE = words("require require_relative load autoload")
_REBINDS = words("instance_eval instance_exec class_eval class_exec module_eval")
# These give their receiver, or a copy of it.
_COPIES = words("dup clone freeze tap itself reload presence")
_MATCHER_CHARS = 200  # A matcher such as `raise_error` stands at the end of its statement.


class RubyReader(Macros):
    NAMES = frozenset()
    LITERALS: ClassVar = {"integer": "Integer", "float": "Float", "true": "bool", "false": "bool", "nil": "null"}
    WRAPPERS = words("parenthesized_statements then else block_body in")
    SKIPPED = words("comment uninterpreted undef")

    # Statements

    def on_body_statement(self, node: Node) -> int:
        rescues = parts(node, "rescue")
        expects_failure = any(_EXPECTS_FAILURE.search(text_of(field(rescue, "exceptions"))) for rescue in rescues)
        outer, self.place = self.place, self.place._replace(guarded=self.place.guarded or expects_failure)
        values = self.visit_all(child for child in parts(node) if child.type not in ("rescue", "ensure"))
        self.place = outer
        rescued = self.visit_all(rescues)
        self.visit(first(node, "ensure"))
        return self.either(*values[-1:], *rescued)

    on_begin = on_body_statement

    def on_rescue(self, node: Node) -> int:
        self.visit(field(node, "exceptions"))
        with self.branch():
            self._assign(first(field(node, "variable")), UNKNOWN)
            return self.visit(field(node, "body"))

    def on_if(self, node: Node) -> int:
        condition, body = field(node, "condition"), field(node, "consequence") or field(node, "body")
        asks_first = bool(_ASKS_FIRST.search(text_of(condition)))
        self.visit(condition)
        values = []
        for arm in filter(None, (body, field(node, "alternative"))):
            with self.branch(guarded=self.place.guarded or asks_first):
                values.append(self.visit(arm))
        return self.either(*values)

    on_unless = on_elsif = on_conditional = on_if_modifier = on_unless_modifier = on_if
    on_while = on_until = on_while_modifier = on_until_modifier = on_if

    def on_when(self, node: Node) -> None:
        with self.branch():
            self.visit_all(parts(node))

    def on_for(self, node: Node) -> None:
        self._assign(field(node, "pattern"), UNKNOWN)
        self.visit_all([field(node, "value"), field(node, "body")])

    def on_in_clause(self, node: Node) -> None:
        pattern = field(node, "pattern")
        for name in re.findall(r"\b[a-z_]\w*", text_of(pattern)):
            self.bind(name, UNKNOWN)
        self.on_when(node)

    on_match_pattern = on_test_pattern = on_in_clause

    def on_return(self, node: Node) -> None:
        values = self.visit_all(parts(first(node)))
        if len(values) > 1:
            self.place.returned.append(UNKNOWN)
        else:
            self.place.returned.append(values[0] if values else self.library("null"))

    # Assignments

    def on_assignment(self, node: Node) -> int:
        left, right = field(node, "left"), field(node, "right")
        if left and right and left.type in _CONSTANTS:
            if makes_class(right):
                self.made_class(left, right, node)
            else:
                self.update(self.define_constant(left, "variable", node)[0], type=self.visit(right))
            return UNKNOWN
        if left and left.type == "identifier" and self.local(text_of(left)) is None:
            self.bind(text_of(left), self.library("null"))
        value = self.visit(right)
        self._assign(left, value if node.type == "assignment" or has(node, "||=") else UNKNOWN)
        if has(node, "||=") and left and left.type == "identifier":
            self.bind(text_of(left), self.either(value, UNKNOWN))
        return value

    on_operator_assignment = on_assignment

    def _assign(self, target: Node | None, value: int) -> None:
        if target is None:
            return
        if target.type == "identifier":
            self.bind(text_of(target), value)
        elif target.type == "instance_variable":
            self.set_variable(target, value)
        elif target.type == "call":
            self.member(self.visit(field(target, "receiver")), field(target, "method"), "write", "setter")
        elif target.type in _CONSTANTS:
            self.define_constant(target, "variable", target)
        elif target.type in ("left_assignment_list", "destructured_left_assignment", "rest_assignment"):
            for part in parts(target):
                self._assign(part, UNKNOWN)
        else:
            self.visit(target)

    # Expressions

    def on_identifier(self, node: Node) -> int:
        if (local := self.local(text_of(node))) is not None:
            return local
        return self._invoke(self.place.this, node, None)

    def on_instance_variable(self, node: Node) -> int:
        return self.variable(text_of(node))

    def on_self(self, node: Node) -> int:
        return self.place.this

    def on_string(self, node: Node) -> int:
        self.visit_all(parts(node, "interpolation"))
        return self.library("String")

    def on_array(self, node: Node) -> int:
        self.visit_all(parts(node))
        return self.library(node.type.title())

    on_hash = on_array

    def on_pair(self, node: Node) -> int:
        """`total:` with no value is short for `total: total`."""
        key, value = field(node, "key"), field(node, "value")
        if key and not value:
            return self.on_identifier(key)
        if key and key.type != "simple_symbol":
            self.visit(key)
        return self.visit(value)

    def on_unary(self, node: Node) -> None:
        with self.branch(guarded=self.place.guarded or has(node, "defined?")):
            self.visit(field(node, "operand"))

    def on_binary(self, node: Node) -> int:
        left, value = field(node, "left"), self.visit(field(node, "left"))
        asks_first = has(node, "&&", "and") and bool(_ASKS_FIRST.search(text_of(left)))
        with self.branch(guarded=self.place.guarded or asks_first):
            other = self.visit(field(node, "right"))
        return self.either(value, other) if has(node, "||", "or") else UNKNOWN

    def on_block_argument(self, node: Node) -> None:
        for symbol in symbols_in(first(node)):
            self.named_method(UNKNOWN, symbol)
        self.visit(first(node))

    # Calls

    def on_super(self, node: Node, arguments: Node | None = None) -> int:
        """`super` calls a base's method of the same name. The use is guarded, as no name stands there to rename."""
        method = self.symbols[self.place.scope]
        if method.kind in FUNCTIONS | {"property"} and self.inside.owner:
            want = "setter" if "setter" in method.marks else "call"
            if "static" in method.marks:
                want = "static call"
            term = self.term("member", self.term("super", self.self_of(self.inside.owner)), method.name, want)
            with self.at(guarded=True):
                self.use(method.name, node, "call", term)
        self.visit(arguments)
        return UNKNOWN

    def on_call(self, node: Node) -> int:
        receiver, method = field(node, "receiver"), field(node, "method")
        name, arguments, block = text_of(method), field(node, "arguments"), field(node, "block")
        for path in parts(arguments, "string") if name in _LOADS_A_FILE else ():
            self.add_import(path, text_of(path)[1:-1])
        is_in_body = self.inside.owner and self.place.scope == self.inside.owner
        if not receiver and is_in_body and self.macro(name, node):
            return UNKNOWN
        if block and (makes_class(node) or name in _REBINDS):
            self.visit_all([receiver, arguments])
            self.foreign_body(block, [block])
            return UNKNOWN
        if name == "new" and receiver and receiver.type in _CONSTANTS:
            made = self.constant(receiver, "call")
            self._call(made, arguments)
            self._block_of(block, UNKNOWN)
            return self.instance(made)
        owner = self.visit(receiver) if receiver else self.place.this
        if method and method.type == "super":
            result = self.on_super(method, arguments)
        else:
            result = self._invoke(owner, method, arguments)
        item = self.either(self.instance(owner), UNKNOWN) if name in rails.ITERATORS else UNKNOWN
        value = self._block_of(block, owner if name in ("tap", "then") else item, node)
        if name in ("let", "let!", "subject") and not receiver:  # RSpec's examples see these as they do variables.
            for symbol in symbols_in(first(arguments)):
                self.bind(name_of(symbol), self.either(value, UNKNOWN))
        return result

    def _invoke(self, owner: int, method: Node | None, arguments: Node | None) -> int:
        name = text_of(method)
        if name == "class":
            return owner and self.term("class", owner)
        if name == "new" and method:
            made = self.instance(owner)
            with self.at(guarded=True):  # The receiver may be a subclass.
                self._call(self.use(CONSTRUCTOR, method, "call", self.term("member", made, CONSTRUCTOR, "")), arguments)
            return made
        for symbol in symbols_in(first(arguments)) if name in _SENDS | _TRIES else ():
            with self.at(guarded=self.place.guarded or name in _TRIES):
                self.named_method(owner, symbol, "read" if name in ("method", "respond_to?") else "call")
        result = self._call(self.member(owner, method, "call", "call"), arguments)
        if name in rails.FINDERS:
            return self.either(result, self.instance(owner))
        if name in rails.QUERIES:
            return self.either(result, owner and self.term("class", self.instance(owner)))
        return owner if name in _COPIES else result

    def _call(self, callee: int, arguments: Node | None) -> int:
        given = parts(arguments)
        pairs = [node for node in given if _is_keyword_argument(node)]
        others = [node for node in given if node.type in (*_SPREADS, "pair", "block_argument") and node not in pairs]
        plain = [node for node in given if node.type != "pair" and node not in others]
        keywords = [text_of(field(pair, "key")).strip(":") for pair in pairs]
        is_spread = any(node.type != "block_argument" for node in others)
        call = self.call(callee, [*plain, *pairs], keywords, is_spread)
        self.visit_all(others)
        return call

    def on_lambda(self, node: Node) -> None:
        with self.at():
            self.parameters(field(node, "parameters"))
            self._block_of(field(node, "body"), UNKNOWN)

    def on_block(self, node: Node) -> None:
        self._block_of(node, UNKNOWN)

    on_do_block = on_block

    def _block_of(self, block: Node | None, given: int, call: Node | None = None) -> int:
        """Reads a block whose first parameter is `given`. Outside a method, any object may be the one that runs it."""
        if block is None:
            return UNKNOWN
        this, owner = self.place.this, self.inside.owner
        if self.place.scope == owner and this:
            this = self.either(self.self_of(owner) if owner else this, this, UNKNOWN)
        expects_failure = call is not None and text_of(field(call, "method")) in ("assert_raises", "assert_raise")
        expects_failure |= call is not None and "raise_error" in text_of(call.parent)[-_MATCHER_CHARS:]
        with self.branch(this=this, guarded=self.place.guarded or expects_failure):
            with self.at():
                parameters = self.parameters(field(block, "parameters"))
                self.bind(parameters[0].name if parameters else "it", given)
                own = {*self.place.blocks[-1]}
                value = self.visit(field(block, "body"))
                assigned = {name: term for name, term in self.place.blocks[-1].items() if name not in own}
            # Only a variable that was there before outlives the block.
            for name, term in assigned.items():
                if self.local(name) is not None:
                    self.bind(name, term)
        return value


def _is_keyword_argument(node: Node) -> bool:
    key = field(node, "key") if node.type == "pair" else None
    return bool(key and key.type.endswith("symbol") and text_of(key).strip(":").isidentifier())


READER = RubyReader
