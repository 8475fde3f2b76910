"""Measures what a second review sends, as a share of the first, after one function has been edited.

    python -m bench.second_review CLONE@COMMIT...

Each commit is laid over its parent as an uncommitted change, and reviewed. Then each function that it touches gets one
more line, in turn, and the change is reviewed again. The model is a scripted API on loopback that reports nothing, so
the input is the whole first request of each finder. This costs nothing, and says nothing about answers.
"""

import argparse
import asyncio
import os
import tempfile
from pathlib import Path
from statistics import median
from unittest import mock

from bench.answers import Sandpit, files_of, spread, versions
from sidecar import Engine, Request
from sidecar.index.catalog import language_of
from sidecar.index.facts.parse import parse
from sidecar.review.scoping.changes import compare
from sidecar.workspace.diff import hunks
from sidecar.workspace.git import Repository
from sidecar.workspace.text import split_lines
from tests.support.api import ScriptedApi, reviewer

HIGH = 1 / 5


def edits(changes):
    """For each function that a change touches, its name, its path, and the file with a comment added inside it."""
    for change in changes:
        lines = split_lines(change.new_text or "")
        touched = {line for hunk in hunks(split_lines(change.old_text), lines) for line in hunk.new}
        language = language_of(change.path)
        for definition in parse(language.name, change.new_text or "").definitions if language else []:
            first, last = definition.start_line, definition.end_line
            if definition.kind in ("function", "method") and first < last and touched & {*range(first, last + 1)}:
                comment = "    # edited" if change.path.endswith((".py", ".rb")) else "    // edited"
                edited = [*lines[: last - 1], comment, *lines[last - 1 :]]
                yield definition.qualified_name, change.path, "\n".join(edited) + "\n"


async def measure(clone, ref, sandpit, api, limit):
    """The number of changed files, the characters that the first review sent, and each second review's share."""
    with Repository(clone) as repository:
        old, new = versions(repository, ref)
        changes = compare(old, new, old.tree.differences(new.tree)).changes
        sandpit.change(files_of(old), files_of(new))

    async def sent():
        api.requests.clear()
        report = await engine.run(Request(agent="review"))
        assert report.status == "completed", report.summary
        return sum(len(request.everything) for request in api.requests)

    async with Engine(sandpit.root) as engine:
        first, shares = await sent(), {}
        assert not await sent(), "a review of the same change called the model"
        for name, path, text in spread(list(edits(changes)), limit):
            engine.buffers[path] = text
            shares[f"{path}: {name}"] = await sent() / first
            del engine.buffers[path]
    return len(changes), first, shares


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commits", metavar="CLONE@COMMIT", nargs="+")
    parser.add_argument("--limit", type=int, help="edit at most this many functions of a commit, evenly spread")
    options = parser.parse_args(arguments)
    api = ScriptedApi()
    api.script(reviewer())
    print("| Commit | Files | First review, characters | Edits | Over a fifth | Median | Worst | Worst edit |")
    print("|---" * 8 + "|")
    every = []
    for name in options.commits:
        clone, _, ref = name.rpartition("@")
        with tempfile.TemporaryDirectory() as scratch:
            sandpit = Sandpit(Path(scratch), api.env)
            with mock.patch.dict(os.environ, sandpit.env, clear=True):
                files, first, shares = asyncio.run(measure(Path(clone).resolve(), ref, sandpit, api, options.limit))
        every += shares.values()
        worst = max(shares, key=shares.get)
        over = sum(share > HIGH for share in shares.values())
        figures = f"{median(shares.values()):.1%} | {shares[worst]:.1%} | {worst}"
        print(f"| {ref} | {files} | {first:,} | {len(shares)} | {over} | {figures} |", flush=True)
    over = sum(share > HIGH for share in every)
    print(f"| All | | | {len(every)} | {over} | {median(every):.1%} | {max(every):.1%} | |")
    api.close()


if __name__ == "__main__":
    main()
