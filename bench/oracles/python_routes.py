"""Prints a Python application's own list of routes as JSON. The application's interpreter runs it, in its folder.

python python_routes.py django|flask|fastapi SETTINGS|MODULE:APPLICATION
"""

import inspect
import json
import os
import sys
from pathlib import Path
from pkgutil import resolve_name


def django_routes(settings):
    os.environ["DJANGO_SETTINGS_MODULE"] = settings
    import django
    from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
    from django.urls import get_resolver

    django.setup()
    for view, pattern, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns):
        if "format>" not in pattern:  # REST framework repeats each route with an ending such as .json.
            yield "", simplify_regex(pattern), getattr(view, "cls", getattr(view, "view_class", view))


def flask_routes(application):
    app = resolve_name(application)
    for rule in app.url_map.iter_rules():
        view = app.view_functions[rule.endpoint]
        yield from ((method, rule.rule, getattr(view, "view_class", view)) for method in rule.methods)


def fastapi_routes(application):
    from fastapi import routing

    routes = resolve_name(application).routes
    for route in getattr(routing, "iter_route_contexts", iter)(routes):
        yield from ((method, route.path, route.endpoint) for method in getattr(route, "methods", None) or ())


def home(handler):
    """The project's file that defines it, if any."""
    module = sys.modules.get(getattr(inspect.unwrap(handler), "__module__", ""))
    path = os.path.relpath(getattr(module, "__file__", None) or "/")
    return None if path.startswith("..") or "site-packages" in path else path


if __name__ == "__main__":
    sys.path[0] = str(Path.cwd())
    lister = {"django": django_routes, "flask": flask_routes, "fastapi": fastapi_routes}[sys.argv[1]]
    found = [(method, path, home(handler)) for method, path, handler in lister(sys.argv[2])]
    print(
        "\n"
        + json.dumps(
            [{"method": method, "path": path, "own": bool(file), "file": file} for method, path, file in found]
        )
    )
