"""Measures the structural checks on real history. docs/benchmarks.md gives the method.

    python -m tests.bench.structural CLONE... [--commits 100] [--replays 15] [--depth 1500]

Every alarm and every miss is printed, to be read: the program cannot tell a false alarm from a true one.
"""

import argparse
import hashlib
import io
import re
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from sidecar.index import Index
from sidecar.review.checks import run_checks
from sidecar.workspace.git import GitTree, Repository
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot
from tests.support.home import clean_home

SOURCES = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
BUILT = re.compile(r"(^|/)(dist|build)/|\.(min|umd|esm)\.")

# Replays are chosen by these expressions alone, so that the choice owes nothing to the code that is measured.
PYTHON_PROSE = re.compile(r"""#.*|\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
SCRIPT_PROSE = re.compile(r"""//.*|/\*(?s:.*?)\*/|`(?:\\.|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
PYTHON_DEFINITION = re.compile(
    r"^(?:(?:async def|def|class) (\w+)|(\w+)(?:: [^=\n]+)? = | {4}(?:async )?def (\w+)\(\s*(?:self|cls)\b)", re.M
)
SCRIPT_DEFINITION = re.compile(
    r"^(?:(?:(?:export|default|declare|abstract|async) )*(?:function\*?|class|interface|type|enum|const enum) ([\w$]+)"
    r"|(?:export )?(?:const|let|var) ([\w$]+)\b(?! = require)"
    r"|(?:\t| {2}| {4})(?:(?:public|private|protected|static|async|get) )*([\w$]+)(?:<.*>)?\([^()]*\)(?:: .*)? \{$)",
    re.M,
)


class Commit(NamedTuple):
    """`changed` is as `run_checks` takes it."""

    id: str
    parent: str
    changed: dict
    blobs: dict


class Replay(NamedTuple):
    """`names` maps what the old `caller` mentions, and the commit took away, to its kind."""

    commit: Commit
    caller: str
    names: dict


class Clone(Repository):
    """Reads source in bulk and keeps it, since most of it is the same from one commit to the next."""

    def __init__(self, root):
        super().__init__(root)
        self.kept = {}

    def load(self, blobs):
        if wanted := sorted(set(blobs) - self.kept.keys()):
            output = io.BytesIO(self.output("cat-file", "--batch", "--buffer", send="\n".join(wanted) + "\n"))
            for blob in wanted:
                size = output.readline().split()[-1]
                self.kept[blob] = output.read(int(size) + 1)[:-1] if size.isdigit() else None

    def blob(self, blob):
        self.load([blob])
        return self.kept[blob]

    def tree(self, commit):
        tree = super().tree(commit)
        self.load(entry.stamp for path, entry in tree.entries.items() if path.endswith((*SOURCES, "config.json")))
        return tree


class UnbuiltIndex(Index):
    """Only the id of a finding needs the built index, and building one for each commit would take most of the time."""

    def view(self, snapshot, progress=None):
        return super().view(Snapshot(snapshot.root, GitTree(None, {}, {}), snapshot.policy))


def is_source(path):
    return path.endswith(SOURCES) and not BUILT.search(path)


def history(repository, depth):
    """The commits that change source, among the newest, and without merges."""
    # Only exact renames are looked for, since a partial clone may lack the files that git would compare.
    options = ("--no-merges", "--min-parents=1", "--raw", "--no-abbrev", "-z", "-M100%", "--format=%x01%H %P")
    for entry in repository.run("log", f"--max-count={depth}", *options).split("\x01")[1:]:
        header, *rest = entry.split("\0")[:-1]
        fields, changed, blobs = iter(rest), {}, {}
        for row in fields:
            *_, old_blob, new_blob, status = row.split()
            old = next(fields)
            path = next(fields) if status.startswith("R") else old
            changed[path] = None if status == "A" else old
            if is_source(path):
                blobs[path] = (old_blob, new_blob)
        if blobs:
            yield Commit(*header.split(), changed, blobs)


def text_of(repository, blob):
    return (repository.blob(blob) or b"").decode(errors="replace").replace("\r\n", "\n")


def code_of(path, text):
    return (PYTHON_PROSE if path.endswith(".py") else SCRIPT_PROSE).sub('""', text)


def defined_in(path, code):
    pattern = PYTHON_DEFINITION if path.endswith(".py") else SCRIPT_DEFINITION
    return {found[found.lastindex]: "method" if found.lastindex == 3 else "top" for found in pattern.finditer(code)}


def own_names(path, code):
    nested = re.findall(r"\b(?:def|class|function|interface|type|const|let|var) ([\w$]+)\b(?! = require| *[,}])", code)
    return {*defined_in(path, code), *nested, *re.findall(r"^ +(\w+) = ", code, re.MULTILINE)}


def words_in(code):
    return set(re.findall(r"[\w$]+", code))


def replay_of(repository, commit):
    """A commit qualifies if a name that it stops defining is gone from all code, and another file had to drop it."""
    texts = {path: [text_of(repository, blob) for blob in pair] for path, pair in commit.blobs.items()}
    codes = {path: [code_of(path, text) for text in pair] for path, pair in texts.items()}
    defined = {path: defined_in(path, old) for path, (old, _) in codes.items()}
    kept = words_in(" ".join(new for _, new in codes.values()))
    # A name that its file still holds in a string is usually served by a deprecation hook.
    gone = {path: names.keys() - kept - words_in(texts[path][1]) for path, names in defined.items()}
    lost = {name: defined[path][name] for path, names in gone.items() for name in names}
    if not lost:
        return None
    callers = {path: words_in(old) & lost.keys() - own_names(path, old) for path, (old, new) in codes.items() if new}
    if not any(callers.values()):
        return None
    tree, unsure = repository.tree(commit.id), set().union(*callers.values())
    for path in tree.entries.keys() - codes.keys():
        text = text_of(repository, tree.entries[path].stamp) if is_source(path) else ""
        if any(name in text for name in unsure):
            unsure -= words_in(code_of(path, text))
    paths = [path for path in callers if callers[path] & unsure]
    if not paths:
        return None
    caller = min(paths, key=lambda path: hashlib.sha256(f"{commit.id}{path}".encode()).digest())
    return Replay(commit, caller, {name: lost[name] for name in sorted(callers[caller] & unsure)})


def replays_of(repository, commits):
    commits = [commit for commit in commits if len(commit.blobs) > 1]
    for start in range(0, len(commits), 50):
        batch = commits[start : start + 50]
        repository.load(blob for commit in batch for pair in commit.blobs.values() for blob in pair)
        yield from filter(None, (replay_of(repository, commit) for commit in batch))


def snapshots(repository, commit):
    return [Snapshot(repository.root, repository.tree(one), Policy()) for one in (commit.parent, commit.id)]


def count_alarms(repository, index, commits, totals, seconds):
    for commit in commits:
        old, new = snapshots(repository, commit)
        start = time.perf_counter()
        findings = run_checks(old, new, commit.changed, index).findings
        seconds.append(time.perf_counter() - start)
        totals.update({"commits": 1, "commits with alarms": bool(findings), "alarms": len(findings)})
        for finding in findings:
            print(f"  alarm {commit.id[:10]} {finding.path}:{finding.start_line} {finding.message}", flush=True)


def count_catches(repository, index, replays, totals):
    """A catch is a finding in the caller's file, on a line that mentions one of the lost names."""
    for commit, caller, names in replays:
        old, new = snapshots(repository, commit)
        new.tree.entries[caller] = old.tree.entries[caller]
        changed = {path: was for path, was in commit.changed.items() if path != caller}
        findings = [found for found in run_checks(old, new, changed, index).findings if found.path == caller]
        caught = any(words_in(found.before + found.quote + found.after) & names.keys() for found in findings)
        kind = "top-level" if "top" in names.values() else "method"
        totals.update({"replays": 1, "caught": caught, f"{kind} replays": 1, f"{kind} caught": caught})
        if not caught:
            print(f"  miss {commit.id[:10]} {caller} ({kind}) {' '.join(names)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100, help="how many of each clone's newest commits to check")
    parser.add_argument("--replays", type=int, default=15, help="how many of its newest removals to replay, at most")
    parser.add_argument("--depth", type=int, default=1500, help="how far back to look, in commits")
    options = parser.parse_args()
    overall, seconds = Counter(), []
    with clean_home() as home:
        for number, clone in enumerate(options.clones):
            totals, index = Counter(), UnbuiltIndex(clone.resolve(), Path(home, str(number)))
            with Clone(clone.resolve()) as repository:
                print(clone.name, repository.commit("HEAD")[:10], flush=True)
                commits = list(history(repository, options.depth))
                count_alarms(repository, index, commits[: options.commits], totals, seconds)
                count_catches(repository, index, islice(replays_of(repository, commits), options.replays), totals)
            index.close()
            print(" ", dict(totals), flush=True)
            overall.update(totals)
    print("all", dict(overall))
    if len(seconds) > 1:
        print(f"a commit: {median(seconds):.2f} s (median), {quantiles(seconds, n=20)[-1]:.2f} s (95th percentile)")


if __name__ == "__main__":
    main()
