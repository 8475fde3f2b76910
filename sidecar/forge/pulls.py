"""The review of a pull request from start to end."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from sidecar.errors import ForgeError, GitError, SidecarError, UsageError
from sidecar.forge.address import PullAddress, locate
from sidecar.forge.api import Api
from sidecar.forge.fetching import fetch
from sidecar.forge.github import GitHub
from sidecar.forge.gitlab import GitLab
from sidecar.forge.posting import post
from sidecar.forge.protocol import Forge, Pull
from sidecar.report import PullRequest, Report
from sidecar.request import Request
from sidecar.threads import in_thread

# It shows the user a few words on what is being done.
Tell = Callable[[str], None]


class _OpenPull(NamedTuple):
    address: PullAddress
    forge: Forge
    pull: Pull


async def review_pull(
    root: Path, request: Request, review: Callable[[Request], Awaitable[Report]], tell: Tell, posting: asyncio.Lock
) -> Report:
    """Fetches a pull request, reviews it and, if asked, posts the review.

    It raises if the pull request cannot be read. A review that could not be posted is still returned, as partial.
    Reviews take turns at `posting`, so that each sees what the one before it has said.
    """
    async with _opened(root, request, tell) as (address, forge, pull):
        try:
            tell(f"fetching {pull.name}")
            await fetch(root, address, pull, forge.git_user)
            report = await review(_request_for_commits(request, pull))
        except SidecarError as error:
            if not request.post:
                raise
            report = Report(summary=str(error), status="failed", stop_reason=error.stop_reason)
        outcome = PullRequest(url=pull.url, head=pull.head)
        if not request.post:
            return report.but(pull_request=outcome)
        try:
            tell(f"posting to {pull.name}")
            async with posting:
                words = await post(root, forge, pull, _without_local_paths(report, root))
            outcome = outcome.but(posted=True)
        except (ForgeError, GitError) as error:
            words = f"Posting to {pull.url} failed. {error}"
            report = report.but(status="partial", stop_reason="not_posted") if report.status == "completed" else report
        return report.but(summary=f"{report.summary}\n\n{words}", pull_request=outcome)


async def as_commits(root: Path, request: Request) -> Request:
    """Fetches a pull request, and returns a request for the same review that names only its commits."""
    async with _opened(root, request, lambda _: None) as (address, forge, pull):
        await fetch(root, address, pull, forge.git_user)
        return _request_for_commits(request, pull)


@asynccontextmanager
async def _opened(root: Path, request: Request, tell: Tell) -> AsyncIterator[_OpenPull]:
    """Finds the pull request and reads it from its forge, whose client stays open within the block."""
    assert request.pull_request is not None
    address = await in_thread(locate, root, request.pull_request)
    if request.post and not address.token:
        raise UsageError(f"To post, {address.how_to_log_in}.", "post")
    async with aclosing(Api(address, tell)) as api:
        forge = GitHub(api) if address.kind == "GitHub" else GitLab(api)
        try:
            pull = await forge.pull()
        except ForgeError as error:
            if error.status != 404:
                raise
            absent = f"{address.project} has no pull request {address.number}, or it is not yours to see."
            raise UsageError(f"{absent} {error}", "pullRequest") from error
        yield _OpenPull(address, forge, pull)


def _request_for_commits(request: Request, pull: Pull) -> Request:
    commits = {"scope": "branch", "ref": pull.base, "head": pull.head}
    return request.but(**commits, intent=pull.intent, pull_request=None, post=False)


def _without_local_paths(report: Report, root: Path) -> Report:
    """An error may name a file of the machine that reviews, which is nobody else's business."""
    return report.but(summary=report.summary.replace(f"{root}{os.sep}", "").replace(f"{Path.home()}{os.sep}", "~/"))
