"""The benchmark's scoring, on answers whose score is known. This says nothing about any model."""

import pytest

from bench import answers
from bench.search_cases import Case
from tests.support.api import Failure, Turn, call, submit, verdict
from tests.support.review import BROKEN_CART, CART, finders, sent

PASS = ["--pass-env", "ANTHROPIC_API_KEY", "--pass-env", "ANTHROPIC_BASE_URL"]


def rows(output):
    """Each table's figures, without the time."""
    return [line.strip("| ").split(" | ")[:-1] for line in output.split("\n")[2::4]]


def test_reviews_are_scored_by_where_their_findings_lie(project, api, tmp_path, capsys):
    project.commit(BROKEN_CART + "    #- tax.py\n    def rate():\n        return 0\n    #- pay.py\n    «total([])»\n")
    bug, elsewhere = project.marks
    caught = project.commit(CART + "    #- tests/test_cart.py\n    giveaway = 1\n", "Fix the giveaway")
    missed = project.commit("#- tax.py\ndef rate():\n    return 1\n")
    (tmp_path / "fixes").write_text(f"{caught} a subject\n\n# A comment\n{missed}\n")

    def answer(request):
        if "submit_verdict" in request.tools:
            return verdict()
        if request.turn == 1 and "+|        result -= price" in request.brief:
            return [call("git_history", action="log"), call("glob_files", pattern="**")]
        if request.turn == 2:
            return Turn([submit(findings=[bug.finding(), elsewhere.finding()])], usage={"output_tokens": 50_000})
        if "+|    return 1" in request.brief:
            return submit(findings=[bug.finding(path="tax.py", quote="return 1")])
        return Failure(400) if "+|    return 0" in request.brief else submit()

    api.script(answer)
    answers.main([*PASS, "--repository", str(project.root), "--fixes", str(tmp_path / "fixes")])
    backwards, forwards = rows(capsys.readouterr().out)
    assert (backwards[:4], forwards[:3]) == (["2", "1", "1", "1"], ["2", "0", "1"])
    assert 0.5 <= float(backwards[4].removeprefix("$")) < 0.6
    assert "pay.py" in finders(api)[1].last
    assert not any(word in finders(api)[1].everything for word in ("giveaway", "test_cart"))


def test_explore_is_scored_by_the_files_that_it_cites(project, api, capsys, monkeypatch):
    commit = project.commit("#- a.py\n«one = 1»\n«two = 2»\n#- b.py\n«three = 3»\n#- c.py\nfour = 4\n")
    cases = [Case(project.root.name, commit, f"About {path}", [path]) for path in ("a.py", "b.py", "c.py")]
    monkeypatch.setattr(answers, "issue_cases", lambda _: cases)
    api.script(lambda _: submit(references=[mark.claim() for mark in project.marks]))
    answers.main([*PASS, "--clones", str(project.root.parent), "--issues", "unread"])
    assert [row[:4] for row in rows(capsys.readouterr().out)] == [["3", "0", "1", "2"]]


def test_a_key_that_is_not_named_is_not_used(project, api, tmp_path):
    project.commit(BROKEN_CART)
    (tmp_path / "fixes").write_text(project.commit(CART))
    with pytest.raises(SystemExit, match="no credentials"):
        answers.main([*PASS[2:], "--repository", str(project.root), "--fixes", str(tmp_path / "fixes")])
    assert not sent(api)
