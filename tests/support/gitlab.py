"""GitLab's API, as its reference for merge requests, discussions and notes gives it."""

import re
import zlib

from tests.support.forge import INTEGER, STRING, TOKEN, Answer, Forge, shape

BODY = STRING | {"maxLength": 1_000_000}


class GitLab(Forge):
    """For its first `preparing` answers, the merge request has no diff yet."""

    project, preparing = "acme/web/shop", 0
    head_ref, git_user, bot = "refs/merge-requests/7/head", "oauth2", "project_42_bot_5f3a"
    unauthorized = {"message": "401 Unauthorized"}  # noqa: RUF012
    forbidden = {"error": "insufficient_scope", "scope": "api"}  # noqa: RUF012
    not_found = {"message": "404 Not found"}  # noqa: RUF012

    @property
    def url(self):
        return f"{self.home}/-/merge_requests/7"

    @property
    def env(self):
        return {"CI_API_V4_URL": f"{self.site}/api/v4", "GITLAB_TOKEN": TOKEN}

    def routes(self):
        merge = "/api/v4/projects/(?:42|acme%2Fweb%2Fshop)/merge_requests/7"
        return {
            ("GET", "/api/v4/user"): lambda call: Answer(200, _account(self.me)),
            ("GET", merge): self._merge,
            ("GET", f"{merge}/diffs"): self._diffs,
            ("GET", f"{merge}/discussions"): lambda call: self.page(call, list(map(self._discussion, self.posts))),
            ("POST", f"{merge}/discussions"): self._discuss,
            ("POST", f"{merge}/notes"): lambda call: Answer(201, self._note(self.add(self._text(call)["body"]))),
            ("PUT", rf"{merge}/notes/(\d+)"): self._update,
        }

    def suggested_from(self, post, info):
        return post.line - int(re.fullmatch(r"suggestion:-(\d+)\+0", info)[1])

    @property
    def _refs(self):
        base = self.upstream.git("merge-base", self.base, self.head)
        return {"base_sha": base, "start_sha": self.base, "head_sha": self.head}

    def _merge(self, call):
        self.preparing -= 1
        words = {"title": self.title, "description": self.text or None, "source_branch": "voucher"}
        commits = {"sha": self.head, "diff_refs": self._refs if self.preparing < 0 else None}
        return Answer(200, {"iid": 7, "project_id": 42, "web_url": self.url, **words, **commits})

    def _diffs(self, call):
        if int(call.query.get("per_page", 20)) > 30:  # So it was before GitLab 18.0.
            return Answer(500, {"message": "500 Internal Server Error"})
        files = [
            {"old_path": old, "new_path": new, "diff": "" if self.collapses else diff, "collapsed": self.collapses}
            for old, new, diff in self.files()
        ]
        return self.page(call, files)

    def _discuss(self, call):
        fixed = {name: {"const": value} for name, value in (self._refs | {"position_type": "text"}).items()}
        position = shape(fixed | {"old_path": STRING, "new_path": STRING, "new_line": INTEGER}, old_line=INTEGER)
        asked = self._text(call, position=position)
        at = asked["position"]
        path, line = at["new_path"], at["new_line"]
        in_the_diff = any((line, at.get("old_line")) in hunk.items() for hunk in self.hunks(path))
        if not in_the_diff or (at["old_path"], path) not in [file[:2] for file in self.files()]:
            self.refuse(call, f"not a line of the diff: {at}")
        if (path, line) in self.rejected_lines:
            return Answer(400, {"message": '400 Bad request - Note {:line_code=>["must be a valid line code"]}'})
        return Answer(201, self._discussion(self.add(asked["body"], path=path, first=line, line=line)))

    def _update(self, call, id):
        post = self.posts[int(id) - 1]
        if post.author != self.me:
            return Answer(403, {"message": "403 Forbidden"})
        post.body = self._text(call)["body"]
        return Answer(200, self._note(post))

    def _text(self, call, **more):
        asked = self.body(call, shape({"body": BODY, **more}))
        if action := re.search(r"^/[a-z_]+( .*)?$", asked["body"].replace("\r", ""), re.MULTILINE | re.IGNORECASE):
            self.refuse(call, f"the quick action {action[0]} would run")
        return asked

    def _discussion(self, post):
        return {"id": f"{post.id:040x}", "individual_note": not post.path, "notes": [self._note(post)]}

    def _note(self, post):
        position = {"new_path": post.path, "new_line": post.line, "head_sha": self.head}
        thread = {"type": "DiffNote", "position": position, "resolved": post.resolved} if post.path else {"type": None}
        return {"id": post.id, "body": post.body, "author": _account(post.author), "system": False, **thread}


def _account(name):
    return {"id": zlib.crc32(name.encode()), "username": name}
