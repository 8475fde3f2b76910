"""Finding credentials, without the second or two that importing the SDK takes when there can be none."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from sidecar.errors import ModelError
from sidecar.model.names import ALIASES
from sidecar.model.prices import cost_of
from sidecar.model.protocol import Endpoint, Model
from sidecar.report import Usage

HOW_TO_SET_A_KEY = "Set ANTHROPIC_API_KEY, or `apiKeyCommand` in your settings, to use a model."


def connect(endpoint: Endpoint) -> Model | None:
    """Blocks. None means that there are no credentials. Raises `ModelError` if they are there but unusable."""
    profiles = [Path.home() / ".config" / "anthropic", Path(os.environ.get("APPDATA", Path.home())) / "Anthropic"]
    configured = any(name.startswith("ANTHROPIC_") for name in os.environ) or any(map(Path.exists, profiles))
    if not configured and endpoint == Endpoint(base_url=endpoint.base_url):
        return None
    from sidecar.model.anthropic import open_model

    cost_of(ALIASES["haiku"], Usage(), {})  # loads the price list here, and not on the event loop
    return open_model(endpoint, _run_key_command(endpoint.api_key_command) if endpoint.api_key_command else None)


def _run_key_command(command: str | Sequence[str]) -> str:
    """No message repeats what the command printed, since that may be the key."""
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
        raise ModelError("`apiKeyCommand` in your settings gave no key within 60 seconds.") from None
    except OSError as error:
        raise ModelError(f"`apiKeyCommand` in your settings could not be run: {error.strerror}.") from None
    if done.returncode or not done.stdout.strip():
        raise ModelError(f"`apiKeyCommand` in your settings gave no key (exit status {done.returncode}).")
    return done.stdout.strip().split("\n")[0].strip()
