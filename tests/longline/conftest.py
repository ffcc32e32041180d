import socket
import ssl
from contextlib import ExitStack, closing

import pytest
import trustme

from tests.support.command import Longline
from tests.support.proxy import Proxy
from tests.support.site import Site


@pytest.fixture
def longline(tmp_path):
    with closing(Longline(tmp_path)) as user:
        yield user


@pytest.fixture
def serve():
    with ExitStack() as exits:
        yield lambda routes=None, tls=None: exits.enter_context(closing(Site(routes, tls)))


@pytest.fixture
def proxy():
    with ExitStack() as exits:
        yield lambda login=None: exits.enter_context(closing(Proxy(login)))


@pytest.fixture
def dead_host():
    """A port that is held, so that no other test can take it, and that refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def authority(longline):
    """A certificate authority that the command trusts."""
    made = trustme.CA()
    made.cert_pem.write_to_path(longline.folder / "authority.pem")
    longline.environment["SSL_CERT_FILE"] = str(longline.folder / "authority.pem")
    return made


@pytest.fixture
def tls(authority):
    def context(name="127.0.0.1", issuer=authority):
        made = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        issuer.issue_cert(name).configure_cert(made)
        return made

    return context
