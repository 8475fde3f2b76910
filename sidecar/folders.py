"""Where the user's settings, the caches and the store lie on this platform."""

from pathlib import Path

import platformdirs


def config_folder() -> Path:
    return platformdirs.user_config_path("sidecar", appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("sidecar", appauthor=False)


def state_folder() -> Path:
    return platformdirs.user_state_path("sidecar", appauthor=False)
