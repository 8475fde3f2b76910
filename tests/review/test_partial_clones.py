"""A version that the clone lacks is never taken for an empty or a new file."""

import re
import shutil

import pytest

from sidecar.engine.engine import Engine
from tests.support.cli import run
from tests.support.files import Project
from tests.support.review import review

BEFORE = """
    #- shop/lib.py
    def total(): ...
    #- shop/app.py
    from shop.lib import total
    #- docs/build.py
    PAGES = 1
"""
RENAMED = "#- shop/lib.py\ndef amount(): ...\n"


@pytest.fixture
def clone(project, tmp_path):
    def clone(*options):
        project.git("config", "uploadpack.allowFilter", "true")
        project.git("clone", "-q", "--filter=blob:none", *options, project.uri(), str(tmp_path / "clone"))
        return Project(tmp_path / "clone")

    project.commit(BEFORE)
    return clone


async def check(project, **fields):
    async with Engine(project.root) as engine:
        return await review(engine, no_model=True, **fields)


@pytest.mark.parametrize("scope", [{"scope": "commit"}, {"scope": "branch", "ref": "HEAD~"}])
async def test_a_blobless_clone_fetches_nothing_and_names_a_cure_that_works(project, clone, scope):
    project.commit(RENAMED)
    blobless = clone()
    packs = sorted((blobless.root / ".git/objects/pack").iterdir())
    report = await check(blobless, **scope)
    assert (report.status, "lacks a version of shop/lib.py" in report.summary) == ("failed", True)
    assert sorted((blobless.root / ".git/objects/pack").iterdir()) == packs

    blobless.git(*re.search("`git (.*?)`", report.summary)[1].split())
    assert [finding.path for finding in (await check(blobless, **scope)).findings] == ["shop/app.py"]


@pytest.mark.parametrize("scope", ["changes", "staged"])
async def test_a_sparse_clone_is_reviewed_and_says_what_it_lacks(clone, scope):
    sparse = clone("--sparse")
    sparse.git("sparse-checkout", "set", "shop")
    sparse.write(RENAMED).git("add", "-A")
    report = await check(sparse, scope=scope)
    assert (report.status, [finding.path for finding in report.findings]) == ("completed", ["shop/app.py"])
    assert "lacks 1 other file, where no use could be checked" in report.statement


@pytest.mark.parametrize("options", [["--filter=blob:none"], ["--filter=tree:0"], ["--filter=blob:none", "--sparse"]])
def test_a_pull_request_fetches_the_files_that_the_clone_lacks(forge, project, options):
    for setting in ("uploadpack.allowFilter", "uploadpack.allowAnySHA1InWant"):
        forge.upstream.git("config", setting, "true")
    forge.push("#- cart.py\ndef total(prices): ...\n")
    shutil.rmtree(project.root / ".git")
    for file in project.root.iterdir():
        file.unlink()
    forge.upstream.commit("#- cart.py\n# The main branch has gone on.\n")
    forge.clone(project, *options)
    ran = run("review", "--pr", "7", "--no-model", "--format", "json")
    assert ran.status == 1, ran.err
    assert {finding["path"] for finding in ran.json["findings"]} == {"checkout.py"}


async def test_an_old_version_that_may_not_be_read_is_named(project, engine, user_settings):
    user_settings(limits={"maxFileBytes": 2_000})
    project.commit("#- lib.py\ndef total(): ...\n" + "# Padding.\n" * 300)
    project.write("#- lib.py\ndef amount(): ...\n")
    report = await review(engine, no_model=True)
    assert "did not cover lib.py (its earlier version is larger than 2,000 bytes" in report.statement
