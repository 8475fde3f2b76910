"""Editors on the real server process, and a small project with a finding in it."""

import pytest

from tests.support.lsp import Editor


@pytest.fixture
async def launch(home, tmp_path, recwarn):
    """Starts an editor. The test fails if the server breaks the protocol, or does not exit cleanly."""
    editors = []

    async def start(*folders, **options):
        editors.append(editor := Editor())
        return await editor.start(*folders, **{"cwd": tmp_path} | options)

    yield start
    for editor in editors:
        running = editor.process.returncode is None
        await editor.stop()
        assert not running or editor.process.returncode == 0
        assert not [words for words in editor.messages() if "A bug" in words]
        answered = [message["id"] for message in editor.log if "method" not in message]
        assert len(answered) == len(set(answered))
    assert not [str(each.message) for each in recwarn if each.category.__name__ == "LspSpecificationWarning"]


@pytest.fixture
def shop(project):
    return project.write("""
        #- shop/cart.py
        def total(prices):
            label = "🛒 é"; return «sum(prices[1:])»

        def count(prices):
            return len(prices)
        #- shop/checkout.py
        from shop.cart import total

        def pay(prices):
            return «total(prices)»
    """)
