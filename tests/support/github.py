"""GitHub Enterprise's API, as GitHub's OpenAPI description gives it, with the checks that it makes of lines."""

from tests.support.forge import INTEGER, STRING, TOKEN, Answer, Forge, shape

BODY = STRING | {"maxLength": 65_536}
SIDE = {"enum": ["LEFT", "RIGHT"]}
LINES = {"line": INTEGER, "side": SIDE, "start_line": INTEGER, "start_side": SIDE}


class GitHub(Forge):
    head_ref, git_user, bot = "refs/pull/7/head", "x-access-token", "github-actions[bot]"
    unauthorized = {"message": "Bad credentials"}  # noqa: RUF012
    forbidden = {"message": "Resource not accessible by integration"}  # noqa: RUF012
    not_found = {"message": "Not Found"}  # noqa: RUF012

    @property
    def url(self):
        return f"{self.home}/pull/7"

    @property
    def env(self):
        return {"GITHUB_API_URL": f"{self.site}/api/v3", "GITHUB_TOKEN": TOKEN}

    @property
    def reviews(self):
        return [post for post in self.posts if not post.path]

    def routes(self):
        pull = f"/api/v3/repos/{self.project}/pulls/7"
        return {
            ("GET", "/api/v3/user"): self._user,
            ("GET", pull): self._pull,
            ("GET", f"{pull}/files"): self._files,
            ("GET", f"{pull}/comments"): lambda call: self.page(call, list(map(self._shown, self.comments))),
            ("GET", f"{pull}/reviews"): lambda call: self.page(call, list(map(self._shown, self.reviews))),
            ("POST", f"{pull}/comments"): self._comment,
            ("POST", f"{pull}/reviews"): self._review,
            ("PUT", rf"{pull}/reviews/(\d+)"): self._update,
            ("POST", "/api/graphql"): self._threads,
        }

    def suggested_from(self, post, info):
        assert info == "suggestion"
        return post.first

    def _user(self, call):
        return Answer(403, self.forbidden) if self.me.endswith("[bot]") else Answer(200, _account(self.me))

    def _pull(self, call):
        base = {"ref": "main", "sha": self.base, "repo": {"full_name": self.project, "html_url": self.home}}
        head = {"ref": "voucher", "sha": self.head, "repo": None}
        words = {"title": self.title, "body": self.text or None}
        return Answer(200, {"number": 7, "html_url": self.url, "base": base, "head": head, **words})

    def _files(self, call):
        files = [
            {"filename": new}
            | ({"previous_filename": old} if old != new else {})
            | ({"patch": diff} if diff and not self.collapses else {})
            for old, new, diff in self.files()
        ]
        return self.page(call, files)

    def _review(self, call):
        comments = {"type": "array", "items": shape({"path": STRING, "body": BODY}, **LINES)}
        asked = {"body": BODY, "event": {"enum": ["COMMENT"]}, "commit_id": {"const": self.head}}
        review = self.body(call, shape(asked, comments=comments))
        for comment, place in [(each, self._place(each)) for each in review.get("comments", ())]:
            self.add(comment["body"], **place)
        return Answer(200, self._shown(self.add(review["body"])))

    def _comment(self, call):
        comment = self.body(call, shape({"path": STRING, "body": BODY, "commit_id": {"const": self.head}}, **LINES))
        return Answer(201, self._shown(self.add(comment["body"], **self._place(comment))))

    def _place(self, comment):
        path, last = comment["path"], comment["line"]
        first = comment.get("start_line", last)
        in_order = "start_line" not in comment or (first < last and comment.get("start_side") == "RIGHT")
        in_a_hunk = comment.get("side") == "RIGHT" and any(first in hunk and last in hunk for hunk in self.hunks(path))
        if not (in_order and in_a_hunk):
            self.refusals.append(f"not lines of one hunk: {comment}")
        if not (in_order and in_a_hunk) or (path, last) in self.rejected_lines:
            raise Answer(422, {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]})
        return {"path": path, "first": first, "line": last}

    def _update(self, call, id):
        post = self.posts[int(id) - 1]
        if post.author != self.me:
            return Answer(403, self.forbidden)
        post.body = self.body(call, shape({"body": BODY}))["body"]
        return Answer(200, self._shown(post))

    def _threads(self, call):
        named = {"owner": {"const": "acme"}, "name": {"const": "shop"}, "number": {"const": 7}}
        variables = shape(named, after={"type": ["string", "null"]})
        start = int(self.body(call, shape({"query": STRING, "variables": variables}))["variables"].get("after") or 0)
        end = start + self.page_size
        nodes = [{"isResolved": it.resolved, "comments": {"nodes": [{"id": f"N_{it.id}"}]}} for it in self.comments]
        threads = {"nodes": nodes[start:end], "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)}}
        return Answer(200, {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}})

    def _shown(self, post):
        place = {"path": post.path, "line": post.line} if post.path else {"state": "COMMENTED"}
        names = {"id": post.id, "node_id": f"N_{post.id}", "html_url": f"{self.url}#r{post.id}"}
        return {"user": _account(post.author), "body": post.body, **names, **place}


def _account(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
