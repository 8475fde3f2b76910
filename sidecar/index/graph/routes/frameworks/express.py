"""Express: applications and routers."""

from sidecar.index.graph.routes.framework import SCRIPT, RouteFramework, SetupCall
from sidecar.index.graph.routes.values import ANY, METHODS, Expression, Router

_APPLICATION = r"^(?:app|server)$|: *(?:express\.)?(?:Express|Application)\b"
_ROUTER = r"^router$|: *(?:express\.)?I?Router\b"


def _new(call: SetupCall) -> Router | None:
    return call.new_router(is_root=call.name == "express") if call.file_spells("express") else None


def _required(call: SetupCall) -> Router | None:
    """Makes the application of `require("express")()`."""
    callee = call.code.callee
    return call.new_router(is_root=True) if isinstance(callee, Expression) and callee.given == ["express"] else None


def _use(call: SetupCall) -> Router | None:
    if not call.given or not (parent := call.router(_APPLICATION, _ROUTER)):
        return None
    first = call.interpreter.resolve(call.given[0])
    # A first argument that cannot be followed is a middleware if it is a call, and else may be a prefix.
    is_unknown = isinstance(first, Expression) and first.node.kind not in ("call", "function")
    prefixes = call.texts(0) if isinstance(first, str | list) or (is_unknown and len(call.given) > 1) else [""]
    for inner in filter(None, map(call.as_router, call.interpreter.items(call.given))):
        for prefix in prefixes:
            parent.mount(prefix, inner)
    return parent


def _route(call: SetupCall) -> Router | None:
    if not (router := call.router(_APPLICATION, _ROUTER)):
        return None
    one_path = call.group(router, call.text(0))
    one_path.is_one_path = True
    return one_path


def _method(call: SetupCall) -> Router | None:
    has_path = len(call.given) > 1
    router = call.router(_APPLICATION, _ROUTER) if has_path else call.router()
    if not (router and call.given):
        return None
    if not (has_path or router.is_one_path):
        return None  # `app.get("name")` reads a setting.
    for path in [""] if router.is_one_path else call.texts(0):
        call.add(router, [ANY if call.name == "all" else call.name], path, call.given[-1])
    return router


FRAMEWORK = RouteFramework(
    "Express",
    SCRIPT,
    signs="express",
    marker=r"\bexpress\(\)|\bRouter\(|(?i:app|server|route[rs]?)\.(?:use|route|all|get|post|put|patch|delete)\(",
    calls={
        **dict.fromkeys(("express", "Router"), _new),
        **dict.fromkeys((*map(str.lower, METHODS), "all"), _method),
        "require": _required,
        "use": _use,
        "route": _route,
    },
)
