"""What all the tasks of one workspace share."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from sidecar.agents.spec import AgentSpec
from sidecar.engine.answer_cache import Answer, Answers
from sidecar.engine.imprints import Cited, Imprints
from sidecar.engine.ledger import Ledger
from sidecar.engine.models import Models
from sidecar.engine.notes import Note
from sidecar.findings.board import Board
from sidecar.folders import cache_folder, state_folder
from sidecar.index import Index
from sidecar.store import Store
from sidecar.tasks import Conversations, Tasks
from sidecar.threads import in_thread
from sidecar.tools.servers.pool import ServerPool
from sidecar.workspace.listing import Listing


class Services:
    """Making them opens no file and starts no process."""

    def __init__(self, root: Path, agents: Sequence[AgentSpec]) -> None:
        self.root = root
        self.agents = {spec.name: spec for spec in agents}
        self.store = Store(state_folder() / "store.sqlite")
        self.index = Index(root, cache_folder())
        self.listing = Listing(root)
        self.board = Board(self.store, root)
        self.tasks = Tasks(self.store, str(root))
        self.conversations = Conversations(self.store, str(root), self.tasks)
        self.ledger = Ledger(self.store)
        self.notes = self.store.table("note", Note, str(root))
        self.answers = Answers(self.store.table("answer", Answer, str(root)))
        self.imprints = Imprints(self.store.table("imprints", Cited, str(root)))
        self.has_offered_a_model = False
        self.posting = asyncio.Lock()
        self.models = Models(self.store)
        self.servers = ServerPool(root)

    async def close(self) -> None:
        await self.tasks.close()
        await self.servers.close()
        await self.models.close()
        await in_thread(self.index.close)
        await in_thread(self.listing.close)
        await in_thread(self.store.close)
