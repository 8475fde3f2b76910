"""Django: URL patterns, class-based views, the routers of Django REST framework, and management commands."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sidecar.index.facts.unit import TYPES
from sidecar.index.graph.routes.framework import (
    PYTHON,
    RouteFramework,
    SetupCall,
    alias_given_to,
    concatenated,
    declared,
)
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.values import ANY, METHODS, Entry, Expression, Module, Router, Value, computed
from sidecar.index.graph.values import Ref

_REQUIRED = {"require_GET": ["GET"], "require_safe": ["GET"], "require_POST": ["POST"]}
# The methods that a library's view answers, by a pattern for its name.
_GENERIC = {
    "GET": r"(?:Template|List|Detail|Archive\w*|Form|Create|Update|Delete|Login|Password\w+|Filter)View$"
    r"|(?:List|Retrieve)\w*APIView$",
    "POST": r"(?:Form|Create|Update|Delete|Login|Logout|Password(?:Change|Reset|ResetConfirm))View$|CreateAPIView$",
    "PUT": r"Update\w*APIView$",
    "PATCH": r"Update\w*APIView$",
    "DELETE": r"DestroyAPIView$",
}
# A view set's actions: the method, whether it is about one object, and the library's bases that bring it.
_ACTIONS = {
    "list": ("GET", False, {"ListModelMixin", "ModelViewSet", "ReadOnlyModelViewSet"}),
    "create": ("POST", False, {"CreateModelMixin", "ModelViewSet"}),
    "retrieve": ("GET", True, {"RetrieveModelMixin", "ModelViewSet", "ReadOnlyModelViewSet"}),
    "update": ("PUT", True, {"UpdateModelMixin", "ModelViewSet"}),
    "partial_update": ("PATCH", True, {"UpdateModelMixin", "ModelViewSet"}),
    "destroy": ("DELETE", True, {"DestroyModelMixin", "ModelViewSet"}),
}
_PLAIN_BASES = {"View", "APIView", "GenericAPIView", "object"}
_GROUP = r"\((?!\?[:!=])(?:\?P<(?P<name>\w+)>)?(?P<pattern>(?:[^()]|\([^()]*\))*)\)"


class _ViewSetRoute(NamedTuple):
    """One route of a view set. Its `steps` follow the prefix, and its alias ends in `name`."""

    method: str
    steps: Sequence[str]
    name: str
    handler: Ref


def _pattern(call: SetupCall) -> Router | None:
    if (view := call.argument(1, "view")) is None or not call.file_spells("django"):
        return None
    path = call.text(0, "route", "regex")
    path = path if call.name == "path" else _from_regex(path)
    router = call.new_router()
    if isinstance(view, Router) and (inner := call.as_router(view)):
        router.mount(path, inner)
    elif isinstance(view, list) or (isinstance(view, Expression) and view.node.name == "urls"):
        router.mount(path, _patterns(call, view))
    else:
        router.routes += _methods(call, call.route(ANY, path, view, call.text(None, "name")), view)
    return router


def _include(call: SetupCall) -> Router | None:
    return _patterns(call, call.given) if call.given and call.file_spells("django") else None


def _translated(call: SetupCall) -> Router:
    """The default language has a prefix too, unless the call says otherwise."""
    prefixed = call.argument(None, "prefix_default_language")
    router = _patterns(call, call.given)
    router.prefix = "" if isinstance(prefixed, Expression) and prefixed.node.text == "False" else "<language>/"
    return router


def _patterns(call: SetupCall, included: Value) -> Router:
    """What a list, a module or a module's name holds. The patterns of a library stand as one route."""
    interpreter, router = call.interpreter, call.new_router()
    while isinstance(included, list) and included and (len(included) == 1 or isinstance(included[-1], str)):
        included = included[0]  # The rest is the application's name.
    known = interpreter.resolve(included)
    if isinstance(known, str) and (path := interpreter.project.module(call.code.path, known)):
        known = Module(path)
    if isinstance(known, Module):
        known = interpreter.module(known.path).get("urlpatterns", included)
    for item in interpreter.items(known):
        if inner := call.as_router(item):
            router.mount("", inner)
        elif isinstance(item, str | Expression):
            source = item if isinstance(item, str) else interpreter.project.source(item.path, item.node)
            router.routes.append(call.route(ANY, computed(source), None)._replace(spelled=source))
    return router


def _methods(call: SetupCall, route: Entry, view: Value) -> list[Entry]:
    """The route once for each method that its view answers."""
    interpreter, project = call.interpreter, call.interpreter.project
    if not route.handler:
        return [route]
    if project.symbol(route.handler).kind not in TYPES:
        return [route._replace(method=method) for method in _methods_of_function(interpreter, route.handler)]
    if isinstance(view, Expression) and view.given and isinstance(actions := view.given[0], dict):
        members = {method.upper(): interpreter.text(action) for method, action in actions.items()}
    else:
        members = {method: method.lower() for method in _methods_of_class(interpreter, route.handler)}
    return [
        route._replace(method=method, handler=project.member(route.handler, name) or route.handler, view=route.handler)
        for method, name in members.items()
    ]


def _methods_of_function(interpreter: Interpreter, view: Ref) -> list[str]:
    methods = [ANY]
    for decorator in interpreter.project.definition(view).decorators:
        if decorator.name in ("require_http_methods", "api_view"):
            listed = decorator.arguments[0].items() if decorator.arguments else []
            methods = [interpreter.text_of(view.path, method).upper() for method in listed] or ["GET"]
        methods = _REQUIRED.get(decorator.name, methods)
    return methods


