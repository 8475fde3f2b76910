"""Every review ends with one statement of what was checked and what was not."""

import pytest

from tests.support.cli import run

STATEMENT = (
    "Checked the uncommitted changes (2 files): 1 error. No model was used, so the logic was not reviewed. "
    "1 file skipped: logo.png. The structural checks did not cover README.md"
)


@pytest.fixture(autouse=True)
def change(project, monkeypatch):
    project.commit("#- lib.py\ndef total(): ...\n#- app.py\nfrom lib import total\n")
    project.write("#- lib.py\ndef amount(): ...\n#- README.md\nWords.\n").write_bytes("logo.png", bytes(range(256)))
    monkeypatch.chdir(project.root)


def test_the_terminal_gives_it_after_the_findings():
    shown = " ".join(run("review", "--no-model").out.split())
    assert 0 <= shown.index("error[bug]") < shown.index(STATEMENT)


@pytest.mark.parametrize("format", ["json", "sarif", "rdjson", "markdown"])
def test_a_format_for_programs_leaves_it_in_the_log(format):
    assert STATEMENT in run("review", "--no-model", "--format", format).err


def test_the_advice_on_keys_is_no_part_of_it():
    statement, advice = run("review", "--format", "json").json["summary"].split("\n\n")
    assert (statement.startswith(STATEMENT), advice.startswith("Set ANTHROPIC_API_KEY")) == (True, True)
