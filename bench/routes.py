"""Compares the routes that Sidecar and CodeGraph find with the framework's own list. It needs Linux.

    python -m bench.routes FRAMEWORK CHECKOUT APPLICATION --interpreter PROGRAM [--codegraph PROGRAM]

APPLICATION is Django's settings module, `module:name` for Flask and FastAPI, Express's main file, or Rails's routes
file. The interpreter has the application's dependencies, and loads it in a copy of the checkout, with no network.
Express needs only itself on NODE_PATH, and Rails only Action Pack. `--set NAME=VALUE` gives it a variable.

A route is a method and a whole path. Parameters are all alike, a last slash does not count, and HEAD and OPTIONS are
left out. Django lists no methods, so its routes are paths. Recall is of the routes whose handler is the project's own,
and not a library's such as Django's admin. Sidecar's stand-in for a library's routes is no claim. Any other computed
part is taken to be empty. "Handler" is the share of the right routes whose handler lies in the framework's file for it.
CodeGraph is the npm package @colbymchenry/codegraph. It runs with DO_NOT_TRACK=1 and no network.
"""

import argparse
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from bench.table import print_table, ratio
from tests.support.home import clean_home

ORACLES = Path(__file__).parent / "oracles"
LISTERS = {
    **{name: [ORACLES / "python_routes.py", name] for name in ("django", "flask", "fastapi")},
    "express": [ORACLES / "express_routes.js"],
    "rails": [ORACLES / "rails_routes.rb"],
}
PARAMETER = re.compile(r"\(\?P<\w+>[^)]*\)|<[^>]*>|\{[^}]*\}|[:*]\w+")


def output(root, *command, variables=()):
    offline = ["unshare", "-rn", "env", "DO_NOT_TRACK=1", *variables, *map(str, command)]
    done = subprocess.run(offline, cwd=root, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=900)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def comparable(framework, routes):
    """From the method and the path of each route to the file of its handler."""
    found = {}
    for method, path, file in routes:
        bare = PARAMETER.sub("{}", re.sub(r"\$\{[^}]*\}", "", path)).strip("^$")
        if method not in ("HEAD", "OPTIONS"):
            found["" if framework == "django" else method, re.sub("/+", "/", f"/{bare}").rstrip("/")] = file
    return found


def by_sidecar(root):
    for entry in json.loads(output(root, sys.executable, "-m", "sidecar", "routes", "--format", "json"))["entryPoints"]:
        file = entry["definition"] and entry["definition"]["path"]
        if entry["kind"] == "route" and (file or not entry["path"].endswith("}") or not entry["computed"]):
            yield entry["method"], entry["path"], file


def by_codegraph(root, program):
    output(root, program, "init")
    with closing(sqlite3.connect(root / ".codegraph/codegraph.db")) as database:
        for (name,) in database.execute("SELECT name FROM nodes WHERE kind = 'route'"):
            method, path = re.fullmatch(r"(?:([A-Z]+) )?(.*)", name, re.DOTALL).groups("")
            yield method, path, None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("framework", choices=LISTERS)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("application")
    parser.add_argument("--interpreter", required=True, metavar="PROGRAM")
    parser.add_argument("--codegraph", metavar="PROGRAM")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--show", action="store_true", help="List Sidecar's wrong and missing routes.")
    options = parser.parse_args()
    with clean_home() as home:
        loaded, read = (shutil.copytree(options.checkout, Path(home, name), symlinks=True) for name in ("a", "b"))
        command = options.interpreter, *LISTERS[options.framework], options.application
        listed = json.loads(output(loaded, *command, variables=options.set).splitlines()[-1])
        found = {"Sidecar": comparable(options.framework, by_sidecar(read))}
        if options.codegraph:
            found["CodeGraph"] = comparable(options.framework, by_codegraph(read, options.codegraph))
    every, own = (
        comparable(options.framework, ((route["method"], route["path"], route["file"]) for route in routes))
        for routes in (listed, [route for route in listed if route["own"]])
    )
    rows = {}
    for tool, routes in found.items():
        placed = [routes[route] == own[route] for route in routes.keys() & own if own[route] and tool == "Sidecar"]
        rows[tool] = {
            "Listed": len(every),
            "The project's": len(own),
            "Found": len(routes),
            "Precision": ratio(len(routes.keys() & every), len(routes)),
            "Recall": ratio(len(routes.keys() & own), len(own)),
            "Handler": ratio(sum(placed), len(placed)),
        }
    print_table(rows)
    if options.show:
        print("Wrong:", *sorted(found["Sidecar"].keys() - every), sep="\n  ")
        print("Missing:", *sorted(own.keys() - found["Sidecar"]), sep="\n  ")


if __name__ == "__main__":
    main()
