"""A forge on loopback: a git server with one pull request, and what the two APIs have in common.

A request that the API's description does not allow lands in `refusals`, which the fixture wants empty.
"""

import base64
import gzip
import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jsonschema
from markdown_it import MarkdownIt

from tests.support.files import Project

TOKEN = "token-of-the-reviewer"
STRING, INTEGER = {"type": "string", "minLength": 1}, {"type": "integer", "minimum": 1}


def shape(required, **optional):
    return {"type": "object", "properties": required | optional, "required": [*required], "additionalProperties": False}


@dataclass
class Answer(Exception):
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: object
    data: bytes


@dataclass
class Post:
    """A comment on lines, or with no `path` a summary. `line` is None once its code has changed."""

    id: int
    author: str
    body: str
    path: str | None = None
    first: int | None = None
    line: int | None = None
    resolved: bool = False


class Forge:
    """`upstream` is the project, and `fork` the contributor's clone. `push` makes the fork's commits request 7."""

    project = "acme/shop"

    def __init__(self, folder):
        self.upstream, self.fork = Project(folder / "upstream"), Project(folder / "fork")
        self.title, self.text = "Skip the voucher", "The first price is a voucher."
        self.me, self.private, self.may_write, self.page_size = "reviewer", False, True, 100
        self.calls, self.refusals, self.posts, self.faults, self.rejected_lines = [], [], [], [], set()
        self.collapses = False  # If so, it lists each file without its diff, as it does a large one.
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.site = f"http://127.0.0.1:{self._server.server_port}"
        self.home = f"{self.site}/{self.project}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def start(self, files):
        self.base = self.upstream.commit(files)
        self.fork.git("clone", "-q", str(self.upstream.root), ".")

    def push(self, files=""):
        self.head = self.fork.commit(files)
        self.fork.git("push", "-q", "--force", "origin", f"HEAD:{self.head_ref}")

    def clone(self, project, *options):
        project.git("clone", "-q", *options, f"{self.home}.git", ".")

    def fail(self, method, ending, answer, times=1):
        """The next calls whose path ends so get this answer."""
        self.faults += [(method, ending, answer)] * times

    def add(self, body, author=None, **place):
        self.posts.append(Post(len(self.posts) + 1, author or self.me, body, **place))
        return self.posts[-1]

    @property
    def comments(self):
        return [post for post in self.posts if post.path]

    @property
    def summary(self):
        [body] = [post.body for post in self.posts if "## Sidecar's review" in post.body and post.author == self.me]
        return body

    @property
    def writes(self):
        return [call for call in self.calls if call.method != "GET" and not call.path.endswith(("pack", "graphql"))]

    def files(self):
        """The old path, the new path and the hunks of each changed file, as git gives them."""
        commits = f"{self.base}...{self.head}"
        names = iter(self._git("diff", "-z", "--name-status", "-M", commits).decode().split("\0")[:-1])
        for status in names:
            old = next(names)
            new = next(names) if status.startswith("R") else old
            diff = self._git("diff", "-M", commits, "--", old, new).decode(errors="replace")
            yield old, new, "".join(diff.partition("\n@@")[1:]).lstrip("\n")

    def hunks(self, path):
        """For each hunk of a file, the old number of each new line, or None for one that was added."""
        found = []
        for row in next((diff for _, new, diff in self.files() if new == path), "").split("\n"):
            if row.startswith("@@"):
                old, new = (abs(int(side.split(",")[0])) for side in row.split()[1:3])
                found.append({})
            elif row.startswith("-"):
                old += 1
            elif row.startswith(("+", " ")):
                found[-1][new] = old if row[0] == " " else None
                old, new = old + (row[0] == " "), new + 1
        return found

    def applied(self, post):
        """The file after a click on a comment's suggestion."""
        [fence] = [token for token in MarkdownIt().parse(post.body) if token.info.startswith("suggestion")]
        lines = self.fork.read(post.path).splitlines(keepends=True)
        return "".join([*lines[: self.suggested_from(post, fence.info) - 1], fence.content, *lines[post.line :]])

    def body(self, call, schema):
        try:
            assert call.headers["Content-Type"] == "application/json"
            jsonschema.validate(body := json.loads(call.data), schema)
        except (AssertionError, ValueError, jsonschema.ValidationError) as error:
            self.refuse(call, error)
        return body

    def refuse(self, call, why):
        self.refusals.append(f"{call.method} {call.path}: {why}")
        raise Answer(400, {"message": str(why)})

    def page(self, call, items):
        if not call.query.keys() <= {"page", "per_page"} or int(call.query.get("per_page", 20)) > 100:
            self.refuse(call, call.query)
        size, number = min(self.page_size, int(call.query.get("per_page", 20))), int(call.query.get("page", 1))
        more = {"Link": f'<{self.site}{call.path}?page={number + 1}>; rel="next"'} if number * size < len(items) else {}
        return Answer(200, items[(number - 1) * size : number * size], more)

    def answer(self, call):
        self.calls.append(call)
        for fault in self.faults:
            if fault[0] == call.method and call.path.endswith(fault[1]):
                self.faults.remove(fault)
                return fault[2]
        if call.path.startswith(f"/{self.project}.git/"):
            return self._serve_git(call)
        token = call.headers["Authorization"]
        if token != f"Bearer {TOKEN}" and (token or call.method != "GET"):
            return Answer(401, self.unauthorized)
        if self.private and not token:
            return Answer(404, self.not_found)
        if call.method != "GET" and not self.may_write and not call.path.endswith("graphql"):
            return Answer(403, self.forbidden)
        for (method, pattern), handle in self.routes().items():
            if method == call.method and (found := re.fullmatch(pattern, call.path)):
                return handle(call, *found.groups())
        return Answer(404, self.not_found) if call.method == "GET" else self.refuse(call, "no such route")

    def _serve_git(self, call):
        login = base64.b64encode(f"{self.git_user}:{TOKEN}".encode()).decode()
        if self.private and call.headers.get_all("Authorization") != [f"Basic {login}"]:
            return Answer(401, b"", {"WWW-Authenticate": 'Basic realm="forge"'})
        listing = call.path.endswith("/info/refs")
        data = gzip.decompress(call.data) if call.headers["Content-Encoding"] == "gzip" else call.data
        options = ["--stateless-rpc", *["--advertise-refs"] * listing]
        sent = self._git("upload-pack", *options, ".", data=data, GIT_PROTOCOL="version=2")
        kind = "advertisement" if listing else "result"
        return Answer(200, sent, {"Content-Type": f"application/x-git-upload-pack-{kind}"})

    def _git(self, *arguments, data=b"", **env):
        where = {"cwd": self.upstream.root, "env": os.environ | env}
        return subprocess.run(["git", *arguments], input=data, capture_output=True, **where).stdout


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, data = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        try:
            answer = self.server.forge.answer(
                Call(self.command, url.path, dict(parse_qsl(url.query)), self.headers, data)
            )
        except Answer as refusal:
            answer = refusal
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(data)} | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
