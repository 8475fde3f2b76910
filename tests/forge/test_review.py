"""Reviewing a pull request, and what is left on it, on both forges."""

import asyncio
import time
from contextlib import closing

import pytest

from sidecar import Request
from tests.support.api import Failure, reviewer
from tests.support.cli import run
from tests.support.forge import TOKEN, Answer
from tests.support.proofs import REPRODUCTION, needs_sandbox, proving
from tests.support.proxy import Proxy
from tests.support.pulls import CHANGE, on_github, on_gitlab
from tests.support.review import finders

LOOP = "for price in prices[1:]:\n        result += price"


@pytest.fixture
def claims(forge, api):
    """On two changed lines, on an unchanged line below them, and in another hunk."""
    loop, result, strip = forge.fork.marks[:3]
    claims = [
        loop.finding(title="Subtracts each price", message="The total is negative.", replacement=LOOP),
        result.finding(title="Is not rounded", message="Cents get lost.", severity="info", category="convention"),
        strip.finding(title="Keeps trailing space", severity="warning", replacement="name.strip()"),
    ]
    api.script(reviewer(*claims))
    return claims


def post(*options):
    return run("review", "--pr", "7", "--post", "--format", "json", *options)


def state_of(project):
    commands = [("for-each-ref",), ("status", "--porcelain", "-b"), ("config", "--local", "-l"), ("reflog", "--all")]
    return [project.git(*command) for command in commands], project.read("cart.py")


def test_a_forks_request_is_reviewed_and_nothing_is_touched_or_posted(forge, project, api, claims):
    project.write("#- cart.py\nUNSAVED_WORK = 1\n")
    before = state_of(project)
    ran = run("review", "--pr", "7", "--format", "json")
    assert (ran.status, len(ran.json["findings"])) == (1, 3)
    assert ran.json["pullRequest"] == {"url": forge.url, "head": forge.head, "posted": False}
    assert (state_of(project), forge.writes) == (before, [])
    [brief] = [request.brief for request in finders(api)]
    assert all(words in brief for words in (forge.title, forge.text, "voucher", "result -= price"))
    assert "UNSAVED_WORK" not in brief


@on_github
def test_its_findings_wait_for_the_checkout_and_leave_this_branchs_alone(forge, project, api, claims):
    def titles():
        return {finding["title"] for finding in run("findings", "--format", "json").json["findings"]}

    first, *_ = run("review", "--pr", "7", "--format", "json").json["findings"]
    own = {"start_line": 2, "end_line": 2, "quote": "result = 0", "title": "Mine"}
    api.script(reviewer(forge.fork.marks[0].finding(**own)))
    run("review", "cart.py")
    api.script(reviewer(*claims))
    run("review", "--pr", "7")
    assert (titles(), run("dismiss", first["id"]).status) == ({"Mine"}, 0)
    project.git("checkout", "-q", forge.head)
    assert titles() - {"Mine"} == {claim["title"] for claim in claims} - {first["title"]}


def test_what_the_base_gained_since_is_no_part_of_the_request(forge, api, claims):
    forge.base = forge.upstream.commit("#- later.py\nLATER = 1\n")
    assert len(post().json["findings"]) == len(forge.comments) == 3
    assert "later.py" not in finders(api)[0].brief


def test_a_review_is_comments_on_lines_with_suggestions_and_one_summary(forge, claims):
    ran = post()
    assert (ran.status, ran.json["pullRequest"]["posted"]) == (1, True)
    assert ran.json["summary"].endswith(f"Posted to {forge.url}: 3 new comments.")
    assert [it.line for it in forge.comments] == [claim["end_line"] for claim in claims]
    loop, _, strip = forge.comments
    now = forge.fork.read("cart.py")
    assert forge.applied(loop) == now.replace(claims[0]["quote"], LOOP)
    assert forge.applied(strip) == now.replace("lstrip", "strip")
    assert all(claim["title"] in forge.summary for claim in claims)
    assert len(forge.posts) == 4


@pytest.mark.parametrize("collapses", [False, True])
def test_a_root_below_the_repositorys_top_posts_on_the_lines_too(forge, project, api, monkeypatch, collapses):
    forge.collapses = collapses
    forge.push("#- backend/cart.py\nRATE = 1\nFEE = «1 / 0»\n")
    (project.root / "backend").mkdir()
    monkeypatch.chdir(project.root / "backend")
    related = forge.fork.marks[-1].claim() | {"path": "cart.py", "start_line": 1, "end_line": 1, "quote": "RATE = 1"}
    api.script(reviewer(forge.fork.marks[-1].finding(path="cart.py", replacement="1", related=[related])))
    ran = post("--root", ".")
    assert [finding["path"] for finding in ran.json["findings"]] == ["cart.py"]
    [comment] = forge.comments
    assert (comment.path, forge.applied(comment)) == ("backend/cart.py", "RATE = 1\nFEE = 1\n")
    assert f"/blob/{forge.head}/backend/cart.py#L1)" in comment.body
    assert f"/blob/{forge.head}/backend/cart.py#L2)" in forge.summary
    assert post("--root", ".").json["summary"].endswith("0 new comments, 1 already there.")


