"""The doctor command: what Sidecar finds here, and what to do about what is missing. It calls no model."""

import platform
import subprocess
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import click
from rich.console import Group
from rich.text import Text

from sidecar.cli.console.streams import one_line
from sidecar.cli.console.terminal import Hanging, show
from sidecar.cli.exit_status import Exit
from sidecar.cli.invocation import shared_options, with_engine
from sidecar.cli.runs.index_progress import index_progress
from sidecar.cli.runs.results import show_listing
from sidecar.cli.views.listing import Listing
from sidecar.cli.views.servers import server_status, server_tools
from sidecar.config.load import Config
from sidecar.engine.engine import Engine
from sidecar.errors import SidecarError
from sidecar.folders import cache_folder, config_folder
from sidecar.model.endpoints import EDITOR, SIZES, Endpoint
from sidecar.model.prices import cost_of
from sidecar.model.providers import Providers, prefix_of
from sidecar.report import Usage
from sidecar.review.job import Planned
from sidecar.review.running.regressions import wanted_suites
from sidecar.review.running.sketch import sketch, with_problems
from sidecar.review.running.trust import is_trusted
from sidecar.runner import sandbox
from sidecar.runner.programs import Programs
from sidecar.threads import in_thread
from sidecar.version import VERSION
from sidecar.workspace.roots import enclosing_repository
from sidecar.workspace.text import counted

_MARKS = {"ok": ("✓", "good"), "off": ("–", "dim"), "warning": ("!", "warning"), "error": ("✗", "error")}


class Diagnosis(NamedTuple):
    name: str
    status: Literal["ok", "off", "warning", "error"]
    detail: str


@click.command()
@shared_options()
@with_engine
async def doctor(engine: Engine, format: str) -> Exit:
    """Check the settings, credentials, git, the index and the project's tools."""
    config = engine.config()
    checks = [
        Diagnosis("sidecar", "ok", f"{VERSION}, on Python {platform.python_version()}"),
        Diagnosis("root", "ok", str(engine.root)),
        *_settings(config),
        *await _providers(engine, config),
        *_models(config),
        _git(engine),
        *await _index(engine),
        *await _store(engine),
        _execution(config),
        *await _running(engine, config),
        *await _servers(engine, config),
    ]
    if format == "text":
        show(Group(*map(_row, checks)))
    else:
        as_json = {"checks": [check._asdict() for check in checks]}
        show_listing(Listing(["check", "status", "detail"], checks, ""), format, as_json)
    return Exit.BAD_USAGE if any(check.status == "error" for check in checks) else Exit.COMPLETED


def _row(check: Diagnosis) -> Hanging:
    return Hanging(check.detail, Text.assemble(_MARKS[check.status], (f" {check.name:12} ", "bold")))


def _settings(config: Config) -> Iterator[Diagnosis]:
    faulty = {problem.file for problem in config.problems if problem.severity == "error"}
    if read := [str(file) for file in config.files if file not in faulty]:
        yield Diagnosis("settings", "ok", "\n".join(read))
    elif not config.files:
        yield Diagnosis("settings", "ok", f"the defaults; yours would go in {config_folder() / 'config.json'}")
    for problem in config.problems:
        yield Diagnosis("settings", "error" if problem.severity == "error" else "warning", str(problem))


async def _providers(engine: Engine, config: Config) -> list[Diagnosis]:
    """The default provider, then the credentials and the address of each one that an agent would use."""
    providers = config.providers
    used = dict.fromkeys(providers.split(spec.model)[0] for spec in config.agents.values())
    checks = [Diagnosis("provider", "ok", f"{providers.default}, since {providers.why}")]
    for endpoint in (providers.endpoints[name] for name in used):
        place = (endpoint.cloud or endpoint.provider) + (f", at {endpoint.host}" if endpoint.host else "")
        checks += [await _credentials(engine, providers, endpoint), Diagnosis("endpoint", "ok", place)]
    return checks


async def _credentials(engine: Engine, providers: Providers, endpoint: Endpoint) -> Diagnosis:
    name = endpoint.provider
    if name == EDITOR:
        return Diagnosis(
            "credentials", "warning", "editor: only VS Code lends a model, so its agents fail in a terminal"
        )
    try:
        client = await engine.models.client(endpoint)
    except SidecarError as error:
        return Diagnosis("credentials", "error", str(error))
    if client:
        return Diagnosis("credentials", "ok", f"{name}: {client.credentials} (not tried)")
    if name != providers.default:
        return Diagnosis("credentials", "error", f"{name} has no API key. Set {endpoint.key_variable}.")
    without = "none, so explore and review use only the index and the checks."
    return Diagnosis("credentials", "warning", f"{without} {providers.advice}")


