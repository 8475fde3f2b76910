"""Brings a pull request's commits into the repository. No ref, file or setting of the user's changes."""

import asyncio
import base64
import os
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil

from sidecar.errors import GitError
from sidecar.forge.address import Address, place_of, remotes
from sidecar.forge.forge import Pull
from sidecar.threads import in_thread
from sidecar.workspace.git import Repository
from sidecar.workspace.text import clip

TIMEOUT_SECONDS = 600

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
_FIXED = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


async def fetch(root: Path, address: Address, pull: Pull, git_user: str) -> None:
    """Fetches the commits, and in a partial clone their files too. Raises `GitError`."""
    if (options := await in_thread(_lacking, root, pull)) is not None:
        await _fetch_objects(root, address, pull, git_user, [pull.head, pull.base], options)
    repository = Repository(root)
    base = await in_thread(repository.merge_base, pull.base, pull.head)
    if folders := await in_thread(repository.missing_folders, base, pull.head):
        await _fetch_objects(root, address, pull, git_user, folders, [])
    if files := await in_thread(_missing_files, repository, base, pull.head):
        await _fetch_objects(root, address, pull, git_user, files, [])


async def _fetch_objects(
    root: Path, address: Address, pull: Pull, git_user: str, ids: list[str], options: list[str]
) -> None:
    """The project that a request is made to holds a fork's commits too.

    A remote for it is tried with the user's own credentials, and then its address on the forge with the token.
    """
    project = place_of(pull.project)
    known = await in_thread(remotes, root)
    names = [name for name, place in known.items() if project and place.path.lower() == project.path.lower()]
    sources = [*((name, []) for name in names[:1]), (f"{pull.project}.git", _with_token(address, git_user))]
    faults = []
    for source, settings in sources:
        if pull.head not in ids:
            # The forge would take the commits that this clone has for proof that it has their files.
            settings = [*settings, ("fetch.negotiationAlgorithm", "noop")]
        if not (fault := await _git(root, settings, *_FETCH, *options, "--stdin", "--", source, send=ids)):
            return
        faults.append(f"From {source}: {fault}")
    by_hand = f"`git fetch {sources[0][0]} {pull.head} {pull.base}`"
    raise GitError(f"The commits of {pull.name} could not be fetched. {' '.join(faults)} Try {by_hand} yourself.")


def _lacking(root: Path, pull: Pull) -> list[str] | None:
    """The options of the fetch that is needed, if one is. A shallow clone may lack the merge base."""
    repository = Repository(root)
    if repository.find(pull.head) and repository.find(pull.base):
        with suppress(GitError):
            repository.merge_base(pull.base, pull.head)
            return None
    return ["--unshallow"] if repository.run("rev-parse", "--is-shallow-repository").strip() == "true" else []


def _missing_files(repository: Repository, base: str, head: str) -> list[str]:
    """The blobs that a partial clone lacks of the two versions. A sparse one gets only those that differ."""
    if not repository.is_sparse():
        return repository.missing_files(base, head)
    old, new = repository.tree(base), repository.tree(head)
    changed = old.differences(new)
    return [tree.entries[path].stamp for tree in (old, new) for path in sorted(changed & tree.missing)]


def _with_token(address: Address, user: str) -> list[tuple[str, str]]:
    """Git sends this header to the forge alone. The empty one drops any that a CI checkout has left."""
    if not address.token:
        return []
    key, login = f"http.{address.site}/.extraHeader", base64.b64encode(f"{user}:{address.token}".encode()).decode()
    return [(key, ""), (key, f"Authorization: Basic {login}"), ("http.followRedirects", "false")]


async def _git(root: Path, settings: list[tuple[str, str]], *arguments: str, send: list[str]) -> str:
    """What went wrong, if anything did. Settings go by the environment, which other users cannot list."""
    env = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY} | _FIXED
    settings = [*settings, ("core.hooksPath", os.devnull), ("core.fsmonitor", "false")]
    for at, (key, value) in enumerate(settings, int(env.get("GIT_CONFIG_COUNT") or 0)):
        env |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value, "GIT_CONFIG_COUNT": str(at + 1)}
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
                for each in (*git.children(recursive=True), git):
                    each.terminate()
            await process.wait()
    return f"{clip(' '.join(said.decode(errors='replace').split()), 300).rstrip('.')}." if process.returncode else ""
