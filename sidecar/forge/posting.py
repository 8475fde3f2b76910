"""Leaves a Report on a pull request, saying nothing that an earlier run has said."""

from collections.abc import Collection, Sequence
from pathlib import Path

from sidecar.errors import ForgeError, GitError
from sidecar.forge import comment_text
from sidecar.forge.comment_text import mark_of
from sidecar.forge.protocol import Comment, Forge, Patch, Pull, Thread, read_patch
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
            patches[path] = await in_thread(_patch_from_git, top, pull, patches[path].old_path, path)
    # A run for the newer commit may have posted already, and its summary must stay.
    if (head := (await forge.pull()).head) != pull.head:
        moved = f"The head of {pull.name} moved from {pull.head[:10]} to {head[:10]} during the review."
        raise ForgeError(f"{moved} Review it again: files that are unchanged come from the cache.")
    earlier = _earlier_threads(report.findings, threads)
    comments = {
        finding.id: comment
        for finding in report.findings
        if finding.id not in earlier
        and finding.path in patches
        and (comment := _comment_for(forge, finding, patches[finding.path]))
    }

    def summary(rejected: Collection[Comment]) -> str:
        placed = {*earlier, *(finding_id for finding_id, comment in comments.items() if comment not in rejected)}
        resolved = {finding_id for finding_id, thread in earlier.items() if thread.resolved}
        return comment_text.summary(report, pull.head, forge.link, placed, resolved, folder)

    rejected = await forge.publish(list(comments.values()), summary, comment_text.summary_mark(folder))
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


def _patch_from_git(top: Path, pull: Pull, old_path: str, path: str) -> Patch:
    """Makes a diff that the forge left out, as it does for a large file and for every file of a large pull request."""
    repository = Repository(top)
    options = ("--patch", "--unified=3", "--find-renames", "--diff-filter=d", "--no-ext-diff", "--no-textconv")
    try:
        base = repository.merge_base(pull.base, pull.head)
        diff = repository.output("diff-tree", *options, base, pull.head, "--", old_path, path)
    except GitError:
        return Patch(old_path, {})  # The summary still holds the finding.
    return read_patch(old_path, diff.decode(errors="replace"))


def _earlier_threads(findings: Sequence[Finding], threads: Sequence[Thread]) -> dict[str, Thread]:
    """The thread of each finding that has one.

    A model may file one problem under another category or quote, which gives it another id. So a thread that no finding
    has claimed also answers for one on its line, unless that is graver.
    """
    ids = {finding.id for finding in findings}
    found = {mark_of(thread).finding_id: thread for thread in threads if mark_of(thread).finding_id in ids}
    unclaimed = [thread for thread in threads if mark_of(thread).finding_id not in ids]
    for finding in findings:
        if finding.id in found:
            continue
        if thread := next((thread for thread in unclaimed if _covers(thread, finding)), None):
            found[finding.id] = thread
            unclaimed.remove(thread)
    return found


def _covers(thread: Thread, finding: Finding) -> bool:
    is_on_its_lines = thread.path == finding.path and finding.start_line <= (thread.line or 0) <= finding.end_line
    return is_on_its_lines and at_least(mark_of(thread).severity, finding.severity)


def _comment_for(forge: Forge, finding: Finding, patch: Patch) -> Comment | None:
    """The comment on the finding's lines in the first hunk that shows any, or None if the diff shows none."""
    lines = patch.lines
    shown = [number for number in range(finding.start_line, finding.end_line + 1) if number in lines]
    shown = [number for number in shown if lines[number].hunk == lines[shown[0]].hunk]
    if not shown:
        return None
    # A suggestion replaces its lines whole, so they must be just those that were reviewed.
    exact = "\n".join(lines[number].text for number in shown) == finding.before + finding.quote + finding.after
    body = comment_text.comment(finding, forge.link, forge.suggestion(len(shown)) if exact else None)
    return Comment(finding.path, shown[0], shown[-1], body, patch.old_path, lines[shown[-1]].old)