def _models(config: Config) -> Iterator[Diagnosis]:
    users: dict[str, list[str]] = {}
    for name, spec in config.agents.items():
        users.setdefault(spec.model, []).append(name)
    lines = []
    for model, names in users.items():
        if problem := config.providers.missing_alias_advice(model):
            yield Diagnosis("models", "error", problem)
            continue
        lines.append(f"{config.model_id(model)} for {', '.join(names)}, since {_why_chosen(config, model)}")
    if lines:
        yield Diagnosis("models", "ok", "\n".join(lines))
    ids = dict.fromkeys(config.model_id(model) for model in users if not config.providers.missing_alias_advice(model))
    if unpriced := [model for model in ids if cost_of(model, Usage(), config.settings.prices) is None]:
        cap = f"a task is capped at {config.settings.limits.max_tokens:,} tokens (limits.maxTokens)"
        yield Diagnosis("prices", "off", f"unknown for {', '.join(unpriced)}, so {cap}. Set `prices` to give one.")


def _why_chosen(config: Config, model: str) -> str:
    _, name = prefix_of(model, config.providers.endpoints)
    if (alias := name.lower()) in SIZES:
        return f"{alias} means the {SIZES[alias]} model of {config.providers.split(model)[0]}"
    return "the setting `model` names it" if model == config.settings.model else "the agent's definition names it"


def _git(engine: Engine) -> Diagnosis:
    without = "so only files and folders can be reviewed"
    try:
        answer = subprocess.run(
            ["git", "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return Diagnosis("git", "warning", f"not installed, {without}")
    if not enclosing_repository(engine.root):
        return Diagnosis("git", "warning", f"this folder is in no repository, {without}")
    return Diagnosis("git", "ok", answer.stdout.strip().removeprefix("git "))


async def _index(engine: Engine) -> list[Diagnosis]:
    try:
        with index_progress() as progress:
            stats = await engine.refresh(progress, whole=True)
    except SidecarError as error:
        return [Diagnosis("index", "error", str(error))]
    size = f"{counted(stats.files, 'file')}, {counted(stats.definitions, 'definition')}, in {cache_folder()}"
    here = [f"{name} ({count:,})" for name, count in Counter(stats.languages).most_common()]
    return [
        Diagnosis("index", "ok", size),
        *(Diagnosis("index", "warning", problem) for problem in engine.index.problems()),
        Diagnosis("languages", "ok", ", ".join(here)) if here else Diagnosis("languages", "off", "none here is parsed"),
    ]


async def _store(engine: Engine) -> list[Diagnosis]:
    await engine.tasks.list()
    problems = [Diagnosis("store", "warning", problem) for problem in engine.store.problems]
    return problems or [Diagnosis("store", "ok", str(engine.store.file))]


async def _servers(engine: Engine, config: Config) -> list[Diagnosis]:
    """The state of each MCP server. With bad settings, which are reported already, none is started."""
    checks = []
    for server in [] if config.errors else await engine.servers():
        words = f"{server['name']}: {server_status(server)}\n{server_tools(server)}".strip()
        if server["disabled"]:
            checks.append(Diagnosis("mcp server", "off", words))
        else:
            checks.append(Diagnosis("mcp server", "error" if server["error"] else "ok", words))
        checks += [Diagnosis("mcp server", "warning", note) for note in server["notes"]]
    for name, spec in config.agents.items():
        checks += [Diagnosis("mcp server", "warning", f"{name}: {note}") for note in spec.notes if "mcp__" in note]
    return checks


def _execution(config: Config) -> Diagnosis:
    if not config.settings.allow_execution:
        return Diagnosis("execution", "off", "off, since allowExecution is not set in your own settings")
    if reason := sandbox.unavailable():
        return Diagnosis("execution", "warning", f"allowed, but off: {reason}")
    return Diagnosis("execution", "ok", "allowed, in a sandbox")


async def _running(engine: Engine, config: Config) -> list[Diagnosis]:
    """What `review --run` has to choose from. A workspace that cannot be read is reported already."""
    try:
        snapshot, programs = await engine.snapshot(), Programs(engine.root)
    except SidecarError:
        return []
    found = await in_thread(sketch, snapshot, config.settings.run, programs, snapshot.paths)
    suites = await in_thread(wanted_suites, snapshot, config.settings.run)
    found += [Planned(name=suite.framework.name, folder=suite.project.folder, command="") for suite in suites]
    commands = await in_thread(with_problems, found, programs)
    name, checks = "review --run", []
    if not commands:
        return [Diagnosis(name, "off", "no tool or test was found here. Name one in run.commands.")]
    if ready := [_label(command) for command in commands if not command.problem]:
        checks.append(Diagnosis(name, "ok", "found " + ", ".join(ready)))
    checks += [
        Diagnosis(name, "warning", f"{_label(command)}: {command.problem}") for command in commands if command.problem
    ]
    if reason := sandbox.unavailable():
        is_own = await in_thread(is_trusted, engine.store, engine.root)
        outcome = "They run without one, as you trust this workspace" if is_own else "None runs until `sidecar trust`"
        checks.append(Diagnosis(name, "warning", f"there is no sandbox: {reason}. {outcome}."))
    return checks


def _label(command: Planned) -> str:
    return one_line(command.name if command.folder == "." else f"{command.name} in {command.folder}")
