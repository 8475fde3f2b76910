"""The clients of one engine, each opened when an agent first needs it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sidecar.errors import ModelError
from sidecar.model.connect import connect
from sidecar.model.editor_model import NO_MODEL, LentModel
from sidecar.model.endpoints import ANTHROPIC, EDITOR, Endpoint
from sidecar.model.protocol import Model, Opened
from sidecar.model.providers import Providers, Situation
from sidecar.report import Record
from sidecar.store import Store
from sidecar.threads import in_thread

log = logging.getLogger(__name__)


class Told(Record):
    """That the user has heard that a provider was picked for them."""


class Models:
    """A face sets `lent` while its editor has models to lend, and `tell` if it can show the user a notice."""

    def __init__(self, store: Store) -> None:
        self.lent: LentModel | None = None
        self.tell: Callable[[str], None] | None = None
        self._told = store.table("picked", Told)
        self._announced: set[str] = set()
        self._clients: dict[Endpoint, Model | None] = {}
        self._connecting = asyncio.Lock()

    def situation(self, unattended: bool = False) -> Situation:
        return Situation(self.lent.sizes if self.lent else None, unattended)

    async def client(self, endpoint: Endpoint) -> Model | None:
        """One client serves all tasks, until its key is refused. None means that Anthropic has no credentials."""
        if endpoint.provider == EDITOR:
            if not (self.lent and self.lent.models):
                raise ModelError(NO_MODEL)
            return self.lent
        async with self._connecting:
            client = self._clients.get(endpoint)
            if not client or client.refused:  # tasks may still hold the old client, which closes when they drop it
                client = self._clients[endpoint] = await in_thread(connect, endpoint)
            return client

    async def available(self, providers: Providers, model: str) -> bool:
        """False only for a user who has no provider at all. One that is set up wrongly fails when it is opened."""
        if providers.default != ANTHROPIC or providers.split(model)[0] != ANTHROPIC:
            return True
        return await self.client(providers.endpoints[ANTHROPIC]) is not None

    async def open(self, providers: Providers, model: str) -> Opened:
        """Raises `ModelError`, with what to set, if the model cannot be called."""
        provider, name = providers.split(model)
        endpoint = providers.endpoints[provider]
        if not (client := await self.client(endpoint)):
            advice = "Set ANTHROPIC_API_KEY, or write another provider's model as PROVIDER:NAME."
            raise ModelError(f"The model {name} is taken to be Anthropic's, which has no API key here. {advice}")
        if problem := providers.lacks(model):
            raise ModelError(problem)
        if providers.picked and provider == providers.default:
            await self._announce(providers)
        traits = await client.traits(name)
        return Opened(client, name, replace(traits, window=endpoint.context_tokens or traits.window))

    async def close(self) -> None:
        for client in filter(None, self._clients.values()):
            await client.close()

    async def _announce(self, providers: Providers) -> None:
        """Someone whose key was set for another program has to hear, before it is spent, that it will be."""
        name, store = providers.default, self._told.store
        if name in self._announced:
            return
        self._announced.add(name)
        if await store.in_turn(partial(self._told.get, name)):
            return
        words = (
            f"Using {name}, since {providers.why}. The code that agents read goes there, on your account. "
            "`provider` in your settings chooses another."
        )
        if self.tell:
            self.tell(words)
            await store.in_turn(partial(self._told.put, name, Told()))
        else:
            log.warning("%s", words)
