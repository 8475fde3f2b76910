"""Conflict markers, and the structural checks as a review runs them."""

import pytest

from tests.support.checks import check
from tests.support.review import review

OPEN, MIDDLE, CLOSE = "<" * 7 + " HEAD", "=" * 7, ">" * 7 + " topic"
CONFLICT = f"{OPEN}\na = 1\n{MIDDLE}\na = 2\n{CLOSE}\n"
MARKED = CONFLICT.replace(OPEN, f"«{OPEN}»")
APP = "#- shop.py\ndef total(): ...\n#- app.py\nfrom shop import total\n"


@pytest.mark.parametrize("path", ["a.py", "a.go", "a.md", "a.json", "Makefile"])
def test_one_finding_a_conflict(project, path):
    findings = check(project, "", f"#- {path}\n{MARKED}\n{MARKED}")
    assert len({finding.id for finding in findings}) == 2


def test_a_closing_marker_left_alone(project):
    check(project, "", f"#- a.py\na = 2\n«{CLOSE}»\n")


def test_underlines_and_rules_are_no_markers(project):
    check(project, "", f"#- a.rst\nHeading\n{MIDDLE}\n{'<' * 20}\n{'>' * 7} > quoted\n")


@pytest.mark.parametrize("file", [f"#- a.md\n```\n{CONFLICT}```\n", f'#- a.py\nTEXT = """\n{CONFLICT}"""\n'])
def test_an_example_that_was_there_before(project, file):
    check(project, file, file + "more = 1\n")


def test_a_committed_conflict_in_a_file_that_is_edited(project):
    check(project, f"#- a.py\n{CONFLICT}", f"#- a.py\n{MARKED}b = 1\n")


@pytest.mark.parametrize("scope", ["changes", "staged", "commit"])
async def test_a_review_with_no_model(project, engine, scope):
    project.commit(APP)
    project.write("#- shop.py\ndef add_up(): ...\n").git("add", "-A")
    if scope == "commit":
        project.commit()
    report = await review(engine, scope=scope, no_model=True)
    assert report.status == "completed"
    assert [(finding.path, finding.quote) for finding in report.findings] == [("app.py", "total")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_files_as_windows_saves_them(project, engine, encoding):
    app = "# Le café est très apprécié à côté de la fenêtre.\r\nimport shop\r\nprint('é', shop.total)\r\n"
    project.write(APP).write_bytes("app.py", app.encode(encoding)).commit()
    project.write_bytes("shop.py", "def add_up(): ...\r\n".encode(encoding))
    [finding] = (await review(engine, no_model=True)).findings
    assert (finding.start_line, finding.before, finding.quote) == (3, "print('é', shop.", "total")
