"""A merge request on GitLab."""

import asyncio
from collections.abc import Sequence
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from sidecar.errors import ForgeError
from sidecar.forge.api import Api
from sidecar.forge.comment_text import is_finding
from sidecar.forge.protocol import Comment, Commit, Patch, Pull, Summary, Thread, read_patch
from sidecar.request import Intent

DIFF_SECONDS = 1.0
_DIFF_ATTEMPTS = 10
# This is GitLab's default. Before 18.0 it answers 500 when it is asked for more than 30.
_DIFFS_A_PAGE = 20


class _Refs(BaseModel):
    base_sha: Commit | None = None
    start_sha: Commit | None = None
    head_sha: Commit | None = None


class _MergeRequest(BaseModel):
    web_url: str
    title: str
    description: str | None = None
    source_branch: str
    project_id: int
    sha: Commit | None = None
    diff_refs: _Refs | None = None


class _Diff(BaseModel):
    old_path: str
    new_path: str
    diff: str


class _User(BaseModel):
    id: int
    username: str


class _Note(BaseModel):
    id: int
    body: str
    author: _User
    resolved: bool | None = None
    path: str | None = Field(default=None, validation_alias=AliasPath("position", "new_path"))
    line: int | None = Field(default=None, validation_alias=AliasPath("position", "new_line"))
    head: str | None = Field(default=None, validation_alias=AliasPath("position", "head_sha"))


class _Discussion(BaseModel):
    notes: list[_Note]


class GitLab:
    """The `Forge` for one merge request on GitLab."""

    git_user = "oauth2"

    def __init__(self, api: Api) -> None:
        self._api = api
        self._project, self._number = quote(api.address.project, safe=""), api.address.number
        self._own_notes: list[_Note] = []

    async def pull(self) -> Pull:
        """Waits for the diff, which GitLab works out a moment after a push, just when a pipeline starts."""
        for _ in range(_DIFF_ATTEMPTS):
            found = await self._api.call(_MergeRequest, "GET", self._path)
            self._project, self._refs = str(found.project_id), found.diff_refs or _Refs()
            base, head = self._refs.base_sha, self._refs.head_sha
            if base and head and found.sha in (head, None):
                intent = Intent(title=found.title, text=found.description or "", branch=found.source_branch)
                project = found.web_url.rpartition("/merge_requests/")[0].removesuffix("/-")
                self._pull = Pull(f"!{self._number}", found.web_url, project, base, head, intent)
                return self._pull
            await asyncio.sleep(DIFF_SECONDS)
        raise ForgeError(f"GitLab has no diff for {found.web_url} yet. If it has commits, try again in a moment.")

    async def patches(self) -> dict[str, Patch]:
        diffs = await self._api.pages(_Diff, f"{self._path}/diffs", _DIFFS_A_PAGE)
        return {file.new_path: read_patch(file.old_path, file.diff) for file in diffs}

    async def threads(self) -> list[Thread]:
        me = await self._api.call(_User, "GET", "/user")
        discussions = await self._api.pages(_Discussion, f"{self._path}/discussions")
        notes = [discussion.notes[0] for discussion in discussions if discussion.notes]
        self._own_notes = [note for note in notes if note.author.id == me.id]
        # Each access token of a project is a user of its own, so a new token meets the threads of the old one.
        bots = f"project_{self._project}_bot"
        trusted = [note for note in notes if note.author.id == me.id or note.author.username.startswith(bots)]
        return [self._as_thread(note) for note in trusted if is_finding(note.body)]

    async def publish(self, comments: Sequence[Comment], summary: Summary, mark: str) -> list[Comment]:
        """No drafts are used: to publish ours would also publish those that the user is still writing."""
        rejected = [comment for comment in comments if not await self._post_comment(comment)]
        body = summary(rejected)
        earlier = next((note for note in self._own_notes if note.body.startswith(mark)), None)
        if not earlier:
            await self._api.call(_Note, "POST", f"{self._path}/notes", body=body)
        elif earlier.body != body:
            await self._api.call(_Note, "PUT", f"{self._path}/notes/{earlier.id}", body=body)
        return rejected

    def suggestion(self, lines: int) -> str:
        return f"suggestion:-{lines - 1}+0"

    def link(self, path: str, line: int) -> str:
        return f"{self._pull.project}/-/blob/{self._pull.head}/{quote(path)}#L{line}"

    @property
    def _path(self) -> str:
        return f"/projects/{self._project}/merge_requests/{self._number}"

    def _as_thread(self, note: _Note) -> Thread:
        """A note that GitLab could not carry over to the latest commit has no line any more."""
        line = note.line if note.head == self._pull.head else None
        return Thread(note.body, f"{self._pull.url}#note_{note.id}", note.path or "", line, bool(note.resolved))

    async def _post_comment(self, comment: Comment) -> bool:
        position = {"position_type": "text", "old_path": comment.old_path, "new_path": comment.path}
        lines = {"new_line": comment.last} | ({"old_line": comment.old_last} if comment.old_last else {})
        body = {"body": comment.body, "position": self._refs.model_dump() | position | lines}
        return await self._api.accepts("POST", f"{self._path}/discussions", body, refusals=(400, 422))
