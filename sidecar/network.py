"""The HTTP client for models, forges and MCP servers, and words for the faults of proxies and certificates."""

import os
import ssl
from collections.abc import Iterator
from typing import Any
from urllib.request import getproxies

import httpx2

from sidecar.errors import SettingsError

# What is meant for this machine never goes to a proxy, whatever NO_PROXY says.
_THIS_MACHINE = ("localhost", "*.localhost", "127.0.0.0/8", "[::1]", "0.0.0.0", "[::]")
_PROXY_VARIABLES = "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"
# These are OpenSSL's codes for a certificate that is not yet valid, has expired, or is for another name or address.
_FAULTS_OF_THE_SERVER = (9, 10, 62, 64)


def http_client(kind: type[httpx2.AsyncClient] = httpx2.AsyncClient, **options: Any) -> httpx2.AsyncClient:
    """A client with the user's proxy and certificates. Raises `SettingsError` if the variables that name them are
    wrong.
    """
    try:
        return kind(mounts={f"all://{host}": None for host in _THIS_MACHINE}, **options)
    except (ValueError, httpx2.InvalidURL):
        # The error repeats the proxy's address, which may hold a password.
        forms = "http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT"
        raise SettingsError(f"The proxy in {_PROXY_VARIABLES} cannot be used. Write it as {forms}.") from None
    except OSError as error:
        file = os.environ.get("SSL_CERT_FILE")
        raise SettingsError(f"SSL_CERT_FILE names {file}, which is no readable file of PEM certificates.") from error


def lasting_fault(error: BaseException, host: str) -> str | None:
    """What to do about a certificate that is not trusted, or a proxy that wants a password. A retry mends neither."""
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return _about_certificate(cause, host)
        if isinstance(cause, httpx2.ProxyError) and _is_about_logging_in(str(cause)):
            return f"The proxy did not let Sidecar in ({cause}). Check the user and password in {_PROXY_VARIABLES}."
    return None


def proxy_hint() -> str:
    """A sentence for a failed connection, since it may be the proxy that is down. It is empty if there is no proxy."""
    if not getproxies().keys() & {"http", "https", "all"}:
        return ""
    return f" Hosts other than this machine and those in NO_PROXY are reached through the proxy in {_PROXY_VARIABLES}."


def _about_certificate(error: ssl.SSLCertVerificationError, host: str) -> str:
    reason = str(getattr(error, "verify_message", None) or error).rstrip(".")
    if getattr(error, "verify_code", None) in _FAULTS_OF_THE_SERVER:
        return f"The certificate of {host} is not valid ({reason}). Check the address, and this machine's clock."
    return (
        f"The certificate of {host} is not trusted ({reason}). If your company signed it, add the company's root "
        "certificate to the system's, or set SSL_CERT_FILE to a PEM file that holds it."
    )


def _is_about_logging_in(words: str) -> bool:
    return words.startswith("407") or "username" in words.lower()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
