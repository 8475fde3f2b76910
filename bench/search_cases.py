"""The queries on which search is fitted and measured, each with its tree and its right answers.

--issues is data/SWE-bench/dev.parquet of the SWE-bench repository. A report's tree is the .py files before its fix.
--queries holds repos.json, which gives each repository's name, repo, revision and benchmark_root, and for each a
NAME.json of rows with query, relevant and secondary. Commit messages are the latest of those repositories that have 30
words or more and change one to three source files.
"""

import json
import re
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sidecar.index.catalog import language_of
from sidecar.index.layout import role_of
from sidecar.workspace.git import Repository
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot

ISSUE_REPOSITORIES = (
    "pvlib/pvlib-python",
    "pydicom/pydicom",
    "sqlfluff/sqlfluff",
    "pylint-dev/astroid",
    "marshmallow-code/marshmallow",
)
COMMITS_PER_REPOSITORY = 15
COMMITS_PER_APPLICATION = 30
QUESTIONS = json.loads(Path(__file__).with_name("questions.json").read_text())
HELD_OUT = {group["repository"] for group in QUESTIONS if group["held_out"]}
UNFITTED = "Held-out questions"

_CHORE = re.compile(r"\b(?:bump|upgrad|release|version|typo|lint|format|spotless|translat|revert|merge)", re.IGNORECASE)


@dataclass
class Case:
    """The tree is the files of `commit` that lie in `folder` and end in `ending`.

    A target is a path; a dict with `path`, `start_line` and `end_line`, which a hit has to overlap; or a dict with
    `path` and `name`, the qualified name of a definition.
    `changed` holds the path and line of what the fix changes.
    """

    repository: str
    commit: str
    query: str
    targets: list
    folder: str = "."
    ending: str = ""
    changed: list = field(default_factory=list)


def issue_cases(file):
    import pyarrow.parquet

    return [
        Case(
            row["repo"],
            row["base_commit"],
            row["problem_statement"],
            re.findall(r"^diff --git a/(\S+)", row["patch"], re.MULTILINE),
            ending=".py",
            changed=list(changed_lines(row["patch"])),
        )
        for row in pyarrow.parquet.read_table(file).to_pylist()
        if row["repo"] in ISSUE_REPOSITORIES
    ]


def changed_lines(patch):
    """In the old version. An added line counts as the line above it."""
    path, line = None, 0
    for text in patch.split("\n"):
        if text.startswith("diff --git a/"):
            path, line = text.split()[2][2:], None
        elif hunk := re.match(r"@@ -(\d+)(,0)?", text):
            line = int(hunk[1]) - (not hunk[2])
        elif line is not None:
            line += text.startswith((" ", "-"))
            if text.startswith(("+", "-")):
                yield path, line


def query_cases(folder):
    return [
        Case(repo["repo"], repo["revision"], row["query"], row["relevant"] + row["secondary"], repo["benchmark_root"])
        for repo in json.loads((folder / "repos.json").read_text())
        for row in json.loads((folder / f"{repo['name']}.json").read_text())
    ]


def question_cases():
    return [
        Case(group["repository"], group["commit"], question, [_named(*answer.split(":")) for answer in answers])
        for group in QUESTIONS
        for question, answers in group["questions"].items()
    ]


def _named(path, name):
    return {"path": path, "name": name}


def history_cases(folder, clones):
    """The latest commits with a message of 30 words or more that change one to three source files of one ending."""
    cases = []
    for repo in json.loads((folder / "repos.json").read_text()):
        found, repository = [], Repository(clones / repo["repo"])
        for commit in _log(repository, repo["revision"]):
            sources = [path for path in commit.paths if is_source(path)]
            endings = {Path(path).suffix for path in sources}
            fits = len(sources) <= 3 and len(endings) == 1 and len(commit.message.split()) >= 30
            if fits and len(found) < COMMITS_PER_REPOSITORY:
                found.append(replace(_commit_case(repo["repo"], repository, commit, sources), ending=endings.pop()))
        cases += found
    return cases


def application_cases(name, clones):
    """The latest commits of five words or more that change one to three source files, and are no chores."""
    cases, repository = [], Repository(clones / name)
    for commit in _log(repository, "HEAD"):
        sources = [path for path in commit.paths if not role_of(path)]
        is_chore = _CHORE.search(commit.message.partition("\n")[0])
        fits = 1 <= len(sources) <= 3 and len(commit.message.split()) >= 5 and not is_chore
        if fits and len(cases) < COMMITS_PER_APPLICATION:
            cases.append(_commit_case(name, repository, commit, sources))
    return cases


class _Commit(NamedTuple):
    """`paths` are the files that it changes, without those that it adds or deletes."""

    parent: str
    id: str
    message: str
    paths: list[str]


def _log(repository, revision):
    options = ("-600", "--no-merges", "--no-renames", "--diff-filter=M", "--name-only", "--format=%x00%P %H%x01%B%x01")
    for entry in repository.run("log", *options, revision).split("\0")[1:]:
        commits, message, paths = entry.split("\1")
        message = re.sub(r"^[\w-]+-(by|By|URL):.*", "", message, flags=re.MULTILINE)
        yield _Commit(*commits.split(), message, paths.split())


def _commit_case(name, repository, commit, sources):
    patch = repository.run("diff-tree", "-p", "-U0", commit.parent, commit.id, "--", *sources)
    return Case(name, commit.parent, commit.message, sources, changed=list(changed_lines(patch)))


def is_source(path):
    language = language_of(path)
    return language and language.code and not re.search(r"test|spec|doc|example|bench|www|script", path.lower())


class _Clone(Repository):
    """Gives the paths of its commits as a checkout would whose root is `prefix`."""

    prefix = ""

    def commits(self, *arguments):
        return [
            commit._replace(
                paths={path.removeprefix(self.prefix) for path in commit.paths if path.startswith(self.prefix)}
            )
            for commit in super().commits(*arguments)
        ]


def add_options(parser):
    parser.add_argument(
        "--clones", type=Path, required=True, help="holds a git clone of each repository, as OWNER/NAME"
    )
    parser.add_argument("--issues", type=Path, help="SWE-bench's dev.parquet")
    parser.add_argument("--queries", type=Path, help="a folder with repos.json and a file of queries for each")
    parser.add_argument("--cache", type=Path, help="keep the index here between runs")


def case_sets(options):
    questions = question_cases()
    sets = {
        "Bug reports": options.issues and issue_cases(options.issues),
        "Short queries": options.queries and query_cases(options.queries),
        "Commit messages": options.queries and history_cases(options.queries, options.clones),
        "Questions": [case for case in questions if case.repository not in HELD_OUT],
        UNFITTED: [case for case in questions if case.repository in HELD_OUT],
    }
    return {title: cases for title, cases in sets.items() if cases}


def snapshots(cases, clones):
    """Yields the cases of one tree at a time, with that tree."""
    for name, same in groupby(cases, lambda case: case.repository):
        with _Clone(clones / name) as repository:
            for (commit, folder, ending), group in groupby(same, lambda case: (case.commit, case.folder, case.ending)):
                tree = repository.tree(commit if folder == "." else f"{commit}:{folder}")
                repository.prefix = "" if folder == "." else f"{folder}/"
                entries = {path: entry for path, entry in tree.entries.items() if path.endswith(ending)}
                yield list(group), Snapshot(clones / name, replace(tree, entries=entries, commit=commit), Policy())
