"""Leaves a Report on a pull request, saying nothing that an earlier run has said."""

from collections.abc import Collection, Sequence
from pathlib import Path

from sidecar.errors import ForgeError, GitError
from sidecar.forge import writing
from sidecar.forge.forge import Comment, Forge, Patch, Pull, Thread, read_patch
from sidecar.report import Finding, Report, at_least
from sidecar.threads import in_thread
from sidecar.workspace.git import Repository
from sidecar.workspace.text import counted


async def post(root: Path, forge: Forge, pull: Pull, report: Report) -> str:
    """Posts the report, and returns a sentence on what was posted. Raises `ForgeError` or `GitError`."""
    folder = (await in_thread(Repository(root).run, "rev-parse", "--show-prefix")).removesuffix("\n")
    top = root.parents[folder.count("/") - 1] if folder else root
    report = _from_the_top(report, folder)
    patches, threads = await forge.patches(), await forge.threads()
    for path in patches.keys() & {finding.path for finding in report.findings}:
        if not patches[path].lines:
            patches[path] = await in_thread(_own_patch, top, pull, patches[path].old_path, path)
    # A run for the newer commit may have posted already, and its summary must stay.
    if (head := (await forge.pull()).head) != pull.head:
        moved = f"The head of {pull.name} moved from {pull.head[:10]} to {head[:10]} during the review."
        raise ForgeError(f"{moved} Review it again: files that are unchanged come from the cache.")
    earlier = _earlier(report.findings, threads)
    comments = {
        finding.id: comment
        for finding in report.findings
        if finding.id not in earlier
        and finding.path in patches
        and (comment := _comment(forge, finding, patches[finding.path]))
    }

    def summary(rejected: Collection[Comment]) -> str:
        placed = {*earlier, *(id for id, comment in comments.items() if comment not in rejected)}
        resolved = {id for id, thread in earlier.items() if thread.resolved}
        return writing.summary(report, pull.head, forge.link, placed, resolved)

    rejected = await forge.publish(list(comments.values()), summary)
    new = len(comments) - len(rejected)
    others = {
        "already there": sum(not thread.resolved for thread in earlier.values()),
        "resolved": sum(thread.resolved for thread in earlier.values()),
        "in the summary only": len(report.findings) - len(earlier) - len(comments),
        "moved to the summary, as the line was rejected": len(rejected),
    }
    told = [counted(new, "new comment"), *(f"{count} {words}" for words, count in others.items() if count)]
    return f"Posted to {pull.url}: {', '.join(told)}."


def _from_the_top(report: Report, folder: str) -> Report:
    """Puts the workspace's folder before each path, since a forge's paths start at the top of the repository."""

    def moved(finding: Finding) -> Finding:
        related = tuple(place.but(path=folder + place.path) for place in finding.related)
        return finding.but(path=folder + finding.path, related=related)

    skipped = tuple(file.but(path=folder + file.path) for file in report.skipped)
    return report.but(findings=tuple(map(moved, report.findings)), skipped=skipped)


def _own_patch(top: Path, pull: Pull, old_path: str, path: str) -> Patch:
    """A forge leaves out the diff of a large file, and of every file once a request is large. Git gives the same."""
    repository = Repository(top)
    options = ("--patch", "--unified=3", "--find-renames", "--diff-filter=d", "--no-ext-diff", "--no-textconv")
    try:
        base = repository.merge_base(pull.base, pull.head)
        diff = repository.output("diff-tree", *options, base, pull.head, "--", old_path, path)
    except GitError:
        return Patch(old_path, {})  # The summary still holds the finding.
    return read_patch(old_path, diff.decode(errors="replace"))


def _earlier(findings: Sequence[Finding], threads: Sequence[Thread]) -> dict[str, Thread]:
    """The thread of each finding that has one.

    A model may file one problem under another category or quote, which gives it another id. So a thread that no finding
    has claimed also answers for one on its line, unless that is graver.
    """
    ids = {finding.id for finding in findings}
    found = {id: thread for thread in threads if (id := writing.marked(thread)[0]) in ids}
    spare = [thread for thread in threads if writing.marked(thread)[0] not in ids]
    for finding in findings:
        for thread in spare if finding.id not in found else ():
            on_it = thread.path == finding.path and finding.start_line <= (thread.line or 0) <= finding.end_line
            if on_it and at_least(writing.marked(thread)[1], finding.severity):
                found[finding.id] = thread
                spare.remove(thread)
                break
    return found


def _comment(forge: Forge, finding: Finding, patch: Patch) -> Comment | None:
    """A comment lies within one hunk. A suggestion replaces its lines whole, so they must be just those reviewed."""
    lines = patch.lines
    shown = [number for number in range(finding.start_line, finding.end_line + 1) if number in lines]
    shown = [number for number in shown if lines[number].hunk == lines[shown[0]].hunk]
    if not shown:
        return None
    exact = "\n".join(lines[number].text for number in shown) == finding.before + finding.quote + finding.after
    body = writing.comment(finding, forge.link, forge.suggestion(len(shown)) if exact else None)
    return Comment(finding.path, shown[0], shown[-1], body, patch.old_path, lines[shown[-1]].old)
