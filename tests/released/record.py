"""Records what a release promises. Run `python -m tests.released.record` on the commit that is released.

It writes the contract, and a store if there is none of this format yet. A store that was recorded is never replaced.
"""

import json
import os
import sqlite3
from contextlib import chdir, closing
from pathlib import Path

from sidecar.folders import state_folder
from sidecar.store import FORMAT_VERSION
from tests.released.contract import facts
from tests.support.api import ScriptedApi, call, hang, reviewer, submit
from tests.support.cli import run, start
from tests.support.files import Project
from tests.support.home import clean_home

HERE = Path(__file__).parent
STORES = HERE / "stores"
ROOT = "/workspace"
LISTS = ("tasks", "findings", "dismissals", "notes", "usage")

BEFORE = """
    #- shop/cart.py
    def total(prices):
        return sum(prices)

    def count(prices):
        return len(prices)
    #- shop/checkout.py
    from shop.cart import count, total

    def pay(prices):
        return total(prices) / count(prices)
    """
AFTER = """
    #- shop/cart.py
    def total(prices):
        return «sum(prices[1:])»  # 🛒 é

    def size(prices):
        return «len(prices) or 1»
    """


def move_store(file, old_root, new_root):
    """Records belong to a workspace by its path."""
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute(
            "UPDATE records SET scope = replace(scope, ?1, ?2), value = replace(value, ?1, ?2)", (old_root, new_root)
        )
        db.execute("VACUUM")


def _use(project, api):
    """Leaves a record of each kind, and gives what the release lists of them."""
    wrong, doubtful = project.marks
    api.script(submit("In shop/cart.py:2.", references=[wrong.claim(note="the sum")]))
    run("explore", "where is the sum?")
    api.script(submit("One step.", steps=[{"title": "Mend the sum", "references": [wrong.claim()]}]))
    run("plan", "mend the sum")
    api.script(reviewer(wrong.finding(replacement="sum(prices)"), doubtful.finding(title="Hides an empty cart")))
    findings = run("review", "--format", "json").json["findings"]
    run("dismiss", next(finding["id"] for finding in findings if finding["quote"] == doubtful.quote))
    project.write("#- .sidecar/agents/keeper.md\n---\ntools: memory_write, create_file\n---\nYou keep notes.\n")
    note, file = (
        call("memory_write", name="sums", text="In cart.py é"),
        call("create_file", path="NOTES", content="é\n"),
    )
    api.script([note, file], submit())
    run("run", "keeper", "take a note")
    listed = {name: run(name, "--format", "json").json for name in LISTS}
    api.script(hang())
    asked = len(api.requests)
    with start("explore", "never answered") as killed:
        api.wait_for_request(asked + 1)
        killed.kill()
    return listed | {"usage": run("usage", "--format", "json").json}


def _shop(home):
    project = Project(Path(home) / "shop")
    project.commit(BEFORE)
    return project.write(AFTER)


def main():
    with clean_home() as home, chdir(_shop(home).root):
        (HERE / "contract.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts())))
    store = STORES / f"format-{FORMAT_VERSION}.sqlite"
    if store.exists():
        return
    with clean_home() as home, closing(ScriptedApi()) as api, chdir((project := _shop(home)).root):
        os.environ.update(api.env)
        listed = json.dumps(_use(project, api), indent=1, ensure_ascii=False)
        store.with_suffix(".json").write_text(listed.replace(str(project.root), ROOT) + "\n")
        move_store(state_folder() / "store.sqlite", str(project.root), ROOT)
        store.write_bytes((state_folder() / "store.sqlite").read_bytes())


if __name__ == "__main__":
    main()
