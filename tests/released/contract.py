"""All that the user docs show, and so all that a program may rely on, as one fact a line.

An example is `cli review --format takes sarif`.
"""

import asyncio
import inspect
import json
import re
from inspect import Parameter
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import click
from mcp import Client

import sidecar
from sidecar import errors, report
from sidecar.cli.exit_status import Exit
from sidecar.cli.program import program
from sidecar.config.agent_file import FrontMatter
from sidecar.lsp.protocol import capabilities, params
from sidecar.mcp_server.server import make_server
from sidecar.tasks.tasks import Tasks
from sidecar.tools import names
from tests.support.cli import run

PACKAGE = Path(sidecar.__file__).parent
EDITORS = PACKAGE.parent / "editors"

# The Python API is these names, each with the parameters that the docs show. `Tasks` is what `engine.tasks` holds.
PYTHON = {
    "Engine": "root agents",
    "Engine.run": "request on_update",
    "Engine.spawn": "request",
    "Engine.search": "query limit",
    "Engine.graph": "question symbol limit",
    "Tasks.wait": "ids timeout",
    "Tasks.check": "task_id",
    "Tasks.cancel": "task_id",
    "Tasks.list": "",
    "Request": "agent task thoroughness paths lines scope ref follow_up model no_model fresh read_only tools label",
    "AgentSpec": "name description prompt model tools max_iterations default_thoroughness effort output",
    "explore_subagent": "name model max_steps memory",
    "general_subagent": "name model max_steps memory",
    "Report.to_json": "",
    "Task.to_json": "",
    "SidecarError": None,
}
_API = SimpleNamespace(Tasks=Tasks, **{name: getattr(sidecar, name) for name in sidecar.__all__})


def facts():
    """Run it in a repository that has an uncommitted change."""
    parts = (_command("cli", program), _output(), _lsp(), _settings(), _tools(), _python(), _editors())
    return {fact for part in parts for fact in part} | {f"exit {status.name} is {status.value}" for status in Exit}


def broken(released, now):
    """What is gone, and what something released now needs and did not need then."""
    gone = {f"gone: {fact}" for fact in released - now if not fact.endswith(" required")}
    needed = {fact for fact in now - released if fact.endswith(" required") and fact.rsplit(" ", 2)[0] in released}
    return sorted(gone | {f"new: {fact}" for fact in needed})


def _command(name, command):
    yield name
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.params:
        if parameter in arguments:
            yield from _option(f"{name} argument-{arguments.index(parameter)}", parameter)
        else:
            for spelling in (*parameter.opts, *parameter.secondary_opts):
                yield from _option(f"{name} {spelling}", parameter)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from _command(f"{name} {child}", command.get_command(context, child))


def _option(name, parameter):
    yield name
    if parameter.required:
        yield f"{name} required"
    if getattr(parameter, "is_flag", False):
        yield f"{name} stands alone"
    if parameter.nargs < 0 or parameter.multiple:
        yield f"{name} repeats"
    if type(parameter.default) in (str, int):
        yield f"{name} is by default {parameter.default}"
    yield from (f"{name} takes {choice}" for choice in getattr(parameter.type, "choices", ()))


def _output():
    runs = ["explore total", "review --no-model", "review --dry-run", "search total", "index", "tasks", "findings"]
    for line in [*runs, "agents", "usage", "doctor"]:
        yield from _keys(f"output of {line}:", run(*line.split(), "--format", "json").json)
    yield from _keys("output as rdjson:", run("review", "--no-model", "--format", "rdjson").json)
    yield from (f"agent {agent['name']}" for agent in run("agents", "--format", "json").json["agents"])


def _keys(name, value):
    for key, part in value.items() if isinstance(value, dict) else ():
        yield f"{name} {key}"
        for item in part if isinstance(part, list) else [part]:
            yield from _keys(f"{name} {key}", item)


def _lsp():
    announced = capabilities.capabilities_for(capabilities.EditorInfo({"capabilities": {}}))
    ours = announced.experimental["subagent"]
    for name in (*ours["methods"], *ours["notifications"], *announced.execute_command_provider.commands):
        yield f"lsp {name}"
    shapes = {
        "run": params.RunParams,
        "search": params.SearchParams,
        "wait": params.WaitParams,
        "task": params.TaskParams,
        "finding": params.FindingParams,
        "clear": params.ClearParams,
    }
    for name, shape in shapes.items():
        yield from _schema(f"lsp params {name}", shape.model_json_schema())
    yield from _schema("json Task", report.Task.model_json_schema())


def _settings():
    yield from _schema("setting", json.loads((PACKAGE / "config/schema.json").read_text()))
    yield from (f"agent file {key}" for key in FrontMatter.spellings())


def _tools():
    async def offered_over_mcp():
        async with sidecar.Engine() as engine, Client(make_server(engine)) as client:
            return (await client.list_tools()).tools

    yield from (f"tool {name}" for name in names.ALL)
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
    for name, shown in PYTHON.items():
        yield from _callable(f"python {name}", attrgetter(name)(_API), shown)
    yield from (f"python Report {field}" for field in sidecar.Report.model_fields)
    yield from (f"python Task {field}" for field in sidecar.Task.model_fields)
    for module in (report, errors):
        for name, member in inspect.getmembers(module, inspect.isclass):
            if member.__module__.startswith(module.__name__):
                yield f"python {module.__name__}.{name}"


def _callable(name, function, shown):
    """Parameters that the docs do not show count only if they are required."""
    yield name
    yield f"{name} is {'async' if inspect.iscoroutinefunction(function) else 'plain'}"
    if shown is None:
        return
    parameters = [parameter for parameter in _parameters(function) if parameter.name != "self"]
    for place, parameter in enumerate(parameters):
        if parameter.default is parameter.empty:
            yield f"{name} {parameter.name} required"
        if parameter.name in shown.split():
            yield f"{name} {parameter.name}"
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                yield f"{name} {parameter.name} has place {place}"
            if isinstance(parameter.default, str | int) and parameter.default != "":
                yield f"{name} {parameter.name} is by default {parameter.default}"


def _parameters(function):
    """A pydantic model's signature has the names of the JSON, so its fields are read instead."""
    if not hasattr(function, "model_fields"):
        return inspect.signature(function).parameters.values()
    return [
        Parameter(name, Parameter.KEYWORD_ONLY, default=Parameter.empty if field.is_required() else field.default)
        for name, field in function.model_fields.items()
    ]


def _editors():
    manifest = json.loads((EDITORS / "vscode/package.json").read_text())["contributes"]
    yield from (f"vscode {command['command']}" for command in manifest["commands"])
    yield from _schema("vscode setting", manifest["configuration"])
    lisp = "".join(file.read_text() for file in EDITORS.glob("emacs/*.el"))
    yield from (f"emacs {name}" for name in re.findall(r"(?:autoload\n\(def\S+|\(defcustom) (\S+)", lisp))
    tags = (EDITORS / "nvim/doc/tags").read_text().splitlines()
    yield from (f"nvim {tag.split()[0]}" for tag in tags if tag.startswith((":", "sidecar.")))
