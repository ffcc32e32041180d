"""Which addresses may be connected to. Ask as the socket opens: a name can resolve differently each time."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from longline_core.urls import typed_host

# Python calls these global, or parts of them; and so it does most of IPv6, of which only one block is in public use.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "3fff::/20")))
_PUBLIC_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


class AddressGuard:
    def __init__(self, allowed: Iterable[str]) -> None:
        """`allowed` holds networks, addresses, and hosts as `name[:port]`. Raises ValueError for anything else."""
        self._networks = []
        self._hosts = set()
        for entry in allowed:
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                if "/" in entry:
                    raise ValueError(f'"{entry}" is neither a network such as 10.0.0.0/8 nor host:port') from None
                self._hosts.add(typed_host(entry))

    def permits(self, host: str, address: str) -> bool:
        """Whether `host` may be reached at the IP address that it resolved to."""
        if host.removesuffix(":443").removesuffix(":80") in self._hosts:
            return True
        target = _unwrapped(ip_address(address))
        return _is_public(target) or any(target in network for network in self._networks)


def as_hosts(hosts: Iterable[str]) -> list[str]:
    """Entries that allow just these hosts. Without a port, an IP address would allow all its ports."""
    return [host if host.rpartition(":")[2].isdigit() else f"{host}:80" for host in hosts]


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, where it stands for one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if address.version == 6 and address not in _PUBLIC_IPV6:
        return False
    return address.is_global and not address.is_multicast and not any(address in network for network in _SPECIAL)
