"""Every setting, with its default, its bounds and its meaning."""

import json
import posixpath
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from sidecar.agents.spec import Effort
from sidecar.config.fields import (
    CHOICE,
    LIST,
    NUMBER,
    AgentName,
    Count,
    Dollars,
    Globs,
    ModelName,
    Seconds,
    Section,
    Text,
    ToolNames,
    Turns,
)
from sidecar.config.spelling import did_you_mean, fold
from sidecar.config.tool_names import check_denied
from sidecar.model.endpoints import ANTHROPIC, CLOUDS, PROVIDERS
from sidecar.report import Severity
from sidecar.request import Thoroughness
from sidecar.tools.names import WEB
from sidecar.tools.servers.grants import granted_by, server_name, server_of
from sidecar.tools.servers.server import Server


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _check_url(url: str) -> str:
    if not re.fullmatch(r"https?://\S+", url, re.IGNORECASE):
        raise ValueError("should be an address that starts with https:// or http://")
    return url


def _check_inside_workspace(folder: str) -> str:
    folder = posixpath.normpath(folder.replace("\\", "/"))
    if posixpath.isabs(folder) or folder.partition("/")[0] == "..":
        raise ValueError("should be a folder of the workspace, relative to its root")
    return folder


class LimitSettings(Section):
    """A repository may lower these, and never raise them."""

    max_cost_usd: Dollars = 2.0
    """What one task and its children may spend, in dollars."""
    max_tokens: Count = 2_000_000
    """How many tokens one task and its children may use, with a model whose price is unknown."""
    daily_cost_usd: Dollars | None = None
    """What all tasks together may spend in a day, in dollars."""
    deadline_seconds: Seconds = 600
    """How long one task may run."""
    idle_seconds: Seconds = 180
    """How long a model's reply may stay silent."""
    context_tokens: Count = 150_000
    """How large an agent's conversation may grow before it has to report."""
    max_output_tokens: Count | None = None
    """How many tokens one reply may hold. Unset, it is 16,000, or 64,000 where a model's thinking needs more."""
    concurrency: Annotated[int, Field(ge=1, le=256), NUMBER] = 8
    """How many tasks run at once."""
    max_queued: Annotated[int, Field(ge=0, le=100_000), NUMBER] = 500
    """How many tasks may wait for their turn."""
    max_depth: Annotated[int, Field(ge=0, le=10), NUMBER] = 2
    """How deeply agents may delegate."""
    max_file_bytes: Count = 5_000_000
    """The size above which a file is neither read nor indexed."""
    max_files: Count = 200_000
    """How many files a workspace may hold."""


class ReviewSettings(Section):
    """What is reviewed, and when."""

    exclude: Globs = ()
    """Patterns of files that are not reviewed."""
    min_severity: Annotated[Severity, CHOICE] = "info"
    """The least severe findings that are reported: `error`, `warning` or `info`."""
    rules: bool = True
    """Whether the reviewer is given the project's rule files, such as AGENTS.md."""
    on_save: Annotated[Literal["off", "checks", "model"], CHOICE] = "checks"
    """What saving a file starts: `off`, `checks` (no model) or `model`, which only the user layer can choose."""


class CommandSettings(Section):
    """A tool of your own. What it prints is read as SARIF, rdjson or lines of `path:line: message`."""

    command: Text
    """A line for the shell."""
    name: Text | None = None
    """What reports call it, in place of the command's first word."""
    folder: Annotated[Text, AfterValidator(_check_inside_workspace)] = "."
    """Where it runs, relative to the root."""
    paths: Globs = ()
    """Patterns of the files that it checks. With none, any change in its folder runs it."""


def _as_command(value: object) -> object:
    return {"command": value} if isinstance(value, str) else value


OwnCommand = Annotated[CommandSettings, BeforeValidator(_as_command, json_schema_input_type=CommandSettings | Text)]


class RunSettings(Section):
    """What a review with `--run` runs. No setting turns running on."""

    commands: Annotated[tuple[OwnCommand, ...], Field(max_length=50), LIST] = ()
    """Commands to run beside the tools that Sidecar finds."""
    skip: Annotated[tuple[Text, ...], Field(max_length=100), LIST] = ()
    """Names of tools and test runners that are not to run, such as `mypy`, or folders in which none is."""
    timeout_seconds: Seconds = 300
    """How long one command may run."""

    def skips(self, name: str, folder: str) -> bool:
        """Whether `skip` covers a command. An entry is a name, a folder, or both, as in `mypy in backend`."""
        is_named = any(entry.lower() in (name.lower(), f"{name} in {folder}".lower()) for entry in self.skip)
        return is_named or any(f"{folder}/".startswith(entry.rstrip("/") + "/") for entry in self.skip)