def _methods_of_class(interpreter: Interpreter, view: Ref) -> list[str]:
    """The methods that a class defines or has from Django's generic views. Another library's base may answer any."""
    lineage = interpreter.project.lineage(view)
    library_bases = {base.name for _, node in lineage for base in node.parameters} - {node.text for _, node in lineage}
    generic = {method for method, names in _GENERIC.items() if any(re.search(names, base) for base in library_bases)}
    answered = [method for method in METHODS if method in generic or interpreter.project.member(view, method.lower())]
    has_unknown_base = any(not base.endswith("Mixin") for base in library_bases - _PLAIN_BASES)
    return [*answered, ANY] if not answered or (has_unknown_base and not generic) else answered


def _router(call: SetupCall) -> Router:
    slash = call.argument(None, "trailing_slash")
    router = call.new_router()
    router.list_member = "urls"
    router.ending = "" if isinstance(slash, Expression) and slash.node.text == "False" else "/"
    if call.name == "DefaultRouter":
        router.routes.append(call.route("GET", "", None, "api-root")._replace(spelled="APIRootView"))
    return router


def _register(call: SetupCall) -> Router | None:
    if (view := call.argument(1, "viewset")) is None or not (router := call.router()):
        return None
    route = call.route(ANY, _from_regex(call.text(0, "prefix")), view, call.text(2, "basename"))
    if not route.handler:
        router.routes.append(route._replace(name=f"{route.name}/{computed(route.spelled)}"))
        return router
    for method, steps, action, handler in _actions(call.interpreter, route.handler):
        path = "/".join(filter(None, [route.name, *steps]))
        alias = route.alias and f"{route.alias}-{action.replace('_', '-')}"
        path += router.ending if path else ""
        router.routes.append(route._replace(name=path, method=method, handler=handler, view=route.handler, alias=alias))
    return router


def _actions(interpreter: Interpreter, view: Ref) -> Iterator[_ViewSetRoute]:
    """The routes of a view set: the standard actions that it has, and its own."""
    project, lineage = interpreter.project, interpreter.project.lineage(view)
    bases = {base.name for _, node in lineage for base in node.parameters}
    settings = {
        assignment.key.text: assignment.value for _, node in reversed(lineage) for assignment in node.own("assign")
    }
    lookup = settings.get("lookup_url_kwarg") or settings.get("lookup_field")
    key = f"<{lookup.text if lookup else 'pk'}>"
    limited = settings.get("http_method_names")
    allowed = [method.text.upper() for method in limited.items()] if limited and limited.kind == "list" else METHODS
    for action, (method, is_detail, brought_by) in _ACTIONS.items():
        if method in allowed and ((member := project.member(view, action)) or bases & brought_by):
            yield _ViewSetRoute(method, [key] if is_detail else [], "detail" if is_detail else "list", member or view)
    for path, node in lineage:
        for function in node.own("function"):
            for decorator in function.decorated_by("action"):
                detail, methods = decorator.option("detail"), decorator.option("methods")
                step = _from_regex(interpreter.text_of(path, decorator.option("url_path"))) or function.text
                steps = [key, step] if detail and detail.text == "True" else [step]
                for method in [name.text.upper() for name in methods.items()] if methods else ["GET"]:
                    yield _ViewSetRoute(method, steps, function.text, project.member(view, function.text) or view)


def _from_regex(pattern: str) -> str:
    """Writes a regular expression as a path: `^files/(?P<name>.+)$` becomes `files/<path:name>`."""

    def parameter(group: re.Match[str]) -> str:
        return f"<{'path:' if group['pattern'] in ('.*', '.+') else ''}{group['name'] or 'argument'}>"

    path = re.sub(_GROUP, parameter, pattern[1:] if pattern.startswith("^") else pattern).removesuffix("$")
    return re.sub(r"\\(\W)", r"\1", path.replace("/?", "/"))


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    """Gives a file's management command, and roots its patterns if ROOT_URLCONF names it or names no module."""
    project = interpreter.project
    if command := re.search(r"(?:^|/)management/commands/(?P<name>[^_/][^/]*)\.py$", path):
        for node in project.tree(path).own("class"):
            if node.text == "Command" and (view := project.defined(path, node)):
                entry = declared("command", command["name"], project.member(view, "handle") or view, path, node)
                yield entry._replace(view=view)
    patterns = interpreter.module(path).get("urlpatterns", [])
    roots = {
        project.module(settings, spelling)
        for settings in project.files.mentioning("ROOT_URLCONF", "python")
        for spelling in re.findall(r"""^ROOT_URLCONF *= *["']([\w.]+)""", project.text(settings), re.MULTILINE)
    } - {None}
    for pattern in map(interpreter.resolve, interpreter.items(patterns)):
        if isinstance(pattern, Router):
            pattern.is_root = path in roots or not roots


FRAMEWORK = RouteFramework(
    "Django",
    PYTHON,
    signs="django urlpatterns BaseCommand",
    marker=r"\burlpatterns\b|\b(?:Default|Simple)Router\(|[rR]outer\w*\.register\(|^class Command\(",
    calls={
        **dict.fromkeys(("path", "re_path", "url"), _pattern),
        **dict.fromkeys(("DefaultRouter", "SimpleRouter"), _router),
        "include": _include,
        "register": _register,
        "i18n_patterns": _translated,
        "format_suffix_patterns": lambda call: call.argument(0, "urlpatterns"),
    },
    read=_read,
    join=concatenated,
    asks_by_name=alias_given_to("reverse|reverse_lazy|redirect|url"),
)
