"""Which files a review takes, and in which version."""

import os
import shutil
import sys

import pytest

from sidecar.engine.engine import Engine
from sidecar.review.scoping import scope
from tests.support.api import call, reviewer, submit
from tests.support.files import Project
from tests.support.review import BROKEN_CART, CART, finders, review, reviewed_paths, sent, skipped


@pytest.fixture(autouse=True)
def quiet_model(api):
    api.script(reviewer())


async def test_changes_are_edits_staged_files_untracked_files_and_buffers(engine, project, api):
    project.commit("#- edited.py\na = 1\n#- open.py\nb = 1\n#- same.py\nc = 1\n#- .gitignore\nbuilt.py\n")
    project.write("#- edited.py\na = 2\n#- staged.py\nd = 1\n#- new/untracked.py\ne = 1\n#- built.py\nf = 1\n")
    project.write("#- node_modules/unlisted.js\nh = 1\n").git("add", "staged.py")
    engine.buffers.update({"open.py": "b = 'unsaved'\n", "same.py": "c = 1\r\n", "never_saved.py": "g = 1\n"})
    report = await review(engine)
    assert reviewed_paths(api) == ["edited.py", "never_saved.py", "new/untracked.py", "open.py", "staged.py"]
    assert "    -|b = 1\n   1+|b = 'unsaved'" in finders(api)[0].brief
    assert (report.status, report.summary) == ("completed", "Reviewed the uncommitted changes (5 files): no findings.")


async def test_no_change_calls_no_model_and_says_so(engine, project, api):
    project.commit(CART)
    os.utime(project.root / "cart.py", (1, 1))
    report = await review(engine)
    assert (report.status, report.stop_reason, report.model) == ("completed", "nothing_to_review", None)
    assert "nothing for the model to review in the uncommitted changes" in report.summary
    assert not api.requests


async def test_checks_of_an_empty_scope_do_not_read_as_a_clean_result(engine, project):
    project.commit(CART)
    project.write(BROKEN_CART)
    report = await review(engine, scope="staged", no_model=True)
    assert report.summary.endswith("There was nothing to check in the staged changes.")


async def test_a_staged_review_reads_the_staged_version_with_every_tool(engine, project, api):
    project.commit(CART)
    project.write(BROKEN_CART).git("add", "-A")
    project.write("#- cart.py\nonly_on_disk = 1\n#- intended.py\nx = 1\n").git("add", "--intent-to-add", "intended.py")
    tools = [call("file_read", path="cart.py"), call("find_symbol", name="total"), call("grep_search", pattern="disk")]
    api.script(tools, reviewer(project.marks[0].finding()))
    report = await review(engine, scope="staged")
    assert [(finding.start_line, finding.quote) for finding in report.findings] == [(4, "result -= price")]
    assert "result -= price" in api.requests[1].last
    assert "only_on_disk" not in sent(api)
    assert not report.skipped


async def test_a_hook_sees_the_staging_area_that_git_gives_it(engine, project, api, monkeypatch):
    project.commit(CART)
    shutil.copy(project.root / ".git/index", project.root / ".git/next-index")
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root / ".git/next-index"))
    project.write(BROKEN_CART).git("add", "-A")
    await review(engine, scope="staged")
    assert reviewed_paths(api) == ["cart.py"]


async def test_a_commit_review_reads_that_commit(engine, project, api):
    first = project.commit(CART)
    second = project.commit(BROKEN_CART)
    project.commit("#- cart.py\nlater = 1\n")
    report = await review(engine, scope="commit", ref="HEAD~1")
    assert f"commit {second[:10]}" in report.summary
    assert "+|        result -= price" in sent(api)
    assert "later" not in finders(api)[0].brief
    await review(engine, scope="commit", ref=first)
    assert "cart.py (new file)" in finders(api)[1].brief


async def test_a_branch_review_leaves_out_dirty_files_and_what_the_base_gained(engine, project, api):
    base = project.commit(CART)
    project.commit("#- upstream.py\nx = 1\n")
    project.git("switch", "-qc", "topic", base)
    project.commit(BROKEN_CART)
    project.write("#- dirty.py\ny = 1\n#- cart.py\nuncommitted = 1\n")
    report = await review(engine, scope="branch")
    assert reviewed_paths(api) == ["cart.py"]
    assert "uncommitted = 1" not in sent(api)
    assert f"this branch's commits since it left main at {base[:10]}" in report.summary


