"""Follows the code that sets up an application, without running it: its constants, lists, loops and calls.

A framework's rules are told of the calls that have their names. Every branch is followed, so a route that depends on a
setting is listed. A name from elsewhere stays `Expression` until a rule needs its value, so few other files are read.
"""

import posixpath
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sidecar.index.facts.unit import FILE, FUNCTIONS, TYPES, WHOLE
from sidecar.index.graph.routes.project import ProjectFiles
from sidecar.index.graph.routes.syntax import EXPORTED, Node
from sidecar.index.graph.routes.values import Expression, Module, Router, Scope, Value, computed
from sidecar.index.graph.values import Ref
from sidecar.index.layout import FOLDER_SCOPED

_MAX_STEPS = 500_000
_MAX_DEPTH = 12
_MAX_LENGTH = 5_000  # of a text or a list, which a few lines could double without end
_RETURNED = "<returned>"

# The frameworks' rules are given a call, its receiver and the function that it decorates. They return the call's
# value, or None to have it followed like any other.
Rules = Callable[["Interpreter", Expression, Value | None, Expression | None], Value | None]


class FunctionId(NamedTuple):
    path: str
    first_byte: int


class _Binding(NamedTuple):
    """A name, and the line that gives it a value."""

    path: str
    line: int
    name: str


class TooLong(Exception):
    """Following the code took more steps than any real application does."""


