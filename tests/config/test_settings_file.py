import json

import jsonschema
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sidecar.config.load import load_config
from sidecar.config.schema import SCHEMA_FILE, schema_text
from sidecar.config.settings import AgentSettings, LimitSettings, Settings
from sidecar.config.settings_file import BIKE4MIND, CLAUDE, SIDECAR, read_editor, read_settings
from sidecar.errors import SettingsError
from sidecar.workspace.jsonc import parse_jsonc
from tests.support.config import messages

PROMPT = "Répondez en français, s'il vous plaît: voir http://a/b /* déjà */, ]"
CLEAN = f"""{{
  "limits": {{"maxCostUsd": 0.5}},
  "subagents": {{"explore": {{
    "systemPrompt": "{PROMPT}",
    "allowedTools": ["read", "grep"],
    "defaultThoroughness": "very_thorough"
  }}}}
}}
"""


def load(project, content, path=".sidecar/config.json"):
    return load_config(project.write_bytes(path, content.encode() if isinstance(content, str) else content).root)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("0.5}", "0.5,}").replace('"grep"]', '"grep", /* no more */\n]'),
        '// Mine, with a " in it\n' + CLEAN + "/* The\nend */",
        CLEAN.replace("maxCostUsd", "maxCostUSD")
        .replace("allowedTools", "allowed_tools")
        .replace("explore", "Explore"),
        CLEAN.replace("very_thorough", "Very thorough").replace("0.5", '"0.5"'),
        CLEAN.replace('["read", "grep"]', '"Read, Grep"'),
        CLEAN.replace("{\n", '{"$schema": "schema.json", "model": null,\n', 1),
    ],
)
def test_settings_as_people_save_them(project, content):
    config = load(project, content)
    explore = config.agent("explore")
    assert (config.problems, config.settings.limits.max_cost_usd) == ([], 0.5)
    assert (explore.prompt, explore.tools) == (PROMPT, ("file_read", "grep_search"))
    assert explore.default_thoroughness == "very_thorough"


@pytest.mark.parametrize("content", ["", " \n", "\ufeff", "// nothing yet\n", "{}"])
def test_an_empty_file_sets_nothing(project, content):
    config = load(project, content)
    assert (config.settings, config.problems) == (Settings(), [])


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ('{"limits": {\n«"maxCost"»: 1}}', "limits.maxCost: no such setting. Did you mean maxCostUsd?"),
        ('{\n«"onSave"»: "off"}', "onSave: no such setting. It belongs inside the object review."),
        ('{«"limits.maxDepth"»: 1}', "limits.maxDepth: no such setting. It belongs inside the object limits."),
        ('/*\n*/{"limits": {\n«"max_depth"»: -1}}', "limits.maxDepth: should be greater than or equal to 0."),
        ('{"limits": {«"concurrency"»: true}}', "limits.concurrency: should be a number."),
        ('{"limits": {«"maxCostUsd"»: NaN}}', "limits.maxCostUsd: should be a finite number."),
        ('{"review": {\n«"onSave"»: "on"}}', "review.onSave: should be 'off', 'checks' or 'model'."),
        ('{"review": {«"exclude"»: ["{1..99999}"]}}', "review.exclude: has a pattern that cannot be used"),
        ('{\n«"limits"»: 3}', "limits: should be an object, in braces."),
        ('{«"baseUrl"»: "localhost:8080"}', "baseUrl: should be an address that starts with https://"),
        ('{«"apiKeyCommand"»: []}', "apiKeyCommand: should be a command, or a list"),
        ('{"prices": {\n«"m"»: {"input": 1}}}', "prices.m.output: is required."),
        ('{"subagents": {\n«"a/b"»: {}}}', "subagents.a/b: an agent's name starts with"),
        (
            '{"subagents": {"ask": {"deniedTools": []},\n"plan": {\n«"deniedTools"»: ["bash_exectue"]}}}',
            "subagents.plan.deniedTools: no tool is named bash_exectue. Did you mean bash_execute?",
        ),
        ('{"limits": {},\n«"Limits"»: {}}', "Limits: is given twice."),
        ('{«"\\u001b[2J"»: 1}', "\ufffd[2J: no such setting."),
        (
            '/* é\n*/{"model": "é"\n«"limits"»: {}}',
            "Not valid JSON: Missing a comma or '}' after an object member (column 1).",
        ),
        ("{}\n«/*» open", "Not valid JSON: Unspecific syntax error (column 8)."),
        ("«[]»", "The settings should be an object, in braces."),
        ('{"model": «' + "9" * 5000 + "»}", "Not valid JSON: Invalid integer value (column 11)."),
        ("«[»" + "[" * 200_000, "Not valid JSON: Maximum parse recursion depth exceeded"),
        ('{«"model"»: ' + "[" * 900 + "]" * 900 + "}", "model: should be a valid string."),
        ("«{}»" + " " * 600_000, "Not read: larger than 500,000 bytes."),
    ],
    ids=lambda text: text[:30],
)
def test_an_error_names_the_file_the_line_and_the_key(project, marked, message):
    [mark] = project.write(f"#- .sidecar/config.json\n{marked}").marks
    with pytest.raises(SettingsError) as raised:
        load_config(project.root).check()
    assert str(raised.value).startswith(f"{project.root / mark.path}:{mark.start_line}: {message}")