async def test_the_default_branch_is_the_remote_s(project, tmp_path, api):
    project.commit(CART)
    project.git("branch", "-m", "develop")
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    clone.commit(BROKEN_CART)
    async with Engine(clone.root) as engine:
        assert "since it left origin/develop" in (await review(engine, scope="branch")).summary
        clone.git("remote", "set-head", "origin", "--delete")
        report = await review(engine, scope="branch")
    assert report.status == "failed"
    assert "No default branch was found" in report.summary


@pytest.mark.parametrize("kind", ["changes", "staged"])
async def test_with_no_commit_yet_everything_is_new(engine, project, api, kind):
    project.write(CART).git("init", "-q")
    project.git("add", "-A")
    assert (await review(engine, scope=kind)).status == "completed"
    assert "cart.py (new file)" in finders(api)[0].brief


@pytest.mark.parametrize("kind", ["commit", "branch"])
async def test_a_shallow_clone_is_named_as_the_cause(project, tmp_path, api, kind):
    project.commit(CART)
    project.git("branch", "base")
    project.commit()
    project.commit(BROKEN_CART)
    project.git("clone", "-q", "--depth=1", "--no-single-branch", project.uri(), str(tmp_path / "clone"))
    async with Engine(tmp_path / "clone") as engine:
        report = await review(engine, scope=kind, ref="origin/base" if kind == "branch" else None)
    assert (report.status, api.requests) == ("failed", [])
    assert "shallow clone" in report.summary


@pytest.mark.parametrize("lack", ["repository", "program"])
async def test_without_git_a_change_fails_with_the_cause_and_files_still_work(engine, project, monkeypatch, lack):
    project.write(CART)
    if lack == "program":
        monkeypatch.setenv("PATH", str(project.root))
    report = await review(engine)
    assert (report.status, report.stop_reason) == ("failed", "bad_request")
    assert {"repository": "not in a git repository", "program": "git could not be run"}[lack] in report.summary
    assert (await review(engine, paths=["cart.py"])).summary == (
        "Reviewed cart.py (1 file): no findings. "
        "The structural checks did not cover cart.py (there is no earlier version to compare it with)."
    )


@pytest.mark.parametrize("ref", ["--output=written", "-h", "nowhere", "HEAD:cart.py", "HEAD~1..HEAD", "^HEAD", "a\0b"])
@pytest.mark.parametrize("kind", ["commit", "branch"])
async def test_a_ref_is_one_commit_and_never_an_option(engine, project, kind, ref):
    project.commit(CART)
    project.commit(BROKEN_CART)
    report = await review(engine, scope=kind, ref=ref)
    assert report.status == "failed"
    assert "names no commit" in report.summary
    assert not (project.root / "written").exists()


@pytest.mark.parametrize("kind", ["changes", "staged", "commit"])
async def test_odd_names_renames_deletions_and_binaries(engine, project, api, kind):
    project.commit(CART + "    #- gone.py\n    x = 1\n    #- still.txt\n    words\n")
    (project.root / "cart.py").unlink()
    (project.root / "gone.py").unlink()
    (project.root / "still.txt").rename(project.root / "moved.txt")
    project.write(BROKEN_CART.replace("cart.py", "caf\xe9 cart.py")).write_bytes("logo.png", b"\x89PNG\0\0\1" * 50)
    (project.root / "link").symlink_to("moved.txt")
    if kind != "changes":
        project.git("add", "-A")
    if kind == "commit":
        project.commit()
    report = await review(engine, scope=kind)
    assert "## caf\xe9 cart.py (changed, and renamed from 'cart.py')" in finders(api)[0].brief
    assert "+|def total" not in sent(api)
    assert report.status == "completed"
    assert skipped(report) == {
        "gone.py": "deleted: only what still uses it was checked",
        "link": "a symbolic link",
        "logo.png": "a binary file",
        "moved.txt": "renamed from still.txt, with the same content",
    }


