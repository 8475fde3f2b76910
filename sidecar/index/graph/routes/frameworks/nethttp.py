"""Go's net/http: the default mux and others, with a method in the pattern or none."""

import re

from sidecar.index.graph.routes.framework import GO, Call, Framework, slashed
from sidecar.index.graph.routes.values import ANY, Code, Router, Value


def _new(call: Call) -> Router:
    return call.new_router(is_root=True)


def _handle(call: Call) -> Router | None:
    if len(call.given) != 2:
        return None
    if not (mux := call.new_router(is_root=True) if call.owner == "http" else call.router(r"\bServeMux\b")):
        return None
    if inner := _mux_in(call, call.given[1]):
        return mux.mount("", inner)  # It sees the whole path, unless StripPrefix stands between.
    method, path = re.findall(r"^(?:([A-Z]+) +)?(.*)", call.text(0), re.DOTALL)[0]
    return call.add(mux, [method or ANY], path.removesuffix("{$}"), call.given[1])


def _strip_prefix(call: Call) -> Router | None:
    if len(call.given) != 2 or not (inner := _mux_in(call, call.given[1])):
        return None
    stripped = call.new_router(call.text(0), is_root=True)
    stripped.mount("", inner)
    return stripped


def _mux_in(call: Call, handler: Value) -> Router | None:
    """A mux may be wrapped in middleware."""
    if (mux := call.as_router(handler)) or not isinstance(handler, Code) or handler.node.kind != "call":
        return mux
    return next(filter(None, (_mux_in(call, argument) for argument in handler.given)), None)


FRAMEWORK = Framework(
    "net/http",
    GO,
    signs="HandleFunc NewServeMux Handle",
    marker=r"\.(?:Handle|HandleFunc|NewServeMux|StripPrefix)\(",
    calls={"NewServeMux": _new, "Handle": _handle, "HandleFunc": _handle, "StripPrefix": _strip_prefix},
    join=slashed,
)
