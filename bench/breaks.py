"""Measures how many edits that break the build a review catches with no model.

    python -m bench.breaks seed CHECKOUT LANGUAGE OUTPUT [--within PATHSPEC...]
    python -m bench.breaks score CLONES SEEDED... [--show [N]] [--kind WORD]

An edit renames or removes one function, method, field or type, adds a required parameter, or adds a method to an
interface. The definitions are a seeded sample of those outside tests and examples. An edit is kept if the language's
compiler or type checker then blames a line that it did not blame before; an import left unused is no break.

Each edit is reviewed as an uncommitted change in a copy of the checkout. It is caught if a finding stands on a blamed
line, or names the edited definition in a file that the tool was given: an interface that is no longer met may be
reported at the type, where the compiler blames an assignment. The stricter rate is printed too. Findings on lines that
the tool did not blame are counted, and are not all false, since a compiler stops early and a type checker skips
untyped code.
"""

import argparse
import asyncio
import json
import random
import re
import shutil
import time
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path

from bench.oracles.edits import ADDED, KINDS, Edit, edits_of
from bench.oracles.outline import GRAMMARS, Outline, checkout_of, git
from bench.oracles.tools import CHECKERS, Error, oracle
from bench.table import print_table, ratio
from sidecar.engine.engine import Engine
from sidecar.request import Request
from tests.support.home import clean_home

# Removing code can leave an import unused, which Go refuses. That alone is no break.
UNUSED = re.compile(r"(and|but) not used")
TRIES_PER_BREAK = 5


def confirm(outline, tool, definition, edit, known):
    """The errors on lines that had none, in the files that mention the definition or its type."""
    source = outline.sources[edit.path]
    names = [name.encode() for name in (definition.name, definition.owner) if name]
    wanted = re.compile(rb"\b(%s)\b" % b"|".join(map(re.escape, names)))
    paths = [path for path, data in outline.sources.items() if wanted.search(data)]
    tool.write(edit.path, edit.applied(source))
    errors = tool.errors(paths)
    tool.write(edit.path, source)
    old = {(path, edit.moved(source, line) if path == edit.path else line) for path, line in known}
    return sorted({error for error in errors if error[:2] not in old and not UNUSED.search(error.message)})


def breaks_of(outline, tool, kind, seed, known):
    """The breaks of one kind so far, round by round. Each round asks for one more, and allows more tries."""
    candidates, found, tried = list(edits_of(outline, kind)), [], 0
    random.Random(f"{seed} {kind}").shuffle(candidates)
    for wanted in count(1):
        while len(found) < wanted and tried < min(len(candidates), wanted * TRIES_PER_BREAK):
            definition, edit = candidates[tried]
            tried += 1
            if errors := confirm(outline, tool, definition, edit, known):
                at = f"{edit.path}:{definition.place.line}"
                found.append({"kind": kind, "name": definition.title, "at": at, "edit": edit, "errors": errors})
        yield found


def seed(options):
    """The output is written after each round, so a run that is stopped leaves what a smaller --each would give."""
    checkout = options.checkout.resolve()
    outline = Outline(checkout, options.language, options.within)
    commit = git(checkout, "rev-parse", "HEAD").strip()
    record = {"repository": checkout.name, "commit": commit, "language": options.language}
    with oracle(checkout, outline, CHECKERS) as tool:
        known = {error[:2] for error in tool.errors(list(outline.sources))}
        print(f"{checkout.name}: {len(known)} lines with errors before", flush=True)
        kinds = [breaks_of(outline, tool, kind, options.seed, known) for kind in KINDS]
        for each in range(1, options.each + 1):
            cases = [case for breaks in kinds for case in next(breaks)]
            options.output.write_text(json.dumps(record | {"files": list(outline.sources), "cases": cases}))
            print(f"--each {each}:", dict(Counter(case["kind"] for case in cases)), flush=True)


