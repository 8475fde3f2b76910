"""Lists the secrets and syntax errors that real commits would be told they add, and measures how much is masked.

    python -m bench.leaks CLONE... [--commits 150] [--breaks 40]

Each clone's newest commits, merges aside, are compared with their parents. The program cannot tell a true alarm from a
false one, so it prints the place of each, with any secret masked, to be read. Warnings count as alarms.

Masked lines are counted in all text files of the newest commit. For a break, a seeded line of source loses the bracket,
colon or semicolon that ends it. No compiler confirms the error, so the share caught is a lower bound.

The manual's figures are of full-stack-fastapi-template 68adb40d, umami c0ea3aef, miniflux 106cdd09, vaultwarden
46d71107, cryptomator e1d4d3e8, nowinandroid 357ec5ae, eShop 5624ad56, BookStack 6f1c54d0, maybe 77b54698 and fmt
60ccad51.
"""

import argparse
import random
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench.answers import versions
from bench.oracles.outline import git
from bench.table import print_table
from sidecar.index import Index, language_of
from sidecar.review.checks.leaks import added, secrets_before
from sidecar.review.checks.secret_files import secret_file_findings
from sidecar.review.checks.syntax import fault_in
from sidecar.review.scoping.changes import compare
from sidecar.workspace.git import Repository
from sidecar.workspace.secrets import is_masked
from sidecar.workspace.text import line_at, split_lines


def alarms(repository, commit, index):
    old, new = versions(repository, commit)
    comparison = compare(old, new, old.tree.differences(new.tree))
    for finding in secret_file_findings(old, new, comparison.unreadable):
        yield "Secrets", f"{finding.path}:{finding.start_line} a secret file"
    before = secrets_before(comparison.changes, old)
    for change in comparison.changes:
        if not change.new_text:
            continue
        path, text, shown = change.path, new.unmasked(change.path), change.new_text.split("\n")
        for secret in added(path, text, before) if text != change.new_text else ():
            line = line_at(text, secret.start)
            yield "Secrets", f"{path}:{line} {secret.rule}: {shown[line - 1].strip()[:140]}"
        if fault := fault_in(path, change.old_path and old.unmasked(change.old_path), text, index):
            yield "Syntax errors", f"{path}:{fault.line} {fault}: {shown[min(fault.line, len(shown)) - 1][:140]}"


def masked_lines(texts):
    lines = [line for text in texts.values() for line in split_lines(text)]
    return {"Lines": len(lines), "Masked": sum(map(is_masked, lines))}


def breaks(texts, size, index):
    places = [
        (path, number)
        for path, text in sorted(texts.items())
        if (language := language_of(path)) and language.code
        for number, line in enumerate(text.split("\n"))
        if line.endswith(tuple("{}():;")) and not line.lstrip().startswith(("/", "*", "#"))
    ]
    counts = Counter({"Breaks": 0, "Errors": 0, "Warnings": 0, "At the line": 0})
    for path, number in random.Random(0).sample(places, min(size, len(places))):
        lines = texts[path].split("\n")
        lines[number] = lines[number][:-1]
        fault = fault_in(path, texts[path], "\n".join(lines), index)
        counts["Breaks"] += 1
        if fault:
            counts["Errors" if fault.certain else "Warnings"] += 1
            counts["At the line"] += fault.line == number + 1
    return counts


def count(clone, options, index):
    counts = Counter({"Commits": 0, "With alarms": 0, "Secrets": 0, "Syntax errors": 0})
    newest = git(clone, "rev-list", "--no-merges", "--min-parents=1", f"--max-count={options.commits}", "HEAD").split()
    with Repository(clone) as repository:
        for commit in newest:
            found = list(alarms(repository, commit, index))
            counts.update({"Commits": 1, "With alarms": int(bool(found))})
            for kind, alarm in found:
                counts[kind] += 1
                print(clone.name, commit[:10], alarm, flush=True)
        head = versions(repository, newest[0])[1]
        texts = {path: text for path in head.paths if (text := head.text_or_none(path))}
    counts.update(masked_lines(texts))
    counts.update(breaks(texts, options.breaks, index))
    print(clone.name, newest[0][:8], dict(counts), flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", metavar="CLONE", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=150, help="how many of each clone's newest commits to take")
    parser.add_argument("--breaks", type=int, default=40, help="how many lines of each clone to break")
    options = parser.parse_args()
    results, total = {}, Counter()
    for clone in map(Path.resolve, options.clones):
        with tempfile.TemporaryDirectory() as cache, closing(Index(clone, Path(cache))) as index:
            results[clone.name] = count(clone, options, index)
        total.update(results[clone.name])
    print_table(results | {"all": total})


if __name__ == "__main__":
    main()
