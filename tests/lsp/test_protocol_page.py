"""docs/protocol.md says what the code does."""

import json
import re
from pathlib import Path

from sidecar import report
from sidecar.lsp.protocol import params
from sidecar.lsp.protocol.framing import MAX_MESSAGE_BYTES
from sidecar.lsp.publishing.pages import MAX_KEPT
from tests.support.api import call, submit

PAGE = (Path(__file__).parents[2] / "docs/protocol.md").read_text(encoding="utf-8")


def table(heading):
    """The rows of the first table under a heading, each as its cells."""
    found = re.search(rf"^#+ {heading}\n.*?^\|---.*?\n(.*?)\n\n", PAGE, re.MULTILINE | re.DOTALL)
    return [line.strip("|").split("|") for line in found[1].split("\n")]


def names(*cells):
    return sorted(re.findall(r"`([\w./]+)\??`", " ".join(cells)))


def first_column(heading):
    return names(*(row[0] for row in table(heading)))


def fields(shape):
    return sorted(field.alias for field in shape.model_fields.values())


def within(shown, actual):
    """`actual`, cut down to the keys that the page shows."""
    if isinstance(shown, dict):
        return {key: within(shown[key], actual[key]) for key in shown}
    return [within(*pair) for pair in zip(shown, actual, strict=True)] if isinstance(shown, list) else actual


def test_it_lists_every_field():
    assert first_column("Run params") == fields(params.RunParams)
    records = {name.strip(): names(cell) for name, cell in table("Reports and tasks")}
    shapes = [*report.Record.__subclasses__(), *report.Reference.__subclasses__()]
    assert sorted(records) == sorted(s.__name__ for s in shapes if s.__module__.startswith(report.__name__))
    for name, listed in records.items():
        # Only the cache holds a finding whose reproduction has not been run.
        shape = [field for field in fields(getattr(report, name)) if (name, field) != ("Finding", "reproduction")]
        assert listed == sorted(shape + ["location"] * ("startLine" in shape))


def test_it_states_the_limits():
    assert f"over {MAX_MESSAGE_BYTES // 2**20} MiB" in PAGE and f"The newest {MAX_KEPT} are kept" in PAGE


async def test_it_lists_what_the_server_announces_and_its_example_runs(shop, api, launch):
    editor = await launch(shop.uri())
    announced = editor.capabilities["experimental"]["subagent"]
    assert first_column("Requests") == sorted(announced["methods"])
    assert first_column("Commands") == sorted(editor.capabilities["executeCommandProvider"]["commands"])
    assert all(f"`{name}`" in PAGE for name in announced["notifications"])
    for method in announced["methods"]:
        assert (await editor.error(method, ["not an object"]))["code"] == -32602

    asked, shown = map(json.loads, re.findall(r"```json\n(.*?)```", PAGE.replace("file:///project", shop.uri()), re.S))
    place = {"path": "shop/cart.py", "start_line": 1, "end_line": 1, "quote": "def total", "note": "the sum"}
    api.script(call("file_read", path="shop/cart.py"), submit("In shop/cart.py:1.", references=[place]))
    assert within(shown, await editor.request("subagent/explore", asked)) == shown
    assert any(f"`{each.get('message')}`" in PAGE for each in editor.progress("q1") if each["kind"] == "report")
