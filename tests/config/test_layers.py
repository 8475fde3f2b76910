import pytest

from sidecar.config.load import builtin_agents, load_config, load_policy
from sidecar.config.places import BUILTIN
from sidecar.config.policy import policy_for
from sidecar.config.settings import Settings
from sidecar.config.tool_names import narrow
from sidecar.errors import SettingsError, UsageError
from sidecar.folders import config_folder
from sidecar.model.names import ALIASES
from sidecar.tools import names
from tests.support.config import agent_text, messages, user_folder, write_settings
from tests.support.files import Project


def test_with_no_files_the_built_in_agents_load_cleanly(project):
    config = load_config(project.root)
    assert (config.settings, config.problems, config.files) == (Settings(), [], [])
    assert set(config.agents) == {file.stem for file in BUILTIN.path.glob("*.md")} >= {"explore", "review", "verify"}
    for name, spec in config.agents.items():
        assert spec == builtin_agents()[name]
        assert (spec.source, spec.notes) == ("builtin", ())
        assert spec.prompt and spec.description


def test_each_place_wins_over_those_before_it(project, home):
    def settings(model):
        return '{"subagents": {"explore": {"model": "%s"}}}' % model  # noqa: UP031

    def agent(model):
        return agent_text(f"model: {model}", name="explore")

    places = [
        (Project(home), ".claude/agents/e.md", agent),
        (Project(home), ".bike4mind/config.json", settings),
        (user_folder(), "agents/e.md", agent),
        (user_folder(), "config.json", settings),
        (project, ".claude/agents/team/e.md", agent),
        (project, ".claude/config.json", lambda model: settings(model).replace("subagents", "agents")),
        (project, ".bike4mind/config.json", settings),
        (project, ".sidecar/agents/e.md", agent),
        (project, ".sidecar/config.json", settings),
    ]
    for number, (folder, path, text) in enumerate(places):
        folder.write_bytes(path, text(f"model-{number}").encode())
        config = load_config(project.root)
        assert config.agent("explore").model == f"model-{number}"
        assert config.files[-1] == folder.root / path
    config = load_config(project.root, {"subagents": {"explore": {"model": "opus"}}})
    assert (config.agent("explore").model, config.problems) == ("opus", [])


def test_other_files_are_not_configuration(project):
    for path in ("config.json", "sub/.sidecar/config.json", ".sidecar/agents/notes.txt", ".claude/settings.json"):
        project.write_bytes(path, b"{}")
    assert load_config(project.root).files == []


def test_layers_merge_key_by_key(project, user_settings):
    user_settings(limits={"maxCostUsd": 9, "concurrency": 4}, subagents={"explore": {"maxIterations": {"medium": 7}}})
    write_settings(project, limits={"concurrency": 2}, subagents={"explore": {"maxIterations": {"quick": 1}}})
    config = load_config(project.root, {"subagents": {"Explore": {"effort": "high", "defaultThoroughness": "quick"}}})
    assert (config.settings.limits.max_cost_usd, config.settings.limits.concurrency) == (9, 2)
    assert config.agent("explore").max_iterations == {"quick": 1, "medium": 7, "very_thorough": 10}
    assert (config.agent("explore").effort, config.agent("explore").default_thoroughness) == ("high", "quick")
    assert config.agent("explore").prompt == builtin_agents()["explore"].prompt


def test_a_changed_file_is_read_again(project):
    for model in ("model-a", "model-b"):
        write_settings(project, model=model)
        assert {spec.model for spec in load_config(project.root).agents.values()} == {model}


def test_the_top_level_model_wins_over_each_agents(project, user_settings):
    user_settings(model="local")
    write_settings(project, subagents={"explore": {"model": "opus"}})
    assert load_config(project.root).agent("explore").model == "local"


def test_a_denied_tool_stays_denied(project, user_settings):
    user_settings(subagents={"explore": {"deniedTools": ["grep*"]}})
    project.write_bytes(".sidecar/agents/explore.md", agent_text("tools: Read, Grep", name="explore").encode())
    editor = {"subagents": {"explore": {"deniedTools": [], "allowedTools": ["grep_search", "file_*"]}}}
    assert load_config(project.root).agent("explore").tools == ("file_read",)
    assert load_config(project.root, editor).agent("explore").tools == ("file_read", "file_outline")


