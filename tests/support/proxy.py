"""A forward proxy that reaches loopback alone."""

import base64
import select
import socket

from tests.support.site import Site, reply


class Proxy(Site):
    """Tunnels CONNECT, and passes on plain GETs. With `login`, as "user:password", it turns others away."""

    def __init__(self, login=None):
        super().__init__()
        self._pass = login and f"Basic {base64.b64encode(login.encode()).decode()}"

    def answer(self, heard, connection):
        if self._pass and heard.headers.get("proxy-authorization") != self._pass:
            connection.sendall(reply("who are you?", 407, "Proxy-Authenticate: Basic"))
            return False
        if self.routes:
            return super().answer(heard, connection)
        host, _, path = heard.target.removeprefix("http://").partition("/")
        with socket.create_connection(("127.0.0.1", int(host.rpartition(":")[2]))) as onward:
            if heard.method == "CONNECT":
                connection.sendall(b"HTTP/1.1 200 Tunnel\r\nX-Proxy: yes\r\n\r\n")
                _relay(connection, onward)
                return False
            fields = "".join(f"{name}: {value}\r\n" for name, value in heard.headers.items() if "proxy" not in name)
            onward.sendall(f"GET /{path} HTTP/1.1\r\n{fields}\r\n".encode())
            onward.shutdown(socket.SHUT_WR)
            while piece := onward.recv(65536):
                connection.sendall(piece)
        return True


def _relay(one, other):
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (piece := source.recv(65536)):
                return
            (other if source is one else one).sendall(piece)
