"""What each scope of a Python file binds."""

import ast
import re
from collections.abc import Iterable, Iterator
from inspect import Parameter, Signature

from sidecar.review.checks.modules import INSTANCE, Binding, Class, Function, Trail

Def = ast.FunctionDef | ast.AsyncFunctionDef

# Any other decorator may change what can be passed to a function, or what a class holds.
_TRANSPARENT = {
    *("staticmethod", "classmethod", "abstractmethod", "final", "override", "deprecated"),
    *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "dataclass", "total_ordering"),
}
_EMPTY_BASES = {"object", "ABC", "Generic", "Protocol"}
_FALLBACKS = {"__getattr__", "__getattribute__", "__new__"}
# These set only the attributes that another instance had.
_COPYING = {"__getstate__", "__setstate__", "__copy__", "__deepcopy__", "copy"}
_DYNAMIC = re.compile(r"\bsetattr\(|__setattr__|__dict__|\b(?:vars|locals)\(")


def bindings(body: Iterable[ast.AST], lines: list[str]) -> dict[str, Binding]:
    """A name that is bound in two different ways could be either, so nothing is known of it."""
    found: dict[str, Binding] = {}
    for name, binding in _bound(body, lines):
        found[name] = binding if found.get(name, binding) == binding else None
    return found


def trail_of(node: ast.expr | None) -> Trail | None:
    """For names, their attributes and calls of them. It starts in the scope where the expression stands."""
    match node:
        case ast.Name():
            return Trail("", (node.id,))
        case ast.Attribute() if start := trail_of(node.value):
            return start.then(node.attr)
        case ast.Call() if start := trail_of(node.func):
            return start.then(INSTANCE)
    return None


def last_name(node: ast.expr) -> str:
    """`lru_cache` for `functools.lru_cache(8)`, and `Generic` for `Generic[T]`."""
    match node:
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""


def module_of(node: ast.ImportFrom) -> str:
    return "." * node.level + (node.module or "")


def served_by(tree: ast.Module) -> list[str] | None:
    """The names that a module's `__getattr__` gives, if it only compares with them and else raises."""
    hooks = [node for node in tree.body if isinstance(node, Def) and node.name == "__getattr__"]
    if len(hooks) != 1 or not isinstance(hooks[0].body[-1], ast.Raise):
        return None
    names: list[str] = []
    pending = list(hooks[0].body)
    for node in pending:
        match node:
            case ast.If(test=ast.Compare(left=ast.Name(), ops=[ast.Eq() | ast.In()], comparators=[given])):
                options = given.elts if isinstance(given, ast.Tuple | ast.List | ast.Set) else [given]
                if not all(isinstance(option, ast.Constant) for option in options):
                    return None
                names += [str(ast.literal_eval(option)) for option in options]
                pending += node.orelse
            case _ if not isinstance(node, ast.Import | ast.ImportFrom | ast.Expr | ast.Assign | ast.Raise):
                return None
    return names


def _bound(body: Iterable[ast.AST], lines: list[str]) -> Iterator[tuple[str, Binding]]:
    pending = list(body)
    while pending:
        match node := pending.pop():
            case ast.Name():
                if isinstance(node.ctx, ast.Store):
                    yield node.id, None
            case ast.Constant() | ast.Lambda():
                pass
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                if "overload" not in map(last_name, node.decorator_list):
                    yield node.name, _function(node)
            case ast.ClassDef():
                yield node.name, _class(node, lines)
            case ast.Import():
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    yield alias.asname or top, Trail(alias.name if alias.asname else top)
            case ast.ImportFrom():
                for alias in node.names:
                    name = alias.asname or alias.name
                    yield f"*{module_of(node)}" if name == "*" else name, Trail(module_of(node), (alias.name,))
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as value):
                yield name, trail_of(value)
                pending.append(value)
            case _:
                # `except ... as`, and the captures of `match`.
                if isinstance(captured := getattr(node, "name", None) or getattr(node, "rest", None), str):
                    yield captured, None
                pending += ast.iter_child_nodes(node)


def _function(node: Def) -> Function | None:
    decorators = set(map(last_name, node.decorator_list))
    if decorators - _TRANSPARENT:
        return None
    given = node.args
    required = len(given.posonlyargs) + len(given.args) - len(given.defaults)
    parameters = []
    for number, argument in enumerate(given.posonlyargs + given.args):
        kind = Parameter.POSITIONAL_ONLY if number < len(given.posonlyargs) else Parameter.POSITIONAL_OR_KEYWORD
        parameters.append(Parameter(argument.arg, kind, default=Parameter.empty if number < required else None))
    if given.vararg:
        parameters.append(Parameter(given.vararg.arg, Parameter.VAR_POSITIONAL))
    for argument, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        parameters.append(Parameter(argument.arg, Parameter.KEYWORD_ONLY, default=None if default else Parameter.empty))
    if given.kwarg:
        parameters.append(Parameter(given.kwarg.arg, Parameter.VAR_KEYWORD))
    if "staticmethod" in decorators:
        return Function(Signature(parameters), "nothing", node.lineno)
    return Function(Signature(parameters), "class" if "classmethod" in decorators else "instance", node.lineno)


def _class(node: ast.ClassDef, lines: list[str]) -> Class | None:
    decorators = set(map(last_name, node.decorator_list))
    if decorators - _TRANSPARENT or any(last_name(option.value) != "ABCMeta" for option in node.keywords):
        return None
    members = {name: None if isinstance(bound, Trail) else bound for name, bound in bindings(node.body, lines).items()}
    bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
    bases = [base for base in bases if last_name(base) not in _EMPTY_BASES]
    if list(map(last_name, bases)) == ["NamedTuple"] or "dataclass" in decorators:
        members.setdefault("__init__", None if bases and "dataclass" in decorators else _made_from_fields(node))
    if "__new__" in members:
        members["__init__"] = None
    parts = [part for part in node.body if not (isinstance(part, Def) and part.name in _COPYING)]
    dynamic = any(_DYNAMIC.search("\n".join(lines[part.lineno - 1 : part.end_lineno])) for part in parts)
    return Class(members, tuple(map(trail_of, bases)), dynamic or not _FALLBACKS.isdisjoint(members))


def _made_from_fields(node: ast.ClassDef) -> Function | None:
    """The constructor of a dataclass or a named tuple, if every field is a plain parameter of it."""
    fields = [line for line in node.body if isinstance(line, ast.AnnAssign)]
    if re.search(r"\b(kw_only|KW_ONLY|init|ClassVar)\b", " ".join(map(ast.unparse, [*node.decorator_list, *fields]))):
        return None
    parameters = [Parameter("__self", Parameter.POSITIONAL_ONLY)]
    for line in fields:
        optional = line.value is not None
        if isinstance(line.value, ast.Call) and last_name(line.value) == "field":
            optional = any(option.arg in ("default", "default_factory") for option in line.value.keywords)
        default = None if optional else Parameter.empty
        parameters.append(Parameter(last_name(line.target), Parameter.POSITIONAL_OR_KEYWORD, default=default))
    return Function(Signature(parameters), "instance", node.lineno)
