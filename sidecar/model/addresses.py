"""Reads the addresses of Ollama and Azure, in each form in which their users have them."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote, urlsplit

OLLAMA_CLOUD = "ollama.com"
_OLLAMA_PORT = 11434
_AZURE_ROUTE = re.compile(r"/(?:openai|models)(?:/|$).*")


@dataclass(frozen=True)
class AzureAddress:
    """The parts of an address. Azure's portal shows a resource's root, its v1 API, or a request to one deployment."""

    root: str
    is_v1: bool
    deployment: str | None
    api_version: str | None


def azure_address(given: str) -> AzureAddress:
    """Takes an address apart. Raises `ValueError` if it is none."""
    parts = urlsplit(given)
    root_path = _AZURE_ROUTE.sub("", parts.path).rstrip("/")
    route = parts.path.removeprefix(root_path)
    named = re.match(r"/openai/deployments/(?P<deployment>[^/]+)", route)
    # The version in an address is that of its route, and only a deployment's route is called with one.
    versions = parse_qs(parts.query).get("api-version", []) if named else []
    return AzureAddress(
        root=f"{parts.scheme}://{parts.netloc}{root_path}",
        is_v1=route.startswith("/openai/v1"),
        deployment=unquote(named["deployment"]) if named else None,
        api_version=versions[0] if versions else None,
    )


def ollama_address(given: str) -> str:
    """Makes a URL of OLLAMA_HOST as Ollama's own client does. It may be the address that the server listens on."""
    given = given.strip().strip("\"'").strip()
    if given.rstrip("/") == OLLAMA_CLOUD:
        return f"https://{OLLAMA_CLOUD}"
    scheme, has_scheme, rest = given.rpartition("://")
    authority, slash, path = rest.partition("/")
    login, at, host_and_port = authority.rpartition("@")
    host, port = _split_port(host_and_port)
    port = port or ("" if has_scheme else str(_OLLAMA_PORT))
    return f"{scheme or 'http'}://{login}{at}{_connectable(host)}{':' if port else ''}{port}{slash}{path}"


def _split_port(host_and_port: str) -> tuple[str, str]:
    """Returns the host and the port, which is empty if there is none, or none that is valid."""
    is_bare_ipv6 = host_and_port.count(":") > 1 and "]:" not in host_and_port
    if is_bare_ipv6 or ":" not in host_and_port:
        return host_and_port.strip("[]"), ""
    host, _, port = host_and_port.rpartition(":")
    return host.strip("[]"), port if port.isdecimal() and int(port) <= 65_535 else ""


def _connectable(host: str) -> str:
    """The host as a URL has it. The address that means every interface becomes loopback, as Windows needs."""
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        if address.version == 6:
            return "[::1]" if address.is_unspecified else f"[{host}]"
        return "127.0.0.1" if address.is_unspecified else host
    return host or "127.0.0.1"