def judge(case, files, findings):
    """Whether the break is caught, the findings on blamed lines, and the others in files that the tool saw."""
    errors = [Error(*error) for error in case["errors"]]

    def is_blamed(found):
        return any(e.path == found.path and e.line <= found.end_line and found.start_line <= e.end_line for e in errors)

    name = ADDED if case["kind"] == "add to interface" else case["name"].rpartition(".")[2]
    seen = [found for found in findings if found.path in files]
    named = any(name in re.findall(r"[\w$#]+", f"{found.title} {found.message}") for found in seen)
    blamed = list(filter(is_blamed, seen))
    return bool(blamed) or named, blamed, [found for found in seen if found not in blamed]


async def score_one(root, record, options):
    """Counts by kind. One engine reviews every edit, and forgets each before the next."""
    counts, files = defaultdict(Counter), set(record["files"])
    async with Engine(root) as engine:
        await engine.refresh()
        for case in (case for case in record["cases"] if options.kind in case["kind"]):
            edit = Edit(*case["edit"])
            source = (root / edit.path).read_bytes()
            (root / edit.path).write_bytes(edit.applied(source))
            start = time.perf_counter()
            report = await engine.run(Request(agent="review", no_model=True))
            seconds = time.perf_counter() - start
            caught, blamed, others = judge(case, files, report.findings)
            counts[case["kind"]].update(breaks=1, caught=caught, exact=bool(blamed), seconds=seconds)
            counts[case["kind"]].update(findings=len(blamed + others), unblamed=len(others))
            if report.status == "failed" or (options.show and (others or not caught)):
                show(root, case, report, caught, others, options.show or 0)
            (root / edit.path).write_bytes(source)
            await engine.run(Request(agent="review", no_model=True))
    return counts


def show(root, case, report, caught, others, limit):
    print(f"{'caught' if caught else 'MISS'} {root.name}: {case['kind']} {case['name']} {case['at']}")
    if report.status != "completed":
        print(f"  {report.status}: {report.summary}")
    for path, line, _, message in () if caught else case["errors"][:limit]:
        text = (root / path).read_bytes().splitlines()[line - 1].decode().strip()
        print(f"  error {path}:{line}  {text[:100]}  <- {' '.join(message.split())[:100]}")
    for found in others[:limit]:
        text = f"{found.before}{found.quote}{found.after}".strip()
        print(f"  unblamed {found.path}:{found.start_line}  {text[:100]}  <- {found.message[:140]}")


def row_of(counts):
    n = sum(counts.values(), Counter())
    return {kind: f"{counts[kind]['caught']:d}/{counts[kind]['breaks']}" for kind in KINDS} | {
        "Breaks": n["breaks"],
        "Caught": ratio(n["caught"], n["breaks"]),
        "On a blamed line": ratio(n["exact"], n["breaks"]),
        "Unblamed findings": f"{n['unblamed']} of {n['findings']}",
        "Seconds a review": ratio(n["seconds"], n["breaks"]),
    }


def score(options):
    rows = {}
    for file in options.seeded:
        record = json.loads(file.read_text())
        clone = checkout_of(options.clones, record)
        with clean_home() as home:
            root = shutil.copytree(clone, Path(home, clone.name), symlinks=True)
            git(root, "status")  # or every file of the copy looks touched
            rows[f"{record['language']}: {root.name}"] = row_of(asyncio.run(score_one(root, record, options)))
    print_table(dict(sorted(rows.items())))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    making = commands.add_parser("seed", help="make edits, and write those that the language's tool refuses")
    making.set_defaults(run=seed)
    making.add_argument("checkout", type=Path, help="set up so that the tool can load it")
    making.add_argument("language", choices=GRAMMARS)
    making.add_argument("output", type=Path)
    making.add_argument("--within", nargs="+", default=(), help="git pathspecs of the files that the tool can build")
    making.add_argument("--each", type=int, default=3, help="how many breaks of each kind")
    making.add_argument("--seed", type=int, default=1)
    scoring = commands.add_parser("score", help="review each of those edits, in a copy")
    scoring.set_defaults(run=score)
    scoring.add_argument("clones", type=Path, help="the folder that holds the checkouts")
    scoring.add_argument("seeded", type=Path, nargs="+")
    scoring.add_argument("--kind", default="", help="only the kinds that hold this word")
    scoring.add_argument("--show", type=int, nargs="?", const=3, metavar="N", help="list faults, with N lines each")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
