"""The commands that install, build, run, test and lint a project, as its own files give them. None is run."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sidecar.overview.sources import files_named, numbered_lines
from sidecar.workspace.shell import shell_line
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip

Goal = Literal["install", "build", "run", "test", "lint"]

_COMMAND_CHARS = 160
_SCRIPT_RUNNER = r"(?:npm|yarn|pnpm|bun|composer|make|just|task|rake|gulp)(?: run)?"
_JVM_BUILD = r"(?:mvnw?|gradlew?)(?: \S+)*?"
# The first goal that fits a command is its goal.
_GOALS: dict[Goal, str] = {
    "install": r"\b(?:(?:npm|yarn|pnpm|bun|composer|bundle|poetry|pipenv) (?:install|ci|i)$|(?:bundle|composer) install"
    r"|pip3? install (?:-\w+ )*(?:-r|-e|\.)|uv sync|go mod download|make (?:install|init|setup)$|bin/setup)|^yarn$",
    "test": rf"\b(?:pytest|tox|nox|rspec|phpunit|pest|jest|vitest|unittest|ctest|(?:{_SCRIPT_RUNNER}|manage\.py|artisan"
    rf"|rails|go|cargo|dotnet|{_JVM_BUILD}) (?:tests?|verify|spec))(?![\w.-])",
    "lint": rf"\b(?:ruff|flake8|mypy|eslint|rubocop|phpstan|golangci-lint|cargo clippy|go vet|{_SCRIPT_RUNNER} lint)\b",
    "run": rf"\b(?:{_SCRIPT_RUNNER} (?:dev|start(?::dev)?|serve|run)$|runserver|flask run|fastapi (?:dev|run)|uvicorn"
    r"|gunicorn|rails s(?:erver)?|bin/dev|foreman start|artisan serve|sail up|(?:go|cargo|dotnet) run|spring-boot:run"
    r"|bootRun|java -jar|docker[ -]compose(?: -f \S+)* (?:up|watch)(?=(?: -\S+)*$))\b|^\./run$",
    "build": rf"\b(?:(?:{_SCRIPT_RUNNER}|go|cargo|dotnet|docker) build"
    rf"|{_JVM_BUILD} (?:package|build|install))(?![\w:-])",
}
_PROGRAM = re.compile(
    r"(?:[A-Z_]+=\S+ )*(?:[\w.-]*/)*(?:npm|npx|yarn|pnpm|bun|composer|php|bundle|rails|rake|rspec|foreman|setup|dev|run"
    r"|python3?|pip3?|uv|poetry|pipenv|pytest|tox|nox|coverage|flask|fastapi|uvicorn|gunicorn|ruff|flake8|mypy|go|cargo"
    r"|dotnet|mvnw?|gradlew?|java|make|just|task|gulp|docker|docker-compose|phpunit|pest|sail|manage\.py|ctest)(?: |$)"
)
_SETS_SOMETHING_UP = re.compile(r"\b(?:install|add|require)\b")


class _Usual(NamedTuple):
    """The command for a goal that a tool's own file implies, if a line of that file holds the pattern `sign`."""

    file_name: str
    sign: str
    goal: Goal
    text: str


