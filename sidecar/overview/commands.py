"""The commands that install, build, run, test and lint a project, as its own files give them. None is run."""

import re
import shlex
from collections.abc import Iterator
from typing import Literal

from sidecar.overview.fact import Fact, files_named, folder_of, numbered_lines
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip

Goal = Literal["install", "build", "run", "test", "lint"]

# The note of a command that no file of the project spells out.
USUAL = "usual"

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
# The commands that a tool's own files imply: the file, a text in it, the goal and the command.
_USUAL: tuple[tuple[str, str, Goal, str], ...] = (
    (r"pytest\.ini|pyproject\.toml|setup\.cfg|requirements[\w-]*\.txt", r"pytest", "test", "pytest"),
    (r"manage\.py", "(?i)django", "test", "python manage.py test"),
    (r"manage\.py", "(?i)django", "run", "python manage.py runserver"),
    (r"requirements\.txt", "", "install", "pip install -r requirements.txt"),
    (r"go\.mod", "", "test", "go test ./..."),
    (r"go\.mod", "", "build", "go build ./..."),
    (r"Cargo\.toml", "", "test", "cargo test"),
    (r"Cargo\.toml", "", "build", "cargo build"),
    (r"pom\.xml", "<project", "test", "mvn test"),
    (r"pom\.xml", "<project", "build", "mvn package"),
    (r"pom\.xml", "spring-boot-maven-plugin", "run", "mvn spring-boot:run"),
    (r"build\.gradle(?:\.kts)?", "", "test", "gradle test"),
    (r"build\.gradle(?:\.kts)?", "", "build", "gradle build"),
    (r"build\.gradle(?:\.kts)?", "org.springframework.boot", "run", "gradle bootRun"),
    (r"Gemfile", "rspec", "test", "bundle exec rspec"),
    (r"Gemfile", r"""gem ["']rails["']""", "run", "bin/rails server"),
    (r"Gemfile", "", "install", "bundle install"),
    (r"composer\.json", "laravel/framework", "test", "php artisan test"),
    (r"composer\.json", "laravel/framework", "run", "php artisan serve"),
    (r"phpunit\.xml(?:\.dist)?", "<phpunit", "test", "vendor/bin/phpunit"),
    (r".*\.slnx?", "", "test", "dotnet test"),
    (r".*\.slnx?", "", "build", "dotnet build"),
)
_WRAPPERS = {"mvn": "mvnw", "gradle": "gradlew"}
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_GUIDE = re.compile(
    r"(?:readme|(?:\.github/|docs?/)?(?:contributing|develop\w*|install\w*))\.(?:md|rst)", re.IGNORECASE
)
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml|\.travis\.yml|\.circleci/config\.yml")
_BEFORE_A_STEP = r"^\s*(?:- )?(?:(?:run|script|command):\s*)?"


def commands_for(goal: Goal, snapshot: Snapshot) -> list[Fact]:
    """What the authors wrote down comes first, then their scripts, then their CI, and then a tool's usual command."""
    written = [*_in_guides(snapshot), *_scripts(snapshot), *_targets(snapshot), *_in_workflows(snapshot)]
    facts = [fact for fact in written if _goal_of(fact.text) == goal]
    distinct: dict[str, Fact] = {}
    for fact in (*facts, *_usual(goal, snapshot)):
        distinct.setdefault(fact.text.replace(" run ", " "), fact)
    commands = list(distinct.values())
    first_in_file = {fact.path: fact for fact in reversed(commands)}
    # A file's further commands are mostly variants of its first, and one in a subfolder is for a part of the project.
    return sorted(commands, key=lambda fact: (fact != first_in_file[fact.path], fact.text.startswith("cd ")))


def _goal_of(command: str) -> Goal | None:
    last_step = command.rpartition("&& ")[2]
    goal = next((goal for goal, pattern in _GOALS.items() if re.search(pattern, last_step)), None)
    installs_the_tool = goal in ("test", "lint", "run") and _SETS_SOMETHING_UP.search(last_step)
    return None if installs_the_tool else goal


