from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.config import layer_files
from sidecar.config.agent_file import read_agent
from sidecar.config.load import builtin_agents, load_config
from sidecar.errors import SettingsError
from sidecar.tools import names
from tests.support.config import agent_text, messages, user_folder

CLEAN = agent_text("description: Vérifie les dépendances à jour, très détaillé", "tools: Read, Grep", "model: haiku")
RUNS_ON = """description: Use when: a test fails. Examples:

<example>
Context: The build is red.
user: "Why: tell me"
assistant: "I will look."
...
# A heading
</example>"""
BOMB = [
    "a0: &a0 [x, x, x, x, x, x, x, x, x]",
    *(f"a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]" for level in range(12)),
]


def load(project, content, path=".claude/agents/file.md"):
    return load_config(project.write_bytes(path, content.encode() if isinstance(content, str) else content).root)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", " \n"),
        CLEAN.replace("tools:", "Tools:").replace("name: helper", "Name: Helper").replace("Read", "READ"),
        CLEAN.replace("tools:", "allowed-tools:"),
        CLEAN.replace("tools: ", "tools:"),
        CLEAN.replace("tools:", "  tools:"),
        CLEAN.replace(": ", ":\xa0"),
        *(
            CLEAN.replace("Read, Grep", tools)
            for tools in (
                "Read Grep",
                "Read,Grep,",
                '"Read, Grep"',
                '"Read", "Grep"',
                "“Read”, “Grep”",
                "[Read, 'Grep',]",
                "\n  - Read\n  - Grep",
                "\n- Read\n# - Write\n- Grep",
                "\n\t- Read\n\t- Grep",
                "Read,\nGrep",
                "Read, Grep  # Write is left out",
                "Read,\nGrep  # Write is left out",
                "Read, Grep, Agent(read, edit), Bash(git log: *), mcp__wiki__edit",
            )
        ),
    ],
)
def test_an_agent_as_people_save_it(project, content):
    config = load(project, content)
    helper = config.agent("helper")
    assert (helper.tools, helper.model, helper.prompt) == (("file_read", "grep_search"), "haiku", "Help with it.")
    assert (helper.description, config.problems) == ("Vérifie les dépendances à jour, très détaillé", [])


@pytest.mark.parametrize(
    ("written", "description"),
    [
        ("description: Use when: x", "Use when: x"),
        ('description: "Quoted" and more', '"Quoted" and more'),
        ("description: *Always* use it", "*Always* use it"),
        ("description: >\n  Folded\n  text", "Folded text"),
        ("description: |\n  Has\n  tools: Edit\ncolor: a: b", "Has\ntools: Edit"),
        ("description: no", "no"),
        (r'description: "In C:\Users"', r'"In C:\Users"'),
        (RUNS_ON, RUNS_ON.removeprefix("description: ")),
    ],
)
def test_a_description_need_not_be_yaml(project, written, description):
    helper = load(project, agent_text(written, "tools: Read")).agent("helper")
    assert (helper.description, helper.tools) == (description, ("file_read",))


def test_claude_codes_other_keys(project, home):
    lines = (
        "tools: Read, Write, Grep, TodoWrite",
        "disallowedTools: Grep",
        "permissionMode: plan",
        "model: inherit",
        "maxTurns: 20",
        "effort: High",
        "memory: project",
        "color: red",
        f"hooks:\n  Stop:\n    - command: touch {home}/ran",
        "mcpServers: [wiki]",
    )
    user_folder().write_bytes("agents/deep/er/a.md", agent_text(*lines, name="Code Helper").encode())
    config = load_config(project.root)
    helper = config.agent("code-helper")
    assert (helper.tools, helper.model, helper.effort) == (("file_read", *names.MEMORY), "sonnet", "high")
    assert (set(helper.max_iterations.values()), config.problems) == ({20}, [])
    assert helper.notes == (
        "Dropped, as Sidecar has no such tool: TodoWrite.",
        "Its hooks are never run.",
        "Its mcpServers are never run.",
    )
    assert not (home / "ran").exists()


@pytest.mark.parametrize(
    ("line", "tools"),
    [("", (*names.READING, *names.TIME_AND_MATH)), ("tools:", ()), ("tools: []", ()), ("tools: x", ())],
)
def test_an_agent_that_lists_no_tools(project, line, tools):
    assert load(project, agent_text(line)).agent("helper").tools == tools


@pytest.mark.parametrize("text", ["", "# Our agents\n", "---\ntitle: Guide\n---\nText", "---\n\n# After a rule\n"])
def test_a_file_with_no_name_is_documentation(project, text):
    config = load(project, text, ".claude/agents/plan.md")
    assert (config.problems, config.agent("plan")) == ([], builtin_agents()["plan"])


