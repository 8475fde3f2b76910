"""Reads a provider's key, from the user's command or from the environment."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from sidecar.errors import ModelError
from sidecar.model.endpoints import ANTHROPIC, Endpoint


def key_setting(endpoint: Endpoint) -> str:
    """Names the setting that holds this provider's key command, for a message."""
    section = "" if endpoint.provider == ANTHROPIC else f"providers.{endpoint.provider}."
    return f"`{section}apiKeyCommand` in your settings"


def read_key(endpoint: Endpoint) -> tuple[str | None, str]:
    """Returns the key if there is one, and says in words where it comes from. It blocks while a command runs."""
    if endpoint.key_command:
        return sendable(_run_key_command(endpoint.key_command, key_setting(endpoint))), key_setting(endpoint)
    if endpoint.key_variable and (key := sendable(os.environ.get(endpoint.key_variable))):
        return key, endpoint.key_variable
    return None, "no key"


def sendable(key: str | None) -> str | None:
    """Strips a pasted key. One that no header can carry is refused here, since the SDK's error would show it."""
    if key and not re.fullmatch(r"\s*[!-~]*\s*", key):
        raise ModelError("The API key holds a space, line end or other stray character. Copy it again.")
    return key and key.strip()


def _run_key_command(command: str | Sequence[str], setting: str) -> str:
    """Returns the first line that the command prints. No error repeats its output, since that may be the key."""
    try:
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            cwd=Path.home(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8-sig",
            errors="replace",
            timeout=60,
        )
    except subprocess.TimeoutExpired:
        raise ModelError(f"{setting} gave no key within 60 seconds.") from None
    except OSError as error:
        raise ModelError(f"{setting} could not be run: {error.strerror}.") from None
    if done.returncode or not done.stdout.strip():
        raise ModelError(f"{setting} gave no key (exit status {done.returncode}).")
    return done.stdout.strip().split("\n")[0].strip()
