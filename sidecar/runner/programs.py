"""Finds a program as the user's shell would, and the folders that must be mounted for it to run."""

import base64
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from sidecar.runner.sandbox import Mount, hidden, in_system, shown
from sidecar.runner.survey import is_python_environment
from sidecar.workspace.libraries import gradle_home
from sidecar.workspace.policy import Policy
from sidecar.workspace.roots import enclosing_repository, holds_home

_SCRIPTS = "Scripts" if os.name == "nt" else "bin"
_USUAL_ENVIRONMENTS = (".venv", "venv", "env")
# What an installation keeps beside its programs that may hold a registry's password, or other installations.
_PRIVATE = ("pip.conf", ".condarc", "etc/npmrc", "conda-meta", "envs", "pkgs", "init.d", "gradle.properties")
_WRAPPERS = {"gradle": "gradle/wrapper/gradle-wrapper.properties", "mvn": ".mvn/wrapper/maven-wrapper.properties"}
_DISTRIBUTION = re.compile(r"distributionUrl.*/(?P<version>\w[\w.-]*?)(?:-bin|-all)?\.zip")
_MAX_LINKS = 10  # Links and interpreters that lead from one program to the next may form a circle.


class Programs:
    """The programs for one workspace. It runs nothing that the workspace holds."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._top = enclosing_repository(root) or root
        self._on_path = cache(self._find_on_path)

    def find(self, name: str, folder: str = ".") -> Path | None:
        """Finds a program. The project's own comes before the one on the user's PATH."""
        if own := self.find_own(name, folder) or self._behind_wrapper(name, folder):
            return own
        found = self._on_path(name, folder)
        return self.find("python3", folder) if name == "python" and not found else found

    def find_own(self, name: str, folder: str) -> Path | None:
        """A program that was installed for the project."""
        found = shutil.which(name, path=os.pathsep.join(map(str, self.own_folders(folder))))
        return Path(found) if found else None

    def own_folders(self, folder: str) -> list[Path]:
        """The folders of the programs that were installed for a project."""
        folders = [above / "node_modules" / ".bin" for above in self._upwards(folder)]
        if environment := self.python_environment(folder):
            folders.insert(0, environment / _SCRIPTS)
        return [folder for folder in folders if folder.is_dir()]

    def python_environment(self, folder: str) -> Path | None:
        """The environment nearest to a folder, or the one that Poetry or Pipenv keeps for it, or the active one."""
        for above in self._upwards(folder):
            nearby = [*(above / name for name in _USUAL_ENVIRONMENTS), *sorted(above.glob("*/pyvenv.cfg"))]
            nearby = [path.parent if path.name == "pyvenv.cfg" else path for path in nearby]
            if found := next(filter(is_python_environment, [*nearby, *_kept_elsewhere(above)]), None):
                return found
        active = (Path(value) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (value := os.environ.get(name)))
        return next(filter(is_python_environment, active), None)

    def mounts(self, programs: Iterable[Path]) -> list[Mount]:
        """What shows these programs in the sandbox, with their libraries and interpreters."""
        mounts = dict.fromkeys(mount for program in programs for mount in self._reach(program, _MAX_LINKS))
        folders = [mount.target for mount in mounts if mount.how == "read" and mount.source == mount.target]

        def is_needed(mount: Mount) -> bool:
            if mount.how != "link" and mount.source != mount.target:
                return True
            is_shown = any(folder in mount.target.parents for folder in folders) or in_system(mount.target)
            return not is_shown and not mount.target.is_relative_to(self._root)

        needed = list(filter(is_needed, mounts))
        # A hidden folder may hold an installation that is needed, as conda's base holds its environments.
        covers = [mount.target for mount in needed if mount.how == "empty"]
        return needed + [shown(folder) for folder in folders if any(cover in folder.parents for cover in covers)]

    def _upwards(self, folder: str) -> list[Path]:
        return [above for above in (self._root / folder / "_").parents if above.is_relative_to(self._top)]

    def _behind_wrapper(self, name: str, folder: str) -> Path | None:
        """The version of Gradle or Maven that the project's wrapper has downloaded."""
        if name not in _WRAPPERS:
            return None
        downloads = (gradle_home() if name == "gradle" else Path.home() / ".m2") / "wrapper" / "dists"
        for settings in filter(Path.is_file, (above / _WRAPPERS[name] for above in self._upwards(folder))):
            if named := _DISTRIBUTION.search(settings.read_text("latin-1")):
                versions = [downloads / (named["version"] + ending) for ending in ("", "-bin", "-all")]
                return next((program for version in versions for program in version.glob(f"**/bin/{name}")), None)
        return None

    def _find_on_path(self, name: str, folder: str) -> Path | None:
        path = [entry for entry in os.get_exec_path() if Path(entry).is_absolute()]
        if name in ("java", "javac") and (java_home := os.environ.get("JAVA_HOME")):
            path.insert(0, str(Path(java_home, "bin")))
        for entry in path:
            if found := shutil.which(name, path=entry):
                is_shim = Path(entry).name == "shims" or Path(entry).parent.name == ".volta"
                if program := self._behind_shim(Path(found), folder) if is_shim else Path(found):
                    return program
        return None

    def _behind_shim(self, shim: Path, folder: str) -> Path | None:
        """The program that a shim stands for. pyenv, asdf, mise and Volta all name it when asked `which`."""
        home = shim.parent.parent
        name = home.name.lstrip(".").removesuffix("-win")
        manager = shutil.which(name, path=os.pathsep.join([str(home / "bin"), *os.get_exec_path()]))
        if not manager:
            return None
        asked_in = next(filter(Path.is_dir, self._upwards(folder)), self._root)
        with suppress(OSError, subprocess.SubprocessError):
            answer = subprocess.run(
                [manager, "which", shim.name],
                cwd=asked_in,
                env={f"{name.upper()}_ROOT": str(home), **os.environ},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=20,
            )
            program = Path(os.path.normpath(os.fsdecode(answer.stdout).strip()))
            # A repository's version file could name any folder.
            if program.is_relative_to(home) and program.is_file() and program != shim:
                return program
        return None

    def _reach(self, program: Path, links_left: int) -> Iterator[Mount]:
        if not links_left or not os.path.lexists(program):
            return
        installation = self._installation(program)
        if installation:
            yield from self._installed(installation, links_left)
        if program.is_symlink():
            target = Path(os.path.normpath(program.parent.resolve() / program.readlink()))
            if not installation:
                yield Mount("link", program, target)
            # A link in a repository could lead to any file, so only a program is followed.
            if target.is_file() and os.access(target, os.X_OK):
                yield from self._reach(target, links_left - 1)
            return
        if not installation:
            yield shown(program)
            # `pip install --user` puts a script's packages here.
            if program.parent == user_base() / "bin":
                yield from map(shown, user_base().glob("lib/python*/site-packages"))
        if interpreter := _interpreter(program):
            yield from self._reach(interpreter, links_left - 1)

    def _installation(self, program: Path) -> Path | None:
        """The folder that a program was installed in, unless it shares that folder with the user's own things."""
        if in_system(program):
            return None
        if packages := [folder for folder in program.parents if folder.name == "node_modules"]:
            return packages[-1]
        prefix = program.parent.parent
        if program.parent.name != "bin" or holds_home(prefix.resolve()) or self._top.is_relative_to(prefix):
            return None
        if prefix.name == ".local":
            return None
        return prefix if any((prefix / name).is_dir() for name in ("lib", "pkg", "libexec")) else None

    def _installed(self, folder: Path, links_left: int) -> Iterator[Mount]:
        yield shown(folder)
        if not folder.is_relative_to(self._root) and (real := folder.resolve()) != folder:
            yield from self._installed(real, links_left)
        if folder.name == "node_modules":
            return
        secret_files = [path for path in folder.iterdir() if Policy().is_secret(path.name)]
        private = [*secret_files, *(folder / name for name in _PRIVATE)]
        yield from (hidden(path) for path in private if path.exists() and not path.is_symlink())
        if (folder / "conf" / "settings.xml").is_file() and not (folder / "conf").is_symlink():
            yield Mount("read", folder / "conf" / "settings.xml", Path(__file__).with_name("maven-settings.xml"))
        if (folder / "pyvenv.cfg").is_file():
            yield from self._borrowed(folder, links_left)

    def _borrowed(self, environment: Path, links_left: int) -> Iterator[Mount]:
        """What a virtual environment takes from elsewhere: its Python, and the packages of another environment."""
        settings = (environment / "pyvenv.cfg").read_text("utf-8", errors="replace")
        if home := re.search(r"^home\s*=\s*(?P<folder>.+)$", settings, re.MULTILINE):
            yield from self._reach(Path(home["folder"].strip(), "python3"), links_left - 1)
        for listing in environment.glob("lib/*/site-packages/*.pth"):
            for named in re.findall(r"/[^\s'\"]+/site-packages\b", listing.read_text("utf-8", errors="replace")):
                if (packages := Path(named).resolve()).name == "site-packages" and packages.is_dir():
                    yield shown(packages)


def user_base() -> Path:
    return Path.home() / ".local"


def _interpreter(script: Path) -> Path | None:
    with suppress(OSError), script.open("rb") as stream:
        if shebang := re.match(rb"#!\s*(?P<program>/\S+)", stream.read(500)):
            interpreter = Path(os.fsdecode(shebang["program"]))
            return interpreter if os.access(interpreter, os.X_OK) else None
    return None


def _kept_elsewhere(project: Path) -> Iterator[Path]:
    """Environments outside a project. Poetry names one after a hash of its path, and Pipenv writes the path in it."""
    if (project / "poetry.lock").exists():
        digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(os.path.normcase(project))).digest()).decode()
        cache = os.environ.get("POETRY_CACHE_DIR") or platformdirs.user_cache_path("pypoetry", appauthor=False)
        yield from sorted(Path(cache, "virtualenvs").glob(f"*-{digest[:8]}-py*"), reverse=True)
    if (project / "Pipfile").exists():
        environments = Path(os.environ.get("WORKON_HOME") or Path.home() / ".local/share/virtualenvs")
        markers = environments.glob("*/.project")
        yield from (
            marker.parent for marker in markers if marker.read_text("utf-8", errors="replace").strip() == str(project)
        )
