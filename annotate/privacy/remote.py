"""The one place that decides whether an address is on another machine."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_remote(url: str) -> bool:
    """Tell whether a request to `url` would leave this machine.

    Only `localhost`, loopback addresses and 0.0.0.0, which servers print as their own address,
    are local. No name is looked up, so any other counts as remote. A client must not send a
    request for a local address through a proxy.
    """
    try:
        host = urlsplit(url).hostname or ""
        if host.removesuffix(".") == "localhost":
            return False
        address = ip_address(host)
    except ValueError:
        return True
    address = getattr(address, "ipv4_mapped", None) or address
    return not (address.is_loopback or address.is_unspecified)
