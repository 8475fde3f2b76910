"""Search by meaning, with the real model. $SIDECAR_TEST_MEANING is a folder that `sidecar index --meaning` filled."""

import os
import shutil
import socket
import subprocess
import sys
import threading

import pytest

from sidecar.folders import cache_folder
from sidecar.index.meaning import model, vectors
from tests.support.cli import run
from tests.support.editors import unavailable
from tests.support.index import wait_until

FILES = """
    #- a.py
    def check_password(account, given):
        return account.digest == hashed(given)

    def shrink_picture(picture, width):
        return picture.resize(width)
    #- b.py
    def total_price(basket):
        return sum(item.cost for item in basket)
"""
QUESTION = "Where is an image made smaller?"  # no word of it is in the files


def names(view, query=QUESTION):
    return [hit.definition.name for hit in view.search(query)]


def copy_model(cache):
    if not (folder := os.environ.get("SIDECAR_TEST_MEANING")):
        unavailable("$SIDECAR_TEST_MEANING does not name the model's folder")
    return shutil.copytree(folder, model.folder_in(cache))


@pytest.fixture
def installed(cache):
    return copy_model(cache)


@pytest.fixture
def embedded(monkeypatch):
    """The descriptions that reach the model."""
    seen, encode = [], vectors.Embeddings._encode
    monkeypatch.setattr(vectors.Embeddings, "_encode", lambda self, texts: seen.extend(texts) or encode(self, texts))
    return seen


def test_without_the_model_nothing_is_imported_or_fetched(project, home):
    script = (
        "import sys; from sidecar.cli import main\ntry: main()\n"
        "finally: assert not {'numpy', 'onnxruntime', 'huggingface_hub'} & sys.modules.keys()"
    )
    for command in (["index"], ["search", "price"]):
        subprocess.run([sys.executable, "-c", script, *command], cwd=project.write(FILES).root, check=True)
    assert not model.folder_in(cache_folder()).exists()


def test_a_question_finds_code_that_shares_no_word_with_it(project, index, installed):
    view = index.view(project.write(FILES).snapshot())
    view.embed()
    assert names(view)[0] == "shrink_picture"
    assert names(view, "How does a user log in?")[0] == "check_password"
    assert names(view, "total_price")[0] == "total_price"
    assert names(view, "\ud800 price\0")[0] == "total_price"


def test_the_first_answer_does_not_wait_for_the_vectors(project, index, installed, monkeypatch):
    may_go, encode = threading.Event(), vectors.Embeddings._encode
    monkeypatch.setattr(vectors.Embeddings, "_encode", lambda self, texts: may_go.wait(60) and encode(self, texts))
    view = index.view(project.write(FILES).snapshot())
    assert (names(view), names(view, "basket cost")) == ([], ["total_price"])
    may_go.set()
    assert wait_until(lambda: names(view))[0] == "shrink_picture"


def test_only_saved_source_that_changed_is_embedded(project, open_index, installed, embedded):
    open_index().view(project.write(FILES).snapshot()).embed()
    embedded.clear()
    project.write("#- b.py\ndef send_mail(): pass\n#- tests/test_b.py\ndef test_mail(): pass\n")
    view = open_index().view(project.snapshot(buffers={"c.py": "def draft(): pass\n"}))
    view.embed()
    assert embedded == ["b: send mail.  pass"]
    assert (names(view)[0], names(view, "a draft")[0]) == ("shrink_picture", "draft")


def test_a_damaged_model_leaves_search_by_words(project, index, installed):
    (installed / model.FILES[1]).write_bytes(b"rubbish")
    view = index.view(project.write(FILES).snapshot())
    assert names(view, "basket cost") == ["total_price"]
    [problem] = wait_until(index.problems)
    assert "does not load" in problem and "--no-meaning" in problem
    assert names(view, "basket cost") == ["total_price"]


def test_the_flag_turns_it_on_and_off(project, monkeypatch):
    folder = copy_model(cache_folder())
    monkeypatch.chdir(project.write(FILES).root)
    assert run("index", "--meaning").status == 0
    assert "shrink_picture" in run("search", QUESTION, "--limit", "1").out
    assert run("index", "--no-meaning").status == 0
    assert not folder.exists() and "Nothing matches" in run("search", QUESTION).err


def test_the_runtime_keeps_no_telemetry(project, home):
    copy_model(cache_folder())
    for command in (["index"], ["search", QUESTION]):
        subprocess.run([sys.executable, "-m", "sidecar", *command], cwd=project.write(FILES).root, check=True)
    assert [folder.name for folder in cache_folder().parent.iterdir()] == ["sidecar"]


def test_a_download_that_fails_is_explained(project):
    pytest.importorskip("huggingface_hub")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HUB_OFFLINE": "1"}
        command = [sys.executable, "-m", "sidecar", "index", "--meaning"]
        done = subprocess.run(command, cwd=project.write(FILES).root, env=env, capture_output=True, text=True)
    assert done.returncode and "Could not download" in done.stderr and "Traceback" not in done.stderr
    assert not model.is_installed(model.folder_in(cache_folder()))


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.setattr(model, "_has_libraries", lambda: False)
    monkeypatch.chdir(project.write(FILES).root)
    assert '".[meaning]"' in run("index", "--meaning").err
