"""The links of a page follow their lines."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.api import submit

TWINS = """
    #- a.py
    def one():
        if ready:
            return 1

    def two():
        «if ready:
            return 2»
"""


def labels(markdown):
    return re.findall(r"\[`(a\.py:[\d-]+)`\]", markdown)


async def answered(project, api, launch):
    project.write(TWINS)
    api.script(submit("It returns at a.py:7.", references=[project.marks[0].claim()]))
    editor = await launch(project.uri())
    return editor, (await editor.request("subagent/explore", task="What is two?"))["taskId"]


async def updated(editor, expected):
    def latest():
        pages = editor.received("subagent/didUpdatePage")
        return pages and labels(pages[-1]["markdown"]) == expected and pages[-1]

    return await editor.until(latest)


async def test_links_follow_typing_an_undo_and_the_disk(project, api, launch):
    editor, task_id = await answered(project, api, launch)
    uri, page = project.uri("a.py"), await editor.request("subagent/render", taskId=task_id)
    assert labels(page["markdown"]) == ["a.py:7", "a.py:6-7"]
    editor.open(uri, project.read("a.py"))

    editor.replace(uri, "def one", "import os\n\ndef one")
    moved = await updated(editor, ["a.py:9", "a.py:8-9"])
    assert moved["uri"] == page["uri"] and f"({uri}#L8)" in moved["markdown"]
    assert Path(urlsplit(page["uri"]).path).read_text() == moved["markdown"]
    editor.replace(uri, "        return 2", "        log()\n        return 2")
    await updated(editor, ["a.py:10", "a.py:8-10"])
    editor.close(uri)
    assert (await updated(editor, ["a.py:7", "a.py:6-7"]))["markdown"] == page["markdown"]

    project.write_bytes("a.py", b"# Licence\n" + project.read("a.py").encode())
    await updated(editor, ["a.py:8", "a.py:7-8"])


async def test_a_page_that_is_opened_later_finds_its_lines_and_not_their_twin(project, api, launch):
    editor, task_id = await answered(project, api, launch)
    editor.open(project.uri("a.py"), "#\n" * 4 + project.read("a.py"))
    page = await editor.request("subagent/render", taskId=task_id)
    assert labels(page["markdown"]) == ["a.py:11", "a.py:10-11"]


async def test_an_old_answer_follows_the_diff_and_a_moved_file_after_a_restart(project, api, launch):
    _, task_id = await answered(project, api, launch)
    rewritten = "#\n" * 4 + project.read("a.py").replace(
        "    if ready:\n        return 2", "    if set:\n        return 2"
    )
    (project.root / "a.py").unlink()
    (project.root / "b.py").write_text(rewritten.replace("#\n#\n#\n#\n", "#\n#\n"))
    later = await launch(project.uri())
    page = await later.request("subagent/render", taskId=task_id)
    assert re.findall(r"\[`(\w\.py:[\d-]+)`\]", page["markdown"]) == ["b.py:9", "b.py:8-9"]
    [reference] = (await later.request("subagent/check", taskId=task_id))["report"]["references"]
    assert (reference["location"]["uri"], reference["location"]["range"]["start"]["line"]) == (project.uri("b.py"), 7)


async def test_the_page_of_a_graph_answer_follows_an_edit(project, launch):
    project.write("#- a.py\ndef one(): ...\none()\n")
    editor = await launch(project.uri())
    await editor.command("sidecar.callers", "one")
    assert labels(await editor.page()) == ["a.py:1", "a.py:2"]
    editor.open(project.uri("a.py"), project.read("a.py"))
    editor.replace(project.uri("a.py"), "def one", "\ndef one")
    await updated(editor, ["a.py:2", "a.py:3"])


async def test_a_thread_opens_with_its_latest_answer_and_lists_each_place_once(project, launch):
    project.write("#- a.py\ndef one(): ...\n" + "one()\n" * 7 + "#- b.py\nfrom a import one\none()\n")
    editor = await launch(project.uri())
    cursor = {"uri": project.uri("b.py"), "lines": [2, 2], "column": 2}
    first = await editor.request("subagent/explore", task="who calls this?", **cursor)
    second = await editor.request("subagent/explore", task="what does it call?", followUp=first["taskId"])
    page = (await editor.request("subagent/render", taskId=second["taskId"], thread=True))["markdown"]
    assert re.findall(r"^# (.*)|^\*\*`(.*)`", page, re.MULTILINE) == [
        ("Explore: what does it call?", ""),
        ("Explore: who calls this?", ""),
        ("", "a.py"),
        ("", "b.py"),
    ]
    assert (page.count("[`b.py:2`]"), page.count("ANTHROPIC_API_KEY")) == (1, 1)


async def test_a_place_is_located_in_the_file_that_it_has_moved_with(project, launch):
    project.write("#- lib/a.py\n# Moved.\ntotal = add(1, 2)\n#- other.py\ntotal = add(1, 2)\n")
    editor = await launch(project.uri())
    place = await editor.request("subagent/locate", path="a.py", startLine=1, endLine=1, excerpt="total = add(1, 2)")
    assert (place["location"]["uri"], place["location"]["range"]["start"]["line"]) == (project.uri("lib/a.py"), 1)
