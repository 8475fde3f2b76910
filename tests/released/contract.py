"""All that a program may rely on, as one fact a line, such as `cli review --format takes sarif`."""

import asyncio
import inspect
import json
import re
from dataclasses import is_dataclass
from pathlib import Path

import click
from mcp import Client
from pydantic import BaseModel

import sidecar
from sidecar import errors, report
from sidecar.cli.exit_status import Exit
from sidecar.cli.program import program
from sidecar.config.agent_file import FrontMatter
from sidecar.lsp.protocol import capabilities, params
from sidecar.mcp_server import make_server
from sidecar.tasks import Tasks
from sidecar.tools import catalog, names
from tests.support.cli import run

PACKAGE = Path(sidecar.__file__).parent
EDITORS = PACKAGE.parent / "editors"


def facts():
    """Run it in a repository that has an uncommitted change."""
    parts = (_command("cli", program), _output(), _lsp(), _settings(), _tools(), _python(), _editors())
    return {fact for part in parts for fact in part} | {f"exit {it.name} is {it.value}" for it in Exit}


def broken(released, now):
    """What is gone, and what something released now needs and did not need then."""
    gone = {f"gone: {fact}" for fact in released - now if not fact.endswith(" required")}
    needed = {fact for fact in now - released if fact.endswith(" required") and fact.rsplit(" ", 2)[0] in released}
    return sorted(gone | {f"new: {fact}" for fact in needed})


def _command(name, command):
    yield name
    arguments = [it for it in command.params if isinstance(it, click.Argument)]
    for it in command.params:
        for word in [f"argument-{arguments.index(it)}"] if it in arguments else [*it.opts, *it.secondary_opts]:
            yield f"{name} {word}"
            yield from [f"{name} {word} required"] if it.required else []
            yield from [f"{name} {word} stands alone"] if getattr(it, "is_flag", False) else []
            yield from [f"{name} {word} repeats"] if it.nargs < 0 or it.multiple else []
            yield from [f"{name} {word} is by default {it.default}"] if type(it.default) in (str, int) else []
            yield from (f"{name} {word} takes {choice}" for choice in getattr(it.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from _command(f"{name} {child}", command.get_command(context, child))


def _output():
    runs = ["explore total", "review --no-model", "review --dry-run", "search total", "index", "tasks", "findings"]
    for line in [*runs, "agents", "usage", "doctor"]:
        yield from _keys(f"output of {line}:", run(*line.split(), "--format", "json").json)
    yield from _keys("output as rdjson:", run("review", "--no-model", "--format", "rdjson").json)
    yield from (f"agent {agent['name']}" for agent in run("agents", "--format", "json").json["agents"])


def _keys(name, value):
    for key, part in value.items() if isinstance(value, dict) else ():
        yield f"{name} {key}"
        for each in part if isinstance(part, list) else [part]:
            yield from _keys(f"{name} {key}", each)


def _lsp():
    announced = capabilities.capabilities_for(capabilities.Client({"capabilities": {}}))
    ours = announced.experimental["subagent"]
    for name in (*ours["methods"], *ours["notifications"], *announced.execute_command_provider.commands):
        yield f"lsp {name}"
    for shape in (params.Run, params.Search, params.Wait, params.OfTask, params.OfFinding, params.Clear):
        yield from _schema(f"lsp params {shape.__name__}", shape.model_json_schema())
    yield from _schema("json Task", report.Task.model_json_schema())


def _settings():
    yield from _schema("setting", json.loads((PACKAGE / "config/schema.json").read_text()))
    yield from (f"agent file {key}" for key in FrontMatter.spellings())


def _tools():
    async def offered_over_mcp():
        async with sidecar.Engine() as engine, Client(make_server(engine)) as client:
            return (await client.list_tools()).tools

    yield from (f"tool {name}" for name in names.ALL)
    for name, tool in catalog.TOOLS.items():
        yield from _schema(f"tool {name}", tool.arguments.model_json_schema())
    for tool in asyncio.run(offered_over_mcp()):
        yield from _schema(f"mcp {tool.name}", tool.input_schema)


def _schema(name, schema, root=None):
    root = root or schema
    yield name
    yield from (f"{name} {key} required" for key in schema.get("required", ()))
    yield from (f"{name} takes {value}" for value in schema.get("enum", ()))
    for key, part in schema.get("properties", {}).items():
        yield from _schema(f"{name} {key}", part, root)
    within = [schema.get("items"), schema.get("additionalProperties"), *schema.get("anyOf", ())]
    within += [*schema.get("patternProperties", {}).values()]
    within += [root["$defs"][schema["$ref"].rpartition("/")[2]]] if "$ref" in schema else []
    for part in within:
        yield from _schema(name, part, root) if isinstance(part, dict) else ()


def _python():
    public = {f"sidecar.{name}": getattr(sidecar, name) for name in sidecar.__all__} | {"Engine.tasks": Tasks}
    for module in (report, errors):
        own = inspect.getmembers(
            module, lambda it, module=module: str(getattr(it, "__module__", "")).startswith(module.__name__)
        )
        public |= {f"{module.__name__}.{name}": it for name, it in own if not name.startswith("_")}
    for name, it in public.items():
        yield from _class(f"python {name}", it) if inspect.isclass(it) else _function(f"python {name}", it)
    yield from (f"python sidecar.Engine.{name}" for name in vars(sidecar.Engine()) if not name.startswith("_"))


def _class(name, shape):
    yield name
    ours = [base for base in shape.__mro__ if base.__module__.startswith("sidecar.")]
    yield from (f"{name} is a {base.__name__}" for base in ours[1:])
    if issubclass(shape, BaseModel):
        yield from (f"{name} {key}" for key in shape.model_fields)
        yield from (f"{name} {key} required" for key, field in shape.model_fields.items() if field.is_required())
    elif shape is not Tasks and (is_dataclass(shape) or "__init__" in vars(shape)):
        yield from _function(name, shape)
    for key, member in {key: member for base in ours for key, member in vars(base).items()}.items():
        if inspect.isfunction(member) and not key.startswith(("_", "model_")) and key != "start":
            yield from _function(f"{name}.{key}", member)
        elif isinstance(member, property):
            yield f"{name}.{key}"


def _function(name, function):
    yield name
    yield f"{name} is {'async' if inspect.iscoroutinefunction(function) else 'plain'}"
    for at, it in enumerate(inspect.signature(function).parameters.values()):
        yield f"{name} {it.name}"
        if it.kind is it.POSITIONAL_OR_KEYWORD:
            yield f"{name} {it.name} has place {at}"
        if it.default is it.empty and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
            yield f"{name} {it.name} required"
        elif isinstance(it.default, str | int) and it.default != "":
            yield f"{name} {it.name} is by default {it.default}"


def _editors():
    manifest = json.loads((EDITORS / "vscode/package.json").read_text())["contributes"]
    yield from (f"vscode {command['command']}" for command in manifest["commands"])
    yield from _schema("vscode setting", manifest["configuration"])
    lisp = "".join(file.read_text() for file in EDITORS.glob("emacs/*.el"))
    yield from (f"emacs {name}" for name in re.findall(r"(?:autoload\n\(def\S+|\(defcustom) (\S+)", lisp))
    tags = (EDITORS / "nvim/doc/tags").read_text().splitlines()
    yield from (f"nvim {tag.split()[0]}" for tag in tags if tag.startswith((":", "sidecar.")))