def test_each_root_of_a_repository_keeps_its_own_summary(forge, project, api):
    forge.push("#- backend/cart.py\nRATE = 1\n#- web/page.py\nSIZE = 1\n")
    api.script(reviewer())
    for folder in ("backend", "web", "backend"):
        (project.root / folder).mkdir(exist_ok=True)
        post("--root", folder)
    headings = [line for posted in forge.posts for line in posted.body.split("\n") if line.startswith("## ")]
    assert headings == ["## Sidecar's review of `backend/`", "## Sidecar's review of `web/`"]


@on_github
def test_on_github_that_is_one_call(forge, claims):
    post()
    assert len(forge.writes) == 1


def test_a_finding_outside_the_diff_is_in_the_summary(forge):
    forge.push(CHANGE.replace("def label", "def caption"))
    ran = post("--no-model")
    assert {finding["path"] for finding in ran.json["findings"]} == {"checkout.py"}
    assert forge.comments == []
    assert f"/blob/{forge.head}/checkout.py#L1)" in forge.summary
    assert "from cart import label" in forge.summary


def test_a_finding_that_leaves_its_hunk_gets_no_suggestion(forge, api):
    lines = forge.fork.read("cart.py").split("\n")[3:12]
    long = {"start_line": 4, "end_line": 12, "quote": "\n".join(lines), "replacement": "    return 0"}
    api.script(reviewer(forge.fork.marks[0].finding(**long)))
    post()
    [comment] = forge.comments
    assert ("suggestion" in comment.body, "return 0" in comment.body) == (False, True)


@pytest.mark.parametrize("collapses", [False, True])
def test_a_renamed_file_with_windows_line_ends_takes_a_suggestion(forge, api, collapses):
    forge.collapses = collapses
    forge.fork.write_bytes("a b/é.py", b"".join(b"x%d = 1\r\n" % n for n in range(20)))
    forge.push()
    forge.base = forge.head
    forge.fork.git("mv", "a b/é.py", "a b/è.py")
    forge.fork.write_bytes("a b/è.py", forge.fork.read("a b/è.py").replace("x9 = 1", "x9 = 1 / 0").encode())
    forge.push()
    place = {"path": "a b/è.py", "start_line": 10, "end_line": 10, "quote": "1 / 0", "replacement": "1"}
    api.script(reviewer(forge.fork.marks[0].finding(**place)))
    post()
    assert "\nx9 = 1\n" in forge.applied(forge.comments[0])


@pytest.mark.parametrize("as_a_bot", [False, True])
def test_run_again_it_repeats_nothing_and_updates_its_summary(forge, api, claims, as_a_bot):
    forge.me, forge.page_size = forge.bot if as_a_bot else forge.me, 2
    api.script(reviewer(*claims[:2]))
    post()
    assert post("--fresh").json["summary"].endswith("0 new comments, 2 already there.")
    assert len(forge.posts) == 3

    forge.push(CHANGE.replace("def total", "import os\n\n\ndef total"))
    moved = [mark.claim() for mark in forge.fork.marks[-3:]]
    api.script(
        reviewer(*(claim | place | {"message": "Reworded."} for claim, place in zip(claims, moved, strict=True)))
    )
    assert post().json["summary"].endswith("1 new comment, 2 already there.")
    assert len(forge.comments) == 3
    assert (forge.head in forge.summary, "Keeps trailing space" in forge.summary) == (True, True)

    api.script(reviewer())
    post("--fresh")
    assert ("no findings" in forge.summary, "Keeps trailing space" in forge.summary) == (True, False)


def test_a_resolved_thread_stays_so_even_under_another_category(forge, api, claims):
    forge.page_size = 2
    post()
    forge.comments[2].resolved = True
    api.script(reviewer(*claims[:2], claims[2] | {"category": "maintainability"}))
    assert post("--fresh").json["summary"].endswith("0 new comments, 2 already there, 1 resolved.")
    open_part, _, resolved_part = forge.summary.partition("### Resolved")
    assert ("Keeps trailing space" in open_part, "Keeps trailing space" in resolved_part) == (False, True)

    api.script(reviewer(claims[2] | {"category": "security", "severity": "error", "title": "Lets a name through"}))
    assert post("--fresh").json["summary"].endswith(": 1 new comment.")