_USUAL_COMMANDS = (
    _Usual(r"pytest\.ini|pyproject\.toml|setup\.cfg|requirements[\w-]*\.txt", r"pytest", "test", "pytest"),
    _Usual(r"manage\.py", "(?i)django", "test", "python manage.py test"),
    _Usual(r"manage\.py", "(?i)django", "run", "python manage.py runserver"),
    _Usual(r"requirements\.txt", "", "install", "pip install -r requirements.txt"),
    _Usual(r"go\.mod", "", "test", "go test ./..."),
    _Usual(r"go\.mod", "", "build", "go build ./..."),
    _Usual(r"Cargo\.toml", "", "test", "cargo test"),
    _Usual(r"Cargo\.toml", "", "build", "cargo build"),
    _Usual(r"pom\.xml", "<project", "test", "mvn test"),
    _Usual(r"pom\.xml", "<project", "build", "mvn package"),
    _Usual(r"pom\.xml", "spring-boot-maven-plugin", "run", "mvn spring-boot:run"),
    _Usual(r"build\.gradle(?:\.kts)?", "", "test", "gradle test"),
    _Usual(r"build\.gradle(?:\.kts)?", "", "build", "gradle build"),
    _Usual(r"build\.gradle(?:\.kts)?", "org.springframework.boot", "run", "gradle bootRun"),
    _Usual(r"Gemfile", "rspec", "test", "bundle exec rspec"),
    _Usual(r"Gemfile", r"""gem ["']rails["']""", "run", "bin/rails server"),
    _Usual(r"Gemfile", "", "install", "bundle install"),
    _Usual(r"composer\.json", "laravel/framework", "test", "php artisan test"),
    _Usual(r"composer\.json", "laravel/framework", "run", "php artisan serve"),
    _Usual(r"phpunit\.xml(?:\.dist)?", "<phpunit", "test", "vendor/bin/phpunit"),
    _Usual(r".*\.slnx?", "", "test", "dotnet test"),
    _Usual(r".*\.slnx?", "", "build", "dotnet build"),
)
_WRAPPERS = {"mvn": "mvnw", "gradle": "gradlew"}
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_GUIDE = re.compile(
    r"(?:readme|(?:\.github/|docs?/)?(?:contributing|develop\w*|install\w*))\.(?:md|rst)", re.IGNORECASE
)
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml|\.travis\.yml|\.circleci/config\.yml")
_SCRIPT = re.compile(r'\s*"(?P<name>[\w:-]+)"\s*:\s*(?:"(?P<body>.*)"|\[)')
_BEFORE_A_STEP = r"^\s*(?:- )?(?:(?:run|script|command):\s*)?"


class ProjectCommand(NamedTuple):
    """A command line, and the line of the project that gives it.

    `script` is what a package's script runs. A command that `is_usual` is not spelt out there: that line only sets its
    tool up.
    """

    text: str
    path: str
    line: int
    script: str = ""
    is_usual: bool = False


def commands_for(goal: Goal, snapshot: Snapshot) -> list[ProjectCommand]:
    """The commands for a goal: first from guides, then from scripts, then from CI, and last a tool's usual one."""
    written = [*_in_guides(snapshot), *_scripts(snapshot), *_targets(snapshot), *_in_workflows(snapshot)]
    fitting = [command for command in written if _goal_of(command.text) == goal]
    distinct: dict[str, ProjectCommand] = {}
    for command in (*fitting, *_usual(goal, snapshot)):
        distinct.setdefault(command.text.replace(" run ", " "), command)  # `npm run test` is `npm test`.
    commands = list(distinct.values())
    first_in_file = {command.path: command for command in reversed(commands)}

    def rank(command: ProjectCommand) -> tuple[bool, bool]:
        is_variant = command != first_in_file[command.path]
        is_for_subfolder = command.text.startswith("cd ")
        return is_variant, is_for_subfolder

    return sorted(commands, key=rank)


def _goal_of(command: str) -> Goal | None:
    last_step = command.rpartition("&& ")[2]
    goal = next((goal for goal, pattern in _GOALS.items() if re.search(pattern, last_step)), None)
    installs_the_tool = goal in ("test", "lint", "run") and _SETS_SOMETHING_UP.search(last_step)
    return None if installs_the_tool else goal


def _is_command(text: str) -> bool:
    return len(text) <= _COMMAND_CHARS and bool(_PROGRAM.match(text))


def _in_guides(snapshot: Snapshot) -> Iterator[ProjectCommand]:
    guides = sorted(filter(_GUIDE.fullmatch, snapshot.paths), key=lambda path: not path.lower().startswith("readme"))
    for path in guides:
        for number, line in numbered_lines(snapshot.text_or_none(path)):
            without_prompt_or_comment = re.sub(r"^\s*(?:[$>%] )?|\s+#.*", "", line).rstrip()
            for text in re.findall(r"`+([^`]+)`", line) or [without_prompt_or_comment]:
                if _is_command(text) and not _only_names_a_tool(text, line):
                    yield ProjectCommand(text, path, number)


