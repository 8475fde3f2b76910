"""What Python's decorators, hooks and guards mean for the names around them."""

import re
from collections.abc import Iterator, Sequence

import re2

from sidecar.index.facts.parse import Node
from sidecar.index.facts.reader import field, first, parts, text_of, words
from sidecar.index.facts.unit import Parameter

# The patterns that go through whole files are RE2's, with which they take a tenth of the time.
DYNAMIC_MODULE = re2.compile(
    r"(?m)\bsys\.modules\[__name__\]|\bsys\.modules\[.*\] *=[^=]|\bsys\.meta_path\b|^__path__\b"
    r"|\bglobals\(\)(?:\[.*\] *=[^=]|\.update|\.setdefault|$)|^(?:locals|vars)\(\)|^exec\b"
)

# Any other decorator may change what can be passed to a function, or what a class holds.
_TRANSPARENT = words(
    "staticmethod classmethod abstractmethod final override deprecated overload cache lru_cache contextmanager"
    " asynccontextmanager dataclass total_ordering runtime_checkable"
)
# A class with one of these methods may have any member.
_FALLBACKS = words("__getattr__ __getattribute__ __new__")
# These set only the attributes that another instance had.
_COPYING = words("__getstate__ __setstate__ __copy__ __deepcopy__ copy")
_DYNAMIC_CLASS = re2.compile(
    rb"\bsetattr\((?:self|cls)|__setattr__|__dict__(?:\.update|\.setdefault|\[.*\] *=[^=]| *=[^=])|\b(?:vars|locals)\("
)
# Code that handles one of these errors, or asks one of these questions, expects that a name may be missing.
_FAILURES = re.compile(rb"\b(?:Import|ModuleNotFound|Attribute|Name|Type)Error\b")
_PROBES = re.compile(rb"\b(?:hasattr|getattr|version_info|PY[23])\b")
# The condition `name == "a"` or `name in ("a", "b")`.
_COMPARES_WITH_NAMES = re.compile(r"""\w+ (?:==|in) [\s(\[{]*(?:["']\w+["'][\s,]*)+[)\]}]?""")


def last_name(node: Node | None) -> str:
    """`lru_cache` for `functools.lru_cache(8)`, and `Generic` for `Generic[T]`."""
    while node and node.type in ("call", "subscript"):
        node = node.named_children[0]
    return text_of(field(node, "attribute") or node) if node and node.type in ("identifier", "attribute") else ""


def makes_property(decorator: str) -> bool:
    return decorator.lower().endswith("property") or decorator in ("setter", "deleter")


def marks_of_function(decorators: Sequence[str]) -> tuple[str, ...]:
    marks = [f"@{name}" for name in decorators]
    if "abstractmethod" in decorators:
        marks.append("abstract")
    if not _TRANSPARENT.issuperset(decorators):
        marks.append("opaque")
    return tuple(marks)


def shape_of_class(node: Node, decorators: Sequence[Node]) -> tuple[list[str], tuple[Parameter, ...] | None]:
    """Gives a class's marks, and the parameters of the constructor that Python generates for it, if it does."""
    decorator_names, arguments = set(map(last_name, decorators)), parts(field(node, "superclasses"))
    bases = [last_name(base) for base in arguments if base.type != "keyword_argument"]
    options = [last_name(field(option, "value")) for option in arguments if option.type == "keyword_argument"]
    body = {_defined_name(statement) or statement.id: statement for statement in parts(field(node, "body"))}
    is_altered = decorator_names - _TRANSPARENT or set(options) - {"ABCMeta"}
    is_dynamic = _DYNAMIC_CLASS.search(
        b"\n".join(part.text or b"" for name, part in body.items() if name not in _COPYING)
    )
    marks = ["open"] if is_altered or is_dynamic or not _FALLBACKS.isdisjoint(body) else []
    if "ABC" in bases or "ABCMeta" in options:
        marks.append("enforced")
    if is_altered or "__new__" in body:
        return [*marks, "opaque"], None
    is_dataclass = "dataclass" in decorator_names
    if "__init__" in body or not (bases == ["NamedTuple"] or is_dataclass):
        return marks, None
    assignments = (first(statement, "assignment") for statement in body.values())
    fields = [assignment for assignment in assignments if assignment and field(assignment, "type")]
    spelled = " ".join(map(text_of, [*decorators, *fields]))
    if (bases and is_dataclass) or re.search(r"\b(kw_only|KW_ONLY|init|ClassVar)\b", spelled):
        return [*marks, "opaque"], None
    return marks, tuple(Parameter(text_of(field(line, "left")), optional=_has_default(line)) for line in fields)


def served_by_getattr(root: Node) -> list[str] | None:
    """Lists the names that a module's `__getattr__` serves.

    They are known only if it compares its argument with fixed names and otherwise raises. Else the result is None.
    """
    hooks = [function for function in parts(root, "function_definition") if _defined_name(function) == "__getattr__"]
    pending = [statement for hook in hooks for statement in parts(field(hook, "body"))]
    if pending and pending[-1].type != "raise_statement":
        return None
    names: list[str] = []
    for node in pending:
        if node.type in ("if_statement", "elif_clause"):
            condition = text_of(field(node, "condition"))
            if not _COMPARES_WITH_NAMES.fullmatch(condition):
                return None
            names += re.findall(r"""["'](\w+)""", condition)
            pending += parts(node, "elif_clause", "else_clause")
        elif node.type == "else_clause":
            pending += parts(field(node, "body"))
        elif not node.type.startswith(("import", "expression", "raise")):
            return None
    return names


def fixtures_requested(function: Node, decorators: Sequence[Node]) -> Iterator[Node]:
    """The parameters that pytest fills. Decorators such as `patch` and `given` fill them themselves."""
    has_only_marks = all("mark." in text_of(decorator) for decorator in decorators)
    is_test = _defined_name(function).startswith("test") and has_only_marks
    if not is_test and "fixture" not in map(last_name, decorators):
        return
    spelled = " ".join(map(text_of, decorators))
    for parameter in parts(field(function, "parameters"), "identifier", "typed_parameter"):
        name = first(parameter) or parameter
        if name.type == "identifier" and text_of(name) != "self" and not re.search(rf"\b{text_of(name)}\b", spelled):
            yield name


def expects_failure(statement: Node) -> bool:
    """Whether a `try` catches the errors of a missing name or a wrong call, or catches everything around an import."""
    caught = [field(clause, "value") for clause in parts(statement, "except_clause")]
    imports = parts(field(statement, "body"), "import_statement", "import_from_statement")
    catches_everything = any(not errors or "Exception" in text_of(errors) for errors in caught)
    return any(map(names_failure, caught)) or bool(imports and catches_everything)


def names_failure(node: Node | None) -> bool:
    """Whether code names an error that a missing name or a wrong call raises."""
    return bool(node and _FAILURES.search(node.text or b""))


def probes(condition: Node | None) -> bool:
    """Whether a condition asks if a name exists, or which version of Python runs."""
    return bool(condition and _PROBES.search(condition.text or b""))


def _defined_name(statement: Node) -> str:
    return text_of(field(field(statement, "definition") or statement, "name"))


def _has_default(assignment: Node) -> bool:
    value = field(assignment, "right")
    if value and value.type == "call" and last_name(value) == "field":
        return any(
            text_of(field(argument, "name")).startswith("default") for argument in parts(field(value, "arguments"))
        )
    return bool(value)
