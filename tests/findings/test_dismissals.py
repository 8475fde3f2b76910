"""A dismissal belongs to one fault at one place."""

import pytest

from tests.support.api import reviewer
from tests.support.review import review

QUERY = '#- db.py\ndef find(db, name):\n    return «db.execute("SELECT * FROM t WHERE n = " + name)»\n'
NIT = {"category": "security", "severity": "info", "title": "The query selects every column"}
LIBRARY = "#- lib.py\ndef f(a): pass\n"
CALLER = "#- use.py\nimport lib\n\nlib.f(1)\n"


async def found(engine, **fields):
    return (await review(engine, no_model=True, **fields)).findings


def standing(engine, project, path="use.py"):
    return [finding.start_line for finding in engine.board.current(path, project.read(path))]


def forget_anchors(engine):
    """Leaves what release 0.1.0 stored of a dismissal."""
    engine.store.execute("DELETE FROM records WHERE kind = 'dismissal anchors'")
    engine.store.execute("UPDATE records SET value = json_remove(value, '$.versions[0].seals') WHERE kind = 'findings'")


@pytest.mark.parametrize("stored", ["now", "by the release", "by the release, and cleared"])
@pytest.mark.parametrize(
    "later",
    [
        {"severity": "error", "title": "SQL injection"},
        {"severity": "info", "title": "SQL injection"},
        {"severity": "error", "title": "The query is open to injection", "message": "A name can hold any SQL."},
    ],
)
async def test_a_dismissed_nit_hides_no_other_fault_in_the_same_code(engine, project, api, later, stored):
    [query] = project.write(QUERY).marks
    api.script(reviewer(query.finding(**NIT)))
    nit = engine.board.dismiss((await review(engine, paths=["db.py"])).findings[0].id)
    if stored != "now":
        forget_anchors(engine)
    if stored.endswith("cleared"):
        engine.board.clear()

    api.script(reviewer(query.finding(**NIT | later)))
    [shown] = (await review(engine, paths=["db.py"], fresh=True)).findings
    assert (shown.title, standing(engine, project, "db.py")) == (later["title"], [2])
    assert shown.id != nit.id

    api.script(reviewer(query.finding(**NIT)))
    assert (await review(engine, paths=["db.py"], fresh=True)).findings == ()


@pytest.mark.parametrize("other", ["", "def f(): pass", "def f(a, b, c=1): pass", "def f(a, *, key): pass"])
async def test_a_dismissed_break_hides_no_other_break_of_the_same_call(engine, project, other):
    project.commit(LIBRARY + CALLER)
    project.write("#- lib.py\ndef f(a, b): pass\n")
    engine.board.dismiss((await found(engine))[0].id)
    assert await found(engine) == ()

    project.write(f"#- lib.py\nx = 1\n{other}\n")
    assert [finding.start_line for finding in await found(engine)] == standing(engine, project) == [3]

    project.write("#- lib.py\n# Shifted.\ndef f(a, b): pass\n")
    assert await found(engine) == ()


@pytest.mark.parametrize("by_the_release", [False, True])
async def test_a_dismissed_password_hides_no_other_as_long(engine, project, by_the_release):
    project.commit("#- README\nx\n")
    project.write('#- db.py\nURL = "postgres://app:Xk29dmQp71Lz@db.acme.io/shop"\n')
    engine.board.dismiss((await found(engine))[0].id)
    if by_the_release:
        forget_anchors(engine)
    project.write('#- db.py\nimport os\nURL = "postgres://app:Xk29dmQp71Lz@db.acme.io/shop"\n')
    assert await found(engine) == ()

    project.write('#- db.py\nimport os\nURL = "postgres://app:Rt55wnBc03Hy@db.acme.io/shop"\n')
    assert [finding.start_line for finding in await found(engine)] == standing(engine, project, "db.py") == [2]


# A letter is a line of its own, and `f` is the broken call. The first call is dismissed.
@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("a f b f c", "z a f b f c", [4]),
        ("a f b f c", "a b f c", [2]),
        ("a f b f c", "a f b c", []),
        ("a f b f c", "f a f b f c", [0, 4]),
        ("a f b f c", "f a b f c", [0, 3]),
        ("a f f c", "z a f f c", [3]),
        ("a f f c", "a f c", [1]),
        ("a f f c", "a f f f c", [1, 2, 3]),
        ("a f b c", "a b c f", []),
    ],
)
async def test_a_dismissal_stays_with_its_own_of_identical_lines_or_ends(engine, project, before, after, shown):
    def caller(letters):
        lines = ("lib.f(1)" if letter == "f" else f"{letter} = 1" for letter in letters.split())
        return "#- use.py\nimport lib\n" + "\n".join(lines) + "\n"

    project.commit(LIBRARY + caller(before))
    project.write("#- lib.py\ndef f(a, b): pass\n")
    engine.board.dismiss((await found(engine))[0].id)
    project.write(caller(after))
    if after.count("f") <= before.count("f") and len(after) < len(before):
        assert [line - 2 for line in standing(engine, project)] == shown
    findings = await found(engine)
    assert [finding.start_line - 2 for finding in findings] == shown
    assert [line - 2 for line in standing(engine, project)] == shown
    assert len({finding.id for finding in findings}) == len(shown)


async def test_a_dismissal_does_not_pass_to_the_same_line_in_another_function(engine, project):
    project.commit(LIBRARY + "#- use.py\nimport lib\ndef a():\n    lib.f(1)\ndef b():\n    pass\n")
    project.write("#- lib.py\ndef f(a, b): pass\n")
    engine.board.dismiss((await found(engine))[0].id)
    project.write("#- use.py\nimport lib\ndef a():\n    pass\ndef b():\n    lib.f(1)\n")
    assert len(await found(engine)) == 1


async def test_identical_lines_in_functions_of_one_name_have_their_own_ids(engine, project):
    project.commit(LIBRARY + "#- use.py\nimport lib\n" + "def _():\n    lib.f(1)\n" * 3)
    project.write("#- lib.py\ndef f(a, b): pass\n")
    ids = [finding.id for finding in await found(engine)]
    assert len(set(ids)) == 3
    assert [finding.id for finding in await found(engine)] == ids
    engine.board.dismiss(ids[1])
    assert [finding.start_line for finding in await found(engine)] == standing(engine, project) == [3, 7]


async def test_dismissing_a_model_s_finding_leaves_a_check_s_on_its_line(engine, project, api):
    project.commit(LIBRARY)
    [call] = project.write(CALLER.replace("lib.f(1)", "«lib.f(1)»")).marks
    api.script(reviewer(call.finding()))
    [by_model] = (await review(engine)).findings
    project.write("#- lib.py\ndef f(a, b): pass\n")
    [by_check] = await found(engine)
    assert by_check.id != by_model.id
    engine.board.dismiss(by_model.id)
    assert engine.board.current("use.py", project.read("use.py")) == [by_check]