def _in_guides(snapshot: Snapshot) -> Iterator[Fact]:
    guides = sorted(filter(_GUIDE.fullmatch, snapshot.paths), key=lambda path: not path.lower().startswith("readme"))
    for path in guides:
        for number, line in numbered_lines(snapshot, path):
            for command in re.findall(r"`+([^`]+)`", line) or [re.sub(r"^\s*(?:[$>%] )?|\s+#.*", "", line).rstrip()]:
                # A lone name in backticks is as often a tool that is being talked about.
                is_only_named = (
                    command != line.strip() and re.fullmatch(r"[\w-]+", command) and "run" not in line.lower()
                )
                if _PROGRAM.match(command) and len(command) <= _COMMAND_CHARS and not is_only_named:
                    yield Fact(command, path, number)


def _scripts(snapshot: Snapshot) -> Iterator[Fact]:
    for path in files_named(snapshot, r"package\.json|composer\.json"):
        runner = "composer" if path.endswith("composer.json") else _package_manager(snapshot, folder_of(path))
        in_scripts = False
        for number, line in numbered_lines(snapshot, path):
            script = re.match(r'\s*"([\w:-]+)"\s*:\s*(?:"(.*)"|\[)', line) if in_scripts else None
            if script and "no test specified" not in line:
                command = _from(folder_of(path), f"{runner} run {script[1]}")
                yield Fact(command, path, number, clip(script[2] or "", _COMMAND_CHARS))
            in_scripts = bool(re.match(r'\s*"scripts"\s*:\s*\{\s*$', line)) or (in_scripts and line.strip()[:1] != "}")


def _package_manager(snapshot: Snapshot, folder: str) -> str:
    places = [f"{folder}/", ""] if folder else [""]
    return next((tool for at in places for lock, tool in _LOCK_FILES.items() if snapshot.exists(at + lock)), "npm")


def _targets(snapshot: Snapshot) -> Iterator[Fact]:
    for path in files_named(snapshot, r"makefile|justfile"):
        program = "make" if path.lower().endswith("makefile") else "just"
        for number, line in numbered_lines(snapshot, path):
            if target := re.match(r"([a-z]+) ?:(?!=)", line):
                yield Fact(_from(folder_of(path), f"{program} {target[1]}"), path, number)


def _in_workflows(snapshot: Snapshot) -> Iterator[Fact]:
    for path in filter(_WORKFLOW.fullmatch, snapshot.paths):
        for number, line in numbered_lines(snapshot, path):
            command = re.sub(_BEFORE_A_STEP, "", line).strip()
            is_whole = "${{" not in command and not command.endswith("\\") and len(command) <= _COMMAND_CHARS
            if is_whole and _PROGRAM.match(command) and _goal_of(command) in ("test", "lint", "build"):
                yield Fact(command, path, number)


def _usual(goal: Goal, snapshot: Snapshot) -> Iterator[Fact]:
    for name, mark, its_goal, command in _USUAL:
        if its_goal == goal and (marked := next(_lines_with(mark, name, snapshot), None)):
            folder, (program, _, arguments) = folder_of(marked.path), command.partition(" ")
            wrapper = _WRAPPERS.get(program, "")
            has_wrapper = wrapper and snapshot.exists(f"{folder}/{wrapper}".removeprefix("/"))
            yield marked._replace(
                text=_from(folder, f"./{wrapper} {arguments}" if has_wrapper else command), note=USUAL
            )


def _lines_with(mark: str, file_name: str, snapshot: Snapshot) -> Iterator[Fact]:
    for path in files_named(snapshot, file_name):
        yield from (
            Fact(line, path, number) for number, line in numbered_lines(snapshot, path) if re.search(mark, line)
        )


def _from(folder: str, command: str) -> str:
    return f"cd {shlex.quote(folder)} && {command}" if folder else command
