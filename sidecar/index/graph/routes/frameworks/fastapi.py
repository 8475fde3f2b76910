"""FastAPI: applications, routers and mounted applications."""

from sidecar.index.graph.routes.framework import PYTHON, RouteFramework, SetupCall, alias_given_to, concatenated
from sidecar.index.graph.routes.values import METHODS, Router

_APPLICATION = r": *FastAPI\b"
_ROUTER = r": *APIRouter\b"


def _router(call: SetupCall) -> Router:
    return call.new_router(call.text(None, "prefix"), is_root=call.name == "FastAPI")


def _include(call: SetupCall) -> Router | None:
    is_mount = call.name == "mount"
    if not (parent := call.router(_APPLICATION, _ROUTER)):
        return None
    inner = call.as_router(call.argument(1, "app") if is_mount else call.argument(0, "router"))
    return parent.mount(call.text(0, "path") if is_mount else call.text(None, "prefix"), inner) if inner else None


def _route(call: SetupCall) -> Router | None:
    handler = call.argument(1, "endpoint") if call.name == "add_api_route" else call.decorated
    if handler is None or not (router := call.router(_APPLICATION, _ROUTER)):
        return None
    methods = call.texts(None, "methods") or [call.name if call.name.upper() in METHODS else "GET"]
    return call.add(router, methods, call.text(0, "path"), handler, call.text(None, "name"))


FRAMEWORK = RouteFramework(
    "FastAPI",
    PYTHON,
    signs="fastapi",
    marker=r"@[\w.]+\.(?:get|post|put|patch|delete|head|options|api_route|websocket)\("
    r"|\b(?:FastAPI|APIRouter|include_router|add_api_route)\(",
    calls={
        **dict.fromkeys(("FastAPI", "APIRouter"), _router),
        **dict.fromkeys(("include_router", "mount"), _include),
        **dict.fromkeys((*map(str.lower, METHODS), "api_route", "add_api_route", "websocket"), _route),
    },
    join=concatenated,
    asks_by_name=alias_given_to("url_for|url_path_for"),
)
