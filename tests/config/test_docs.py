"""Ties docs/configuration.md to the code."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from sidecar.config.fields import Section
from sidecar.config.load import load_config
from sidecar.config.schema import schema_text
from sidecar.config.settings import AgentSettings, Settings
from sidecar.config.tool_names import allowed_by
from sidecar.config.trust import PROJECT_KEYS
from sidecar.workspace.jsonc import parse_jsonc
from tests.support.config import user_folder, write_settings

PAGE = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")


def blocks(language):
    found = re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
    assert found
    return found


def table(first_heading):
    rows = PAGE.partition(f"\n| {first_heading} |")[2].partition("\n\n")[0].split("\n")[2:]
    assert rows
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def setting_rows(section, prefix=""):
    for name, field in type(section).model_fields.items():
        key, default = prefix + field.alias, getattr(section, name)
        if isinstance(default, Section):
            yield from setting_rows(default, f"{key}.")
        else:
            shown = "" if default in (None, (), {}) else f"`{json.dumps(default)}`"
            project = "lower" if prefix == "limits." else "yes" if key.partition(".")[0] in PROJECT_KEYS else "no"
            yield [f"`{key}`", shown, project, field.description]


def test_the_settings_table_is_the_model():
    assert table("Setting") == list(setting_rows(Settings()))


def test_the_agent_table_is_the_model():
    fields = [(f"`{field.alias}`", field.description) for field in AgentSettings.model_fields.values()]
    assert [(key, meaning) for key, _, meaning in table("Key")] == fields


def test_other_products_names_each_mean_one_tool():
    sentence = PAGE.partition("other products' names:")[2].partition(".")[0]
    theirs = re.findall(r"`(\w+)`", sentence)
    assert theirs and [name for name in theirs if len(allowed_by(name)) != 1] == []


@pytest.mark.parametrize("example", blocks("jsonc"), ids=lambda example: example.split()[1])
def test_a_settings_example_takes_effect_where_it_says_that_it_lies(project, example):
    before, path = load_config(project.root), example.split()[1]
    folder = user_folder() if path.startswith("~") else project
    folder.write_bytes(path.removeprefix("~/.config/sidecar/"), example.encode())
    config = load_config(project.root)
    assert (config.problems, [note for spec in config.agents.values() for note in spec.notes]) == ([], [])
    assert (config.settings, config.agents) != (before.settings, before.agents)
    if "sidecar" in path:
        jsonschema.validate(parse_jsonc(example), json.loads(schema_text()))


def test_the_agent_example(project):
    [example] = blocks("markdown")
    config = load_config(project.write_bytes(".sidecar/agents/migrations.md", example.encode()).root)
    assert config.problems == []
    assert config.agent("migrations").tools == ("file_read", "grep_search", "find_symbol", "find_references")


def test_the_error_example(project):
    write_settings(project, limits={"maxCost": 1})
    [error] = load_config(project.root).errors
    assert blocks("text") == [f".sidecar/config.json:{error.line}: {error.message}\n"]
