"""Go's net/http: the default mux and others, with a method in the pattern or none."""

import re

from sidecar.index.graph.routes.framework import GO, RouteFramework, SetupCall, slashed
from sidecar.index.graph.routes.values import ANY, Expression, Router, Value


def _new(call: SetupCall) -> Router:
    return call.new_router(is_root=True)


def _handle(call: SetupCall) -> Router | None:
    if len(call.given) != 2:
        return None
    _, handler = call.given
    is_default_mux = call.owner == "http"
    if not (mux := call.new_router(is_root=True) if is_default_mux else call.router(r"\bServeMux\b")):
        return None
    if inner := _mux_in(call, handler):
        return mux.mount("", inner)  # It sees the whole path, unless StripPrefix stands between.
    method, path = re.findall(r"^(?:([A-Z]+) +)?(.*)", call.text(0), re.DOTALL)[0]
    return call.add(mux, [method or ANY], path.removesuffix("{$}"), handler)


def _strip_prefix(call: SetupCall) -> Router | None:
    if len(call.given) != 2 or not (inner := _mux_in(call, call.given[-1])):
        return None
    stripped = call.new_router(call.text(0), is_root=True)
    stripped.mount("", inner)
    return stripped


def _mux_in(call: SetupCall, handler: Value) -> Router | None:
    """The mux that a handler is, or that it wraps in middleware."""
    if (mux := call.as_router(handler)) or not isinstance(handler, Expression) or handler.node.kind != "call":
        return mux
    return next(filter(None, (_mux_in(call, argument) for argument in handler.given)), None)


FRAMEWORK = RouteFramework(
    "net/http",
    GO,
    signs="HandleFunc NewServeMux Handle",
    marker=r"\.(?:Handle|HandleFunc|NewServeMux|StripPrefix)\(",
    calls={"NewServeMux": _new, "Handle": _handle, "HandleFunc": _handle, "StripPrefix": _strip_prefix},
    join=slashed,
)
