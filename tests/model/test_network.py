"""Proxies and certificates, with each SDK. The name model.test is known only to the test's own proxy."""

import ssl

import pytest
import trustme

from tests.support.api import submit
from tests.support.proxy import Proxy
from tests.support.runs import run

ADDRESSES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}


@pytest.fixture
def proxy():
    proxy = Proxy()
    yield proxy
    proxy.close()


@pytest.fixture(params=ADDRESSES)
def model(request, serve, monkeypatch):
    """`call_as` has it called under another host's name, at the address that it has by then."""
    api = request.getfixturevalue("api") if request.param == "anthropic" else serve(request.param)
    path = "/v1" if request.param == "openai" else ""
    api.call_as = lambda host: monkeypatch.setenv(ADDRESSES[request.param], api.url.replace("127.0.0.1", host) + path)
    api.script(lambda _: submit())
    return api


def serve_tls(model, authority, name):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    model.use_tls(context)


def trust(authority, folder, monkeypatch):
    authority.cert_pem.write_to_path(folder / "company.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "company.pem"))


@pytest.mark.parametrize(
    ("variable", "scheme", "host"),
    [("HTTP_PROXY", "http", "127.0.0.1"), ("http_proxy", "http", "localhost"), ("ALL_PROXY", "socks5", "127.0.0.1")],
)
async def test_a_prompt_for_this_machine_goes_to_no_proxy(engine, model, proxy, monkeypatch, variable, scheme, host):
    monkeypatch.setenv(variable, f"{scheme}://{proxy.address}")
    model.call_as(host)
    assert ((await run(engine)).status, proxy.asked) == ("completed", [])


@pytest.mark.parametrize(("variable", "scheme"), [("HTTPS_PROXY", "http"), ("ALL_PROXY", "socks5")])
async def test_another_host_is_reached_through_the_proxy(engine, model, proxy, home, monkeypatch, variable, scheme):
    company = trustme.CA()
    serve_tls(model, company, "model.test")
    trust(company, home, monkeypatch)
    monkeypatch.setenv(variable, f"{scheme}://{proxy.address}")
    model.call_as("model.test")
    report = await run(engine)
    assert (report.status, set(proxy.asked)) == ("completed", {"model.test"}), report.summary


async def test_a_certificate_that_is_not_trusted_is_named_with_the_cure(engine, model):
    serve_tls(model, trustme.CA(), "127.0.0.1")
    model.call_as("127.0.0.1")
    summary = (await run(engine)).summary
    assert "The certificate of 127.0.0.1" in summary and "set SSL_CERT_FILE" in summary


async def test_a_certificate_for_another_name_is_not_blamed_on_trust(engine, model, home, monkeypatch):
    company = trustme.CA()
    serve_tls(model, company, "other.test")
    trust(company, home, monkeypatch)
    model.call_as("127.0.0.1")
    assert "is not valid (IP address mismatch" in (await run(engine)).summary


async def test_a_proxy_that_wants_a_password_is_named(engine, model, proxy, monkeypatch):
    proxy.wants_password = True
    monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.address}")
    model.url = model.url.replace("http:", "https:")
    model.call_as("model.test")
    assert "Check the user and password in HTTPS_PROXY" in (await run(engine)).summary


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("ALL_PROXY", "socks4://ann:hunter2@127.0.0.1:9", "socks5://HOST:PORT"),
        ("SSL_CERT_FILE", "missing.pem", "SSL_CERT_FILE names missing.pem"),
    ],
)
async def test_a_variable_that_cannot_be_used_is_named(engine, model, monkeypatch, variable, value, said):
    monkeypatch.setenv(variable, value)
    report = await run(engine)
    assert (report.stop_reason, said in report.summary, "hunter2" in report.summary) == ("model_error", True, False)
