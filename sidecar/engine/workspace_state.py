"""What all the tasks of one workspace share."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from sidecar.agents.spec import AgentSpec
from sidecar.config.factories import with_builtin_role
from sidecar.config.load import Config
from sidecar.engine.answer_cache import AnswerCache, CachedAnswer
from sidecar.engine.cited_files import CitedFiles, StoredImprints
from sidecar.engine.ledger import Ledger
from sidecar.engine.model_clients import ModelClients
from sidecar.engine.notes import Note
from sidecar.findings.board import Board
from sidecar.folders import cache_folder, state_folder
from sidecar.index import Index
from sidecar.store import Store
from sidecar.tasks.conversations import Conversations
from sidecar.tasks.tasks import Tasks
from sidecar.threads import in_thread
from sidecar.tools.servers.pool import ServerPool
from sidecar.workspace.listing import KeptListing


class WorkspaceState:
    """The store, the index, the tasks and the clients of one workspace. None opens or starts before it is used.

    `agents` are those that a program gave the engine. `posting` lets one review at a time post to a forge.
    """

    def __init__(self, root: Path, agents: Sequence[AgentSpec]) -> None:
        self.root = root
        self.agents = {spec.name: with_builtin_role(spec) for spec in agents}
        self.store = Store(state_folder() / "store.sqlite")
        self.index = Index(root, cache_folder())
        self.listing = KeptListing(root)
        self.board = Board(self.store, root)
        self.tasks = Tasks(self.store, str(root))
        self.conversations = Conversations(self.store, str(root), self.tasks)
        self.ledger = Ledger(self.store)
        self.notes = self.store.table("note", Note, str(root))
        self.answers = AnswerCache(self.store.table("answer", CachedAnswer, str(root)))
        self.cited_files = CitedFiles(self.store.table("imprints", StoredImprints, str(root)))
        self.has_offered_a_model = False
        self.posting = asyncio.Lock()
        self.models = ModelClients(self.store)
        self.servers = ServerPool(root)

    def agent(self, name: str, config: Config) -> AgentSpec:
        """The program's agent of this name, or else the one that settings define. Raises as `Config.agent` does."""
        return self.agents.get(name) or config.agent(name)

    async def close(self) -> None:
        await self.tasks.close()
        await self.servers.close()
        await self.models.close()
        await in_thread(self.index.close)
        await in_thread(self.listing.close)
        await in_thread(self.store.close)
