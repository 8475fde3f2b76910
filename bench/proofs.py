"""Counts how many real bugs become proofs when a scripted verifier hands in the test that came with the later fix.

    python -m bench.proofs score DIR --old-venv VENV --new-venv VENV [--reports FILE]
    python -m bench.proofs find DIR > bench/proofs.json

It measures the machinery, and says nothing about a model. DIR holds a clone of each repository under its name.

A case is a commit that a later fix names as the cause of a bug, or that wrote all the lines which the fix of a
"regression" replaces, or in a small repository any fix. The fix must add or change a Python test function. No case is
tried before it is chosen.
The reproduction is the fix's test, carried back to the cause's version of its file. The finding has the later fix too,
if that changes one file and still applies. The project's other tools and tests are skipped, to save time.

The old environment, for causes before 2022, is Python 3.8 with pytest 6.2.4, attrs 21, more-itertools, atomicwrites,
wcwidth, six and importlib-metadata. The new one is Python 3.11 with pytest, attrs, py and mock. Both have tomli,
typing-extensions, lazy-object-proxy and wrapt.
"""

import argparse
import ast
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

from bench.answers import Sandpit
from bench.causes import BLAME, git, reviewer_in
from bench.table import print_table
from sidecar.index import role_of
from sidecar.workspace.diff import hunks
from sidecar.workspace.text import split_lines
from tests.support.api import ScriptedApi
from tests.support.proofs import proving

CASES = Path(__file__).with_name("proofs.json")
# Older code does not run on Python 3.8.
EARLIEST, NEW_FROM = "2019-06", "2022"
MAX_CAUSE_FILES = 30
# These are so quick to review that every fix is taken.
SMALL = ("markdown",)
SETTINGS = {"run": {"skip": ["mypy", "pyright", "ty", "ruff", "pytest", "unittest"]}, "limits": {"dailyCostUsd": 100}}
# An install of pytest writes this file.
PREPARATION = {"pytest": """echo 'version = "99"; version_tuple = (99,)' > src/_pytest/_version.py; """}


def text_at(clone, commit, path):
    try:
        return git(clone, "show", f"{commit}:{path}")
    except subprocess.CalledProcessError:
        return ""


def python_files(clone, commit):
    """The test files and the source files that a commit changes."""
    paths = git(clone, "diff", "--name-only", "--no-renames", "--diff-filter=AM", f"{commit}^", commit).split("\n")
    code = [path for path in paths if path.endswith(".py") and not path.startswith("doc")]
    tests = [path for path in code if re.match(r"test(s|ing)/", path)]
    return tests, [path for path in code if path not in tests]


def changed_tests(clone, fix, path):
    before, after = (text_at(clone, commit, path) for commit in (f"{fix}^", fix))
    lines = split_lines(after)
    added = {line for hunk in hunks(split_lines(before), lines) for line in hunk.new if lines[line - 1].strip()}
    functions = (node for node in ast.walk(ast.parse(after)) if isinstance(node, ast.FunctionDef))
    return [test.name for test in functions if test.name.startswith("test") and added.intersection(lines_of(test))]


def lines_of(function):
    return range(min(node.lineno for node in [function, *function.decorator_list]), function.end_lineno + 1)


def authors_of_replaced_lines(clone, fix):
    """The commits that wrote the lines of source which a fix with a test replaces."""
    tests, sources = python_files(clone, fix)
    commits = set()
    for path in sources if tests and len(sources) == 1 else ():
        before, after = (split_lines(text_at(clone, commit, path)) for commit in (f"{fix}^", fix))
        if ranges := [f"-L{hunk.old.start},{hunk.old[-1]}" for hunk in hunks(before, after) if hunk.old]:
            blamed = git(clone, "blame", "-ls", f"--since={EARLIEST}-01", *ranges, f"{fix}^", "--", path)
            commits.update(line.split()[0] for line in split_lines(blamed))
    return commits


def find(clone):
    log = git(clone, "log", "--no-merges", f"--since={EARLIEST}-01", "--format=%x00%H%n%B").split("\0")[1:]
    commits = [entry.split("\n", 1) for entry in log]
    squashed = {found[1]: id for id, words in commits if (found := re.match(r".*\((#\d+)\)$", words, re.MULTILINE))}
    cases = {}
    for fix, words in commits:
        named = {squashed.get(name, name) for name in BLAME.findall(words)}
        is_regression = "regression" in words.lower().replace("regression test", "")
        if not named and (is_regression or (clone.name in SMALL and words.lower().startswith("fix"))):
            named = authors_of_replaced_lines(clone, fix)
        causes = [id for id, _ in commits if len(named) == 1 and id.startswith(*named)]
        if not causes or not python_files(clone, cause := causes[0])[1]:
            continue
        tests = {path: names for path in python_files(clone, fix)[0] if (names := changed_tests(clone, fix, path))}
        is_small = git(clone, "diff", "--name-only", f"{cause}^", cause).count("\n") <= MAX_CAUSE_FILES
        if tests and is_small and python_files(clone, fix)[1]:
            path, year = next(iter(tests)), git(clone, "log", "-1", "--format=%cs", cause)[:4]
            case = {"cause": cause[:12], "year": year, "fix": fix[:12], "test": path, "names": tests[path]}
            cases[cause] = {"repository": clone.name} | case
    return sorted(cases.values(), key=lambda case: case["year"])


