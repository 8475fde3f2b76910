"""Which bytes are text, and which text they are."""

import gzip
import hashlib
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.workspace.text import decode

CODE = "def total(prices):\n    return sum(prices)\n"
ASCII = st.text(string.printable.replace("\r", "") + "\a\b\x1b")
BEYOND_ASCII = st.characters(min_codepoint=0x80, codec="utf-8", exclude_characters="\ufeff")


@given(ASCII, st.text(BEYOND_ASCII, max_size=3), ASCII)
def test_utf8_is_read_as_it_is_however_short(before, rare, after):
    assert decode((before + rare + after).encode()) == before + rare + after


@pytest.mark.parametrize(
    "text",
    [
        "€",
        "x = '→'\n",
        "RED='\x1b[31m'\n",
        "\x1b$B$3$s$K$A$O\x1b(B\n",
        "~{<:Ky2;S{#,~} +AGEAYgBj-\n",
        '<meta charset="shift_jis"> \\ ~\n',
        '<meta charset="windows-1251"> é\n',
        "# coding: latin-1\nx = 'é'\n",
        "MZ = 1\n",
        "map x \x16\x17\x12\n",
        pytest.param(CODE * 3 + "\x1a", id="DOS's end of file"),
        pytest.param(CODE * 10_000 + "# é\n", id="one late accent"),
    ],
)
def test_utf8_that_looks_like_something_else(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [
        ("cp1252", "Vérifie que l’élément a déjà été créé"),
        ("cp1250", "Sprawdź, czy zamówienie zostało już złożone"),
        ("cp1251", "Проверяет, что заказ уже создан"),
        ("cp932", "名前を確認してから、合計を計算します。"),
        ("gbk", "检查订单是否已经创建，然后计算总价。"),
        *((name, "plain") for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    ],
)
def test_other_encodings(encoding, comment):
    text = f"# {comment}\n{CODE}"
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    "data",
    [bytes(100), bytes(range(256)), gzip.compress(CODE.encode(), mtime=0), hashlib.shake_128(b"").digest(1000)],
    ids=["zeros", "every byte", "gzip", "random"],
)
def test_binary_data_is_not_text(data):
    assert decode(data) is None


def test_a_tiny_picture_is_known_by_its_signature():
    assert decode(b"\x89PNG\r\n\x1a\n" + CODE.encode()) is None
