"""The clients with which one engine calls models. Each is opened when an agent first needs it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sidecar.errors import ModelError
from sidecar.model.connect import connect
from sidecar.model.editor_model import NO_MODEL, LentModel
from sidecar.model.endpoints import ANTHROPIC, EDITOR, Endpoint
from sidecar.model.protocol import Model, OpenedModel
from sidecar.model.providers import Providers, Situation
from sidecar.report import Record
from sidecar.store import Store
from sidecar.threads import in_thread

log = logging.getLogger(__name__)


class ProviderNotice(Record):
    """A record with no fields, which says that the user has been told that a provider was picked for them."""


class ModelClients:
    """Opens models by name. A face sets `lent` while its editor lends models, and `tell` if it can show a notice."""

    def __init__(self, store: Store) -> None:
        self.lent: LentModel | None = None
        self.tell: Callable[[str], None] | None = None
        self._given_notices = store.table("picked", ProviderNotice)
        self._announced: set[str] = set()
        self._clients: dict[Endpoint, Model | None] = {}
        self._connecting = asyncio.Lock()

    def situation(self, unattended: bool = False) -> Situation:
        return Situation(self.lent.sizes if self.lent else None, unattended)

    async def client(self, endpoint: Endpoint) -> Model | None:
        """The endpoint's client, shared until its key is refused. None means that Anthropic has no credentials."""
        if endpoint.provider == EDITOR:
            if not (self.lent and self.lent.models):
                raise ModelError(NO_MODEL)
            return self.lent
        async with self._connecting:
            client = self._clients.get(endpoint)
            if not client or client.refused:  # Tasks may still hold the old client, so it is not closed here.
                client = self._clients[endpoint] = await in_thread(connect, endpoint)
            return client

    async def available(self, providers: Providers, model: str) -> bool:
        """Whether the user has a provider at all. One that is set up wrongly counts, and fails when it is opened."""
        provider, _ = providers.split(model)
        if providers.default != ANTHROPIC or provider != ANTHROPIC:
            return True
        return await self.client(providers.endpoints[ANTHROPIC]) is not None

    async def open(self, providers: Providers, model: str) -> OpenedModel:
        """Makes a model ready to be called. Raises `ModelError`, with what to set, if it cannot be."""
        provider, name = providers.split(model)
        endpoint = providers.endpoints[provider]
        if not (client := await self.client(endpoint)):
            advice = "Set ANTHROPIC_API_KEY, or write another provider's model as PROVIDER:NAME."
            raise ModelError(f"The model {name} is taken to be Anthropic's, which has no API key here. {advice}")
        if problem := providers.missing_alias_advice(model):
            raise ModelError(problem)
        if providers.picked and provider == providers.default:
            await self._announce(providers)
        traits = await client.traits(name)
        return OpenedModel(client, name, replace(traits, window=endpoint.context_tokens or traits.window))

    async def close(self) -> None:
        for client in filter(None, self._clients.values()):
            await client.close()

    async def _announce(self, providers: Providers) -> None:
        """Tells the user, once, which provider was picked, since its key may have been set for another program."""
        name, store = providers.default, self._given_notices.store
        if name in self._announced:
            return
        self._announced.add(name)
        if await store.in_turn(partial(self._given_notices.get, name)):
            return
        notice = (
            f"Using {name}, since {providers.why}. The code that agents read goes there, on your account. "
            "`provider` in your settings chooses another."
        )
        if self.tell:
            self.tell(notice)
            await store.in_turn(partial(self._given_notices.put, name, ProviderNotice()))
        else:
            log.warning("%s", notice)