def carried_back(clone, case, path, *options):
    """The cause's version of a file with what the fix did to it, or None if that does not apply."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("cause", "before", "after")]
        for file, commit in zip(files, (case["cause"], f"{case['fix']}^", case["fix"]), strict=True):
            file.write_text(text_at(clone, commit, path), "utf-8")
        merged = subprocess.run(["git", "merge-file", "-p", *options, *files], capture_output=True, encoding="utf-8")
    return None if merged.returncode else merged.stdout


def reproduction(clone, case):
    path = case["test"]
    content = carried_back(clone, case, path, "--theirs") if text_at(clone, case["cause"], path) else None
    content = content or text_at(clone, case["fix"], path)
    if role_of(path) != "test":  # Only a file that is plainly a test may be replaced.
        path = f"{path.rpartition('/')[0]}/test_reproduction.py"
    command = f"PYTHONPATH=$PWD/src:$PWD python -m pytest -q {path} -k '{' or '.join(case['names'])}'"
    return {"path": path, "content": content, "command": PREPARATION.get(clone.name, "") + data(clone, case) + command}


def data(clone, case):
    """A command that writes the other files which the fix adds for its test."""
    added = git(clone, "diff", "--name-only", "--diff-filter=A", f"{case['fix']}^", case["fix"], "--", "test*")
    texts = {path: text_at(clone, case["fix"], path) for path in split_lines(added) if path != case["test"]}
    return "".join(f"printf %s {shlex.quote(text)} | install -D /dev/stdin {path}; " for path, text in texts.items())


def claim(clone, case):
    """It stands where the later fix applies, or else on a line that the cause changed, which it cites in any case."""
    cause = case["cause"]
    changed = next(filter(None, (changed_line(clone, cause, path) for path in python_files(clone, cause)[1])))
    finding = {"severity": "error", "category": "bug", "title": "A regression", "message": "A later commit says so."}
    path, *others = python_files(clone, case["fix"])[1]
    lines, fixed = split_lines(text_at(clone, cause, path)), split_lines(carried_back(clone, case, path) or "")
    if others or not lines or not fixed or not (differences := hunks(lines, fixed)):
        return finding | changed
    first, last = max(differences[0].old.start - 2, 1), min(differences[-1].old.stop + 1, len(lines))
    replacement = fixed[first - 1 : last + len(fixed) - len(lines)]
    place = {"path": path, "start_line": first, "end_line": last, "quote": "\n".join(lines[first - 1 : last])}
    return finding | place | {"replacement": "\n".join(replacement), "related": [changed]}


def changed_line(clone, commit, path):
    before, after = (split_lines(text_at(clone, version, path)) for version in (f"{commit}^", commit))
    for hunk in hunks(before, after):
        for number in hunk.new or [min(hunk.new.start, len(after))]:
            if quote := after[number - 1].strip():
                return {"path": path, "start_line": number, "end_line": number, "quote": quote}
    return None


def reports(cases, options, api, scratch):
    for (name, is_new), group in groupby(cases, lambda case: (case["repository"], case["year"] >= NEW_FROM)):
        clone, folder = options.clones / name, scratch / f"{name}-{is_new}"
        folder.mkdir()
        venv = (options.new_venv if is_new else options.old_venv).resolve()
        sandpit = Sandpit(folder, api.env | {"VIRTUAL_ENV": str(venv)}, settings=SETTINGS)
        with reviewer_in(clone, sandpit.root, sandpit.env) as review:
            for case in group:
                api.script(proving(claim(clone, case), reproduction(clone, case)))
                yield case, review(case["cause"], {"run": True})


def outcome_of(report):
    finding = next((finding for finding in report["findings"] if finding["origin"] == "model"), None)
    if not finding:
        return "No finding"
    if "proof" not in finding:
        return finding.get("doubt", "No reproduction")
    passes = [attempt["version"] for attempt in finding["proof"]["versions"] if attempt["outcome"] == "passed"]
    return f"Proved by the {' and the '.join(passes)}"


def score(options):
    api, outcomes = ScriptedApi(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for case, report in reports(json.loads(options.cases.read_text("utf-8")), options, api, Path(scratch)):
            outcomes[outcome := outcome_of(report)] += 1
            print(case["repository"], case["cause"], case["fix"], outcome, file=sys.stderr)
            if options.reports:
                with options.reports.open("a") as file:
                    print(json.dumps(case | {"report": report}), file=file)
    api.close()
    print_table({outcome: {"Cases": count} for outcome, count in outcomes.most_common()})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    finding, scoring = map(commands.add_parser, ("find", "score"))
    for command in (finding, scoring):
        command.add_argument("clones", metavar="DIR", type=Path)
    scoring.add_argument("--old-venv", type=Path, required=True)
    scoring.add_argument("--new-venv", type=Path, required=True)
    scoring.add_argument("--cases", type=Path, default=CASES)
    scoring.add_argument("--reports", type=Path, help="add each Report to this file, one a line")
    options = parser.parse_args()
    if options.command == "score":
        score(options)
    else:
        cases = [case for clone in sorted(options.clones.iterdir()) for case in find(clone)]
        print("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]")


if __name__ == "__main__":
    main()
