"""Telling this machine from the rest."""

from ipaddress import ip_address

_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_private(host: str) -> bool:
    """On this machine or its own network, as far as the name tells."""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.lower().rstrip(".").endswith(_PRIVATE_DOMAINS)
