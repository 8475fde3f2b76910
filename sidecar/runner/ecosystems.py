"""What each language's tools need in the sandbox: downloaded packages, a build cache, and word that they are offline.

Only the folders of packages are mounted, never the settings and credentials that lie beside them.
"""

import json
import os
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sidecar.runner.programs import gradle_home, user_base
from sidecar.runner.projects import Kind
from sidecar.runner.sandbox import Mount, hidden, shown
from sidecar.workspace.libraries import cargo_sources, go_modules


@dataclass(frozen=True)
class Setting:
    """`cache` is the folder that lasts, as commands see it. `staging` is one that only Sidecar writes to."""

    cache: Path
    staging: Path
    sandboxed: bool
    find: Callable[[str], Path | None]


@dataclass(frozen=True)
class Needs:
    """`programs` are those that the language's tools start in their turn."""

    programs: tuple[str, ...]
    environment: dict[str, str]
    mounts: list[Mount] = field(default_factory=list)


def _python(setting: Setting) -> Needs:
    environment = {
        "PYTHONUNBUFFERED": "1",
        "PYTHONPYCACHEPREFIX": str(setting.cache / "python"),
        "PYTHONUSERBASE": str(user_base()),
        "MYPY_CACHE_DIR": str(setting.cache / "mypy"),
        "RUFF_CACHE_DIR": str(setting.cache / "ruff"),
        "UV_OFFLINE": "1",
        "UV_NO_SYNC": "1",
        "PIP_NO_INDEX": "1",
    }
    # Pyright runs on Node.
    return Needs(("python3", "node"), environment, list(map(shown, user_base().glob("lib/python*/site-packages"))))


def _node(_: Setting) -> Needs:
    return Needs(("node",), {"npm_config_offline": "true", "npm_config_update_notifier": "false"})


def _go(setting: Setting) -> Needs:
    modules = go_modules()
    environment = {"GOMODCACHE": str(modules), "GOCACHE": str(setting.cache / "go"), "GOPROXY": "off"}
    if not modules.is_dir():
        return Needs(("go",), environment | {"GOMODCACHE": str(setting.cache / "go-modules")})
    # The clones of private modules name their remotes, perhaps with a token.
    clones = [hidden(folder) for folder in modules.glob("cache/vcs")]
    return Needs(("go",), environment, [Mount("overlay", modules, modules), *clones])


def _cargo(setting: Setting) -> Needs:
    own = cargo_sources().parent.parent
    environment = {"CARGO_NET_OFFLINE": "true", "CARGO_TARGET_DIR": str(setting.cache / "cargo")}
    mounts = []
    cargo = setting.find("cargo")
    beside_cargo = str(cargo.parent.parent.parent / ".rustup") if cargo else None
    for rustup in filter(None, (os.environ.get("RUSTUP_HOME"), str(Path.home() / ".rustup"), beside_cargo)):
        if Path(rustup, "toolchains").is_dir():
            environment |= {"RUSTUP_HOME": str(rustup), "RUSTUP_AUTO_INSTALL": "0"}
            mounts.append(shown(Path(rustup)))
            break
    if not setting.sandboxed:
        return Needs(("cargo",), environment | {"CARGO_HOME": str(own)})
    home = Path("/tmp/.cargo")
    mounts += [Mount("overlay", home / name, own / name) for name in ("registry", "git") if (own / name).is_dir()]
    (setting.staging / "cargo.toml").write_text(_cargo_mirrors(own), "utf-8")
    mounts.append(Mount("read", home / "config.toml", setting.staging / "cargo.toml"))
    programs = ("cargo", "rustc", "rustdoc", "rustup", "cargo-clippy", "clippy-driver")
    return Needs(programs, environment | {"CARGO_HOME": str(home)}, mounts)


def _cargo_mirrors(home: Path) -> str:
    """Cargo files its downloads under the address of their registry, so it must be told of the user's mirrors."""
    lines = []
    with suppress(OSError, ValueError, AttributeError):
        settings = tomllib.loads((home / "config.toml").read_text("utf-8"))
        for table in ("source", "registries"):
            for name, values in settings.get(table, {}).items():
                for key in ("replace-with", "registry", "index"):
                    if key in values and not re.search(r"://[^/]*@", str(values[key])):
                        lines.append(f"{table}.{json.dumps(name)}.{key} = {json.dumps(values[key])}\n")
    return "".join(lines)


def _maven(_: Setting) -> Needs:
    repository = Path.home() / ".m2" / "repository"
    if not repository.is_dir():
        return Needs(("java", "mvn"), {})
    # With no settings Maven knows no mirror, and would refuse what its records say came from one.
    options = f"-Dmaven.repo.local={repository} -Daether.enhancedLocalRepository.trackingFilename=_none"
    return Needs(("java", "mvn"), {"MAVEN_OPTS": options}, [Mount("overlay", repository, repository.resolve())])


def _gradle(setting: Setting) -> Needs:
    environment = {"GRADLE_USER_HOME": str(setting.cache / "gradle")}
    downloads = gradle_home() / "caches" / "modules-2"
    if not downloads.is_dir():
        return Needs(("java", "gradle"), environment)
    return Needs(("java", "gradle"), environment | {"GRADLE_RO_DEP_CACHE": str(downloads.parent)}, [shown(downloads)])


ECOSYSTEMS: dict[Kind, Callable[[Setting], Needs]] = {
    "python": _python,
    "node": _node,
    "go": _go,
    "cargo": _cargo,
    "maven": _maven,
    "gradle": _gradle,
}
