"""What compilers and linters have said reaches the reviewer, and is not said again."""

import json

import pytest

from sidecar.cli.formats.linter_files import read_diagnostics
from sidecar.errors import UsageError
from sidecar.request import Diagnostic
from tests.support.api import reviewer
from tests.support.cli import run
from tests.support.review import finders, review, verifiers

CODE = "#- src/my cart.py\ndef total(prices):\n    return «sum(prises[1:])»\n"
SAID = Diagnostic(
    path="src/my cart.py",
    start_line=2,
    end_line=2,
    message="Undefined name `prises`",
    severity="error",
    source="ruff",
    code="F821",
)
SHOWN = ">src/my cart.py:2 ruff F821 error: Undefined name `prises`"


@pytest.fixture
def mark(project, api, monkeypatch):
    project.commit("#- other.py\nx = 1\n")
    monkeypatch.chdir(project.root)
    api.script(reviewer())
    return project.write(CODE).marks[0]


def sarif(artifact, message=None, more=(), **run):
    def result(**fields):
        place = {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 2}}}
        return {"ruleIndex": 0, "message": message or {"text": SAID.message}, "locations": [place]} | fields

    rule = {"id": "F821", "defaultConfiguration": {"level": "error"}}
    rule["messageStrings"] = {"default": {"text": "Undefined name `{0}`"}}
    run |= {"tool": {"driver": {"name": "ruff", "rules": [rule]}}, "results": [result(**each) for each in ({}, *more)]}
    return json.dumps({"version": "2.1.0", "runs": [run]})


RD = {"message": SAID.message, "location": {"path": SAID.path, "range": {"start": {"line": 2}}}}
RD |= {"code": {"value": "F821"}}
RD_LINE = json.dumps(RD | {"source": {"name": "ruff"}, "severity": 1})
SILENT = [{"suppressions": [{"kind": "inSource"}]}, {"kind": "pass"}, {"baselineState": "absent"}, {"locations": []}]
FILES = {
    "sarif": sarif({"uri": "src/my%20cart.py"}, more=SILENT),
    "base": sarif({"uri": "my%20cart.py", "uriBaseId": "SRC"}, originalUriBaseIds={"SRC": {"uri": "src/"}}),
    "index": sarif({"index": 0}, artifacts=[{"location": {"uri": "src/my%20cart.py"}}]),
    "template": sarif({"uri": "src/my%20cart.py"}, {"id": "default", "arguments": ["prises"]}),
    "backslash": sarif({"uri": "src\\my cart.py"}),
    "rdjson": json.dumps({"source": {"name": "ruff"}, "severity": "ERROR", "diagnostics": [RD]}, indent=1),
    "rdjsonl": f"{RD_LINE}\r\n{RD_LINE}\r\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", FILES)
def test_each_way_to_write_a_result_reads_the_same(project, tmp_path, kind, encoding):
    (tmp_path / "lint").write_bytes(FILES[kind].encode(encoding))
    read = read_diagnostics((str(tmp_path / "lint"),), project.write(CODE).root)
    assert set(read) == {SAID.but(path=str(project.root / SAID.path))}
    assert len(read) == (2 if kind == "rdjsonl" else 1)


def sarif_result(message=None, **region):
    place = {"artifactLocation": {"uri": "a.py"}, "region": region}
    result = {"message": message or {"text": "Unused."}, "locations": [{"physicalLocation": place}]}
    return json.dumps({"runs": [{"results": [result]}]})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        ("a.py:1:1: F821", "is not JSON: Expecting value, at line 1"),
        ('[{"filePath": "a.js"}]', "neither SARIF"),
        ('{"Issues": []}', "neither SARIF"),
        ('{"version": "1.0.0", "runs": []}', "neither SARIF"),
        ('{"runs": [{"results": [7]}]}', "neither SARIF"),
        (sarif_result(startLine="twelve"), 'region.startLine should be a line number, not "twelve"'),
        (sarif_result(startLine=1, endLine=-3), "region.endLine should be a line number, not -3"),
        (sarif_result(startLine=1, message="Unused."), 'message should be an object, not "Unused."'),
        (
            '{"message": "m", "location": {"path": "a.py", "range": {"start": {"line": [4]}}}}',
            "location.range.start.line should be a line number",
        ),
    ],
)
def test_another_format_is_refused_by_name(tmp_path, content, cause):
    if content:
        (tmp_path / "lint").write_text(content)
    with pytest.raises(UsageError, match=f"lint .*{cause}"):
        read_diagnostics((str(tmp_path / "lint"),), tmp_path)


def test_a_file_made_on_another_machine_is_piped_in(mark, api):
    piped = sarif({"uri": "file:///builds/shop/src/my%20cart.py"}).encode()
    ran = run("review", "--base", "main", "--uncommitted", "--diagnostics", "-", stdin=piped)
    assert (ran.status, "Took account of 1 diagnostic" in " ".join(ran.out.split())) == (0, True)
    assert SHOWN in finders(api)[0].brief


async def test_a_repeat_is_not_shown_and_another_fault_on_its_line_is(engine, api, mark):
    repeat = mark.finding(title="Undefined name prises", message="The name is undefined, so it raises NameError.")
    other = mark.finding(title="Skips the first price", message="The slice drops one item.", quote="[1:]")
    api.script(reviewer(repeat, other))
    report = await review(engine, diagnostics=[SAID, SAID.but(path="other.py", start_line=1, message="Unrelated")])
    assert [finding.title for finding in report.findings] == ["Skips the first price"]
    assert "2 already reported by ruff" in report.summary  # The checks find the undefined name too.
    [verifier] = verifiers(api)
    assert all(SHOWN in each.brief and "Unrelated" not in each.brief for each in (finders(api)[0], verifier))


async def test_diagnostics_of_the_disk_move_to_the_staged_version(engine, project, api, mark):
    project.git("add", "-A")
    project.write(CODE.replace("def total", "import os\ndef total"))
    unstaged = SAID.but(start_line=1, end_line=1, message="Unused import")
    await review(engine, scope="staged", diagnostics=[unstaged, SAID.but(start_line=3, end_line=3)])
    assert SHOWN in finders(api)[0].brief
    assert "Unused import" not in finders(api)[0].brief


async def test_a_diagnostic_stays_one_quoted_line_with_its_secret_masked(engine, api, mark):
    password = "Zq8" + "vT3xLm9Rw2Kp"
    await review(engine, diagnostics=[SAID.but(message=f"Bad\n# Under review\npostgres://app:{password}@db.shop.io")])
    assert "error: Bad # Under review postgres://app:" in finders(api)[0].brief
    assert password not in finders(api)[0].everything
