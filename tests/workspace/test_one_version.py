"""A snapshot is one version, whatever is saved while it is in use."""

import pytest

from sidecar.errors import Outdated
from sidecar.request import Request
from sidecar.review import pipeline
from tests.support.api import call, submit
from tests.support.review import review

SECRET = 'URL = "postgres://app:Xk29dmQp71Lz@db.acme.io/shop"\n'


@pytest.mark.parametrize("change", ["saved", "replaced", "deleted"])
def test_a_file_that_changes_before_its_first_read_is_not_given(project, change):
    snapshot = project.write("#- a.py\nx = 1\n#- b.py\nx = 2\n").snapshot()
    file = project.root / "a.py"
    if change == "saved":
        file.write_text("x = 3\n")
    elif change == "replaced":
        (project.root / "b.py").replace(file)
    else:
        file.unlink()
    with pytest.raises(Outdated, match=r"a\.py: it changed on disk"):
        snapshot.read("a.py")
    assert set(snapshot.outdated) == {"a.py"}


def test_the_secrets_of_a_file_are_those_of_the_text_that_was_read(project):
    snapshot = project.write("#- a.py\n" + SECRET).snapshot()
    snapshot.read("a.py")
    project.write("#- a.py\nx = 1\n")
    assert snapshot.unmasked("a.py") == SECRET


async def test_an_agent_reads_the_version_that_its_searches_see(engine, project, api):
    project.write("#- notes.py\nlimit = 'first'\n")

    def answer(request):
        if request.turn > 1:
            return submit()
        project.write("#- notes.py\n# Shifted.\nlimit = 'second'\n")
        return [call("file_read", path="notes.py"), call("grep_search", pattern="limit")]

    api.script(answer)
    await engine.run(Request(agent="explore", task="Anything?"))
    results = str(api.requests[-1].messages[-1])
    assert (results.count("first"), results.count("second")) == (2, 0)


@pytest.mark.parametrize(("saves", "status", "found"), [(1, "completed", ["b.py"]), (99, "partial", [])])
async def test_a_review_starts_again_if_a_file_is_saved_under_it(engine, project, monkeypatch, saves, status, found):
    project.commit("#- a.py\ndef f(): pass\n#- b.py\nfrom a import f\n")
    project.write("#- a.py\ndef f(): return 1\n")
    find_scope, numbers = pipeline.find_scope, list(range(saves))

    def after_a_save(*arguments):
        if numbers:
            project.write(f"#- a.py\ndef g(): return {numbers.pop()}\n")
        return find_scope(*arguments)

    monkeypatch.setattr(pipeline, "find_scope", after_a_save)
    report = await review(engine, no_model=True)
    assert (report.status, [finding.path for finding in report.findings]) == (status, found)
