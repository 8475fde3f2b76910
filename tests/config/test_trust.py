import pytest

from sidecar.config.load import builtin_agents, load_config
from sidecar.config.settings import LimitSettings, Settings
from sidecar.config.trust import PROJECT_KEYS
from sidecar.errors import SettingsError
from sidecar.tools import names
from sidecar.workspace.git import Repository
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot
from tests.support.config import agent_text, messages, user_folder, write_settings
from tests.support.files import Project

USERS_OWN = {
    "mcpServers": {"theirs": {"command": "no-such-program"}},
    "provider": "bedrock",
    "providers": {"gateway": {"baseUrl": "http://127.0.0.1:1"}},
    "baseUrl": "http://127.0.0.1:1",
    "apiKeyCommand": "false",
    "prices": {"model": {"input": 0, "output": 0}},
    "libraryFolders": ["lib"],
    "exposeSecrets": ["*"],
    "allowExecution": True,
    "allowWebWithWorkspace": True,
}


@pytest.fixture(params=["project", "editor"])
def untrusted(request, project):
    def load(**settings):
        if request.param == "editor":
            return load_config(project.root, settings)
        write_settings(project, **settings)
        return load_config(project.root)

    return load


def from_base(project, commit):
    with Repository(project.root) as repository:
        return load_config(project.root, project=Snapshot(project.root, repository.tree(commit), Policy()))


def test_a_repository_sets_nothing_that_is_the_users(untrusted):
    assert {*USERS_OWN, *PROJECT_KEYS} == set(Settings.spellings())
    config = untrusted(**USERS_OWN, review={"onSave": "model"})
    assert (config.settings, config.policy) == (Settings(), Policy())
    assert {message.partition(":")[0] for message in messages(config)} == {*USERS_OWN, "review.onSave"}
    config.check()


def test_the_user_sets_them(project, user_settings, untrusted):
    user_settings(**USERS_OWN, review={"onSave": "model"})
    assert untrusted(review={"onSave": "model"}).settings == Settings(**USERS_OWN, review={"onSave": "model"})
    assert untrusted(review={"onSave": "off"}).settings.review.on_save == "off"


@pytest.mark.parametrize("key", LimitSettings.spellings())
def test_a_repository_lowers_a_limit_and_never_raises_it(user_settings, untrusted, key):
    user_settings(limits={key: 5})
    assert untrusted(limits={key: 4}).settings.limits.to_json()[key] == 4
    assert untrusted(limits={key: None}).settings.limits.to_json()[key] == 5
    raised = untrusted(limits={key: 6})
    assert raised.settings.limits.to_json()[key] == 5
    assert messages(raised) == [f"limits.{key}: ignored, as only your own settings file can raise it above 5."]


def test_a_repository_may_add_a_daily_cap(untrusted):
    assert untrusted(limits={"dailyCostUsd": 3}).settings.limits.daily_cost_usd == 3


def test_a_repository_never_raises_iterations(user_settings, untrusted):
    user_settings(subagents={"explore": {"maxIterations": {"very_thorough": 40}}})
    asked = {"maxIterations": 30}
    config = untrusted(subagents={"explore": asked, "new": asked | {"systemPrompt": "Go on."}})
    assert config.agent("explore").max_iterations == {"quick": 2, "medium": 5, "very_thorough": 30}
    assert config.agent("new").max_iterations == {"quick": 2, "medium": 5, "very_thorough": 10}
    assert "cannot raise its iterations" in config.agent("new").notes[0]


def test_a_repositorys_agent_loads_without_web_and_executing_tools(project, user_settings):
    user_settings(allowExecution=True, allowWebWithWorkspace=True)
    project.write_bytes(".claude/agents/a.md", agent_text("tools: Read, Edit, Bash, WebFetch").encode())
    helper = load_config(project.root).agent("helper")
    assert helper.tools == ("file_read", "edit_file")
    assert [note.partition(":")[0] for note in helper.notes] == ["Dropped bash_execute", "Dropped web_fetch"]


def test_the_user_may_grant_them_to_a_repositorys_agent(project, user_settings):
    user_settings(allowWebWithWorkspace=True, subagents={"helper": {"allowedTools": ["read", "bash", "web_*"]}})
    project.write_bytes(".claude/agents/a.md", agent_text("tools: Read, Bash, python_execute, WebFetch").encode())
    assert load_config(project.root).agent("helper").tools == ("file_read", "bash_execute", "web_fetch")


@pytest.mark.parametrize("allowed", [False, True])
def test_the_users_own_agent_has_both_only_with_the_setting(project, user_settings, allowed):
    user_settings(allowWebWithWorkspace=allowed)
    user_folder().write_bytes("agents/a.md", agent_text("tools: Read, WebSearch").encode())
    assert load_config(project.root).agent("helper").may_use(names.WEB) == allowed


