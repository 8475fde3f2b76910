"""Brings a pull request's commits into the repository. No ref, file or setting of the user's changes."""

import asyncio
import base64
import os
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil

from sidecar.errors import GitError
from sidecar.forge.address import PullAddress, project_at, remotes
from sidecar.forge.protocol import Pull
from sidecar.threads import in_thread
from sidecar.workspace.git import Repository
from sidecar.workspace.text import clip

TIMEOUT_SECONDS = 600

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
_FIXED_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
}
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


async def fetch(root: Path, address: PullAddress, pull: Pull, git_user: str) -> None:
    """Fetches the commits, and in a partial clone their files too. Raises `GitError`."""
    if not await in_thread(_has_commits, root, pull):
        options = ["--unshallow"] if await in_thread(_is_shallow, root) else []
        await _fetch_objects(root, address, pull, git_user, [pull.head, pull.base], options)
    repository = Repository(root)
    base = await in_thread(repository.merge_base, pull.base, pull.head)
    if folders := await in_thread(repository.missing_folders, base, pull.head):
        await _fetch_objects(root, address, pull, git_user, folders, [])
    if files := await in_thread(_missing_files, repository, base, pull.head):
        await _fetch_objects(root, address, pull, git_user, files, [])


async def _fetch_objects(
    root: Path, address: PullAddress, pull: Pull, git_user: str, ids: list[str], options: list[str]
) -> None:
    """Fetches from the project that the pull request is made to, which holds a fork's commits too.

    A remote for it is tried with the user's own credentials, and then its address on the forge with the token.
    """
    project = project_at(pull.project)
    known = await in_thread(remotes, root)
    names = [name for name, remote in known.items() if project and remote.path.lower() == project.path.lower()]
    sources: dict[str, list[tuple[str, str]]] = {name: [] for name in names[:1]}
    sources[f"{pull.project}.git"] = _token_settings(address, git_user)
    faults = []
    for source, settings in sources.items():
        if pull.head not in ids:
            # The forge would take the commits that this clone has for proof that it has their files.
            settings = [*settings, ("fetch.negotiationAlgorithm", "noop")]
        if not (fault := await _try_git(root, settings, *_FETCH, *options, "--stdin", "--", source, send=ids)):
            return
        faults.append(f"From {source}: {fault}")
    by_hand = f"`git fetch {next(iter(sources))} {pull.head} {pull.base}`"
    raise GitError(f"The commits of {pull.name} could not be fetched. {' '.join(faults)} Try {by_hand} yourself.")


def _has_commits(root: Path, pull: Pull) -> bool:
    """Whether the head, the base and their merge base are all here. A shallow clone may lack only the last."""
    repository = Repository(root)
    if repository.find(pull.head) and repository.find(pull.base):
        with suppress(GitError):
            repository.merge_base(pull.base, pull.head)
            return True
    return False


def _is_shallow(root: Path) -> bool:
    return Repository(root).run("rev-parse", "--is-shallow-repository").strip() == "true"


def _missing_files(repository: Repository, base: str, head: str) -> list[str]:
    """The blobs that a partial clone lacks of the two versions. A sparse one gets only those that differ."""
    if not repository.is_sparse():
        return repository.missing_files(base, head)
    old, new = repository.tree(base), repository.tree(head)
    changed = old.differences(new)
    return [tree.entries[path].stamp for tree in (old, new) for path in sorted(changed & tree.missing)]


def _token_settings(address: PullAddress, user: str) -> list[tuple[str, str]]:
    """Settings that make git send the token to the forge alone. The empty header drops any that CI has left."""
    if not address.token:
        return []
    key, login = f"http.{address.site}/.extraHeader", base64.b64encode(f"{user}:{address.token}".encode()).decode()
    return [(key, ""), (key, f"Authorization: Basic {login}"), ("http.followRedirects", "false")]


async def _try_git(root: Path, settings: list[tuple[str, str]], *arguments: str, send: list[str]) -> str:
    """Runs git, and returns what went wrong, or "". Settings go by the environment, which other users cannot list."""
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES} | _FIXED_VARIABLES
    settings = [*settings, ("core.hooksPath", os.devnull), ("core.fsmonitor", "false")]
    for number, (key, value) in enumerate(settings, int(env.get("GIT_CONFIG_COUNT") or 0)):
        env |= {
            f"GIT_CONFIG_KEY_{number}": key,
            f"GIT_CONFIG_VALUE_{number}": value,
            "GIT_CONFIG_COUNT": str(number + 1),
        }
    # With no terminal, ssh cannot ask for a passphrase in the middle of an editor's screen.
    process = await asyncio.create_subprocess_exec(
        "git", *arguments, cwd=root, env=env, start_new_session=True, stdin=PIPE, stdout=DEVNULL, stderr=PIPE
    )
    try:
        _, said = await asyncio.wait_for(
            process.communicate("".join(f"{line}\n" for line in send).encode()), TIMEOUT_SECONDS
        )
    except TimeoutError:
        return f"no end within {TIMEOUT_SECONDS} seconds."
    finally:
        if process.returncode is None:
            with suppress(psutil.Error):
                git = psutil.Process(process.pid)
                for member in (*git.children(recursive=True), git):
                    member.terminate()
            await process.wait()
    if not process.returncode:
        return ""
    one_line = " ".join(said.decode(errors="replace").split())
    return f"{clip(one_line, 300).rstrip('.')}."
