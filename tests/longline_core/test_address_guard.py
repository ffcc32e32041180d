"""Pure calls: nothing here opens a socket."""

from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longline_core.address_guard import AddressGuard, as_hosts

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.0.0.100 192.168.0.1 198.18.0.1
    224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b:1::1 2001::1 2001:db8::1 3fff::1
    4000::1 fc00::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 ff0e::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not AddressGuard([]).permits("a.org", address)


@pytest.mark.parametrize("address", ["93.184.215.14", "100.128.0.1", "172.32.0.1", "2606:2800::1"])
def test_a_public_address_is_permitted(address):
    assert AddressGuard([]).permits("a.org", address)


@given(st.ip_addresses(v=4) | st.ip_addresses(network="10.0.0.0/8") | st.ip_addresses(network="100.64.0.0/10"))
def test_wrapping_an_address_in_ipv6_changes_nothing(address):
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", str(IPv6Address(0x2002 << 112 | int(address) << 80))]
    for guard in AddressGuard([]), AddressGuard(["10.0.0.0/9"]):
        assert {guard.permits("a.org", form) for form in wrapped} == {guard.permits("a.org", str(address))}


def test_an_allowed_network_or_host_allows_nothing_else():
    guard = AddressGuard(["10.1.0.0/16", "Intranet:8080"])
    assert guard.permits("a.org", "10.1.2.3")
    assert guard.permits("intranet:8080", "192.168.0.1")
    assert not guard.permits("a.org", "10.2.0.1")
    assert not guard.permits("intranet", "192.168.0.1")


@pytest.mark.parametrize(("host", "address"), [("127.0.0.1", "127.0.0.1"), ("[::1]", "::1")])
def test_naming_an_address_in_a_collector_does_not_open_its_other_ports(host, address):
    guard = AddressGuard(as_hosts([host]))
    assert guard.permits(host, address)
    assert not guard.permits(f"{host}:6379", address)
    assert not guard.permits("a.org", address)
