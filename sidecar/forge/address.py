"""Finds a pull request's project, its forge's API and the token for that API, from its number or URL. This blocks.

The environment's token is for the API that the environment names, or else the public one. A remote or a URL can choose
a project there, but another host gets only the login that `gh` keeps for that very host.
"""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from sidecar.errors import UsageError
from sidecar.workspace.git import Repository

Kind = Literal["GitHub", "GitLab"]

TOKEN_NAMES: dict[Kind, tuple[str, ...]] = {"GitHub": ("GITHUB_TOKEN", "GH_TOKEN"), "GitLab": ("GITLAB_TOKEN",)}
_API_VARIABLES: dict[Kind, str] = {"GitHub": "GITHUB_API_URL", "GitLab": "CI_API_V4_URL"}
_PUBLIC_API: dict[Kind, str] = {"GitHub": "https://api.github.com", "GitLab": "https://gitlab.com/api/v4"}
# The pipeline of a merge request from a fork runs in the fork, which is then CI_PROJECT_ID.
_PROJECT_VARIABLES: dict[str, Kind] = {
    "GITHUB_REPOSITORY": "GitHub",
    "CI_MERGE_REQUEST_PROJECT_ID": "GitLab",
    "CI_PROJECT_ID": "GitLab",
}
_GH_SECONDS = 20
_NUMBER = r"(?P<number>[1-9][0-9]{0,9})"
_PULL_URL = re.compile(rf"(?P<project>.+?)/(?:-/)?(?P<word>pull|merge_requests)/{_NUMBER}(?:[/?#].*)?")
_PROJECT_URL = re.compile(
    r"(?:(?P<scheme>(?i:https?|ssh|git))://)?(?:[^/@]+@)?(?P<host>\w[\w.-]*)(?(scheme)(?P<port>:\d+)?/|[:/])/?"
    r"(?P<path>.+?)(?:\.git)?/?"
)


class HostedProject(NamedTuple):
    """A project on a host, as a web page's or a remote's URL gives it."""

    host: str
    path: str


@dataclass(frozen=True)
class PullAddress:
    """Where a pull request is, and the token for that API, which is empty if the user has none."""

    kind: Kind
    api: str
    project: str
    number: int
    token: str = field(repr=False)

    @property
    def site(self) -> str:
        return _site_of(self.api)

    @property
    def how_to_log_in(self) -> str:
        advice = f"set {TOKEN_NAMES[self.kind][0]} to a token for {self.site}"
        return f"{advice}, or run `gh auth login`" if self.kind == "GitHub" else advice


def locate(root: Path, asked: int | str) -> PullAddress:
    """Returns the address for a number or a URL. Raises `UsageError` if the forge or the project cannot be told."""
    text = str(asked).strip()
    if found := re.fullmatch(rf"[#!]?{_NUMBER}", text):
        address = _from_ci_variables(int(found["number"])) or _from_remotes(root, int(found["number"]))
    else:
        address = _from_url(text)
    if not _has_valid_project(address):
        raise UsageError(f"{address.project[:200]!r} is not the name of a project on {address.kind}.", "pullRequest")
    return address


def remotes(root: Path) -> dict[str, HostedProject]:
    """The remotes that lie on a host, by name. Pull requests are made to a fork's upstream, so that comes first."""
    found = {}
    for line in Repository(root).run("remote", "-v").splitlines():
        match line.split():
            case [name, url, "(fetch)", *_] if project := project_at(url):
                found[name] = project
    return {name: found[name] for name in ("upstream", "origin", *found) if name in found}


def project_at(url: str) -> HostedProject | None:
    """Reads the URL of a remote or of a project's page. The port of ssh says nothing of the API, and is left out."""
    if not (found := _PROJECT_URL.fullmatch(url)):
        return None
    host = re.sub(r"^(www|ssh|altssh)\.(?=git(hub|lab)\.com$)", "", found["host"].lower())
    is_http = (found["scheme"] or "").lower().startswith("http")
    if is_http and found["port"] not in (None, ":443"):
        host += found["port"]
    return HostedProject(host, unquote(found["path"]))


def _has_valid_project(address: PullAddress) -> bool:
    """The project becomes part of each request's path, so no part of it may be `..` or hold other punctuation."""
    parts = address.project.split("/")
    if address.kind == "GitHub" and len(parts) != 2:
        return False
    return all(re.fullmatch(r"(?!\.+$)[\w.-]+", part) for part in parts)