class Interpreter:
    """One run through the setup code. It collects the `routers` that are made, and the functions that are `called`."""

    def __init__(self, project: ProjectFiles, rules: Rules) -> None:
        self.project = project
        self.routers: list[Router] = []
        self.called: set[FunctionId] = set()
        self._rules = rules
        self._modules: dict[str, Scope] = {}
        self._defined: dict[_Binding, Value] = {}
        self._routers_in_fields: dict[tuple[str, str], Router] = {}
        self._declaring: dict[FunctionId, Expression] = {}
        self._function_names: set[str] = set()
        self._stack: list[FunctionId] = []
        self._branch_depth = 0
        self._steps = 0

    def run(self, paths: Sequence[str], skipped: set[FunctionId]) -> set[FunctionId]:
        """Follows the files, and then their functions that declare something and that nothing has called.

        It returns the functions that it started in that way. Those in `skipped` are left for their callers.
        """
        self._function_names = {
            node.text for path in paths for node in self.project.tree(path).all("function") if node.parts
        }
        for path in paths:
            self.module(path)
        started = set[FunctionId]()
        while waiting := [place for place in self._declaring if place not in started | skipped | self.called]:
            for place in waiting:
                if place not in self.called:
                    started.add(place)
                    self._enter(self._declaring[place], [], {})
        return started

    def module(self, path: str) -> Scope:
        """The names at the top of a file."""
        if path not in self._modules:
            scope = self._modules[path] = ChainMap()
            branches, self._branch_depth = self._branch_depth, 0
            self.value(path, self.project.tree(path), scope)
            self._branch_depth = branches
        return self._modules[path]

    def value(self, path: str, node: Node, scope: Scope | None = None) -> Value:
        """Follows a node with the method that is named after its kind. One of unknown value stands for itself."""
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooLong
        if node.kind == "text":
            return node.text
        code = Expression(path, node, self.module(path) if scope is None else scope)
        follow: Callable[[Expression], Value | None] = getattr(self, f"_{node.kind}", self._block)
        value = follow(code)
        return code if value is None else value

    def resolve(self, value: Value) -> Value:
        """The value behind a name or a call, where it can be found."""
        if not isinstance(value, Expression):
            return value
        if value.resolved is None:
            value.resolved = value  # A definition may lead back to itself.
            found = self._look_up(value)
            value.resolved = value if found is None else self.resolve(found)
        return value.resolved

    def text(self, value: Value) -> str:
        """A value as a text. One that is not known to be a text is marked as computed."""
        if isinstance(known := self.resolve(value), str):
            return known
        return computed(self.project.source(value.path, value.node) if isinstance(value, Expression) else "...")

    def text_of(self, path: str, node: Node | None) -> str:
        return self.text(self.value(path, node)) if node else ""

    def items(self, value: Value) -> list[Value]:
        """The items of a list and of the lists in it. Anything else is its own only item."""
        known = self.resolve(value)
        if not isinstance(known, list):
            return [known]
        return [inner for item in known for inner in (item if isinstance(item, list) else [item])]

    def call(self, function: Value, given: Sequence[Value], keywords: dict[str, Value] | None = None) -> Value | None:
        """What a function of the project returns, if that is known."""
        function = self.resolve(function)
        if not (isinstance(function, Expression) and function.node.kind == "function"):
            return None
        place = FunctionId(function.path, function.node.start)
        if place in self._stack or len(self._stack) >= _MAX_DEPTH:
            return None
        self.called.add(place)
        return self._enter(function, given, keywords or {})

    def handler(self, value: Value) -> Ref | None:
        """The project's function or class that a value is, or that it wraps."""
        return next(self._handlers(value, _MAX_DEPTH), None)

    def keep(self, code: Expression, router: Router) -> None:
        """Notes the router that a field or a parameter holds. Routes that were added to it earlier move there."""
        key = _home(code.path), code.node.text
        if (earlier := self._routers_in_fields.get(key)) and earlier is not router and not earlier.is_root:
            router.mount("", earlier)
        self._routers_in_fields[key] = router

    # Each kind of node

    def _block(self, code: Expression) -> None:
        for part in code.node.parts:
            self.value(code.path, part, code.scope)

    def _branch(self, code: Expression) -> None:
        self._branch_depth += 1
        self._block(code)
        self._branch_depth -= 1

    def _name(self, code: Expression) -> Value | None:
        return code.scope.get(code.node.text)

    def _member(self, code: Expression) -> Value | None:
        return self._member_of(code, self._part(code, 0))

    def _list(self, code: Expression) -> Value:
        return [self.value(code.path, part, code.scope) for part in code.node.parts]

    def _map(self, code: Expression) -> dict[str, Value]:
        pairs = [part.parts for part in code.node.parts if part.kind == "pair"]
        values = {key.text: self.value(code.path, value, code.scope) for key, value in pairs}
        for key, _ in pairs if code.path.endswith(".go") else ():
            if isinstance(router := values[key.text], Router):
                self.keep(Expression(code.path, key, code.scope), router)
        return values

    def _joined(self, code: Expression) -> Value | None:
        parts = [self.value(code.path, part, code.scope) for part in code.node.parts]
        if any(isinstance(part, list) for part in parts):
            return [item for part in parts for item in self.items(part)][:_MAX_LENGTH]
        code.given = parts
        return None

    def _assign(self, code: Expression) -> Value:
        target, value = code.node.parts[0], self._part(code, 1)
        earlier = code.scope.get(target.text) if target.kind == "name" else None
        if self._branch_depth and earlier is not None and self._may_differ(earlier, value):
            value = computed(target.text)
        if target.kind == "name":
            code.scope[target.text] = value
        elif isinstance(value, Router):
            self.keep(Expression(code.path, target, code.scope), value)
        self._defined[_Binding(code.path, target.line, target.text)] = value
        return value

    def _function(self, code: Expression) -> None:
        node = code.node
        if node.text:
            code.scope[node.text] = self._defined[_Binding(code.path, node.line, node.text)] = code
        if any(node.line <= line <= node.end_line for line in self.project.marked.get(code.path, ()) if node.parts):
            self._declaring.setdefault(FunctionId(code.path, node.start), code)
        for decorator in node.decorators:
            if decorator.kind == "call" and decorator.receiver:
                self._call(Expression(code.path, decorator, code.scope), code)

    def _class(self, code: Expression) -> None:
        self._function(Expression(code.path, code.node._replace(parts=()), code.scope))
        self._block(Expression(code.path, code.node, code.scope.new_child()))

    def _loop(self, code: Expression) -> None:
        variable, _, body = code.node.parts
        items = self.resolve(self._part(code, 1))
        for item in list(items) if isinstance(items, list) else [Expression(code.path, variable, code.scope)]:
            if isinstance(item, list) and len(item) == len(variable.parts):
                code.scope.update(zip((part.text for part in variable.parts), item, strict=True))
            else:
                code.scope[variable.text] = item
            self.value(code.path, body, code.scope)

    def _return(self, code: Expression) -> None:
        value, earlier = self._part(code, 0), code.scope.maps[0].get(_RETURNED)
        if earlier is None or isinstance(value, Router):
            code.scope[_RETURNED] = value
        elif not isinstance(earlier, Router) and self._may_differ(earlier, value):
            code.scope[_RETURNED] = Expression(code.path, code.node, code.scope)

    def _call(self, code: Expression, decorated: Expression | None = None) -> Value | None:
        callee, name = Expression(code.path, code.node.parts[0], code.scope), code.node.name
        receiver = self._part(callee, 0) if callee.node.kind == "member" else None
        code.callee = self._part(code, 0) if receiver is None else self._member_of(callee, receiver) or callee
        code.given = [self.value(code.path, part, code.scope) for part in code.node.arguments]
        code.keywords = self._map(code)
        if (ruled := self._rules(self, code, receiver, decorated)) is not None:
            return ruled
        if receiver is not None and name in ("append", "push", "extend", "forEach") and code.given:
            self._on_list(self.resolve(receiver), name, code.given[0])
            return None
        if isinstance(receiver, Router):
            return self._on_router(code, code.callee, receiver)
        passes_a_router = any(isinstance(value, Router) for value in (*code.given, *code.keywords.values()))
        if passes_a_router or name in self._function_names:
            code.resolved = code
            result = self.call(code.callee, code.given, code.keywords)
            return None if isinstance(result, Expression) and result.node.kind == "function" else result
        return None

    # What several kinds of node share

    def _part(self, code: Expression, position: int) -> Value:
        return self.value(code.path, code.node.parts[position], code.scope)

    def _member_of(self, code: Expression, owner: Value) -> Value | None:
        code.given = [owner]
        if isinstance(owner, dict):
            return owner.get(code.node.text)
        is_value_of_enumeration = isinstance(owner, str) and code.node.text == "value"
        is_list_of_routes = isinstance(owner, Router) and code.node.text == owner.list_member
        return owner if is_value_of_enumeration or is_list_of_routes else None

    def _on_router(self, call: Expression, callee: Value, router: Router) -> Router:
        """Follows a C# extension method. Any other method without a rule is a builder's, and gives the router back."""
        extensions = self.project.naming.named(call.node.name) if call.path.endswith(".cs") else []
        extension = self._definition(extensions[0]) if len(extensions) == 1 else None
        result = self.call(extension or callee, [router, *call.given]) if extensions else None
        return result if isinstance(result, Router) else router

    def _on_list(self, items: Value, method: str, argument: Value) -> None:
        if not isinstance(items, list) or len(items) > _MAX_LENGTH:
            return
        if method == "forEach":
            for item in list(items):
                self.call(argument, [item])
        else:
            items += self.items(argument) if method == "extend" else [argument]

    def _may_differ(self, earlier: Value, value: Value) -> bool:
        """Whether two values that one name may have are texts, or may be, and not the same."""
        is_text = any(isinstance(text, str) or _is_sum(text) for text in (earlier, value))
        return is_text and earlier != value and not isinstance(value, Router | list)

    def _enter(self, function: Expression, given: Sequence[Value], keywords: dict[str, Value]) -> Value | None:
        """Runs a function's body with these arguments, and gives what it returns."""
        path, node = function.path, function.node
        if not node.parts:
            whole = self.project.tree(path, whole=True).all("function")
            node = next((other for other in whole if other.start == node.start), node)
        scope = function.scope.new_child()
        for position, parameter in enumerate(node.parameters):
            unknown = Expression(path, parameter, scope)
            is_defaulted = parameter.parts and (path, node.start) in self.called
            default = self._part(unknown, 0) if is_defaulted else unknown
            scope[parameter.text] = given[position] if position < len(given) else keywords.get(parameter.text, default)
        self._stack.append(FunctionId(path, node.start))
        branches, self._branch_depth = self._branch_depth, 0
        self._block(Expression(path, node, scope))
        self._branch_depth = branches
        self._stack.pop()
        return scope.maps[0].get(_RETURNED)

    def _look_up(self, code: Expression) -> Value | None:
        """One step of `resolve`, which may read another file."""
        node = code.node
        if node.kind == "joined":
            parts = [self.resolve(part) for part in code.given]
            if any(isinstance(part, list | Router) for part in parts):
                return [item for part in parts for item in self.items(part)][:_MAX_LENGTH]
            return "".join(map(self.text, code.given))[:_MAX_LENGTH]
        if node.kind == "call":
            if node.name == "require" and code.given:
                path = self.project.module(code.path, self.text(code.given[0]))
                return self._definition(Ref(path, FILE)) if path else None
            if code.callee is None:
                return None
            return self._as_base(code, code.callee) or self.call(code.callee, code.given, code.keywords)
        if node.kind == "member" and code.given:
            if router := self._routers_in_fields.get((_home(code.path), node.text)):
                return router
            if (member := self._member_of(code, self.resolve(code.given[0]))) is not None:
                return member
        if node.kind == "name" and node.text in code.scope:
            return code.scope[node.text]
        refs = self.project.meant(code.path, node) if node.kind in ("name", "member") else ()
        return self._definition(refs[0]) if len(refs) == 1 else None

    def _as_base(self, call: Expression, callee: Value) -> Value | None:
        """Calling the project's subclass of a framework's router makes such a router."""
        made = self.resolve(callee)
        if not (isinstance(made, Expression) and made.node.kind == "class"):
            return None
        ref = self.project.defined(made.path, made.node)
        for base in (base for _, node in self.project.lineage(ref) for base in node.parameters) if ref else ():
            as_base = replace(call, node=call.node._replace(parts=(base, *call.node.parts[1:])))
            if isinstance(router := self._rules(self, as_base, None, None), Router):
                return router
        return None

    def _definition(self, ref: Ref) -> Value | None:
        """The value that a symbol has once its module has been followed."""
        scope, symbol = self.module(ref.path), self.project.symbol(ref)
        if ref.number == FILE:
            return scope.get(EXPORTED, Module(ref.path))
        if symbol.parent == FILE and symbol.kind != "method" and symbol.name in scope:
            return scope[symbol.name]
        if (value := self._defined.get(_Binding(ref.path, symbol.line, symbol.name))) is not None:
            return value
        if symbol.name in (EXPORTED, WHOLE, ""):
            return scope.get(EXPORTED)
        return self._routers_in_fields.get((_home(ref.path), symbol.name))

    def _handlers(self, value: Value | None, depth: int) -> Iterator[Ref]:
        """The definitions that a value may stand for, the likeliest first. A list ends in its handler."""
        if isinstance(value, list) and value and depth:
            yield from self._handlers(value[-1], depth - 1)
        if not isinstance(value, Expression) or not depth:
            return
        node = value.node
        if node.kind in ("function", "class"):
            yield from filter(None, [self.project.defined(value.path, node)])
        elif node.kind in ("name", "member"):
            yield from (ref for ref in self.project.meant(value.path, node)[:1] if ref.number != FILE)
        elif node.kind == "call" and node.name == "require":
            yield from self._handlers(self.resolve(value), depth - 1) if self.resolve(value) is not value else ()
        elif node.kind == "call":
            # What it is given may be the handler, as in `login_required(view)`. Else it makes one, or binds a method.
            wrapped = (ref for argument in reversed(value.given) for ref in self._handlers(argument, depth - 1))
            yield from (ref for ref in wrapped if node.name != "bind" and self._is_callable(ref))
            yield from self._handlers(value.callee, depth - 1)
            if isinstance(value.callee, Expression) and node.receiver:
                yield from self._handlers(next(iter(value.callee.given), None), depth - 1)

    def _is_callable(self, ref: Ref) -> bool:
        """Whether a symbol is a function, a type, or a variable in whose value a function is written."""
        symbol, symbols = self.project.symbol(ref), self.project.files[ref.path].unit.symbols
        inner = (other for other in symbols if symbol.start_line <= other.start_line <= symbol.end_line)
        return symbol.kind in TYPES or any(other.kind in FUNCTIONS for other in inner)


def _home(path: str) -> str:
    """The file, or in a language such as Go the folder, within which a field's name means one thing."""
    return posixpath.dirname(path) if path.endswith(FOLDER_SCOPED) else path


def _is_sum(value: Value) -> bool:
    return isinstance(value, Expression) and value.node.kind == "joined"