async def test_a_linked_worktree_with_the_root_below_its_top(project, tmp_path, api):
    project.commit("#- app/a.py\na = 1\n#- other/b.py\nb = 1\n")
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Project(tmp_path / "linked").write("#- app/a.py\na = 2\n#- app/new.py\nc = 1\n#- other/b.py\nb = 2\n")
    async with Engine(linked.root / "app") as engine:
        for kind, step in {"changes": ["status"], "staged": ["add", "-A"], "commit": ["commit", "-m", "x"]}.items():
            linked.git(*step)
            api.requests.clear()
            report = await review(engine, scope=kind, fresh=True)
            assert (reviewed_paths(api), report.skipped) == (["a.py", "new.py"], ())


async def test_a_submodule_s_files_are_its_own(engine, project, api):
    inner = Project(project.root / "vendor")
    inner.commit("#- lib.py\na = 1\n")
    project.commit(CART)
    inner.write("#- lib.py\na = 2\n#- untracked.py\nb = 1\n")
    engine.buffers["vendor/lib.py"] = "a = 3\n"
    project.write(BROKEN_CART)
    assert not (await review(engine)).skipped
    inner.commit()
    assert skipped(await review(engine)) == {"vendor": "a submodule"}
    assert reviewed_paths(api) == ["cart.py"]


@pytest.mark.skipif(os.name == "nt", reason="the trap is a shell script")
async def test_git_s_settings_have_no_effect_and_nothing_of_theirs_runs(engine, project, api, tmp_path):
    project.commit(CART + "    #- .gitattributes\n    * diff=trap filter=trap\n    #- same.py\n    x = 1\n")
    project.git("switch", "-qc", "topic")
    project.commit(BROKEN_CART)
    project.write(BROKEN_CART.replace("-=", "*=")).git("add", "-A")
    # A file no older than the staging area is one that git compares by content, through the filter.
    os.utime(project.root / ".git/index", ns=(1, (project.root / "same.py").stat().st_mtime_ns))
    trap = tmp_path / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/sprung\n")
    trap.chmod(0o755)
    (project.root / ".git/hooks/post-index-change").symlink_to(trap)
    programs = "diff.external diff.trap.textconv diff.trap.command core.fsmonitor core.pager gpg.program"
    settings = dict.fromkeys([*programs.split(), "filter.trap.clean", "filter.trap.smudge"], str(trap))
    settings |= dict.fromkeys(["diff.noprefix", "filter.trap.required", "log.showSignature", "log.follow"], "true")
    for name, value in (settings | {"color.ui": "always", "blame.ignoreRevsFile": "missing"}).items():
        project.git("config", name, value)
    history = [call("git_history", action=action, path="cart.py") for action in ("log", "blame", "show")]
    api.script(lambda request: history if request.turn == 1 else submit())
    for kind in ("changes", "staged", "commit", "branch"):
        assert (await review(engine, scope=kind, fresh=True)).status == "completed"
        assert "= price\n   4+|        result " in api.requests[-1].brief
        assert [result.get("is_error", False) for result in api.requests[-1].results] == [False] * 3
    assert "\\u001b" not in sent(api)
    assert not (tmp_path / "sprung").exists()
    project.git("-c", "core.fsmonitor=false", "-c", "filter.trap.required=false", "diff-index", "HEAD")
    assert (tmp_path / "sprung").exists()


async def test_an_unresolved_conflict_makes_a_staged_review_partial(engine, project):
    base = project.commit("#- a.py\nx = 1\n")
    project.commit("#- a.py\nx = 2\n")
    project.git("switch", "-qc", "topic", base)
    project.commit("#- a.py\nx = 3\n")
    with pytest.raises(AssertionError):
        project.git("merge", "main")
    report = await review(engine, scope="staged")
    assert (report.status, skipped(report)) == ("partial", {"a.py": "has an unresolved merge conflict"})
    assert [finding.origin for finding in (await review(engine)).findings] == ["check"]