def test_the_policy_alone_follows_the_same_layers_and_trust(project, user_settings):
    user_settings(limits={"maxFiles": 50, "maxFileBytes": 900})
    project.write('#- .sidecar/config.json\n{"limits": {"maxFiles": 99, "maxFileBytes": 800}, "exposeSecrets": "*"}\n')
    policy = load_policy(project.root)
    assert (policy.max_files, policy.max_file_bytes, policy.expose_secrets) == (50, 800, ())
    project.write("#- .sidecar/config.json\n{,}x\n")
    with pytest.raises(SettingsError, match="Not valid JSON"):
        load_policy(project.root)


def test_a_command_has_the_engine_s_policy_with_settings_or_none(project):
    assert policy_for(project.root) == load_config(project.root).policy
    project.write('#- .sidecar/config.json\n{"limits": {"maxFiles": 7}}\n')
    assert policy_for(project.root).max_files == 7


def test_an_empty_list_allows_nothing(project):
    assert load_config(project.root, {"subagents": {"explore": {"allowedTools": []}}}).agent("explore").tools == ()


@pytest.mark.parametrize(
    ("patterns", "tools"),
    [
        (["READ", "Grep", "LS"], ("file_read", "grep_search", "glob_files")),
        (["write", "Edit", "delete"], names.EDITING),
        (["WebSearch", "webfetch"], names.WEB),
        (["Task"], ("subagent_delegate",)),
        (["find_*"], ("find_symbol", "find_references")),
        (["*"], names.ALL),
        (["Bash(*)"], ("bash_execute",)),
        (["Bash(git diff:*)", "Agent(worker)", "mcp__*", "TodoWrite"], ()),
    ],
)
def test_tool_names(patterns, tools):
    assert narrow(names.ALL, patterns) == tools


def test_denying_another_products_tool_denies_its_whole_power(project, user_settings):
    user_settings(subagents={"general": {"allowedTools": "*", "deniedTools": ["Task", "Bash(rm *)", "Notebook"]}})
    general = load_config(project.root).agent("general")
    assert not general.may_use((*names.DELEGATING, *names.EXECUTING))
    assert "Denied, but Sidecar has no such tool: Notebook." in general.notes


def test_other_products_settings(project):
    project.write("""
        #- .claude/config.json
        {"theme": "dark", "agents": {"explore": {"tools": {"allowed": ["read", "grep"], "denied": ["GREP"]}}}}
        #- .bike4mind/config.json
        {"model": "theirs", "baseUrl": 1, "subagents": {"plan": {"icon": "map", "model": "claude-3-5-haiku-20241022"}}}
    """)
    config = load_config(project.root)
    assert config.settings == Settings()
    assert config.agent("explore").tools == ("file_read",)
    assert config.agent("plan").model == ALIASES["haiku"]
    [warning] = config.problems
    assert (warning.severity, warning.file.parent.name) == ("warning", ".bike4mind")
    assert "is retired" in warning.message


def test_a_mistyped_alias_is_pointed_out(project):
    assert "Did you mean sonnet?" in messages(load_config(project.root, {"model": "sonet"}))[0]


def test_settings_define_an_agent_with_a_prompt(project, user_settings):
    user_settings(subagents={"audit": {"systemPrompt": "Audit.", "memory": True}, "elsewhere": {"model": "opus"}})
    write_settings(project, subagents={"explor": {"model": "opus"}})
    config = load_config(project.root)
    assert config.agent("audit").source == str(config_folder() / "config.json")
    assert config.agent("audit").tools == (*names.READING, *names.TIME_AND_MATH, *names.MEMORY)
    assert config.agent("audit").output == "findings"
    assert not {"elsewhere", "explor"} & set(config.agents)
    assert messages(config) == [
        "subagents.explor: no such agent, and no systemPrompt to define one. Did you mean explore?"
    ]


def test_an_unknown_agents_error_lists_the_known_ones(project):
    with pytest.raises(
        UsageError, match=r"No agent is named reveiw. Did you mean review\? The agents are ask, explore"
    ):
        load_config(project.root).agent("reveiw")


def test_the_editors_section_may_hold_a_plugins_options_and_blanks(project):
    editor = {"serverPath": "x", "trace": {"server": "off"}, "model": "", "limits": [], "subagents": {"plan": []}}
    config = load_config(project.root, editor | {"review": {"onSave": None}, "allowExecution": False})
    assert (config.settings, config.problems) == (Settings(), [])


def test_the_policy_follows_the_settings(project, user_settings, home):
    user_settings(libraryFolders=["~/lib", "other"], exposeSecrets=".env.test", limits={"maxFileBytes": 10})
    policy = load_config(project.root).policy
    assert policy.library_folders == (home.resolve() / "lib", home.resolve() / "other")
    assert (policy.is_secret(".env.test"), policy.is_secret(".env"), policy.max_file_bytes) == (False, True, 10)
