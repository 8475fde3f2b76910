"""axum: routers, nested and merged, and their method routers."""

from sidecar.index.graph.routes.framework import RouteFramework, SetupCall
from sidecar.index.graph.routes.values import ANY, METHODS, Expression, Router, Value

_ROUTER = r": *(?:axum::)?Router\b"


def _new(call: SetupCall) -> Router | None:
    return call.new_router(is_root=True) if call.owner == "Router" else None


def _route(call: SetupCall) -> Router | None:
    if len(call.given) != 2 or not (router := call.router(group=_ROUTER)):
        return None
    _, method_router = call.given
    for method, handler in _methods(method_router) or [(ANY, method_router)]:
        call.add(router, [method], call.text(0), handler)
    return router


def _methods(chain: Value) -> list[tuple[str, Value]]:
    """The methods and handlers in a chain such as `get(show).post(save).layer(limit)`."""
    if not (isinstance(chain, Expression) and chain.node.kind == "call" and isinstance(chain.callee, Expression)):
        return []
    method = chain.node.name.upper()
    earlier = _methods(chain.callee.given[0]) if chain.callee.given else []
    return [*earlier, (method, chain.given[0])] if method in (*METHODS, ANY) and chain.given else earlier


def _nest(call: SetupCall) -> Router | None:
    if not (router := call.router(group=_ROUTER)):
        return None
    if inner := call.as_router(call.argument(-1)):
        router.mount(call.text(0) if call.name == "nest" else "", inner)
    return router


FRAMEWORK = RouteFramework(
    "axum",
    ("rust",),
    signs="axum",
    marker=r"\bRouter(?:::<.*>)?::new\(|\.(?:route|nest)\(",
    calls={
        "new": _new,
        "route": _route,
        **dict.fromkeys(("nest", "merge"), _nest),
        **dict.fromkeys(("layer", "route_layer", "with_state"), lambda call: call.router()),
    },
)
