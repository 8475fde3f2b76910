"""The benchmark's cases and scores, on a history whose answers are known. This says nothing about any model."""

import json

import pytest

from bench import causes
from tests.support.api import Turn, call, submit, verdict
from tests.support.review import BROKEN_CART, CART, finders

PASS = ["--pass-env", "ANTHROPIC_API_KEY", "--pass-env", "ANTHROPIC_BASE_URL"]
RATES = "#- rates.py\ndef rate():\n    return {}\n" + "\n" * 9 + "def unrelated():\n    return {}\n"


@pytest.fixture
def history(project, tmp_path, capsys):
    """The bug in the cart, and the arguments that name two cases. The later one is mended far from its cause."""
    project.git("init", "-q")
    project.git("remote", "add", "origin", f"https://example.invalid/shop/{project.root.name}.git")
    project.commit(CART)
    project.commit(RATES.format(1, 1))
    cause = project.commit(BROKEN_CART)
    bug = project.marks[0].finding()
    project.commit(CART, f"Fix the giveaway\n\nIntroduced in {cause[:8]}.")
    project.commit(RATES.format(2, 1), "Raise the rate (#7)")
    project.commit(RATES.format(2, 2), "Fix a regression from #7")
    project.commit(RATES.format(2, 3), "Fix something that names no cause")
    causes.main(["find", str(project.root)])
    (tmp_path / "cases.json").write_text(capsys.readouterr().out)
    return bug, [str(project.root.parent), "--cases", str(tmp_path / "cases.json")]


def test_recall_counts_the_lines_that_the_first_message_holds(history, tmp_path, capsys):
    far, near = json.loads((tmp_path / "cases.json").read_text())
    assert (far["lines"], far["outside"], near["outside"]) == ({"rates.py": [13]}, True, False)
    causes.main(["recall", *history[1]])
    table = capsys.readouterr().out
    assert "| All | 2 | 1 (50%) | 1 (50%) |" in table and "| Fix outside the diff | 1 | 0 (0%) |" in table


def test_a_model_is_scored_and_cannot_see_the_fix(history, api, capsys):
    def answer(request):
        if "submit_verdict" in request.tools:
            return verdict()
        if "rates.py" in request.brief:
            return submit(findings=[history[0] | {"path": "rates.py", "quote": "return 2"}])
        return call("git_history", action="log") if request.turn == 1 else submit(findings=[history[0]])

    api.script(answer)
    causes.main(["score", *history[1], *PASS])
    assert capsys.readouterr().out.split("\n")[2].startswith("| 2 | 0 | 1 | 1 | $")
    assert finders(api)[-1].turn == 2 and "giveaway" not in finders(api)[-1].everything


def test_the_cap_ends_the_run(history, api, capsys):
    api.script(lambda _: Turn([submit()], usage={"output_tokens": 200_000}))
    causes.main(["score", *history[1], *PASS, "--max-cost", "1"])
    assert "ended the run after 1 of 2 cases" in capsys.readouterr().out and len(api.requests) == 1