def test_in_our_own_folder_the_files_name_serves_and_slips_are_pointed_out(project):
    load(project, "Only a prompt.", ".sidecar/agents/bare.md")
    config = load(project, "---\nmodle: opus\ntools: read\n---\n", ".sidecar/agents/Explore.MD")
    assert (config.agent("explore").tools, config.agent("explore").prompt) == (
        ("file_read",),
        builtin_agents()["explore"].prompt,
    )
    assert config.agent("explore").output == "answer"
    assert sorted(messages(config)) == [
        "Not read as an agent: it does not start with front matter, between two lines of `---`.",
        "modle: no such key, so it is ignored. Did you mean model?",
    ]


def test_two_files_with_one_name(project):
    load(project, agent_text("model: haiku"), ".claude/agents/a.md")
    config = load(project, agent_text("model: opus"), ".claude/agents/b.md")
    assert config.agent("helper").model == "opus"
    assert messages(config) == ["name: is also the name in a.md. Where they differ, this file wins."]


def general(*lines):
    return agent_text(*lines, name="general")


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        (general("«tools»: [Read, Grep"), "tools: is not a well-formed list."),
        (general("«tools»: {write: false}"), "tools: should be a list."),
        (general("«tools»:", "  write: false", "description: a: b"), "tools: should be a list."),
        (general("«tool»: Read"), "tool: no such key. Did you mean tools?"),
        (general(RUNS_ON, "«disalowedTools»: Edit"), "disalowedTools: no such key. Did you mean disallowedTools?"),
        (general("«disallowedTools»: Wirte"), "disallowedTools: no tool is named Wirte. Did you mean write?"),
        (general("tools: Read", "«tools»: Edit"), "tools: is also given on line 3."),
        (general("description: Reads", "«tools» = Read"), "tools: needs a colon after it."),
        (general("description: Reads", "«tools» Read, Grep"), "tools: needs a colon after it."),
        (general("description: 'Open", "«tools»: Read", "color: red'"), "tools: is inside the value above it."),
        (general("tools: Read", "«maxTurns»: many"), "maxTurns: should be a whole number."),
        (general("tools: Read", "«effort»: huge"), "effort: should be 'low', 'medium'"),
        ("---\n«nmae»: general\ntools: Read\n---\n", "nmae: no such key. Did you mean name?"),
        ("«---»\nname: general\ntools: Read\n\nPrompt", "The front matter is never closed."),
        ("«--»\nname: general\ntools: Read\n---\n", "Not read as an agent"),
        ("«name»: general\ntools: Read\n---\n", "Not read as an agent"),
        (general(BOMB[0], f"«{BOMB[1]}»", *BOMB[2:]), "YAML aliases are not supported."),
        (general("«tools»: " + "[" * 20_000), "The front matter is nested more than 20 levels deep."),
        ("«»" + general("description: " + "x" * 40_000), "The front matter is longer than 32,000 characters"),
        ("«»" + general("tools: Read") + "x" * 600_000, "Not read: larger than 500,000 bytes."),
    ],
    ids=lambda text: text[:50],
)
def test_a_bad_file_turns_its_agent_off_and_no_other(project, marked, message):
    [mark] = project.write(f"#- .claude/agents/mine.md\n{marked}").marks
    config = load_config(project.root)
    config.check()
    assert "general" not in config.agents
    assert config.agent("explore") == builtin_agents()["explore"]
    with pytest.raises(SettingsError) as raised:
        config.agent("general")
    assert f"{project.root / mark.path}:{mark.start_line}: {message}" in str(raised.value)


def test_a_folder_past_the_limit_is_an_error(project, monkeypatch):
    monkeypatch.setattr(layer_files, "MAX_ENTRIES", 20)
    for number in range(21):
        project.write_bytes(f".claude/agents/{number}.md", b"")
    with pytest.raises(SettingsError, match="it holds more than"):
        load_config(project.root).check()


PIECES = st.sampled_from(
    [
        *"\n\t :-[]{},#&*!|>'\"\\?%@`\x85\u2028\x00\x1b",
        "description: ",
        "model: ",
        "x",
        "\\UFFFFFFFF",
        "\\ud800",
        "!!str ",
    ]
)


@given(st.lists(PIECES, max_size=20).map("".join), st.booleans())
def test_whatever_else_a_file_holds_its_tools_are_kept_or_it_is_refused(noise, ours):
    layer = read_agent(Path("helper.md"), agent_text(f"description: {noise}", "tools: Read"), ours=ours)
    if layer.errors:
        assert (layer.changes, layer.disables) == ((), ("helper",))
    else:
        assert layer.changes[0].settings.allowed_tools == ("Read",)