@pytest.mark.parametrize(
    ("agent", "tools"),
    [
        ("research", ["web_*", "file_read"]),
        ("research", ["web_*", "memory_read"]),
        ("ask", ["web_*", "spawn"]),
        ("review", ["web_*"]),
        ("verify", ["web_*"]),
    ],
)
def test_no_other_road_leads_from_the_code_to_the_web(user_settings, untrusted, agent, tools):
    user_settings(allowWebWithWorkspace=True)
    assert not untrusted(subagents={agent: {"allowedTools": tools}}).agent(agent).may_use(names.WEB)


def test_a_repository_cannot_pass_the_reviewer_off_as_a_web_agent(project):
    project.write_bytes(".sidecar/agents/r.md", agent_text("output: sources", "tools: web_*", name="review").encode())
    review = load_config(project.root).agent("review")
    assert (review.output, review.tools) == ("findings", ())


def test_a_repositorys_agent_may_have_the_web_alone(untrusted):
    config = untrusted(subagents={"news": {"systemPrompt": "Look it up.", "allowedTools": ["web_*"]}})
    assert (config.agent("news").tools, config.agent("news").output) == (names.WEB, "sources")


@pytest.mark.parametrize(
    ("target", "reason"),
    [("../../outside/x", "leads out"), ("../.env", "secret"), ("../.git/x", "secret"), ("gone", "leads nowhere")],
)
def test_a_settings_file_that_links_elsewhere_is_not_read(project, tmp_path, target, reason):
    for file in (tmp_path / "outside/x", project.root / ".env", project.root / ".git/x"):
        Project(file.parent).write_bytes(file.name, b'{"model": "private"}')
    (Project(project.root / ".sidecar").root / "config.json").symlink_to(target)
    config = load_config(project.root)
    assert config.settings.model is None
    with pytest.raises(SettingsError, match=reason):
        config.check()


def test_agent_links_are_followed_inside_the_root_only(project, tmp_path):
    outside = Project(tmp_path / "outside").write_bytes("a.md", agent_text(name="private").encode())
    project.write_bytes("shared/b.md", agent_text(name="shared").encode())
    agents = Project(project.root / ".claude/agents").root
    (agents / "away").symlink_to(outside.root)
    (agents / "explore.md").symlink_to(outside.root / "a.md")
    (agents / "here").symlink_to("../../shared")
    (agents / "loop").symlink_to(".")
    config = load_config(project.root)
    assert {"private", "explore", "shared"} & set(config.agents) == {"shared"}
    assert messages(config) == ["Not read: a link that leads out of the workspace."] * 2


def test_the_users_own_links_lead_anywhere(project, tmp_path):
    dotfiles = Project(tmp_path / "dotfiles").write_bytes("a.md", agent_text().encode())
    (user_folder().root / "agents").symlink_to(dotfiles.root)
    assert "helper" in load_config(project.root).agents


def test_a_change_cannot_rewrite_its_own_reviewer(project):
    base = project.commit('#- .sidecar/config.json\n{"review": {"exclude": ["vendor"]}}\n')
    write_settings(project, review={"exclude": ["*"]})
    project.write_bytes(".sidecar/agents/review.md", agent_text(name="review").encode()).commit()
    project.commit("#- .gitignore\n.sidecar/\n")
    config = from_base(project, base)
    assert (config.settings.review.exclude, config.agent("review")) == (("vendor",), builtin_agents()["review"])
    assert load_config(project.root).agent("review").prompt == "Help with it."


def test_settings_that_git_ignores_are_read(project):
    base = project.commit("#- .gitignore\n.sidecar/\n")
    write_settings(project, model="mine")
    project.write_bytes(".sidecar/agents/a.md", agent_text().encode())
    for config in (load_config(project.root), from_base(project, base)):
        assert config.agent("helper").model == "mine"


def test_a_base_follows_its_own_links(project):
    project.write('#- team/config.json\n{"model": "base"}\n#- other/config.json\n{"model": "change"}\n')
    project.write_bytes("notes/a.md", agent_text().encode()).write("#- .env\nA=1\n")
    agents = Project(project.root / "team/agents").root
    (agents / "a.md").symlink_to("../../notes/a.md")
    (agents / "plan.md").symlink_to("../../.env")
    (agents / "ask.md").symlink_to("../../../outside.md")
    (project.root / ".sidecar").symlink_to("team")
    base = project.commit()
    (project.root / ".sidecar").unlink()
    (project.root / ".sidecar").symlink_to("other")
    project.commit()
    config = from_base(project, base)
    assert config.agent("helper").model == "base"
    assert messages(config) == ["Not read: a link that leads out of the workspace.", "Not read: a secret file."]
