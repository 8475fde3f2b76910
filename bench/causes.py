"""Reviews commits that a later commit names as the cause of a bug.

    python -m bench.causes recall DIR [--source CHECKOUT]
    python -m bench.causes score DIR --pass-env ANTHROPIC_API_KEY --max-cost 10
    python -m bench.causes find CLONE... > bench/causes.json

DIR holds a clone of each repository in causes.json under its name. One that it lacks is cloned from GitHub.

The bug's lines are those of the cause's version that the fix changed or, where it only added lines, those on either
side. `recall` asks whether a reviewer's first message holds them. Its model is a scripted API on loopback, so it is
free and says nothing about answers. `score` spends money: a bug is caught if a finding lies within two lines of one.

Sidecar runs with an empty home folder, in a repository whose history ends at the cause. It sees no variable but those
named with --pass-env.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from statistics import median

from bench.answers import Sandpit, Scored, bug_lines, is_on, spread, table, versions
from bench.table import print_table
from sidecar.errors import SidecarError
from sidecar.index.catalog import language_of
from sidecar.review.scoping.changes import compare
from sidecar.workspace.diff import hunks
from sidecar.workspace.git import Repository
from sidecar.workspace.text import split_lines
from tests.support.api import ScriptedApi, reviewer

CASES = Path(__file__).with_name("causes.json")
MAX_CAUSE_FILES, MAX_FIX_FILES, MAX_FIX_LINES = 30, 3, 30

BLAME = re.compile(
    r"(?:\b(?:introduced|caused|broken|regressed|regression|broke)\s+(?:in|by|from|since|with)\s+(?:commit|PR)?\s*"
    r"|^Fixes:\s+(?:commit\s+)?(?!#))\W?(#\d+|[0-9a-f]{7,40})\b",
    re.IGNORECASE | re.MULTILINE,
)
_FAULT = re.compile(r"\b(?:fix\w*|bug|regress\w*|broke\w*|crash\w*|panic\w*)\b", re.IGNORECASE)
_NOT_SOURCE = re.compile(r"(?i)(?:^|[/._-])(?:_*tests?_*|spec|docs?|examples?|vendor|bench\w*|dist)[/._-]")
_LANGUAGES = {"python": "Python", "go": "Go", "rust": "Rust"} | dict.fromkeys(
    ("javascript", "typescript", "tsx"), "TypeScript and JavaScript"
)

# Only the public API is used, so that any version of Sidecar can be measured.
_REVIEWER = """
import asyncio, json, sys
from sidecar import Engine, Request

async def main():
    async with Engine(".") as engine:
        while line := sys.stdin.readline():
            report = await engine.run(Request(agent="review", scope="commit", fresh=True, **json.loads(line)))
            print(json.dumps(report.to_json()), flush=True)

asyncio.run(main())
"""


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def find(clone, limit):
    """The newest fixes that name one commit, by its id or its pull request's number, and no cause twice."""
    log = git(clone, "log", "--no-merges", "--format=%x00%H%n%B").split("\0")[1:]
    commits = [entry.split("\n", 1) for entry in log]
    squashed = {found[1]: id for id, words in commits if (found := re.match(r".*\((#\d+)\)$", words, re.MULTILINE))}
    name = "/".join(git(clone, "remote", "get-url", "origin").strip().removesuffix(".git").split("/")[-2:])
    cases = {}
    with Repository(clone) as repository:
        for fix, words in commits:
            named = {squashed.get(each, each) for each in BLAME.findall(words)}
            is_fix = len(named) == 1 and _FAULT.search(words) and not words.startswith("Revert")
            if is_fix and len(cases) < limit and (case := _case(repository, named.pop(), fix)):
                cases.setdefault(case["cause"], {"repository": name} | case)
    return list(cases.values())


def _case(repository, named, fix):
    """None unless both commits are small, and some line that the fix changed stood in the cause's version."""
    try:
        cause = repository.commit(named)
        (before, caused), (buggy, fixed) = versions(repository, cause), versions(repository, fix)
    except SidecarError:
        return None
    if git(repository.root, "rev-list", "-1", f"{fix}..{cause}"):
        return None
    touched, sources = (
        before.tree.differences(caused.tree),
        list(filter(_is_source, buggy.tree.differences(fixed.tree))),
    )
    if len(touched) > MAX_CAUSE_FILES or not any(map(_is_source, touched)) or not 0 < len(sources) <= MAX_FIX_FILES:
        return None
    changed = bug_lines(fixed, buggy, sources)
    lines = {path: _carried(numbers, buggy, caused, path) for path, numbers in sorted(changed.items())}
    if not (lines := {path: numbers for path, numbers in lines.items() if numbers}):
        return None
    if sum(map(len, changed.values())) > MAX_FIX_LINES:
        return None
    in_diff = {
        (change.path, line)
        for change in compare(before, caused, touched).changes
        for hunk in hunks(split_lines(change.old_text), split_lines(change.new_text or ""))
        for line in range(hunk.new.start - 3, hunk.new.stop + 3)
    }
    return {
        "language": _LANGUAGES[language_of(next(iter(lines))).name],
        "cause": cause[:12],
        "fix": fix[:12],
        "outside": in_diff.isdisjoint((path, line) for path, numbers in lines.items() for line in numbers),
        "lines": lines,
    }


def _carried(numbers, buggy, caused, path):
    """The lines of the version before the fix, at their places in the cause's. Blank and newer ones are dropped."""
    late, early = (split_lines(each.text_or_none(path) or "") for each in (buggy, caused))
    differences = hunks(late, early)
    return [
        number + sum(len(hunk.new) - len(hunk.old) for hunk in differences if hunk.old.stop <= number)
        for number in sorted(numbers)
        if 0 < number <= len(late) and late[number - 1].strip() and not any(number in h.old for h in differences)
    ]


