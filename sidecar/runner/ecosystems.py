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

from sidecar.runner.programs import user_base
from sidecar.runner.projects import Kind
from sidecar.runner.sandbox import Mount, hidden, shown
from sidecar.workspace.libraries import cargo_sources, go_modules, gradle_home


@dataclass(frozen=True)
class CommandSite:
    """Where a command runs. `cache` is the folder that lasts, as it sees it. Only Sidecar writes to `staging`."""

    cache: Path
    staging: Path
    sandboxed: bool
    find: Callable[[str], Path | None]


@dataclass(frozen=True)
class Needs:
    """What one language's tools need. `programs` are those that they start in their turn."""

    programs: tuple[str, ...]
    environment: dict[str, str]
    mounts: list[Mount] = field(default_factory=list)


def _python(site: CommandSite) -> Needs:
    environment = {
        "PYTHONUNBUFFERED": "1",
        "PYTHONPYCACHEPREFIX": str(site.cache / "python"),
        "PYTHONUSERBASE": str(user_base()),
        "MYPY_CACHE_DIR": str(site.cache / "mypy"),
        "RUFF_CACHE_DIR": str(site.cache / "ruff"),
        "UV_OFFLINE": "1",
        "UV_NO_SYNC": "1",
        "PIP_NO_INDEX": "1",
    }
    # Pyright runs on Node.
    return Needs(("python3", "node"), environment, list(map(shown, user_base().glob("lib/python*/site-packages"))))


def _node(_: CommandSite) -> Needs:
    return Needs(("node",), {"npm_config_offline": "true", "npm_config_update_notifier": "false"})


def _go(site: CommandSite) -> Needs:
    modules = go_modules()
    environment = {"GOMODCACHE": str(modules), "GOCACHE": str(site.cache / "go"), "GOPROXY": "off"}
    if not modules.is_dir():
        return Needs(("go",), environment | {"GOMODCACHE": str(site.cache / "go-modules")})
    # The clones of private modules name their remotes, perhaps with a token.
    clones = [hidden(folder) for folder in modules.glob("cache/vcs")]
    return Needs(("go",), environment, [Mount("overlay", modules, modules), *clones])


def _cargo(site: CommandSite) -> Needs:
    own = cargo_sources().parent.parent
    environment = {"CARGO_NET_OFFLINE": "true", "CARGO_TARGET_DIR": str(site.cache / "cargo")}
    mounts = []
    cargo = site.find("cargo")
    beside_cargo = str(cargo.parent.parent.parent / ".rustup") if cargo else None
    for rustup in filter(None, (os.environ.get("RUSTUP_HOME"), str(Path.home() / ".rustup"), beside_cargo)):
        if Path(rustup, "toolchains").is_dir():
            environment |= {"RUSTUP_HOME": str(rustup), "RUSTUP_AUTO_INSTALL": "0"}
            mounts.append(shown(Path(rustup)))
            break
    if not site.sandboxed:
        return Needs(("cargo",), environment | {"CARGO_HOME": str(own)})
    home = Path("/tmp/.cargo")
    mounts += [Mount("overlay", home / name, own / name) for name in ("registry", "git") if (own / name).is_dir()]
    (site.staging / "cargo.toml").write_text(_cargo_mirrors(own), "utf-8")
    mounts.append(Mount("read", home / "config.toml", site.staging / "cargo.toml"))
    programs = ("cargo", "rustc", "rustdoc", "rustup", "cargo-clippy", "clippy-driver")
    return Needs(programs, environment | {"CARGO_HOME": str(home)}, mounts)


def _cargo_mirrors(home: Path) -> str:
    """Settings with the user's mirrors, which Cargo needs since it files downloads under a registry's address."""
    lines = []
    with suppress(OSError, ValueError, AttributeError):
        settings = tomllib.loads((home / "config.toml").read_text("utf-8"))
        for table in ("source", "registries"):
            for name, values in settings.get(table, {}).items():
                for key in ("replace-with", "registry", "index"):
                    if key in values and not re.search(r"://[^/]*@", str(values[key])):
                        lines.append(f"{table}.{json.dumps(name)}.{key} = {json.dumps(values[key])}\n")
    return "".join(lines)


def _maven(_: CommandSite) -> Needs:
    repository = Path.home() / ".m2" / "repository"
    if not repository.is_dir():
        return Needs(("java", "mvn"), {})
    # With no settings Maven knows no mirror, and would refuse what its records say came from one.
    options = f"-Dmaven.repo.local={repository} -Daether.enhancedLocalRepository.trackingFilename=_none"
    return Needs(("java", "mvn"), {"MAVEN_OPTS": options}, [Mount("overlay", repository, repository.resolve())])


def _gradle(site: CommandSite) -> Needs:
    environment = {"GRADLE_USER_HOME": str(site.cache / "gradle")}
    downloads = gradle_home() / "caches" / "modules-2"
    if not downloads.is_dir():
        return Needs(("java", "gradle"), environment)
    return Needs(("java", "gradle"), environment | {"GRADLE_RO_DEP_CACHE": str(downloads.parent)}, [shown(downloads)])


ECOSYSTEMS: dict[Kind, Callable[[CommandSite], Needs]] = {
    "python": _python,
    "node": _node,
    "go": _go,
    "cargo": _cargo,
    "maven": _maven,
    "gradle": _gradle,
}