def test_markers_that_someone_else_pasted_hide_nothing(forge, claims):
    post()
    for each in forge.posts:
        each.author = "contributor"
    assert post().json["summary"].endswith(": 3 new comments.")
    assert len(forge.posts) == 8


def test_what_a_bot_said_is_not_said_again(forge, claims):
    forge.me = forge.bot
    post()
    forge.me = forge.bot.replace("5f3a", "77aa").replace("github-actions", "other-app")
    assert post("--task", "sums").json["summary"].endswith("0 new comments, 3 already there.")
    assert "Focus: sums" in forge.summary


async def test_two_reviews_at_once_post_once(forge, engine, claims):
    request = Request(agent="review", pull_request=7, post=True)
    await asyncio.gather(engine.run(request), engine.run(request))
    assert len(forge.posts) == 4


def test_a_partial_or_failed_review_says_so_there(forge, api, monkeypatch):
    api.script(lambda _: Failure(400, "no such model"))
    assert post().status == 3
    assert ("review failed" in forge.summary, "no findings" in forge.summary) == (True, False)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert post().status == 3
    assert "review is incomplete" in forge.summary


def test_a_review_that_cannot_start_says_so_there(forge):
    forge.base = forge.upstream.commit("#- .sidecar/config.json\n{broken")
    forge.fork.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
    forge.push()
    assert post("--no-model").status == 2
    assert ("review failed" in forge.summary, "config.json" in forge.summary) == (True, True)
    assert str(forge.upstream.root.parent) not in forge.summary


def test_a_rejected_line_goes_to_the_summary_and_the_others_stay(forge, claims):
    forge.rejected_lines = {("cart.py", claims[0]["end_line"])}
    assert post().json["summary"].endswith("2 new comments, 1 moved to the summary, as the line was rejected.")
    assert len(forge.comments) == 2
    assert "The total is negative." in forge.summary


def test_when_the_head_moves_nothing_is_posted(forge, api, claims):
    def answer(request):
        if "submit_report" in request.tools:
            forge.push("#- new.py\n")
        return reviewer(*claims)(request)

    api.script(answer)
    ran = post()
    assert (ran.status, ran.json["stopReason"], len(ran.json["findings"]), forge.posts) == (3, "not_posted", 3, [])
    assert f"to {forge.head[:10]} during the review" in ran.err


def test_with_no_permission_the_report_is_still_printed(forge, claims):
    forge.may_write = False
    ran = run("review", "--pr", forge.url, "--post")
    assert (ran.status, "Subtracts each price" in ran.out, "The token needs" in ran.out) == (3, True, True)
    assert TOKEN not in ran.out + ran.err


@pytest.mark.parametrize(
    "limit",
    [
        Answer(429, {"message": "Too many"}, {"Retry-After": "0"}),
        Answer(403, {"message": "secondary rate limit"}, {"Retry-After": "0"}),
        Answer(403, {"message": "API rate limit exceeded"}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}),
    ],
)
def test_a_short_rate_limit_is_waited_out(forge, claims, limit):
    forge.fail("GET", "/7", limit)
    forge.fail("POST", ("reviews", "discussions"), limit, times=2)
    assert (post().status, len(forge.posts)) == (1, 4)


def test_a_long_rate_limit_is_named_and_the_next_run_does_the_rest(forge, claims):
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3600)}
    forge.fail("POST", ("reviews", "notes"), Answer(403, {"message": "API rate limit exceeded"}, spent))
    ran = post()
    assert (ran.status, len(ran.json["findings"]), "rate limit was reached. Try again in" in ran.err) == (3, 3, True)
    assert (post().status, len(forge.posts)) == (1, 4)


def test_after_a_server_error_a_read_is_repeated_and_a_post_is_not(forge, claims):
    forge.fail("GET", "/7", Answer(502, b"<html>Bad gateway"), times=2)
    forge.fail("POST", ("reviews", "discussions"), Answer(502, b"<html>Bad gateway"))
    ran = post()
    assert (ran.json["stopReason"], len(forge.writes), "502 (Bad Gateway)" in ran.err) == ("not_posted", 1, True)


def test_files_on_later_pages_get_their_comments(forge, claims):
    forge.page_size = 2
    forge.push("".join(f"#- a{number}.txt\n{number}\n" for number in range(5)))
    post()
    assert len(forge.comments) == 3


def test_a_diff_that_the_forge_leaves_out_is_taken_from_git(forge, claims):
    forge.collapses = True
    assert "3 new comments" in post().json["summary"]
    assert sorted(comment.line for comment in forge.comments) == sorted(claim["end_line"] for claim in claims)