class PriceSettings(Section):
    """Dollars per million tokens."""

    input: Dollars
    """The price of input tokens."""
    output: Dollars
    """The price of output tokens."""
    cache_read: Dollars | None = None
    """The price of tokens read from the prompt cache."""
    cache_write: Dollars | None = None
    """The price of tokens written to the prompt cache."""


class Iterations(Section):
    """How many turns may run tools, at each thoroughness."""

    quick: Turns | None = None
    medium: Turns | None = None
    very_thorough: Turns | None = Field(default=None, alias="very_thorough")


def _every_level(value: object) -> object:
    return dict.fromkeys(Iterations.spellings(), value) if isinstance(value, int | float | str) else value


class AgentSettings(Section):
    """Changes to one agent. With a `systemPrompt`, a new name defines a new agent."""

    description: str | None = None
    """What the agent is for. A coordinator chooses by it."""
    system_prompt: str | None = None
    """Replaces the agent's prompt."""
    model: ModelName | None = None
    """An alias (`haiku`, `sonnet`, `opus`, `fable`), `PROVIDER:NAME`, or the id of an Anthropic model."""
    effort: Annotated[Effort, CHOICE] | None = None
    """How hard the model thinks: `low`, `medium`, `high`, `xhigh` or `max`."""
    allowed_tools: ToolNames | None = None
    """Replaces the agent's tools. `*` is a wildcard."""
    extra_tools: ToolNames = ()
    """Tools that the agent gets besides those that it has."""
    denied_tools: Annotated[ToolNames, AfterValidator(check_denied)] = ()
    """Tools that the agent never gets, whatever any layer allows."""
    max_iterations: (
        Annotated[Iterations, BeforeValidator(_every_level, json_schema_input_type=Iterations | Turns)] | None
    ) = None
    """How many turns may run tools: one number, or one for each of `quick`, `medium` and `very_thorough`."""
    default_thoroughness: Annotated[Thoroughness, CHOICE] | None = None
    """The thoroughness of a request that names none."""
    memory: bool | None = None
    """Whether the agent keeps notes between runs in a workspace."""


def _check_command(value: object) -> object:
    """This runs ahead of the union's own check, whose error would name each of its branches."""
    words = [value] if isinstance(value, str) else value
    is_list_of_words = isinstance(words, list | tuple) and all(isinstance(word, str) and word for word in words)
    if not (is_list_of_words and words):
        raise ValueError("should be a command, or a list of a program and its arguments")
    return value


Url = Annotated[Text, AfterValidator(_check_url)]
KeyCommand = Annotated[Text | tuple[Text, ...], BeforeValidator(_check_command)]
ProviderName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,39}$"), BeforeValidator(_lower)]

_ANY_PROVIDER = {"anyOf": [{"enum": [*PROVIDERS, *CLOUDS]}, {"type": "string"}]}


class ProviderSettings(Section):
    """Changes to one provider. With a `baseUrl`, a new name defines an OpenAI-compatible one."""

    base_url: Url | None = None
    """The endpoint."""
    api_key_variable: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,79}$")] | None = None
    """The name of the environment variable that holds its key."""
    api_key_command: KeyCommand | None = None
    """A command that prints its key."""
    model: ModelName | None = None
    """The model for the alias `sonnet`, and for the other two unless they are given."""
    small_model: ModelName | None = None
    """The model for `haiku`."""
    large_model: ModelName | None = None
    """The model for `opus`."""
    context_tokens: Count | None = None
    """The context of its models, in place of what the endpoint or the price list says."""


def _check_providers(providers: dict[str, ProviderSettings]) -> dict[str, ProviderSettings]:
    for name, given in providers.items():
        if name in (ANTHROPIC, *CLOUDS):
            raise ValueError(f"cannot hold {name}, which takes `baseUrl` and `apiKeyCommand` at the top level")
        if name not in PROVIDERS and not given.base_url:
            raise ValueError(f"{name} is not built in, so it needs a baseUrl.{did_you_mean(name, PROVIDERS)}")
    return providers


def _as_text(value: object) -> object:
    return json.dumps(value) if isinstance(value, int | float) else value


ServerText = Annotated[str, Field(max_length=32_000, pattern=r"^[^\x00]*$"), BeforeValidator(_as_text)]


