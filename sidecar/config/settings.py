"""The settings, once every layer has been merged."""

from typing import Literal

from pydantic import Field

from sidecar.report import Record, Severity


class LimitSettings(Record):
    max_cost_usd: float = 2.0
    max_tokens: int = 2_000_000
    daily_cost_usd: float | None = None
    deadline_seconds: float = 600
    idle_seconds: float = 120
    context_tokens: int = 150_000
    max_output_tokens: int = 16_000
    concurrency: int = 8
    max_queued: int = 500
    max_depth: int = 2
    max_file_bytes: int = 5_000_000
    max_files: int = 200_000


class ReviewSettings(Record):
    exclude: tuple[str, ...] = ()
    min_severity: Severity = "info"
    rules: bool = True
    on_save: Literal["off", "checks", "model"] = "checks"


class PriceSettings(Record):
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


class Settings(Record):
    provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    base_url: str | None = None
    api_key_command: str | tuple[str, ...] | None = None
    prices: dict[str, PriceSettings] = Field(default_factory=dict)
    library_folders: tuple[str, ...] = ()
    expose_secrets: tuple[str, ...] = ()
    allow_execution: bool = False
    allow_web_with_workspace: bool = False
    limits: LimitSettings = Field(default_factory=LimitSettings)
    review: ReviewSettings = Field(default_factory=ReviewSettings)