def _is_source(path):
    return bool((language := language_of(path)) and language.name in _LANGUAGES and not _NOT_SOURCE.search(path))


def reviews(cases, clones, passed, max_cost=1000.0, **fields):
    """Each case, with the Report of its cause's review."""
    with tempfile.TemporaryDirectory() as scratch:
        # The home folder is shared, so that the day's cap holds over all the repositories.
        limits = {"maxCostUsd": min(max_cost, 2.0), "dailyCostUsd": max_cost}
        sandpit = Sandpit(Path(scratch), passed, settings={"limits": limits})
        for name, group in groupby(cases, lambda case: case["repository"]):
            if not (clone := clones / name.partition("/")[2]).exists():
                subprocess.run(["git", "clone", "--bare", f"https://github.com/{name}", clone], check=True)
            with reviewer_in(clone, Path(scratch) / name, sandpit.env) as review:
                for case in group:
                    yield case, review(case["cause"], fields)


@contextmanager
def reviewer_in(clone, root, env):
    """Borrows the clone's objects and none of its refs, so that no tool leads to the fix."""
    subprocess.run(["git", "init", "-q", root], env=env, check=True)
    objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (root / ".git/objects/info/alternates").write_bytes(objects.encode())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-P", "-c", _REVIEWER], cwd=root, env=env, **pipes) as process:

        def review(cause, fields):
            git(root, "update-ref", "HEAD", cause)
            print(json.dumps(fields), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield review


def lines_in(brief):
    shown, path = set(), None
    for line in brief.split("\n"):
        if heading := re.match(r"## (.+?) \(", line):
            path = heading[1]
        elif row := re.match(r" *(\d+)[ +]\|", line):
            shown.add((path, int(row[1])))
    return shown


def recall(cases, options):
    api, results = ScriptedApi(), []
    api.script(reviewer())
    source = {"PYTHONPATH": str(options.source.resolve())} if options.source else {}
    for case, report in reviews(cases, options.clones, api.env | source):
        shown = {line for request in api.requests for line in lines_in(request.brief)}
        held = [(path, line) in shown for path, lines in case["lines"].items() for line in lines]
        size = sum(len(request.brief) for request in api.requests)
        results.append(case | {"some": any(held), "all": all(held), "size": size})
        name = f"{case['repository']} {case['cause']} {case['fix']}"
        print(name, report["status"], f"{sum(held)} of {len(held)} lines, {size} characters", file=sys.stderr)
        api.requests.clear()
    api.close()
    groups = {"All": results, "Fix outside the diff": [each for each in results if each["outside"]]}
    for each in results:
        groups.setdefault(each["language"], []).append(each)
    print_table({title: _figures(group) for title, group in groups.items() if group})


def _figures(results):
    some, every = (sum(each[key] for each in results) for key in ("some", "all"))
    return {
        "Cases": len(results),
        "Holds a line": f"{some} ({some / len(results):.0%})",
        "Holds all": f"{every} ({every / len(results):.0%})",
        "Median characters": f"{median(each['size'] for each in results):,.0f}",
    }


def score(cases, options):
    results, spent = [], 0.0
    fields = {"model": options.model, "thoroughness": options.thoroughness}
    for case, report in reviews(cases, options.clones, dict(options.pass_env), options.max_cost, **fields):
        if report["stopReason"] == "no_model":
            sys.exit("Sidecar found no credentials. Name the variable that holds them with --pass-env.")
        on_bug = sum(is_on(each, {path: set(at) for path, at in case["lines"].items()}) for each in report["findings"])
        scores = {"Caught": int(on_bug > 0), "Other findings": len(report["findings"]) - on_bug}
        results.append(Scored(f"{case['repository']}@{case['cause']}", report, scores))
        print(results[-1].name, report["status"], scores, file=sys.stderr)
        if options.reports:
            with options.reports.open("a") as file:
                print(json.dumps(case | {"report": report}), file=file)
        spent += report["usage"]["costUsd"] or 0
        if spent >= options.max_cost or "dailyCostUsd" in report["summary"]:
            print(f"The cost cap ended the run after {len(results)} of {len(cases)} cases.\n")
            break
    print(table("Causes reviewed", results))


def _variable(name):
    if name not in os.environ:
        raise argparse.ArgumentTypeError(f"{name} is not set")
    return name, os.environ[name]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    finding, recalling, scoring = map(commands.add_parser, ("find", "recall", "score"))
    finding.add_argument("clones", metavar="CLONE", type=Path, nargs="+")
    finding.add_argument("--limit", type=int, default=15, help="the most cases of one repository")
    for each in (recalling, scoring):
        each.add_argument("clones", metavar="DIR", type=Path)
        each.add_argument("--cases", type=Path, default=CASES)
        each.add_argument("--limit", type=int, help="take at most this many cases, evenly spread")
    recalling.add_argument("--source", type=Path, help="measure the Sidecar in this checkout")
    scoring.add_argument("--pass-env", metavar="NAME", type=_variable, action="append", required=True)
    scoring.add_argument("--max-cost", type=float, default=10.0, help="dollars for the whole run")
    scoring.add_argument("--model")
    scoring.add_argument("--thoroughness")
    scoring.add_argument("--reports", type=Path, help="add each Report to this file, one a line")
    options = parser.parse_args(arguments)
    if options.command == "find":
        cases = [case for clone in options.clones for case in find(clone.resolve(), options.limit)]
        print("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]")
    else:
        cases = spread(json.loads(options.cases.read_text("utf-8")), options.limit)
        {"recall": recall, "score": score}[options.command](cases, options)


if __name__ == "__main__":
    main()