def _only_names_a_tool(text: str, line: str) -> bool:
    """A lone word in a sentence is a tool that is being talked about, unless the sentence says to run it."""
    return text != line.strip() and bool(re.fullmatch(r"[\w-]+", text)) and "run" not in line.lower()


def _scripts(snapshot: Snapshot) -> Iterator[ProjectCommand]:
    for path in files_named(snapshot, r"package\.json|composer\.json"):
        folder = posixpath.dirname(path)
        runner = "composer" if path.endswith("composer.json") else _package_manager(snapshot, folder)
        is_in_scripts = False
        for number, line in numbered_lines(snapshot.text_or_none(path)):
            if re.match(r'\s*"scripts"\s*:\s*\{\s*$', line):
                is_in_scripts = True
            elif line.strip().startswith("}"):
                is_in_scripts = False
            elif is_in_scripts and (script := _SCRIPT.match(line)) and "no test specified" not in line:
                text = _run_in(folder, f"{runner} run {script['name']}")
                yield ProjectCommand(text, path, number, script=clip(script["body"] or "", _COMMAND_CHARS))


def _package_manager(snapshot: Snapshot, folder: str) -> str:
    """The tool whose lock file lies in the package's folder, or else in the root."""
    for place in (folder, ""):
        for lock_file, tool in _LOCK_FILES.items():
            if snapshot.exists(posixpath.join(place, lock_file)):
                return tool
    return "npm"


def _targets(snapshot: Snapshot) -> Iterator[ProjectCommand]:
    for path in files_named(snapshot, r"makefile|justfile"):
        program = "make" if path.lower().endswith("makefile") else "just"
        for number, line in numbered_lines(snapshot.text_or_none(path)):
            if target := re.match(r"(?P<name>[a-z]+) ?:(?!=)", line):
                yield ProjectCommand(_run_in(posixpath.dirname(path), f"{program} {target['name']}"), path, number)


def _in_workflows(snapshot: Snapshot) -> Iterator[ProjectCommand]:
    for path in filter(_WORKFLOW.fullmatch, snapshot.paths):
        for number, line in numbered_lines(snapshot.text_or_none(path)):
            text = re.sub(_BEFORE_A_STEP, "", line).strip()
            stands_alone = "${{" not in text and not text.endswith("\\")
            if stands_alone and _is_command(text) and _goal_of(text) in ("test", "lint", "build"):
                yield ProjectCommand(text, path, number)


def _usual(goal: Goal, snapshot: Snapshot) -> Iterator[ProjectCommand]:
    for file_name, sign, usual_goal, text in _USUAL_COMMANDS:
        if usual_goal == goal and (place := _first_line_with(sign, file_name, snapshot)):
            path, number = place
            folder = posixpath.dirname(path)
            yield ProjectCommand(_run_in(folder, _through_wrapper(text, folder, snapshot)), path, number, is_usual=True)


def _first_line_with(pattern: str, file_name: str, snapshot: Snapshot) -> tuple[str, int] | None:
    for path in files_named(snapshot, file_name):
        for number, line in numbered_lines(snapshot.text_or_none(path)):
            if re.search(pattern, line):
                return path, number
    return None


def _through_wrapper(command: str, folder: str, snapshot: Snapshot) -> str:
    """The command with the project's own copy of its tool, such as `./gradlew`, if the folder has one."""
    program, _, arguments = command.partition(" ")
    wrapper = _WRAPPERS.get(program)
    return f"./{wrapper} {arguments}" if wrapper and snapshot.exists(posixpath.join(folder, wrapper)) else command


def _run_in(folder: str, command: str) -> str:
    return f"{shell_line(['cd', folder])} && {command}" if folder else command
