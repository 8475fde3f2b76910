"""What later reviews make of the checks' earlier findings."""

import pytest

from tests.support.review import review

WHOLE = "#- a.py\ndef f(): pass\n#- b.py\nfrom a import f\n"
RENAMED = "#- a.py\ndef g(): pass\n"


def standing(engine, project):
    return [finding.id for finding in engine.board.current("b.py", project.read("b.py"))]


@pytest.fixture
async def broken(engine, project):
    project.commit(WHOLE)
    project.write(RENAMED)
    [finding] = (await review(engine, no_model=True)).findings
    return finding


@pytest.mark.parametrize("committed", [False, True])
async def test_a_file_that_is_known_to_be_broken_does_not_pass(engine, project, broken, committed):
    if committed:
        project.commit()
    for _ in range(2):
        assert (await review(engine, paths=("b.py",), no_model=True)).findings == (broken,)
    await review(engine, no_model=True)
    assert standing(engine, project) == [broken.id]


async def test_a_finding_goes_once_its_cause_is_undone(engine, project, broken):
    project.write(WHOLE)
    await review(engine, no_model=True)
    assert standing(engine, project) == []


async def test_a_committed_conflict_stands_through_a_review_of_other_changes(engine, project):
    project.commit(WHOLE + "<" * 7 + " ours\n")
    [conflict] = (await review(engine, paths=("b.py",), no_model=True)).findings
    project.write("#- c.py\ny = 1\n")
    assert (await review(engine, no_model=True)).findings == ()
    assert standing(engine, project) == [conflict.id]