def test_a_binary_file_and_a_folder(project):
    (project.root / ".claude/config.json").mkdir(parents=True)
    config = load(project, b"\x89PNG\r\n\x1a\n" + bytes(200))
    assert messages(config) == ["Not read: not a regular file.", "Not read: a binary file."]


def test_an_error_in_another_products_file_uses_its_words(project):
    config = load(project, '{"agents": {"plan": {"tools": {\n"denied": 3}}}}', ".claude/config.json")
    [error] = config.errors
    assert (error.line, error.message) == (2, "agents.plan.tools.denied: should be a list.")


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".claude/config.json", '{"agents": {"plan": {"tools": {"denyed": ["read"]}}}}'),
        (".bike4mind/config.json", '{"subagents": {"plan": {"deniedTool": ["read"]}}}'),
        (".bike4mind/config.json", '{"subagents": {"plan": {"disallowedTools": ["read"]}}}'),
        (".bike4mind/config.json", '{"subagents": {"plan": {"deniedTools": ["read"]}'),
    ],
)
def test_a_slip_in_another_products_file_does_not_pass_silently(project, path, content):
    with pytest.raises(SettingsError):
        load(project, content, path).check()


@pytest.mark.parametrize(
    "section", [{"subagent": {}}, {"subagents.plan.deniedTools": ["read"]}, {"deniedTools": ["x"]}]
)
def test_a_slip_in_the_editors_section_does_not_pass_silently(project, section):
    with pytest.raises(SettingsError, match=r"The editor's settings: .* no such setting"):
        load_config(project.root, section).check()


KEYS = st.sampled_from(
    [*Settings.spellings(), *LimitSettings.spellings(), *AgentSettings.spellings(), "agents", "tools", "\ud800", ""]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a/*,]"\\\0\ud800'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(VALUES)
def test_comments_and_trailing_commas_change_no_value(value):
    assume("\\ud800" not in json.dumps(value))  # Half of a surrogate pair is refused.
    commented = json.dumps([value], indent=1).replace("\n", ' // "]\n/* , */').removesuffix("]") + ",]"
    assert parse_jsonc(commented) == [value]


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_json_gives_settings_or_a_printable_error(value):
    layers = [read_settings(SCHEMA_FILE, json.dumps(value), shape) for shape in (SIDECAR, CLAUDE, BIKE4MIND)]
    for layer in (*layers, read_editor(value)):
        assert not (layer.errors and (layer.values or layer.changes))
        assert all(error.message.isprintable() for error in layer.errors)


def test_the_packaged_schema_is_current():
    assert SCHEMA_FILE.read_text(encoding="utf-8") == schema_text(), "Run: python -m sidecar.config.schema"


@pytest.mark.parametrize(
    "bad", [{"limit": {}}, {"limits": {"concurrency": 999}}, {"subagents": {"a": {"effort": "x"}}}]
)
def test_the_schema_tells_good_from_bad(bad):
    schema = json.loads(schema_text())
    jsonschema.validate(json.loads(CLEAN) | {"$schema": "schema.json"}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(bad, schema)
