"""Compares the graph's references with those of each language's own tool.

    python -m bench.references truth CHECKOUT LANGUAGE OUTPUT [--released SOURCE] [--within PATHSPEC...]
    python -m bench.references sample CHECKOUT LANGUAGE OUTPUT [--size N]
    python -m bench.references score CLONES TRUTH... [--show [N]]

The sample is seeded. It holds functions and methods outside tests, examples and function bodies, but none that is
called without being named, and at most three of one name. Their uses count anywhere in the files that the tool was
given. Both sides are compared by file and line, and imports count in neither.

A use is an identifier whose "go to definition" leads to the sampled definition. The tools' own lists of references do
not agree on what they mean: pyright, TypeScript, gopls and rust-analyzer each merge some of a method's overrides, up
or down. So those lists only add candidates, such as aliases, to the identifiers that are spelt like the name. A call
through an interface is thus a use of the interface's method alone, and an edge from it to an override is false.

A line is unjudged, and counts neither way, if the tool finds no definition there (an untyped receiver, code that the
build leaves out), or lists it though it is no identifier in code (a link in a comment, the head of an override).

The three main figures pool the lines of all definitions. "By definition" is the mean over those that have uses, so
that one common name cannot carry it. Name matching is what the release at e6655aa6 answers for the same names.
"""

import argparse
import asyncio
import json
import random
import subprocess
import sys
from collections import Counter
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.oracles.outline import GRAMMARS, Outline, checkout_of, git
from bench.oracles.tools import oracle
from bench.table import print_table, ratio
from sidecar.engine.engine import Engine
from sidecar.errors import UsageError
from tests.support.home import clean_environment, clean_home

# Or the implementations of one interface could fill the sample.
MAX_NAMESAKES = 3
MAX_LINES_TO_READ = 25

# It runs in the source of a release that knows names only.
NAME_MATCHING = """
import asyncio, json, sys
from sidecar.engine.engine import Engine

async def main():
    async with Engine(sys.argv[1]) as engine:
        view = engine.index.view(await engine.snapshot())
        print(json.dumps([[f"{site.path}:{site.line}" for site in view.uses(name)] for name in sys.argv[2:]]))

asyncio.run(main())
"""


def lines_of(places):
    return {f"{place.path}:{place.line}" for place in places}


def cases_of(outline, tool, seed):
    """`uses` are the lines that the tool resolves to the definition. `unjudged` lines are neither right nor wrong."""
    targets, done = cache(lambda place: lines_of(tool.definitions(place))), set()
    namesakes = Counter()
    identifiers = {place for places in outline.words.values() for place in places}
    candidates = outline.candidates("function", "method")
    for definition in random.Random(seed).sample(candidates, len(candidates)):
        homes = [variant.place for variant in outline.variants(definition)]
        if homes[0] in done or namesakes[definition.name] == MAX_NAMESAKES or not targets(definition.place):
            continue
        done.add(homes[0])
        namesakes[definition.name] += 1
        related = {place for home in homes for place in tool.references(home)}
        asked = {*outline.words[definition.name], *(related & identifiers)}
        uses = lines_of(place for place in asked if targets(place) & lines_of(homes))
        unjudged = lines_of(related - identifiers) | lines_of(place for place in asked if not targets(place))
        at = sorted(lines_of(homes))
        yield {"name": definition.title, "at": at, "uses": sorted(uses), "unjudged": sorted(unjudged - uses)}


def name_matches(released, checkout, names):
    with TemporaryDirectory() as home:
        command = [sys.executable, "-c", NAME_MATCHING, checkout, *names]
        environment = clean_environment(home) | {"PYTHONPATH": str(released)}
        return json.loads(subprocess.check_output(command, cwd=released, env=environment))


def truth(options):
    checkout = options.checkout.resolve()
    outline = Outline(checkout, options.language, options.within)
    with oracle(checkout, outline) as tool:
        cases = list(islice(cases_of(outline, tool, options.seed), options.size))
    write_truth(options, outline, cases)


def sample(options):
    """Where no tool installs. `uses` starts as every line that spells the name, and a reader strikes out the others."""
    outline = Outline(options.checkout.resolve(), options.language, options.within)
    candidates, cases = outline.candidates("function", "method"), {}
    for definition in random.Random(options.seed).sample(candidates, len(candidates)):
        lines = sorted(lines_of(outline.words[definition.name]))
        if len(cases) < options.size and 0 < len(lines) <= MAX_LINES_TO_READ:
            case = {"name": definition.title, "at": [*lines_of([definition.place])], "uses": lines, "unjudged": []}
            cases.setdefault(definition.name, case)
    write_truth(options, outline, list(cases.values()), with_imports=False)


