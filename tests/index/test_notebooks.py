"""Notebooks are searched by what their cells say, and cited at the lines of their JSON."""

import json

import pytest

CODE = (
    "%matplotlib inline\nimport pandas as pd\n"
    "def load_prices(path):\n    'Reads the “ticker”.'\n    return pd.read(path)"
)
CELLS = [
    ("markdown", "# Volatility\nHow far do quotes swing?"),
    ("code", CODE),
    ("raw", "def unparsed(): pass"),
    ("code", "!pip install x\nprices = load_prices('a.csv')"),
]
SAVED = {
    "jupyter": lambda cells: notebook(cells),
    "with CRLF": lambda cells: notebook(cells).replace("\n", "\r\n"),
    "a string for each cell": lambda cells: notebook(cells, split=lambda source: source),
    "with keys in another order": lambda cells: notebook(cells, sort_keys=False),
}


def notebook(cells, split=lambda source: source.splitlines(True), language="python", **options):
    outputs = [{"text": ["zebra\n"], "source": ["zebra"], "data": {"image/png": "iVBORw0K" * 30_000}}]
    rows = [{"source": split(source), "outputs": outputs, "cell_type": kind} for kind, source in cells]
    content = {"metadata": {"kernelspec": {"language": language}}, "cells": rows, "nbformat": 4}
    return json.dumps(content, **{"indent": 1, "sort_keys": True} | options)


def line_of(text, words):
    return text[: text.index(words)].count("\n") + 1


@pytest.mark.parametrize("saved", SAVED)
def test_cells_are_found_at_their_real_lines(project, index, saved):
    text = SAVED[saved](CELLS)
    view = index.view(project.write_bytes("study.ipynb", text.encode()).snapshot())
    [hit] = view.definitions("load_prices")
    assert hit.definition[2:6] == (
        "function",
        line_of(text, "def load_prices"),
        line_of(text, "return pd"),
        "def load_prices(path)",
    )
    [section] = view.search("do quotes swing")
    assert (section.definition.name, section.definition.start_line) == ("Volatility", line_of(text, "# Volatility"))
    assert view.search("ticker")[0].definition == hit.definition
    facts = view.facts("study.ipynb")
    assert facts.words["load_prices"] == [line_of(text, "prices = ")]
    assert [(found.module, found.line) for found in facts.imports] == [("pandas", line_of(text, "import pandas"))]
    assert not view.search("zebra") and not view.definitions("unparsed")


def test_grep_sees_the_whole_file(project, index):
    snapshot = project.write_bytes("study.ipynb", notebook(CELLS[:1]).encode()).snapshot()
    index.view(snapshot)
    assert len(index.grep(snapshot, "zebra").matches) == 2


def test_a_notebook_on_one_line_is_cited_there(project, index):
    view = index.view(project.write_bytes("study.ipynb", notebook(CELLS, indent=None).encode()).snapshot())
    assert {hit.definition[3:5] for hit in (*view.definitions("load_prices"), *view.search("ticker"))} == {(1, 1)}


@pytest.mark.parametrize(("language", "defined"), [("JavaScript", True), ("R", False)])
def test_the_kernel_says_which_language_the_code_is_in(project, index, language, defined):
    text = notebook([("code", "function smooth(series) {}")], language=language)
    view = index.view(project.write_bytes("study.ipynb", text.encode()).snapshot())
    assert bool(view.definitions("smooth")) == defined
    assert view.search("series")[0].definition.start_line == line_of(text, "function")


@pytest.mark.parametrize("text", ['{"cells": [\n<<<<<<< ticker', '["ticker"]', '{"cells": ["ticker"]}'])
def test_a_broken_notebook_is_searched_as_text(project, index, text):
    view = index.view(project.write_bytes("study.ipynb", text.encode()).snapshot())
    assert [hit.path for hit in view.search("ticker")] == ["study.ipynb"]
    assert index.syntax_errors("study.ipynb", text) == 1
    assert not index.problems()
