"""gin: engines and their groups."""

from sidecar.index.graph.routes.framework import GO, RouteFramework, SetupCall, slashed
from sidecar.index.graph.routes.values import ANY, METHODS, Router, method_in

_ENGINE = r"\bgin\.Engine\b"
_GROUP = r"\bgin\.(?:RouterGroup|IRouter|IRoutes)\b"


def _new(call: SetupCall) -> Router | None:
    return call.new_router(is_root=True) if call.owner == "gin" else None


def _group(call: SetupCall) -> Router | None:
    return call.group(router, call.text(0)) if (router := call.router(_ENGINE, _GROUP)) else None


def _route(call: SetupCall) -> Router | None:
    if len(call.given) < 2 or not (router := call.router(_ENGINE, _GROUP)):
        return None
    if call.name in ("Handle", "Match"):
        return call.add(router, map(method_in, call.texts(0)), call.text(1), call.given[-1])
    return call.add(router, [ANY if call.name == "Any" else call.name], call.text(0), call.given[-1])


FRAMEWORK = RouteFramework(
    "gin",
    GO,
    signs="gin-gonic",
    marker=rf"\bgin\.(?:New|Default)\(|\.(?:{'|'.join(METHODS)}|Any|Group)\(",
    calls={
        "New": _new,
        "Default": _new,
        "Group": _group,
        **dict.fromkeys((*METHODS, "Any", "Handle", "Match"), _route),
    },
    join=slashed,
)
