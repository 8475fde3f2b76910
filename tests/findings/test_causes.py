"""A finding goes when its cause does, by any route."""

import pytest

from sidecar.findings.causes import fingerprint
from sidecar.findings.coverage import Covered
from tests.support.api import reviewer
from tests.support.cli import run
from tests.support.findings import finding_in
from tests.support.review import review

WHOLE = "#- a.py\ndef f(): pass\n#- b.py\nfrom a import f\n"
RENAMED = "#- a.py\ndef g(): pass\n"
GUARDED = "#- a.py\ndef first(items):\n    if not items:\n        return None\n    return items[0]\n"
UNGUARDED = "#- a.py\ndef first(items):\n    «return items[0]»\n"


async def standing(engine):
    await engine.recheck()
    snapshot = await engine.snapshot()
    texts = {path: snapshot.text_or_none(path) or "" for path in engine.board.paths()}
    return [finding.path for path, text in texts.items() for finding in engine.board.current(path, text)]


@pytest.mark.parametrize(
    ("commands", "left"),
    [
        ([["stash"]], []),
        ([["checkout", "."]], []),
        ([["reset", "--hard"]], []),
        ([["rm", "-f", "b.py"]], []),
        ([["commit", "-am", "Break"]], ["b.py"]),
        ([["commit", "-am", "Break"], ["checkout", "HEAD~"]], []),
        ([["commit", "-am", "Break"], ["revert", "--no-edit", "HEAD"]], []),
        ([["stash"], ["stash", "pop"]], ["b.py"]),
    ],
)
def test_the_terminal_lists_a_broken_use_only_while_it_is_broken(project, monkeypatch, commands, left):
    project.commit(WHOLE)
    project.write(RENAMED)
    monkeypatch.chdir(project.root)
    assert run("review", "--no-model").status == 1
    for command in commands:
        project.git(*command)
    assert [finding["path"] for finding in run("findings", "--format", "json").json["findings"]] == left


async def test_a_model_s_finding_goes_with_the_change_that_it_blames_and_returns_with_it(engine, project, api):
    project.commit(GUARDED + "#- other.py\nx = 1\n")
    api.script(reviewer(project.write(UNGUARDED + "#- other.py\nx = 2\n").marks[0].finding()))
    await review(engine)
    project.git("checkout", "other.py")
    assert await standing(engine) == ["a.py"]
    project.git("stash")
    assert await standing(engine) == []
    project.git("stash", "pop")
    assert await standing(engine) == ["a.py"]
    project.commit()
    assert await standing(engine) == ["a.py"]


async def test_a_finding_from_the_review_of_a_whole_file_blames_no_change(engine, project, api):
    project.commit(GUARDED)
    api.script(reviewer(project.write(UNGUARDED).marks[0].finding()))
    await review(engine, paths=["a.py"])
    project.git("stash")
    assert await standing(engine) == ["a.py"]


@pytest.mark.parametrize("origin", ["tool", "test"])
async def test_what_a_run_found_goes_once_the_whole_change_is_undone(engine, project, origin):
    project.commit(WHOLE)
    change = [Covered("check", path, was=fingerprint(project.read(path))) for path in ("a.py", "b.py")]
    project.write(RENAMED + "#- b.py\nfrom a import f\nx = 1\n")
    found = finding_in("from a import «f»\nx = 1\n", "b.py", origin=origin)
    engine.board.record([found], project.snapshot(), change)
    project.git("checkout", "b.py")
    assert await standing(engine) == ["b.py"]
    project.git("checkout", "a.py")
    assert await standing(engine) == []


TOKEN = "DB_PASSWORD=Zq8vT3mK9xLw27Rb\n"


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (None, []),
        ("#- .gitignore\n.env\n", []),
        ("#- .env\nDEBUG=1\n", []),
        ("#- .env\nDEBUG=1\n" + TOKEN, [".env"]),
    ],
)
async def test_a_finding_on_a_secret_file_stands_while_git_would_take_the_secret(engine, project, change, left):
    project.commit(WHOLE)
    project.write("#- .env\n" + TOKEN)
    await review(engine, no_model=True)
    assert await standing(engine) == [".env"]
    if change:
        project.write(change)
    else:
        project.git("stash", "--include-untracked")
    assert await standing(engine) == left
