"""Opens a snapshot as a copy, and runs commands in it."""

import os
import re
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from sidecar.errors import RunError
from sidecar.runner import places, sandbox
from sidecar.runner.dependencies import dependency_mounts, editable_folders, link_dependencies
from sidecar.runner.ecosystems import ECOSYSTEMS, CommandSite
from sidecar.runner.process import Caps, Result, run_process
from sidecar.runner.programs import Programs
from sidecar.runner.projects import Kind, find_projects
from sidecar.runner.redaction import Redactor
from sidecar.runner.sandbox import Mount
from sidecar.runner.survey import take_survey
from sidecar.runner.tree import FileTree, remove_folder
from sidecar.workspace.snapshot import Snapshot

_ENVIRONMENT = {"LANG": "C.UTF-8", "CI": "1", "NO_COLOR": "1", "TERM": "dumb", "USER": "sandbox"}
# The words of a shell command that may name a program.
_COMMAND_WORD = re.compile(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([A-Za-z][\w.+-]*)")
_MAX_PROGRAMS_IN_A_LINE = 20
_MAX_REPORT_BYTES = 64 << 20


class Runner:
    """Serves one task. Setting `cancelled` ends its commands.

    What is `foreign`, such as a pull request, shares no cache with any other run, and always needs the sandbox. If
    `unsandboxed`, the project's own commands run even where there is none.
    """

    def __init__(self, cancelled: threading.Event, *, foreign: bool = False, unsandboxed: bool = False) -> None:
        self.cancelled = cancelled
        self.foreign = foreign
        self._unsandboxed = unsandboxed
        self._lock = threading.Lock()
        self._passing: list[Path] = []
        self._programs: dict[Path, Programs] = {}
        weakref.finalize(self, _remove_all, self._passing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        _remove_all(self._passing)

    def programs(self, root: Path) -> Programs:
        return self._programs.setdefault(root, Programs(root))

    def refusal(self, *, masked: bool = False) -> str | None:
        """Why no copy can be opened, as a clause, or None if one can."""
        if self._unsandboxed and not self.foreign and not masked:
            return None
        return sandbox.unavailable()

    @contextmanager
    def open(self, snapshot: Snapshot, *, masked: bool = False) -> Iterator["Copy"]:
        """Opens a copy of a snapshot. Raises `RunError`.

        A model's code needs a `masked` copy, which shares no cache with a true one. Copies that are opened one after
        another use the same folder, so each finds the caches of the last one warm.
        """
        if reason := self.refusal(masked=masked):
            raise RunError(f"Commands cannot be run: {reason}.")
        with ExitStack() as stack:
            try:
                place = stack.enter_context(places.free_place(self._folder(snapshot), "masked" if masked else "true"))
                copy = Copy(snapshot, place, masked, self.programs(snapshot.root), self.cancelled)
            except OSError as error:
                raise RunError(f"The copy of the workspace could not be made: {error.strerror}.") from error
            yield copy

    def _folder(self, snapshot: Snapshot) -> Path:
        if not self.foreign:
            return places.lasting_folder(snapshot.root)
        with self._lock:
            if not self._passing:
                self._passing.append(places.passing_folder())
            return self._passing[0]


class Copy:
    """A snapshot in which commands run, one at a time. What they write is there until it is closed.

    `root`, `scratch` and `cache` are paths as commands see them. `scratch` starts empty, and `cache` lasts.
    """

    def __init__(
        self, snapshot: Snapshot, place: Path, masked: bool, programs: Programs, cancelled: threading.Event
    ) -> None:
        self.snapshot = snapshot
        self.sandboxed = not sandbox.unavailable()
        self._place = place
        self._programs = programs
        self._cancelled = cancelled
        self._survey = take_survey(snapshot)
        self._kinds: set[Kind] = {"python", *(project.kind for project in find_projects(snapshot))}
        tree = FileTree(place, snapshot, masked)
        tree.update(self._survey, cancelled)
        self._files = tree.files
        self._redact = Redactor(tree.with_secrets)
        remove_folder(place / "scratch")
        for name in ("scratch", "cache", "staging"):
            (place / name).mkdir(exist_ok=True)
        self.root = snapshot.root if self.sandboxed else self._files
        outside = Path("/run/sidecar") if self.sandboxed else place
        self.scratch, self.cache = outside / "scratch", outside / "cache"
        if not self.sandboxed:
            for path, real in self._dependencies_inside():
                link_dependencies(self._files / path, real)

    def find(self, name: str, folder: str = ".") -> Path | None:
        """A program: the one installed for the project in `folder`, or else the one on the user's PATH."""
        return self._programs.find(name, folder)

    def run(
        self,
        command: Sequence[str | Path],
        folder: str = ".",
        caps: Caps | None = None,
        environment: Mapping[str, str] | None = None,
        *,
        masked: bool = True,
    ) -> Result:
        """Runs a command until it and all that it started have ended. A missing program gives the status 127.

        Masking can spoil a format. Whoever asks for the true output passes what it reads from it through `redact`.
        """
        words = list(map(str, command))
        if "/" not in words[0] and (program := self.find(words[0], folder)):
            words[0] = str(program)
        result = self._run(words, [], folder, caps or Caps(), environment or {})
        return self._masked(result) if masked else result

    def shell(
        self,
        script: str,
        folder: str = ".",
        caps: Caps | None = None,
        environment: Mapping[str, str] | None = None,
        *,
        masked: bool = True,
    ) -> Result:
        """Runs a line of bash. Both of its streams are in `stdout`, in their order."""
        names = list(dict.fromkeys(_COMMAND_WORD.findall(script)))[:_MAX_PROGRAMS_IN_A_LINE]
        result = self._run(["bash", "-c", f"exec 2>&1; {script}"], names, folder, caps or Caps(), environment or {})
        return self._masked(result) if masked else result

    def collect(self, pattern: str, folder: str | None = None, *, masked: bool = True) -> list[str]:
        """The texts of the files that a glob fits, in `scratch` or else in a folder of the copy.

        `masked` is as in `run`.
        """
        texts = []
        for file in self._matches(pattern, folder):
            with suppress(OSError):
                if file.stat().st_size <= _MAX_REPORT_BYTES:
                    texts.append(file.read_text("utf-8", errors="replace"))
        return list(map(self.redact, texts)) if masked else texts

    def redact(self, text: str) -> str:
        return self._redact(text)

    def provide(self, name: str, text: str) -> Path:
        """Writes a file in `scratch`, and returns its path as commands see it."""
        file = self._place / "scratch" / name
        file.unlink(missing_ok=True)
        file.write_text(text, "utf-8")
        return self.scratch / name

    def discard(self, pattern: str, folder: str) -> None:
        """Deletes the files that a glob fits in a folder of the copy."""
        for file in self._matches(pattern, folder):
            file.unlink()

    def _matches(self, pattern: str, folder: str | None) -> list[Path]:
        top = self._place / "scratch" if folder is None else self._files / folder
        # A command could have left a link to a file outside the sandbox.
        return [file for file in sorted(top.glob(pattern)) if file.resolve() == file and file.is_file()]

    def _run(self, words: list[str], names: list[str], folder: str, caps: Caps, added: Mapping[str, str]) -> Result:
        try:
            environment, mounts = self._surroundings(Path(words[0]), names, folder)
            if self.sandboxed:
                words = sandbox.sandboxed(words, self.root / folder, self.root, mounts, caps)
            start = self._place if self.sandboxed else self._files / folder
            return run_process(words, start, environment | dict(added), caps, self._cancelled)
        except OSError as error:
            return Result(127, "", f"{Path(words[0]).name} could not be started: {error.strerror}", 0)

    def _masked(self, result: Result) -> Result:
        return replace(result, stdout=self._redact(result.stdout), stderr=self._redact(result.stderr))

    def _surroundings(self, program: Path, names: list[str], folder: str) -> tuple[dict[str, str], list[Mount]]:
        """The environment and the mounts of one command, which starts `program` and perhaps those that are named."""
        site = CommandSite(self.cache, self._place / "staging", self.sandboxed, lambda name: self.find(name, folder))
        needs = [ECOSYSTEMS[kind](site) for kind in sorted(self._kinds)]
        environment = _ENVIRONMENT | {"XDG_CACHE_HOME": str(self.cache)}
        for need in needs:
            environment |= need.environment
        names = [*names, *(name for need in needs for name in need.programs)]
        found = {name: file for name in names if (file := self.find(name, folder))}
        programs = [*([program] if program.is_absolute() else []), *found.values()]
        if java := found.get("java"):
            environment["JAVA_HOME"] = str(java.resolve().parent.parent)
        if python := self._programs.python_environment(folder):
            environment["VIRTUAL_ENV" if (python / "pyvenv.cfg").exists() else "CONDA_PREFIX"] = str(python)
        path = [*self._programs.own_folders(folder), *(program.parent for program in found.values())]
        if not self.sandboxed:
            return environment | self._without_sandbox(path, python), []
        path = [entry for entry in path if not sandbox.in_system(entry)]
        environment |= {"HOME": "/tmp", "PATH": ":".join(dict.fromkeys([*map(str, path), *sandbox.SYSTEM_PATH]))}
        mounts = [*self._own_mounts(), *(mount for need in needs for mount in need.mounts)]
        return environment, [*mounts, *filter(self._can_mount, self._programs.mounts(programs))]

    def _without_sandbox(self, path: list[Path], python: Path | None) -> dict[str, str]:
        environment = {name: os.environ[name] for name in ("SYSTEMROOT", "PATHEXT", "TEMP") if name in os.environ}
        environment |= {"HOME": str(self.scratch), "PATH": os.pathsep.join([*map(str, path), *os.get_exec_path()])}
        # An editable install leads to the workspace, so the same folders of the copy are put before it.
        if python and (folders := editable_folders(python, self.snapshot.root)):
            environment["PYTHONPATH"] = os.pathsep.join(str(self._files / folder) for folder in folders)
        return environment

    def _own_mounts(self) -> Iterator[Mount]:
        yield Mount("write", self.root, self._files)
        yield Mount("write", self.scratch, self._place / "scratch")
        yield Mount("write", self.cache, self._place / "cache")
        yield from sandbox.accounts(self._place / "staging")
        for place, real in self._survey.dependencies.items():
            yield from filter(self._can_mount, dependency_mounts(place, real, self._place / "node-caches"))

    def _can_mount(self, mount: Mount) -> bool:
        """Whether no link leads to a mount's place. Bubblewrap would follow one from the snapshot or a command."""
        if not mount.target.is_relative_to(self.root):
            return True
        place = self._files / mount.target.relative_to(self.root)
        return os.path.realpath(place) == str(place)

    def _dependencies_inside(self) -> Iterator[tuple[Path, Path]]:
        for place, real in self._survey.dependencies.items():
            if place.is_relative_to(self.snapshot.root):
                yield place.relative_to(self.snapshot.root), real


def _remove_all(folders: list[Path]) -> None:
    while folders:
        with suppress(OSError):
            remove_folder(folders.pop())
