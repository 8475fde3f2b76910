"""The base protocol's framing, and what is answered to a message that is not well formed."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.lsp.protocol.connection import Connection
from sidecar.lsp.protocol.framing import Skipped, read_frames


def frame(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def frames(data, **options):
    return list(read_frames(io.BytesIO(data), **options))


@pytest.mark.parametrize(
    "data",
    [
        b"content-length: 2\r\n\r\n{}",
        b"Content-Length:2\n\n{}",
        b"Content-Type: application/vscode-jsonrpc; charset=utf-8\r\nContent-Length: 2\r\n\r\n{}",
        b"Content-Length: 2\r\nContent-Type: application/vscode-jsonrpc; charset=utf8\r\n\r\n{}",
        b"\xef\xbb\xbf\r\nContent-Length: 2\r\n\r\n{}\r\n",
        b"Content-Length: many\r\n\r\n[1]" + frame(b"{}"),
        b"Content-Length: -1\r\n\r\n" + frame(b"{}"),
        b"Content-Length: " + b"9" * 5000 + b"\r\n\r\n" + frame(b"{}"),
        b"x" * (64 * 1024 - 5) + frame(b"{}"),
    ],
    ids=lambda data: repr(data[:40]),
)
def test_odd_headers_do_not_jam_the_stream(data):
    assert frames(data + frame(b"[]")) == [b"{}", b"[]"]


def test_a_length_that_is_too_short_loses_only_its_own_message():
    assert frames(b'Content-Length: 3\r\n\r\n{"a": 1}' + frame(b"[]")) == [b'{"a', b"[]"]


def test_a_message_that_the_end_of_the_stream_cuts_is_dropped():
    assert frames(frame(b"{}") + frame(b"[1, 2]")[:-1]) == [b"{}"]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.binary(max_size=30), st.binary(max_size=30)), max_size=5))
def test_any_body_arrives_after_any_noise(parts):
    assert frames(b"".join(noise + frame(body) for noise, body in parts)) == [body for _, body in parts]


@pytest.mark.parametrize(
    ("message", "answered"),
    [
        ({"jsonrpc": "2.0", "id": 4, "method": "x", "params": {"id": 9, "text": "x" * 900}}, 4),
        ({"jsonrpc": "2.0", "method": "x", "params": {"id": 9, "text": "x" * 900}, "id": "last"}, "last"),
        ({"params": {"text": "x" * 900}, "id": 5, "jsonrpc": "2.0"}, 5),
        ({"jsonrpc": "2.0", "method": "x", "params": {"text": "x" * 900, "id": 9}}, None),
        (b'{"id": 012, "params": "%s", "id": 012}' % (b"x" * 900), None),
    ],
)
def test_a_message_over_the_limit_is_skipped_and_refused(message, answered):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    skipped, following = frames(frame(body) + frame(b"[]"), limit=500)
    assert isinstance(skipped, Skipped) and following == b"[]"

    output = io.BytesIO()
    assert Connection(output).parse(skipped) is None
    [reply] = map(json.loads, frames(output.getvalue()))
    assert reply.get("id") == answered
    assert "over the limit" in (reply.get("error") or reply["params"])["message"]


def test_a_message_in_another_charset_is_refused():
    body = '{"jsonrpc": "2.0", "id": 4, "method": "é"}'.encode("latin-1")
    skipped, following = frames(b"Content-Type: application/json; charset=ISO-8859-1\r\n" + frame(body) + frame(b"[]"))

    output = io.BytesIO()
    assert Connection(output).parse(skipped) is None and following == b"[]"
    [reply] = map(json.loads, frames(output.getvalue()))
    assert (reply["id"], reply["error"]["code"]) == (4, -32600) and "iso-8859-1" in reply["error"]["message"]