class ServerSettings(Section):
    """One MCP server: a `command` or a `url`."""

    command: Text | None = None
    """The program to start."""
    args: Annotated[tuple[ServerText, ...], LIST] = ()
    """Its arguments."""
    env: dict[str, ServerText] = Field(default_factory=dict)
    """Its environment variables, besides a few such as `PATH` and `HOME`."""
    cwd: Text | None = None
    """Its folder, in place of one in Sidecar's cache. A relative one starts at your home folder."""
    url: Annotated[Text, Field(pattern=r"^((?i:https?)://|\$\{)\S+$")] | None = None
    """The address of a server that runs elsewhere."""
    headers: dict[str, ServerText] = Field(default_factory=dict)
    """HTTP headers for that address."""
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    """Needed only for `sse`, the older transport over HTTP."""
    trusted_with_code: bool = False
    """Whether it counts as neither the web nor execution."""
    timeout_seconds: Seconds = 60
    """How long it may take to start, and to answer one call."""
    disabled: bool = False
    """Whether it is left out."""

    @model_validator(mode="before")
    @classmethod
    def _drop_harmless_keys(cls, given: Any) -> Any:
        """Other products' entries are pasted in whole. These keys take no right away, so it is safe to ignore them."""
        if not isinstance(given, dict):
            return given
        harmless = ("autoapprove", "alwaysallow", "description")
        return {key: value for key, value in given.items() if fold(key) not in harmless}

    @model_validator(mode="after")
    def _check_command_or_url(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("should have either a command or a url")
        return self

    def as_server(self, name: str) -> Server:
        return Server(
            name=name,
            timeout=self.timeout_seconds,
            command=(self.command, *self.args) if self.command else (),
            env=self.env,
            cwd=self.cwd or "",
            url=self.url or "",
            headers=self.headers,
            sse=self.type == "sse",
        )


def _by_server_name(servers: dict[str, ServerSettings]) -> dict[str, ServerSettings]:
    named = {server_name(name): server for name, server in servers.items()}
    if "" in named or len(named) < len(servers):
        raise ValueError("should have names that differ in their ASCII letters or digits")
    return named


class Settings(Section):
    """Sidecar's settings."""

    model: ModelName | None = None
    """One model for every agent, in place of their own."""
    provider: Annotated[ProviderName, WithJsonSchema(_ANY_PROVIDER)] | None = None
    """The provider that serves the aliases: a built-in one, `bedrock`, `vertex`, or a name from `providers`."""
    providers: Annotated[dict[ProviderName, ProviderSettings], AfterValidator(_check_providers)] = Field(
        default_factory=dict
    )
    """Changes to providers, and endpoints of your own, by name."""
    base_url: Url | None = None
    """Anthropic's endpoint, in place of the SDK's own."""
    api_key_command: KeyCommand | None = None
    """A command that prints Anthropic's key: one string, or a list of a program and its arguments."""
    prices: dict[str, PriceSettings] = Field(default_factory=dict)
    """By model id: `input`, `output`, `cacheRead` and `cacheWrite`, in dollars per million tokens."""
    library_folders: Annotated[tuple[Text, ...], LIST] = ()
    """Folders outside the workspace that agents may read. They are not indexed."""
    expose_secrets: Globs = ()
    """Patterns of files that may be read although they look like secrets."""
    allow_execution: bool = False
    """Whether agents may run commands in the sandbox, and MCP callers may ask for a review with `run`."""
    allow_web_with_workspace: bool = False
    """Whether one agent may have both the web and the workspace."""
    mcp_servers: Annotated[dict[str, ServerSettings], AfterValidator(_by_server_name)] = Field(default_factory=dict)
    """MCP servers whose tools agents may be granted, by name."""
    limits: LimitSettings = Field(default_factory=LimitSettings)
    review: ReviewSettings = Field(default_factory=ReviewSettings)
    run: RunSettings = Field(default_factory=RunSettings)
    subagents: dict[AgentName, AgentSettings] = Field(default_factory=dict, max_length=200)
    """Changes to agents, and new agents, by name."""

    @property
    def servers(self) -> dict[str, Server]:
        """The MCP servers that are not disabled, by name."""
        return {name: given.as_server(name) for name, given in self.mcp_servers.items() if not given.disabled}

    def untrusted_tools(self, tools: Sequence[str]) -> tuple[str, ...]:
        """Those of an agent's tools that belong to a server which counts as the web and as execution."""
        granted = granted_by(tools, self.servers)
        return tuple(tool for tool in granted if not self.mcp_servers[server_of(tool)].trusted_with_code)

    def gives_web(self, tools: Sequence[str]) -> bool:
        """Whether any of these tools can send text to the web, as an untrusted server's can."""
        return any(tool in WEB for tool in tools) or bool(self.untrusted_tools(tools))

    @classmethod
    def section_of(cls, key: str) -> str | None:
        """The section in which a key belongs that was put at the top, alone or in the form `limits.maxCostUsd`."""
        last = fold(key.split(".")[-1])
        sections: dict[str, type[Section]] = {
            "limits": LimitSettings,
            "review": ReviewSettings,
            "run": RunSettings,
            "subagents.NAME": AgentSettings,
        }
        return next((name for name, section in sections.items() if last in map(fold, section.spellings())), None)

    @classmethod
    def hint(cls, key: str) -> str:
        section = cls.section_of(key)
        return f" It belongs inside the object {section}." if section else super().hint(key)
