"""Decides which provider a model's name means, and which one serves the aliases."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sidecar.model.endpoints import ANTHROPIC, EDITOR, SIZES, Endpoint, ModelSizes
from sidecar.model.names import resolve

_HOW_TO_SET_A_KEY = (
    "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or a `provider` in your settings, to use a model."
)


@dataclass(frozen=True)
class Situation:
    """What the choice of a provider depends on besides settings. A hook or a save begins `unattended` work."""

    editor_models: ModelSizes | None = None
    unattended: bool = False


@dataclass(frozen=True)
class Providers:
    """Every provider's endpoint, and the `default` one, which serves the aliases for the reason `why`.

    It was `picked` for the user if neither their settings nor an Anthropic key chose it. `named` are the providers that
    the user's own files name. `advice` tells someone who has no model how to get one.
    """

    endpoints: Mapping[str, Endpoint]
    named: Collection[str]
    default: str
    why: str
    picked: bool = False
    advice: str = _HOW_TO_SET_A_KEY

    def split(self, model: str) -> tuple[str, str]:
        """The provider, and its own name for the model. An alias for which it has no model stays as it is."""
        provider, name = prefix_of(model, self.endpoints)
        provider = provider or (self.default if name.lower() in SIZES else ANTHROPIC)
        if provider == ANTHROPIC:
            return provider, resolve(name).id
        alias = name.lower() or "sonnet"
        if alias in SIZES:
            return provider, getattr(self.endpoints[provider].models, SIZES[alias]) or alias
        return provider, name

    def model_id(self, model: str) -> str:
        """The one spelling that reports, prices and caches use: `PROVIDER:NAME`, or Anthropic's id alone."""
        provider, name = self.split(model)
        return name if provider == ANTHROPIC and not prefix_of(name, self.endpoints)[0] else f"{provider}:{name}"

    def missing_alias_advice(self, model: str) -> str | None:
        """What to set, if this is an alias for which its provider has no model."""
        provider, name = self.split(model)
        if name not in SIZES:
            return None
        advice = f"Set `providers.{provider}.model` in your settings, or name one as {provider}:NAME."
        return f"{provider} has no model for the alias {name}. {advice}"

    def open_to_repository(self, model: str) -> bool:
        """Whether a repository may name this model, which it may only on a provider that the user uses already."""
        provider, _ = self.split(model)
        return provider == self.default or provider in self.named


def prefix_of(model: str, providers: Collection[str]) -> tuple[str | None, str]:
    """Splits PROVIDER:NAME. The provider is None unless it is a known one, since ids may hold colons too."""
    prefix, colon, name = model.partition(":")
    provider = prefix.strip().lower()
    return (provider, name.strip()) if colon and provider in providers else (None, model)


def choose(
    endpoints: Mapping[str, Endpoint], named: Collection[str], chosen: str | None, situation: Situation
) -> Providers:
    """Takes the first of: the user's choice, Anthropic with credentials, the editor, the only other one with a key."""
    if chosen:
        return Providers(endpoints, named, chosen, "your settings name it")
    if endpoints[ANTHROPIC].has_key:
        return Providers(endpoints, named, ANTHROPIC, "it has credentials, and your settings name no other")
    if situation.editor_models:
        usable = {EDITOR: "the editor has a model to lend, and Anthropic has no key"}
    else:
        usable = {name: why for name, endpoint in endpoints.items() if (why := _why_usable(endpoint))}
    if len(usable) == 1 and not situation.unattended:
        [(name, why)] = usable.items()
        return Providers(endpoints, named, name, why, picked=True)
    choices = " or ".join(f'"{name}"' for name in usable)
    reason = "A hook or a save picks no provider by itself" if situation.unattended else "Several providers have a key"
    advice = f"{reason}: set `provider` to {choices} in your settings." if usable else _HOW_TO_SET_A_KEY
    return Providers(endpoints, named, ANTHROPIC, "no other was chosen", advice=advice)


def _why_usable(endpoint: Endpoint) -> str | None:
    if not endpoint.has_key or not all(endpoint.models):
        return None
    source = "your settings give its key" if endpoint.key_command else f"{endpoint.key_variable} is set"
    return f"{source}, and no other provider has a key"