def test_a_secret_is_on_its_line_and_in_no_comment(forge, api):
    secret = "ghp_" + "Zq81LmVx30TbKe7Rw5YnPd2Hs9GfAc4Uj6Oi"
    forge.push(f'#- keys.py\nTOKEN = "{secret}"; «size = 1 / 0»\n')
    api.script(reviewer(forge.fork.marks[-1].finding(message=f"Beside {secret}.", replacement="size = 1")))
    post()
    assert {comment.path for comment in forge.comments} == {"keys.py"}
    assert not any(secret[4:] in each.body or "```suggestion" in each.body for each in forge.posts)


@on_gitlab
def test_gitlab_gets_time_to_work_out_the_diff(forge):
    forge.preparing = 2
    assert post("--no-model").status == 0
    forge.preparing = 100
    assert "has no diff" in post("--no-model").err


def test_a_dry_run_names_the_files(forge, api):
    ran = run("review", "--pr", "#7", "--dry-run", "--format", "json")
    assert ([shard["paths"] for shard in ran.json["shards"]], api.requests) == ([["cart.py"]], [])


def test_a_private_project_is_fetched_with_the_token(forge, project, claims):
    forge.private = True
    project.git("config", f"http.{forge.site}/.extraheader", "Authorization: Basic c3RhbGU=")
    assert post().status == 1
    assert TOKEN not in project.git("config", "--local", "-l")


def test_a_shallow_clone_of_the_head_gets_its_history(forge, project, tmp_path, monkeypatch):
    forge.push("#- more.py\n")
    forge.base = forge.upstream.commit("#- later.py\n")
    project.git("clone", "-q", "--depth", "1", forge.fork.uri(), str(tmp_path / "shallow"))
    monkeypatch.chdir(tmp_path / "shallow")
    ran = run("review", "--pr", forge.url, "--no-model")
    assert (ran.status, "(2 files)" in ran.out) == (0, True), ran


@on_github
def test_a_fetch_that_fails_gives_the_command_to_try(forge):
    forge.fail("GET", "info/refs", Answer(500, b""), times=2)
    ran = run("review", "--pr", "7")
    assert (ran.status, f"`git fetch origin {forge.head} {forge.base}`" in ran.err) == (2, True)


@on_github
@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (Answer(404, {"message": "Not Found"}), 2, "acme/shop has no pull request 7"),
        (Answer(401, {"message": f"Bad credentials {TOKEN}"}), 3, "The token is wrong or has expired"),
        (Answer(200, b"<html>Sign in"), 3, "does not answer as GitHub's API does"),
        (Answer(200, {"head": {"sha": "--upload-pack=x"}}), 3, "does not answer as GitHub's API does"),
    ],
)
def test_a_request_that_cannot_be_read_gives_the_cause(forge, answer, status, words):
    forge.fail("GET", "/7", answer)
    ran = run("review", "--pr", "7")
    assert (ran.status, words in ran.out + ran.err, TOKEN in ran.out + ran.err) == (status, True, False)


@on_github
@pytest.mark.parametrize(
    "options",
    [["--post"], ["--pr", ""], ["--pr", "0"], ["--pr", "7", "--staged"], ["--pr", "7", "--post", "--dry-run"]],
)
def test_bad_usage_calls_nothing(forge, options):
    forge.calls.clear()
    assert (run("review", *options).status, forge.calls) == (2, [])


def test_with_no_token_a_public_request_is_read_and_none_is_posted(forge, api, monkeypatch):
    for name in ("GITHUB_TOKEN", "GITLAB_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    assert run("review", "--pr", "7", "--no-model").status == 0
    ran = post()
    assert (ran.status, "To post, set GIT" in ran.err, api.requests) == (2, True, [])


@on_github
def test_a_forge_on_this_machine_is_called_without_the_proxy(forge, api, monkeypatch):
    api.script(reviewer())
    with closing(Proxy()) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.address}")  # Git reads only the name in lower case.
        assert (post().status, proxy.asked) == (0, [])


@needs_sandbox
def test_a_proof_is_posted_with_its_finding_and_nothing_in_it_is_live(forge, api):
    content = REPRODUCTION["content"] + '"""\n```\n</details>\n/close\n"""\n'
    api.script(proving(forge.fork.marks[0].finding(), REPRODUCTION | {"content": content}))
    [finding] = post("--run").json["findings"]
    [comment] = [comment.body for comment in forge.comments]
    assert finding["proof"]["reproduction"]["content"] == content
    for words in ("passes on the base", "$ python3 check_cart.py", "AssertionError: 0", "bug · proved", "````"):
        assert words in comment
    assert "\n/close" not in comment