async def test_files_and_folders_are_reviewed_whole(engine, project, api):
    project.commit("#- src/a.py\na = 1\n#- src/deep/b.py\nb = 1\n#- srcs.py\nc = 1\n#- d.py\nd = 1\n")
    await review(engine, paths=["src", str(project.root / "d.py")])
    assert reviewed_paths(api) == ["d.py", "src/a.py", "src/deep/b.py"]


async def test_paths_narrow_a_change(engine, project, api):
    project.commit(CART)
    project.write(BROKEN_CART).write("#- other.py\nx = 1\n")
    report = await review(engine, scope="changes", paths=["cart.py"])
    assert reviewed_paths(api) == ["cart.py"]
    assert "the uncommitted changes in cart.py" in report.summary


async def test_a_selection_is_shown_in_its_definition_and_bounds_the_findings(engine, project, api):
    inside, outside = project.write(BROKEN_CART.replace("return result", "«return result»")).marks
    api.script(reviewer(inside.finding(), outside.finding()))
    report = await review(engine, paths=["cart.py"], lines=(inside.start_line, inside.end_line))
    assert "def total" in finders(api)[0].brief
    assert "name.split" not in finders(api)[0].brief
    assert [finding.quote for finding in report.findings] == [inside.quote]
    assert report.summary.startswith("Reviewed line 4 of cart.py")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"paths": ["missing.py"]}, "no such file"),
        ({"paths": ["../outside.py"]}, "outside the workspace"),
        ({"paths": ["cart.py"], "lines": (90, 95)}, "has 10 lines"),
        ({"paths": ["."], "lines": (1, 2)}, "exactly one file"),
        ({"scope": "files"}, "Name the files"),
        ({"scope": "staged", "ref": "main"}, "A ref goes with"),
    ],
)
async def test_a_bad_scope_fails_with_its_cause(engine, project, api, fields, cause):
    project.commit(CART)
    report = await review(engine, **fields)
    assert (report.status, api.requests) == ("failed", [])
    assert cause in report.summary


async def test_too_many_files_are_refused(engine, project, monkeypatch):
    monkeypatch.setattr(scope, "MAX_FILES", 1)
    project.write("#- a.py\na = 1\n#- b.py\nb = 1\n")
    report = await review(engine, paths=["."])
    assert report.status == "failed"
    assert "Name fewer paths" in report.summary
    project.commit()
    project.git("rm", "-q", "a.py", "b.py")
    assert "Name fewer paths" in (await review(engine)).summary


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only valid names")
@pytest.mark.parametrize("kind", ["changes", "staged", "commit"])
async def test_a_name_that_is_not_utf_8_is_listed_and_spoils_nothing_else(engine, project, api, kind):
    project.commit(CART)
    project.write(BROKEN_CART).write_bytes(os.fsdecode(b"caf\xe9.py"), b"x = 1\n").git("add", "-A")
    if kind == "commit":
        project.commit()
    report = await review(engine, scope=kind)
    assert (report.status, reviewed_paths(api)) == ("partial", ["cart.py"])
    assert skipped(report) == {"caf\ufffd.py": "its name is not valid UTF-8"}
    assert "caf" in report.model_dump_json()


async def test_a_sparse_checkout_has_deleted_nothing(engine, project, api):
    project.commit("#- app/a.py\na = 1\n#- other/b.py\nb = 1\n")
    project.git("sparse-checkout", "set", "--sparse-index", "app")
    project.write("#- app/a.py\na = 2\n").git("add", "-A")
    for kind in ("changes", "staged"):
        assert not (await review(engine, scope=kind, fresh=True)).skipped
    assert reviewed_paths(api) == ["app/a.py"]


async def test_a_merge_in_a_sha_256_repository_is_reviewed_against_its_first_parent(engine, project, api):
    project.git("init", "-q", "-b", "main", "--object-format=sha256")
    project.commit(CART)
    project.git("switch", "-qc", "topic")
    project.commit(BROKEN_CART)
    project.git("switch", "-q", "main")
    project.commit("#- other.py\nx = 1\n")
    project.git("merge", "-q", "--no-edit", "topic")
    await review(engine, scope="commit")
    assert reviewed_paths(api) == ["cart.py"]
