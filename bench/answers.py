"""Measures a model's answers. It spends money: each run may cost up to --max-cost.

    python -m bench.answers --pass-env ANTHROPIC_API_KEY --repository DIR --fixes FILE
    python -m bench.answers --pass-env ANTHROPIC_API_KEY --clones DIR --issues dev.parquet

`--fixes` lists one bug-fix commit a line. Each is reviewed reversed, which brings the bug back, and as it is. A bug
counts as caught if a finding lies within two lines of what the reversal changed: `--reports` keeps every Report, so
that you can read whether it is about that bug. Explore scores a hit if it cites a file that the issue's fix changed.

Sidecar runs with an empty home folder, on a copy of the files that has none of their history. It sees no variable but
those named with --pass-env.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.search_cases import is_source, issue_cases, snapshots
from sidecar.review.scoping.changes import compare
from sidecar.workspace.diff import hunks
from sidecar.workspace.git import Repository
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

SLACK_LINES = 2


class Sandpit:
    """A workspace and a home folder for the product, and the only environment that it gets."""

    def __init__(self, folder, passed, options=(), max_cost=2.0, settings=None):
        self.root, self.options = folder / "workspace", options
        home = dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(folder / "home"))
        basics = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        self.env = basics | passed | home | {"PYTHONUTF8": "1", "GIT_CONFIG_NOSYSTEM": "1"}
        where = "from sidecar.folders import config_folder; print(config_folder())"
        config = Path(self._run(sys.executable, "-c", where, cwd=folder).stdout.strip())
        config.mkdir(parents=True)
        (config / "config.json").write_text(json.dumps(settings or {"limits": {"maxCostUsd": max_cost}}))

    def fill(self, files):
        shutil.rmtree(self.root, ignore_errors=True)
        self.root.mkdir()
        self._write(files)

    def change(self, before, after):
        """Commits `before` in a new repository, and leaves `after` on the disk."""
        self.fill(before)
        self._git("init", "-q")
        self._commit()
        for path in before.keys() - after.keys():
            (self.root / path).unlink()
        self._write({path: data for path, data in after.items() if before.get(path) != data})

    def review(self, before, after):
        self.change(before, after)
        self._commit()
        return self.sidecar("review", "--commit", "HEAD")

    def sidecar(self, command, *arguments, send=""):
        options = ("--root", str(self.root), "--format", "json", "--fresh", *self.options)
        done = self._run(sys.executable, "-P", "-m", "sidecar", command, *options, *arguments, send=send)
        if not done.stdout:
            sys.exit(f"sidecar {command} gave no report:\n{done.stderr}")
        report = json.loads(done.stdout)
        if report["stopReason"] == "no_model":
            sys.exit("Sidecar found no credentials. Name the variable that holds them with --pass-env.")
        return report

    def _write(self, files):
        for path, data in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(data)

    def _commit(self):
        self._git("add", "--all", "--force")
        self._git("-c", "user.name=A", "-c", "user.email=a@example.invalid", "commit", "-qm", "Change")

    def _git(self, *arguments):
        self._run("git", *arguments).check_returncode()

    def _run(self, *command, cwd=None, send=""):
        return subprocess.run(
            command, cwd=cwd or self.root, env=self.env, input=send, capture_output=True, encoding="utf-8"
        )


@dataclass
class Scored:
    name: str
    report: dict
    scores: dict


def review_fixes(folder, refs, sandpit):
    """For each fix, its review reversed and its review as it is."""
    with Repository(folder) as repository:
        for ref in refs:
            buggy, fixed = versions(repository, ref)
            sources = set(filter(is_source, buggy.tree.differences(fixed.tree)))
            if not (bug := bug_lines(fixed, buggy, sources)):
                print(f"{ref} is left out: it changes no source file that was there before it.", file=sys.stderr)
                continue
            before, after = files_of(buggy), files_of(fixed)
            # The fix's tests and change log would give the bug away, so neither side of the reversal has them.
            mended = {path: data for path, data in before.items() if path not in sources}
            mended |= {path: data for path, data in after.items() if path in sources}
            report = sandpit.review(mended, before)
            on_bug = sum(is_on(finding, bug) for finding in report["findings"])
            scores = {"Caught": int(on_bug > 0), "Other findings": len(report["findings"]) - on_bug}
            as_it_is = sandpit.review(before, after)
            yield Scored(ref, report, scores), Scored(ref, as_it_is, {"Findings": len(as_it_is["findings"])})


def bug_lines(fixed, buggy, paths):
    """The lines of the buggy version that the fix changed. Where it only added some, those on either side."""
    return {
        change.path: {
            line
            for hunk in hunks(split_lines(change.old_text), split_lines(change.new_text))
            for line in hunk.new or (hunk.new.start - 1, hunk.new.start)
        }
        for change in compare(fixed, buggy, paths).changes
        if change.new_text
    }


def is_on(finding, bug):
    near = range(finding["startLine"] - SLACK_LINES, finding["endLine"] + SLACK_LINES + 1)
    return not bug.get(finding["path"], set()).isdisjoint(near)


def explore_issues(cases, clones, sandpit):
    for group, snapshot in snapshots(cases, clones):
        sandpit.fill(files_of(snapshot))
        for case in group:
            report = sandpit.sidecar(
                "explore", "-", send=f"Where is the code to change for this issue?\n\n{case.query}"
            )
            files = list(dict.fromkeys(reference["path"] for reference in report["references"]))
            scores = {f"Hit@{k}": int(not set(case.targets).isdisjoint(files[:k])) for k in (1, 5)}
            yield Scored(f"{case.repository}@{case.commit}", report, scores)


def versions(repository, ref):
    """The files before a commit, and after it."""
    commit = repository.commit(ref)
    return [Snapshot(repository.root, repository.tree(each), Policy()) for each in (repository.parent(commit), commit)]


def files_of(snapshot):
    """Without those that the clone lacks."""
    blobs = {path: snapshot.tree.repository.blob(entry.stamp) for path, entry in snapshot.tree.entries.items()}
    return {path: data for path, data in blobs.items() if data is not None}


def spread(items, limit):
    count = min(limit or len(items), len(items))
    return [items[number * len(items) // count] for number in range(count)]


def table(title, results):
    """A run that was not completed is scored like any other, and counted."""
    usages = [result.report["usage"] for result in results]
    costs = [usage["costUsd"] for usage in usages]
    cells = {
        title: len(results),
        "Not completed": sum(result.report["status"] != "completed" for result in results),
        **{name: sum(result.scores[name] for result in results) for name in results[0].scores},
        "Cost": "unknown" if None in costs else f"${sum(costs):.2f}",
        "Median time": f"{median(usage['durationMs'] for usage in usages) / 1000:.1f} s",
    }
    return f"| {' | '.join(cells)} |\n{'|---' * len(cells)}|\n| {' | '.join(map(str, cells.values()))} |\n"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pass-env", metavar="NAME", action="append", required=True, help="a variable to pass on")
    parser.add_argument("--repository", type=Path, help="a git clone, bare or not")
    parser.add_argument("--fixes", type=Path, help="a file of its bug-fix commits")
    parser.add_argument("--clones", type=Path, help="a folder with each clone as OWNER/NAME")
    parser.add_argument("--issues", type=Path, help="SWE-bench's dev.parquet")
    parser.add_argument("--limit", type=int, help="take at most this many fixes and issues, evenly spread")
    parser.add_argument("--model")
    parser.add_argument("--thoroughness")
    parser.add_argument("--max-cost", type=float, default=2.0, help="dollars for one run")
    parser.add_argument("--reports", type=Path, help="add each Report to this file, one a line")
    options = parser.parse_args(arguments)
    if bool(options.repository) != bool(options.fixes) or bool(options.clones) != bool(options.issues):
        parser.error("--repository goes with --fixes, and --clones with --issues")
    if not options.fixes and not options.issues:
        parser.error("give --fixes, --issues or both")
    if unset := [name for name in options.pass_env if name not in os.environ]:
        parser.error(f"not set: {', '.join(unset)}")
    flags = [f"--{name}={value}" for name in ("model", "thoroughness") if (value := getattr(options, name))]
    results = {}

    def keep(title, result):
        results.setdefault(title, []).append(result)
        print(title, result.name, result.report["status"], result.scores, file=sys.stderr)
        if options.reports:
            with options.reports.open("a") as file:
                print(json.dumps({"set": title, **vars(result)}), file=file)

    with tempfile.TemporaryDirectory() as scratch:
        passed = {name: os.environ[name] for name in options.pass_env}
        sandpit = Sandpit(Path(scratch), passed, flags, options.max_cost)
        if options.fixes:
            lines = split_lines(options.fixes.read_text("utf-8-sig"))
            refs = spread([words[0] for line in lines if (words := line.partition("#")[0].split())], options.limit)
            for backwards, forwards in review_fixes(options.repository.resolve(), refs, sandpit):
                keep("Fixes reversed", backwards)
                keep("Fixes as they are", forwards)
        if options.issues:
            cases = spread(issue_cases(options.issues), options.limit)
            for result in explore_issues(cases, options.clones.resolve(), sandpit):
                keep("Issues explored", result)
    print("\n".join(table(title, each) for title, each in results.items()))


if __name__ == "__main__":
    main()
