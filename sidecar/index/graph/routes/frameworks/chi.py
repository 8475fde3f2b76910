"""chi: routers, their sub-routers and mounts."""

from sidecar.index.graph.routes.framework import GO, RouteFramework, SetupCall
from sidecar.index.graph.routes.values import ANY, METHODS, Router, computed, method_in

_ROUTER = r"\bchi\.(?:Router|Mux)\b"


def _new(call: SetupCall) -> Router | None:
    return call.new_router(is_root=True) if call.owner == "chi" else None


def _group(call: SetupCall) -> Router | None:
    if not call.given or not (router := call.router(group=_ROUTER)):
        return None
    inner = call.group(router, call.text(0) if call.name == "Route" else "")
    call.interpreter.call(call.given[-1], [inner])
    return inner


def _mount(call: SetupCall) -> Router | None:
    if len(call.given) != 2 or not (router := call.router(group=_ROUTER)):
        return None
    _, mounted = call.given
    if inner := call.as_router(mounted):
        return router.mount(call.text(0), inner)
    return call.add(router, [ANY], f"{call.text(0)}/{computed('routes')}", mounted)


def _route(call: SetupCall) -> Router | None:
    if len(call.given) < 2 or not (router := call.router(group=_ROUTER)):
        return None
    if call.name.startswith("Method"):
        return call.add(router, [method_in(call.text(0))], call.text(1), call.given[-1])
    return call.add(router, [ANY if call.name.startswith("Handle") else call.name], call.text(0), call.given[-1])


FRAMEWORK = RouteFramework(
    "chi",
    GO,
    signs="chi",
    marker=r"\bchi\.New(?:Router|Mux)\(|\.(?:Route|Mount)\(|\.(?:Get|Post|Put|Patch|Delete|Head|Options)\([\"`]/",
    calls={
        **dict.fromkeys(("NewRouter", "NewMux"), _new),
        **dict.fromkeys(("Route", "Group"), _group),
        **dict.fromkeys((*map(str.capitalize, METHODS), "Handle", "HandleFunc", "Method", "MethodFunc"), _route),
        "Mount": _mount,
        "With": lambda call: call.router(group=_ROUTER),
    },
)
