"""Flask: applications, blueprints, class-based views, and the resources of Flask-RESTful."""

from sidecar.index.facts.unit import TYPES
from sidecar.index.graph.routes.framework import PYTHON, RouteFramework, SetupCall, alias_given_to, slashed
from sidecar.index.graph.routes.values import METHODS, Expression, Router, Value

_APPLICATION = r"^(?:app|application)$|: *Flask\b"


def _application(call: SetupCall) -> Router:
    return call.new_router(is_root=True)


def _blueprint(call: SetupCall) -> Router:
    blueprint = call.new_router()
    blueprint.default_prefix = call.text(None, "url_prefix")
    return blueprint


def _register(call: SetupCall) -> Router | None:
    if not (parent := call.router(_APPLICATION)) or not (blueprint := call.as_router(call.argument(0, "blueprint"))):
        return None
    return parent.mount(call.text(None, "url_prefix") or blueprint.default_prefix, blueprint)


def _decorator(call: SetupCall) -> Router | None:
    if not call.decorated or not (router := _decorating_router(call)):
        return None
    methods = call.texts(None, "methods") if call.name == "route" else [call.name]
    alias = call.text(None, "endpoint") or call.decorated.node.text
    return _add(call, router, methods, call.text(0, "rule"), call.decorated, alias)


def _rule(call: SetupCall) -> Router | None:
    if not (router := call.router(_APPLICATION)) or (view := call.argument(2, "view_func")) is None:
        return None
    alias = call.text(1, "endpoint")
    if isinstance(view, Expression) and not alias:
        alias = call.interpreter.text(view.given[0]) if view.node.name == "as_view" and view.given else view.node.name
    return _add(call, router, call.texts(None, "methods"), call.text(0, "rule"), view, alias)


def _api(call: SetupCall) -> Router | None:
    if not call.file_spells("flask_rest"):
        return None
    api, parent = call.new_router(call.text(None, "prefix")), call.as_router(call.argument(0, "app"))
    return parent.mount("", api) if parent else api


def _attach(call: SetupCall) -> Router | None:
    parent = call.as_router(call.argument(0, "app"))
    return parent.mount("", api) if parent and (api := call.router()) else None


def _resource(call: SetupCall) -> Router | None:
    if router := call.router():
        for position in range(1, len(call.given)):
            _add(call, router, [], call.text(position), call.given[0], call.text(None, "endpoint"))
    return router


def _add(call: SetupCall, router: Router, methods: list[str], path: str, view: Value, alias: str) -> Router:
    """Adds the routes of a view. A class answers the methods that it defines."""
    project, route = call.interpreter.project, call.route("GET", path, view, alias)
    members = {}
    if route.handler and project.symbol(route.handler).kind in TYPES:
        members = {method: member for method in METHODS if (member := project.member(route.handler, method.lower()))}
    for method in map(str.upper, methods or members or ["GET"]):
        handler = members.get(method, route.handler)
        router.routes.append(route._replace(method=method, handler=handler, view=route.handler if members else None))
    return router


def _decorating_router(call: SetupCall) -> Router | None:
    """FastAPI has the same decorators, so only `route` tells that a receiver of unknown origin is Flask's."""
    return call.router(root=_APPLICATION, group=r".") if call.name == "route" else call.router()


FRAMEWORK = RouteFramework(
    "Flask",
    PYTHON,
    signs="flask",
    marker=r"@[\w.]+\.(?:route|get|post|put|patch|delete)\(|\b(?:Flask|Blueprint|register_blueprint|add_url_rule|add_resource)\(",
    calls={
        "Flask": _application,
        "Blueprint": _blueprint,
        "register_blueprint": _register,
        "add_url_rule": _rule,
        "Api": _api,
        "init_app": _attach,
        "add_resource": _resource,
        **dict.fromkeys(("route", "get", "post", "put", "patch", "delete"), _decorator),
    },
    join=slashed,
    asks_by_name=alias_given_to("url_for"),
)
