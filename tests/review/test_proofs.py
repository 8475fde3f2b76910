"""A verifier's reproduction is run by Sidecar itself, and becomes a proof only for the right reason."""

import asyncio
import json

import pytest

from sidecar.cli.formats.rdjson import rdjson
from sidecar.cli.formats.sarif import sarif
from sidecar.runner import sandbox
from tests.support.api import call, submit, verdict
from tests.support.cli import run
from tests.support.proofs import REPRODUCTION, needs_sandbox, proving
from tests.support.review import BROKEN_CART, CART, review, verifiers

pytestmark = needs_sandbox


@pytest.fixture
def bug(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.commit(CART)
    return project.write(BROKEN_CART).marks[0]


def script(content, path="check_cart.py"):
    return {"path": path, "content": content, "command": f"python3 {path}"}


def outcomes(finding):
    return {attempt.version: attempt.outcome for attempt in finding.proof.versions}


async def proved(engine, api, claim, reproduction, word="confirmed"):
    api.script(proving(claim, reproduction, word))
    report = await review(engine, run=True)
    [finding] = [finding for finding in report.findings if finding.origin == "model"]
    return finding, report


async def test_a_reproduction_is_run_on_the_change_the_base_and_with_the_fix(engine, project, api, bug):
    finding, report = await proved(engine, api, bug.finding(replacement="result += price"), REPRODUCTION)
    assert outcomes(finding) == {"change": "failed", "base": "passed", "fix": "passed"}
    assert finding.proof.reproduction.to_json() == REPRODUCTION
    assert "AssertionError: -3" in finding.proof.output and str(project.root) not in finding.proof.output
    assert (finding.verified, finding.doubt, finding.reproduction) == (True, "", None)
    assert "1 finding proved by a reproduction." in report.statement
    assert [ran.version for ran in report.ran if "check_cart" in ran.command] == ["change", "base", "fix", "change"]
    assert not (project.root / REPRODUCTION["path"]).exists()
    assert engine.board.find(finding.id).proof == finding.proof


async def test_the_verifier_has_a_shell_only_if_the_project_is_run(engine, api, bug):
    trying = call("bash_execute", command="python3 -c 'import cart; print(cart.total([20, 22]))'")
    api.script(submit(findings=[bug.finding()]), trying, verdict())
    await review(engine, run=True)
    assert "-42" in api.requests[-1].last
    assert "reproduction" in verifiers(api)[0].body["tools"][-1]["input_schema"]["properties"]

    api.requests.clear()
    api.script(proving(bug.finding(), REPRODUCTION))
    report = await review(engine)
    assert (report.findings[0].proof, report.findings[0].reproduction, report.ran) == (None, None, ())
    assert "bash_execute" not in verifiers(api)[0].tools
    assert "reproduction" not in json.dumps(verifiers(api)[0].body["tools"])


async def test_new_code_is_proved_by_its_fix_alone(engine, project, api):
    project.commit(CART)
    [mark] = project.write("#- tax.py\ndef tax(net):\n    return «net // 50»\n").marks
    reproduction = script("from tax import tax\nassert tax(100) == 20\n")
    finding, _ = await proved(engine, api, mark.finding(replacement="net // 5"), reproduction)
    assert outcomes(finding) == {"change": "failed", "base": "failed", "fix": "passed"}


@pytest.mark.parametrize(
    ("reproduction", "doubt"),
    [
        (script("import cart\n"), "passes on the change"),
        (script("assert False\n"), "neither on the base nor with a fix"),
        ({"path": "", "content": "", "command": "grep -q += cart.py || no-such-program"}, "program that it needs"),
        (script("import cart, time\nif cart.total([1]) < 0: time.sleep(60)\n"), "ran for more than"),
        (script("import cart\nassert cart.total([1]) > 0, 'Network is unreachable'\n"), "needs the network"),
        (script("import os\nassert not os.path.exists('added.py')\n"), "neither on the base"),
        (script("import removed\n"), "neither on the base"),
        (script("import cart\nassert cart.total([1]) > 0\nprint('1 skipped')\n"), "neither on the base"),
        ({"path": "", "content": "", "command": "! mkdir $XDG_CACHE_HOME/first"}, "only some of the time"),
        (script("assert False\n", "cart.py"), "would replace cart.py"),
        (script("assert False\n", "../outside.py"), "not a plain one"),
        (script("assert False\n", ".github/workflows/ci.yml"), "not a plain one"),
        (script("assert False\n", "cart.py/inside.py"), "no file can lie"),
    ],
)
async def test_a_failure_for_the_wrong_reason_is_no_proof(engine, project, api, reproduction, doubt):
    settings = '#- .sidecar/config.json\n{"run": {"timeoutSeconds": 4}}\n' if "sleep" in str(reproduction) else ""
    project.write(settings + "#- removed.py\nOLD = 1\n")
    project.commit(CART)
    (project.root / "removed.py").unlink()
    project.write("#- added.py\nNEW = 2\n")
    finding, report = await proved(engine, api, project.write(BROKEN_CART).marks[0].finding(), reproduction)
    assert finding.proof is None and doubt in finding.doubt
    assert finding.assurance == "not proved" and "a reproduction that proves nothing" in report.statement


async def test_a_package_that_the_change_needs_and_nobody_installed_is_no_proof(engine, project, api):
    project.commit(CART)
    [mark] = project.write(BROKEN_CART + "    import absent_package\n").marks
    finding, _ = await proved(engine, api, mark.finding(), REPRODUCTION)
    assert finding.proof is None and "absent_package is not installed" in finding.doubt


async def test_a_package_that_the_reproduction_makes_up_may_be_missing(engine, api, bug):
    content = "import cart\nif cart.total([1]) > 0:\n    open('made_up.py', 'w')\nimport made_up\n"
    assert (await proved(engine, api, bug.finding(), script(content)))[0].proof


async def test_an_unsure_verdict_is_kept_says_so_and_is_cached(engine, api, bug):
    api.script(submit(findings=[bug.finding()]), verdict("unsure", "It turns on the billing service."))
    for _ in range(2):
        report = await review(engine)
        [finding] = report.findings
        assert (finding.verified, finding.doubt) == (False, "It turns on the billing service.")
        assert (report.status, report.rejected) == ("completed", ())
        assert "1 finding could not be checked." in report.statement
    assert len(api.requests) == 2
    assert all("Could not be checked. It turns on" in json.dumps(write(report)) for write in (sarif, rdjson))
    shown = (await asyncio.to_thread(run, "findings")).out
    assert "could not be checked" in shown and "billing service" in shown and "verified" not in shown


async def test_a_proof_settles_an_unsure_verdict(engine, api, bug):
    finding, _ = await proved(engine, api, bug.finding(), REPRODUCTION, "unsure")
    assert (finding.assurance, finding.doubt) == ("proved", "")


async def test_a_cached_finding_is_proved_afresh(engine, project, api, bug):
    project.write("#- .gitignore\n_version.py\n#- _version.py\nWANTED = 3\n")
    reproduction = script("import cart, _version\nassert cart.total([1, 2]) == _version.WANTED\n")
    finding, _ = await proved(engine, api, bug.finding(), reproduction)
    assert finding.proof
    project.write("#- _version.py\nWANTED = -3\n")
    report = await review(engine, run=True)
    assert report.cached and report.findings[0].proof is None
    assert engine.board.find(finding.id).proof is None


async def test_a_reproduction_sees_no_secret(engine, project, api):
    secret = "ghp_" + "q7Zk2Lm9Xw4Rt6Yp1Nc8Vb3Hs5Jd0Fg2Ae7U"
    project.write(f'#- keys.py\nTOKEN = "{secret}"\n')
    project.commit(CART)
    content = "import cart, keys\nassert cart.total([1]) == 1, keys.TOKEN[::-1]\n"
    finding, _ = await proved(engine, api, project.write(BROKEN_CART).marks[0].finding(), script(content))
    assert "AssertionError" in finding.proof.output and secret[::-1][:12] not in finding.proof.output


async def test_with_no_sandbox_a_models_code_is_not_run_even_in_a_trusted_workspace(engine, api, bug, monkeypatch):
    monkeypatch.setattr(sandbox, "unavailable", lambda: "bubblewrap is not installed")
    assert (await asyncio.to_thread(run, "trust")).status == 0
    finding, report = await proved(engine, api, bug.finding(replacement="result += price"), REPRODUCTION)
    assert (finding.proof, finding.fix) == (None, None)
    assert "bash_execute" not in verifiers(api)[0].tools
    assert not any(ran.version == "fix" or "check_cart" in ran.command for ran in report.ran)
    assert "a model's code is tried only in the sandbox" in report.summary


def test_the_terminal_shows_a_proof_and_adds_it_as_a_test(project, api, bug):
    api.script(proving(bug.finding(), REPRODUCTION))
    shown = run("review", "--run").out
    for words in ("passes on the base", "$ python3 check_cart.py", "AssertionError: -3", "proved · id", "add-test"):
        assert words in shown
    [finding] = json.loads(run("findings", "--format", "json").out)["findings"]
    assert "**Proof.**" in run("findings", "--format", "markdown").out

    project.write("#- check_cart.py\nprint('my own')\n")
    refused = run("add-test", finding["id"])
    assert refused.status != 0 and "would overwrite" in refused.err
    assert project.read("check_cart.py") == "print('my own')\n"
    assert run("add-test", finding["id"], "--to", "../out.py").status == 2
    assert "python3 tests/test_total.py" in run("add-test", finding["id"], "--to", "tests/test_total.py").out
    assert project.read("tests/test_total.py") == REPRODUCTION["content"]
    assert "already" in run("add-test", finding["id"], "--to", "tests/test_total.py").err
