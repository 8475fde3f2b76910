"""Works out the providers from the environment and the user's own files, and holds a repository to them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sidecar.config.layer import Layer
from sidecar.config.problems import Key, Problem
from sidecar.config.settings import ProviderSettings, Settings
from sidecar.config.spelling import did_you_mean, printable
from sidecar.model.addresses import ollama_address
from sidecar.model.endpoints import (
    ANTHROPIC,
    CLOUDS,
    EDITOR,
    SIZES,
    Endpoint,
    ModelSizes,
    azure_models,
    known_endpoints,
)
from sidecar.model.providers import Providers, Situation, choose, prefix_of


def find_providers(trusted: Sequence[Layer], user: Settings, situation: Situation) -> Providers:
    """Gives every provider's endpoint, and chooses the default one. `user` is what the trusted layers merge to."""
    endpoints = dict(known_endpoints())
    cloud = user.provider if user.provider in CLOUDS else None
    endpoints[ANTHROPIC] = replace(
        endpoints[ANTHROPIC],
        base_url=user.base_url or (None if cloud else endpoints[ANTHROPIC].base_url),
        key_command=user.api_key_command,
        cloud=cloud,
    )
    if situation.editor_models:
        endpoints[EDITOR] = replace(endpoints[EDITOR], models=situation.editor_models)
    for name, given in user.providers.items():
        endpoints[name] = _with_settings(endpoints.get(name, Endpoint(name)), given)

    chosen = ANTHROPIC if cloud else user.provider
    # A `model` of the form PROVIDER:NAME chooses that provider too, and serves every alias if it has no models.
    provider, name = prefix_of(user.model or "", endpoints)
    is_model_id = bool(name) and name.lower() not in SIZES
    if provider and is_model_id and not all(endpoints[provider].models):
        endpoints[provider] = replace(endpoints[provider], models=ModelSizes(name, name, name))
    models = [model for layer in trusted for _, model in _models_in(layer) if model.lower() not in SIZES]
    named = {*user.providers, *(prefix_of(model, endpoints)[0] or ANTHROPIC for model in models)}
    return choose(endpoints, named, chosen if chosen in endpoints else provider, situation)


def provider_problems(layer: Layer, providers: Providers) -> Iterator[Problem]:
    """Finds the mistakes in one of the user's files that would send code to a place that they did not mean."""
    name, known = layer.values.get("provider"), [*providers.endpoints, *CLOUDS]
    if name and name not in known:
        hint = did_you_mean(name, known) or f" The providers are {', '.join(known)}."
        yield layer.origin.problem(("provider",), f"{printable(name)} is not a provider.{hint}")
    elif name not in (None, ANTHROPIC, *CLOUDS) and ANTHROPIC not in providers.named:
        for key in sorted({"baseUrl", "apiKeyCommand"} & layer.values.keys()):
            yield layer.origin.problem((key,), f"is Anthropic's alone. For {name}, put it in providers.{name}.")


def within_providers(layer: Layer, providers: Providers) -> Layer:
    """A repository's layer, without the models that would send code to a provider that the user has not chosen."""
    refused = [key for key, model in _models_in(layer) if not providers.open_to_repository(model)]
    message = "ignored, as it names a provider that your own settings do not."
    changes = (
        replace(change, settings=change.settings.but(model=None))
        if ("subagents", change.name, "model") in refused
        else change
        for change in layer.changes
    )
    return replace(
        layer,
        values={key: value for key, value in layer.values.items() if (key,) not in refused},
        changes=tuple(changes),
        problems=(*layer.problems, *(layer.origin.problem(key, message, "warning") for key in refused)),
    )


def _models_in(layer: Layer) -> Iterator[tuple[Key, str]]:
    if model := layer.values.get("model"):
        yield ("model",), model
    for change in layer.changes:
        if (model := change.settings.model) and model.lower() != "inherit":
            yield ("subagents", change.name, "model"), model


def _with_settings(endpoint: Endpoint, given: ProviderSettings) -> Endpoint:
    """The endpoint as the user's entry under `providers` changes it."""
    base_url = given.base_url or endpoint.base_url
    if endpoint.provider == "ollama":
        base_url = ollama_address(base_url or "")
    defaults = azure_models(base_url) if endpoint.provider == "azure" else endpoint.models
    models = ModelSizes(
        small=given.small_model or given.model or defaults.small,
        middle=given.model or defaults.middle,
        large=given.large_model or given.model or defaults.large,
    )
    return replace(
        endpoint,
        base_url=base_url,
        key_variable=given.api_key_variable or endpoint.key_variable,
        key_command=given.api_key_command,
        models=models,
        context_tokens=given.context_tokens,
    )