def write_truth(options, outline, cases, with_imports=True):
    checkout, names = options.checkout.resolve(), [case["name"] for case in cases]
    matches = name_matches(options.released.resolve(), checkout, names) if options.released else [[]] * len(names)
    record = {
        "repository": checkout.name,
        "commit": git(checkout, "rev-parse", "HEAD").strip(),
        "language": options.language,
        "imports": {path: sorted(outline.imports[path]) for path in outline.sources} if with_imports else None,
        "cases": [case | {"matches": lines} for case, lines in zip(cases, matches, strict=True)],
    }
    options.output.write_text(json.dumps(record))
    counts = ", ".join(f"{sum(len(case[key]) for case in cases)} {key}" for key in ("uses", "unjudged"))
    print(f"{checkout.name}: {len(cases)} definitions, {counts}")


def compare(case, imports, resolved, found):
    """The counts of one definition, its false resolved lines, its missed lines, and those found by name only."""
    uses, unjudged = set(case["uses"]), set(case["unjudged"])

    def judged(lines):
        places = ((line, *line.rsplit(":", 1)) for line in set(lines) - unjudged)
        return {line for line, path, number in places if path in imports and int(number) not in imports[path]}

    counts = Counter(definitions=1, used=bool(uses), uses=len(uses), unjudged=len(resolved & unjudged))
    for label, lines in {"resolved": resolved, "all": found, "names": case["matches"]}.items():
        right = len(uses.intersection(lines))
        counts.update({label: len(judged(lines) | uses.intersection(lines)), f"{label} right": right})
        counts[f"{label} share"] += right / len(uses) if uses else 0
    return counts, {"false": judged(resolved) - uses, "missed": uses - found, "by name": uses & found - resolved}


async def score_one(root, record, show):
    totals = Counter()
    async with Engine(root) as engine:
        for case in record["cases"]:
            edges = []
            for symbol in case["at"]:
                try:
                    edges += (await engine.graph("references", symbol)).references
                except UsageError as error:
                    if show:
                        print(f"  unknown {case['name']} {symbol}: {error}")
            edges = [edge for edge in edges if edge.kind not in ("import", "implements")]
            found = {f"{edge.path}:{edge.start_line}" for edge in edges}
            resolved = {f"{edge.path}:{edge.start_line}" for edge in edges if edge.certainty == "resolved"}
            imports = record["imports"] or {edge.path: () for edge in edges}
            counts, faults = compare(case, imports, resolved, found)
            totals.update(counts)
            if show and any(faults.values()):
                print(f"{record['repository']} {case['name']} {case['at'][0]}, {len(case['uses'])} uses")
                for label, lines in faults.items():
                    print_lines(root, label, sorted(lines), show)
    return totals


def print_lines(root, label, lines, limit):
    for line in lines[:limit]:
        path, number = line.rsplit(":", 1)
        print(f"  {label} {line}  {(root / path).read_bytes().splitlines()[int(number) - 1].decode().strip()[:140]}")
    if lines[limit:]:
        print(f"  {label}: {len(lines) - limit} more")


def row_of(n):
    return {
        "Definitions": n["definitions"],
        "Uses": n["uses"],
        "Precision, resolved": ratio(n["resolved right"], n["resolved"]),
        "Recall, all": ratio(n["all right"], n["uses"]),
        "Recall, resolved": ratio(n["resolved right"], n["uses"]),
        "The same, by definition": ratio(n["resolved share"], n["used"]),
        "Resolved, unjudged": n["unjudged"],
        "Precision, all": ratio(n["all right"], n["all"]),
        "Name matching: precision": ratio(n["names right"], n["names"]),
        "Name matching: recall": ratio(n["names right"], n["uses"]),
    }


def score(options):
    rows = {}
    with clean_home():
        for file in options.truth:
            record = json.loads(file.read_text())
            root = checkout_of(options.clones, record)
            rows[f"{record['language']}: {root.name}"] = row_of(asyncio.run(score_one(root, record, options.show)))
    print_table(dict(sorted(rows.items())))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    making = argparse.ArgumentParser(add_help=False)
    making.add_argument("checkout", type=Path, help="set up so that the tool can load it")
    making.add_argument("language", choices=GRAMMARS)
    making.add_argument("output", type=Path)
    making.add_argument("--released", type=Path, help="Sidecar's source at e6655aa6, for name matching")
    making.add_argument("--within", nargs="+", default=(), help="git pathspecs of the files that the tool can build")
    making.add_argument("--size", type=int, default=200)
    making.add_argument("--seed", type=int, default=1)
    commands.add_parser("truth", parents=[making], help="ask the language's tool").set_defaults(run=truth)
    commands.add_parser("sample", parents=[making], help="list lines to be labelled").set_defaults(run=sample)
    scoring = commands.add_parser("score", help="compare the graph with those answers")
    scoring.set_defaults(run=score)
    scoring.add_argument("clones", type=Path, help="the folder that holds the checkouts")
    scoring.add_argument("truth", type=Path, nargs="+")
    scoring.add_argument("--show", type=int, nargs="?", const=5, metavar="N", help="list N faults of each sort")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