def _from_url(url: str) -> PullAddress:
    found = _PULL_URL.fullmatch(url)
    if not (found and (project := project_at(found["project"]))):
        raise UsageError(f"{url[:200]!r} is neither the number nor the URL of a pull request.", "pullRequest")
    kind: Kind = "GitHub" if found["word"] == "pull" else "GitLab"
    if address := _on_known_host(project, int(found["number"]), [kind]):
        return address
    raise _unknown_host(project.host, [kind])


def _from_ci_variables(number: int) -> PullAddress | None:
    for name, kind in _PROJECT_VARIABLES.items():
        if project := _variable(name):
            return _configured(kind, project, number)
    return None


def _from_remotes(root: Path, number: int) -> PullAddress:
    """The address on the first remote whose host is a known forge."""
    projects = list(remotes(root).values())
    if not projects:
        raise UsageError("This repository has no remote on a host. Give the pull request's URL.", "pullRequest")
    for project in projects:
        if address := _on_known_host(project, number, list(_PUBLIC_API)):
            return address
    # A remote may reach the named API's host by another name, such as an alias in the settings of ssh.
    self_hosted = [kind for kind in _PUBLIC_API if _api(kind) != _PUBLIC_API[kind]]
    if len(self_hosted) == 1:
        return _configured(self_hosted[0], projects[0].path, number)
    raise _unknown_host(projects[0].host, list(_PUBLIC_API))


def _on_known_host(project: HostedProject, number: int, kinds: list[Kind]) -> PullAddress | None:
    """A host is known if the environment names its API, or if `gh` is logged in to it."""
    for kind in kinds:
        host, folder = _host_and_folder(_api(kind))
        if project.host in (host.lower(), host.lower().partition(":")[0]):
            return _configured(kind, project.path.removeprefix(f"{folder}/"), number)
    if "GitHub" in kinds and (token := _gh_token(project.host)):
        is_run_by_github = project.host == "github.com" or project.host.endswith(".ghe.com")
        api = f"https://api.{project.host}" if is_run_by_github else f"https://{project.host}/api/v3"
        return PullAddress("GitHub", api, project.path, number, token)
    return None


def _unknown_host(host: str, kinds: list[Kind]) -> UsageError:
    advice = {
        "GitHub": f"For GitHub, run `gh auth login --hostname {host}`, or set GITHUB_API_URL to its API.",
        "GitLab": f"For GitLab, set CI_API_V4_URL to https://{host}/api/v4.",
    }
    words = f"Nothing was sent to {host}, as you have not named it as a forge of yours."
    return UsageError(" ".join([words, *(advice[kind] for kind in kinds)]), "pullRequest")


def _configured(kind: Kind, project: str, number: int) -> PullAddress:
    """The address on the API that the environment names for this kind of forge, or else on the public one."""
    api = _api(kind)
    name = next(filter(_variable, TOKEN_NAMES[kind]), None)
    if name and not re.fullmatch(r"[!-~]+", _variable(name)):
        raise UsageError(f"{name} holds a space or another character that no token has.")
    token = _variable(name) if name else ""
    if not token and kind == "GitHub":
        host, _ = _host_and_folder(api)
        token = _gh_token(host)
    return PullAddress(kind, api, project, number, token)


def _api(kind: Kind) -> str:
    api = _variable(_API_VARIABLES[kind]).rstrip("/")
    # With this variable, the user of GitLab's own command has said which host the token is for.
    if not api and kind == "GitLab" and (host := _variable("GITLAB_HOST").rstrip("/")):
        api = f"{host}/api/v4" if "://" in host else f"https://{host}/api/v4"
    if api and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~-]*)?", api):
        raise UsageError(f"{_API_VARIABLES[kind]} should be an address such as {_PUBLIC_API[kind]}.")
    return api or _PUBLIC_API[kind]


def _host_and_folder(api: str) -> tuple[str, str]:
    """The host of the forge's web pages, and the folder on that host in which the forge may be installed."""
    _, _, site = _site_of(api).partition("://")
    host, _, folder = site.partition("/")
    return host, folder


def _site_of(api: str) -> str:
    """The address of the forge's web pages. Its API is either below them or on a host that starts with `api.`."""
    site, cut = re.subn(r"/api/v\d$", "", api)
    return site if cut else api.replace("://api.", "://", 1)


def _gh_token(host: str) -> str:
    """The token that `gh` keeps for a host, or "". It would give the environment's for any host, so it sees none."""
    env = {name: value for name, value in os.environ.items() if not re.fullmatch(r"(GH|GITHUB)_.*TOKEN", name)}
    with suppress(OSError, subprocess.SubprocessError):
        command = ["gh", "auth", "token", "--hostname", host]
        done = subprocess.run(command, env=env, input=b"", capture_output=True, timeout=_GH_SECONDS, check=True)
        return done.stdout.decode("ascii", "ignore").strip()
    return ""


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
