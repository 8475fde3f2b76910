"""Reads a Python file into a `Module`. The parser can overflow the stack, so this runs in a worker."""

import ast
import builtins
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sidecar.review.checks.fixtures import fixtures_in, requested_by
from sidecar.review.checks.modules import FIXTURE, INSTANCE, SUPER, Binding, Call, Module, Trail, Use, any_word_of
from sidecar.review.checks.python_names import Def, bindings, last_name, module_of, served_by, trail_of

_DYNAMIC = re.compile(
    r"\bsys\.modules\[__name__\]|\bsys\.modules\[.*\] *=[^=]|\bsys\.meta_path\b|^__path__\b"
    r"|\bglobals\(\)(?:\[.*\] *=[^=]|\.update|\.setdefault|$)|^(?:locals|vars)\(\)|^exec\b",
    re.MULTILINE,
)
_GLOBAL = re.compile(r"^[ \t]+global[ \t]+(\w.*)", re.MULTILINE)
_STAR = re.compile(r"\bimport\s*\*")
# Code under these expects that a name may be missing or a call may fail.
_EXPECTED = {"ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "TypeError"}
_PROBES = re.compile(r"\b(?:hasattr|getattr|version_info|PY[23])\b")


def read_python(text: str, with_uses: bool) -> Module:
    dynamic = bool(_DYNAMIC.search(text))
    lines = text.split("\n")
    try:
        tree = ast.parse(text)
        names = bindings(tree.body, lines)
        for declared in _GLOBAL.findall(text):
            names |= any_word_of(declared)
        if "__getattr__" in names:
            served = served_by(tree)
            dynamic |= served is None
            names |= dict.fromkeys(served or ())
        names |= fixtures_in(tree)
        stars = tuple(name[1:] for name in names if name.startswith("*"))
        uses = _Walk(names, lines).uses_in(tree) if with_uses else ()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        words = any_word_of(text)
        return Module(words, words, open=dynamic or "__getattr__" in words or bool(_STAR.search(text)))
    return Module(names, names, stars, dynamic, uses)


class _Place(NamedTuple):
    """`local` is what the functions around a node bind; `body`, what a class binds if the node is directly in one."""

    local: Mapping[str, Trail | None]
    body: Mapping[str, Binding]
    owner: Trail | None


class _Walk:
    def __init__(self, names: Mapping[str, Binding], lines: list[str]) -> None:
        self._names = names
        self._lines = lines
        self._uses: list[Use] = []

    def uses_in(self, tree: ast.Module) -> tuple[Use, ...]:
        self._visit(tree.body, _Place({}, {}, None))
        return tuple(self._uses)

    def _visit(self, nodes: Iterable[ast.AST], place: _Place) -> None:
        pending = list(nodes)
        while pending:
            match node := pending.pop():
                case ast.Name():
                    if node.id not in self._names:
                        self._note(node, place)
                case ast.Constant():
                    pass
                case ast.Attribute():
                    self._note(node, place)
                    pending.append(node.value)
                case ast.Call():
                    if last_name(node.func) not in ("raises", "assertRaises"):
                        self._call(node, place)
                        pending += ast.iter_child_nodes(node)
                case ast.Import() | ast.ImportFrom():
                    self._import(node)
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    pending += [*node.decorator_list, node.args, *filter(None, [node.returns])]
                    self._visit(node.body, self._inside(node, node.body, place))
                    for one in () if place.local else requested_by(node):
                        self._uses.append(Use(Trail("", (FIXTURE + one.arg,)), one.arg, one.lineno, one.col_offset))
                case ast.Lambda():
                    pending.append(node.args)
                    self._visit([node.body], self._inside(node, [node.body], place))
                case ast.ClassDef():
                    pending += [*node.decorator_list, *node.bases, *node.keywords]
                    owner = None if place.local or place.body else Trail("", (node.name,))
                    self._visit(node.body, _Place(place.local, bindings(node.body, self._lines), owner))
                case ast.Assign(targets=[ast.Name(id="__all__")], value=ast.List(elts=names) | ast.Tuple(elts=names)):
                    for name in names:
                        self._named_by(name, "")
                case ast.Try() if any(_expects(handler.type, node.body) for handler in node.handlers):
                    pending += [*node.orelse, *node.finalbody]
                case ast.With() if any(_expects(item.context_expr, []) for item in node.items):
                    pass
                case ast.If() | ast.IfExp() | ast.BoolOp() if _PROBES.search(self._lines[node.lineno - 1]):
                    pass
                case _:
                    pending += ast.iter_child_nodes(node)

    def _inside(self, function: Def | ast.Lambda, body: Iterable[ast.AST], place: _Place) -> _Place:
        given = function.args
        arguments = [*given.posonlyargs, *given.args, *given.kwonlyargs]
        local = {**place.local, **{argument.arg: None for argument in (given.vararg, given.kwarg) if argument}}
        for argument in arguments:
            declared = self._trail(argument.annotation, place)
            local[argument.arg] = declared and declared.then(INSTANCE)
        if place.owner and arguments and not isinstance(function, ast.Lambda):
            decorators = set(map(last_name, function.decorator_list))
            local[SUPER] = place.owner.then(SUPER)
            if "classmethod" in decorators:
                local[arguments[0].arg] = place.owner
            elif arguments[0].arg == "self":
                local["self"] = place.owner.then(INSTANCE)
        else:
            local[SUPER] = None
        bound = bindings(body, self._lines)
        rebound = {argument.arg for argument in arguments} & bound.keys()
        trails = {name: trail for name, trail in bound.items() if isinstance(trail, Trail) and name not in rebound}
        local |= dict.fromkeys(bound) | {name: trail for name, trail in trails.items() if trail.module}
        inner = _Place(local, {}, None)
        local |= {name: self._rooted(trail, inner) for name, trail in trails.items() if not trail.module}
        return inner

    def _trail(self, node: ast.expr | None, place: _Place) -> Trail | None:
        trail = trail_of(node)
        return trail and self._rooted(trail, place)

    def _rooted(self, trail: Trail, place: _Place) -> Trail | None:
        """A trail that starts in the present scope, made to start in the file's."""
        root, *rest = trail.steps
        if trail.steps[:2] == ("super", INSTANCE):
            root, rest = SUPER, rest[1:]
        if root in place.body or (root in place.local and not place.local[root]):
            return None
        if start := place.local.get(root):
            return start.then(*rest)
        return trail if root in self._names or not hasattr(builtins, trail.steps[0]) else None

    def _note(self, node: ast.Name | ast.Attribute, place: _Place, call: Call | None = None) -> None:
        word = last_name(node)
        spelled = not call and (isinstance(node, ast.Attribute) or word not in place.local)
        if isinstance(node.ctx, ast.Load) and (spelled or call) and (trail := self._trail(node, place)):
            column = (node.end_col_offset or 0) - len(word.encode())
            self._uses.append(Use(trail, word, node.end_lineno or node.lineno, column, call, spelled))

    def _call(self, node: ast.Call, place: _Place) -> None:
        keywords = tuple(keyword.arg for keyword in node.keywords if keyword.arg)
        positional = sum(not isinstance(argument, ast.Starred) for argument in node.args)
        spread = positional + len(keywords) < len(node.args) + len(node.keywords)
        if isinstance(node.func, ast.Name | ast.Attribute):
            self._note(node.func, place, Call(positional, keywords, spread))
            if last_name(node.func) == "patch" and node.args and "create" not in keywords:
                self._named_by(node.args[0], None)

    def _named_by(self, node: ast.expr, module: str | None) -> None:
        """A string that names something: in `module`, or else in the module that it starts with."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            steps = node.value.split(".")
            if all(step.isidentifier() and not hasattr(builtins, step) for step in steps):
                start = steps.pop(0) if module is None else module
                for end, word in enumerate(steps, 1):
                    self._uses.append(Use(Trail(start, tuple(steps[:end])), word, node.lineno, node.col_offset))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        if isinstance(node, ast.Import):
            self._uses += [Use(Trail(alias.name), alias.name, alias.lineno, alias.col_offset) for alias in node.names]
            return
        module = Trail(module_of(node))
        self._uses.append(Use(module, module.module, node.lineno, node.col_offset + len("from")))
        names = [alias for alias in node.names if alias.name != "*"]
        self._uses += [Use(module.then(alias.name), alias.name, alias.lineno, alias.col_offset) for alias in names]


def _expects(errors: ast.expr | None, body: list[ast.stmt]) -> bool:
    """Whether a handler or a context manager names such an error, or catches everything around an import."""
    parts = ast.walk(errors) if errors else []
    names = {last_name(part) for part in parts if isinstance(part, ast.expr)}
    imports = any(isinstance(line, ast.Import | ast.ImportFrom) for line in body)
    return bool(names & _EXPECTED) or (imports and (not errors or "Exception" in names))
