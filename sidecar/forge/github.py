"""A pull request on GitHub, or on GitHub Enterprise."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from sidecar.errors import ForgeError
from sidecar.forge.api import Api
from sidecar.forge.comment_text import is_finding
from sidecar.forge.protocol import Comment, Commit, Patch, Pull, Summary, Thread, read_patch
from sidecar.request import Intent
from sidecar.workspace.text import counted

# Only GraphQL knows whether a thread is resolved.
_THREADS_QUERY = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { id } } }
} } } }"""


def _nested(key: str, *within: str | int, **options: Any) -> Any:
    """A field whose value lies at this path in the API's answer."""
    return Field(validation_alias=AliasPath(key, *within), **options)


class _Pull(BaseModel):
    html_url: str
    title: str
    body: str | None = None
    branch: str = _nested("head", "ref")
    head: Commit = _nested("head", "sha")
    base: Commit = _nested("base", "sha")
    project: str = _nested("base", "repo", "full_name")
    project_url: str = _nested("base", "repo", "html_url")


class _File(BaseModel):
    filename: str
    previous_filename: str | None = None
    patch: str = ""


class _User(BaseModel):
    login: str
    type: str = "User"


class _Post(BaseModel):
    """A review, or a comment on a line."""

    id: int
    node_id: str
    html_url: str
    user: _User | None
    body: str
    path: str = ""
    line: int | None = None
    in_reply_to_id: int | None = None


class _Threads(BaseModel):
    class Node(BaseModel):
        resolved: bool = _nested("isResolved")
        comment: str = _nested("comments", "nodes", 0, "id", default="")

    nodes: list[Node]
    more: bool = _nested("pageInfo", "hasNextPage")
    cursor: str | None = _nested("pageInfo", "endCursor")


class _ThreadsAnswer(BaseModel):
    threads: _Threads = _nested("data", "repository", "pullRequest", "reviewThreads")


class GitHub:
    """The `Forge` for one pull request on GitHub."""

    git_user = "x-access-token"

    def __init__(self, api: Api) -> None:
        self._api = api
        self._project, self._number = api.address.project, api.address.number
        self._login: str | None = None

    async def pull(self) -> Pull:
        self._pull = found = await self._api.call(_Pull, "GET", self._path)
        self._project = found.project  # It may have been renamed, and only a GET follows a redirect.
        intent = Intent(title=found.title, text=found.body or "", branch=found.branch)
        return Pull(f"#{self._number}", found.html_url, found.project_url, found.base, found.head, intent)

    async def patches(self) -> dict[str, Patch]:
        files = await self._api.pages(_File, f"{self._path}/files")
        return {file.filename: read_patch(file.previous_filename or file.filename, file.patch) for file in files}

    async def threads(self) -> list[Thread]:
        try:
            self._login = (await self._api.call(_User, "GET", "/user")).login
        except ForgeError as error:
            if error.status != 403:  # That is the answer to an app, such as Actions.
                raise
        posts = await self._api.pages(_Post, f"{self._path}/comments")
        ours = [post for post in posts if not post.in_reply_to_id and is_finding(post.body) and self._trusts(post)]
        resolved = await self._resolved_comments() if ours else set()
        return [Thread(post.body, post.html_url, post.path, post.line, post.node_id in resolved) for post in ours]

    async def publish(self, comments: Sequence[Comment], summary: Summary, mark: str) -> list[Comment]:
        """Posts the comments as one review, whose body is the summary unless an earlier run left one to update."""
        reviews = await self._api.pages(_Post, f"{self._path}/reviews")
        summaries = [review for review in reviews if review.body.startswith(mark) and self._is_own(review)]
        earlier = summaries[-1] if summaries else None
        rejected: list[Comment] = []
        if comments:
            if earlier:
                body = f"{counted(len(comments), 'new finding')}. [The summary]({earlier.html_url}) has all."
            else:
                body = summary(())
            try:
                await self._post_review(body, comments)
                if not earlier:
                    return []
            except ForgeError as error:
                if error.status != 422:
                    raise
                # One line fails the whole review, and GitHub does not say which.
                rejected = [comment for comment in comments if not await self._post_comment(comment)]
        if not (earlier and await self._update_review(earlier, summary(rejected))):
            await self._post_review(summary(rejected), ())
        return rejected

    def suggestion(self, lines: int) -> str:
        return "suggestion"

    def link(self, path: str, line: int) -> str:
        return f"{self._pull.project_url}/blob/{self._pull.head}/{quote(path)}#L{line}"

    @property
    def _path(self) -> str:
        return f"/repos/{self._project}/pulls/{self._number}"

    def _is_own(self, post: _Post) -> bool:
        """An app cannot ask for its own name, so any bot's post may be its own."""
        return bool(post.user and (post.user.login == self._login if self._login else post.user.type == "Bot"))

    def _trusts(self, post: _Post) -> bool:
        return bool(post.user and (post.user.login == self._login or post.user.type == "Bot"))

    async def _resolved_comments(self) -> set[str]:
        """The ids of the comments that begin resolved threads. If this fails, the summary only lists them as open."""
        owner, _, name = self._project.partition("/")
        url = self._api.address.api.removesuffix("/v3") + "/graphql"
        resolved, variables = set[str](), {"owner": owner, "name": name, "number": self._number, "after": None}
        with suppress(ForgeError):
            while True:
                page = (
                    await self._api.call(_ThreadsAnswer, "POST", url, query=_THREADS_QUERY, variables=variables)
                ).threads
                resolved |= {node.comment for node in page.nodes if node.resolved}
                if not page.more or page.cursor == variables["after"]:
                    break
                variables["after"] = page.cursor
        return resolved

    async def _post_review(self, body: str, comments: Sequence[Comment]) -> None:
        review = {"commit_id": self._pull.head, "event": "COMMENT", "comments": list(map(_comment_fields, comments))}
        await self._api.call(_Post, "POST", f"{self._path}/reviews", body=body, **review)

    async def _post_comment(self, comment: Comment) -> bool:
        body = _comment_fields(comment) | {"commit_id": self._pull.head}
        return await self._api.accepts("POST", f"{self._path}/comments", body, refusals=(422,))

    async def _update_review(self, review: _Post, body: str) -> bool:
        """Replaces a review's text, and says whether it could. It cannot if the review was another bot's."""
        path = f"{self._path}/reviews/{review.id}"
        return review.body == body or await self._api.accepts("PUT", path, {"body": body}, refusals=(403, 404))


def _comment_fields(comment: Comment) -> dict[str, object]:
    start = {"start_line": comment.first, "start_side": "RIGHT"} if comment.first < comment.last else {}
    return {"path": comment.path, "line": comment.last, "side": "RIGHT", "body": comment.body, **start}
