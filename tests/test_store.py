import sqlite3

import pytest

from sidecar.errors import StoreError
from sidecar.report import Source
from sidecar.store import FORMAT_VERSION, Store

PAGE = Source(url="https://example.org")


@pytest.fixture
def file(tmp_path):
    store = Store(tmp_path / "state" / "store.sqlite")
    for number in range(200):
        store.table("page", Source).put(str(number), PAGE)
    store.close()
    return store.file


def test_records_outlive_the_store_and_stay_in_their_scope(file):
    store = Store(file)
    assert store.table("page", Source).get("7") == PAGE
    assert store.table("page", Source, "elsewhere").items() == {}
    store.table("page", Source).trim(2)
    assert list(store.table("page", Source).items()) == ["198", "199"]


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_store_is_kept_aside_and_reported(file, start):
    damaged = file.read_bytes()[:start].ljust(file.stat().st_size, b"\x07")
    file.write_bytes(damaged)
    store = Store(file)
    store.table("page", Source).put("new", PAGE)
    [aside] = [path for path in file.parent.glob("*.damaged-*") if path.name[-1].isdigit()]
    assert aside.read_bytes() == damaged
    assert str(aside) in store.problems[0]
    assert list(Store(file).table("page", Source).items()) == ["new"]


def test_a_store_from_a_newer_version_is_left_untouched(file):
    db = sqlite3.connect(file)
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    db.close()
    before = file.read_bytes()
    store = Store(file)
    store.table("page", Source).put("new", PAGE)
    assert store.table("page", Source).items() == {"new": PAGE}
    store.close()
    assert file.read_bytes() == before
    assert "newer Sidecar" in store.problems[0]


def test_a_folder_that_cannot_be_made_degrades_with_a_message(file):
    store = Store(file / "below a file")
    store.table("page", Source).put("new", PAGE)
    assert "not being saved" in store.problems[0]


def test_a_full_disk_refuses_the_write_and_loses_nothing(file):
    store = Store(file)
    store.execute("PRAGMA max_page_count = 1")
    pages = store.table("page", Source)
    with pytest.raises(StoreError, match="full"):
        store.atomically(lambda: (pages.delete("7"), pages.put("big", Source(url="x" * 100_000))))
    assert pages.get("7") == PAGE
