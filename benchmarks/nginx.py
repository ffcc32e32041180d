"""A private nginx on loopback."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.errors import BenchmarkError
from benchmarks.programs import system_program

# One process, so that it keeps the caller's user and can read the caller's temporary folders.
CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
    types {{ text/html html; image/svg+xml svg; text/plain txt py; }}
    default_type application/octet-stream;
    charset utf-8;
    access_log off;
    log_not_found off;
    sendfile on;
    keepalive_requests 1000000;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        {listen}
        root "{root}";
    }}
}}
"""


@contextmanager
def serve(root: Path, hosts: int = 1) -> Iterator[list[str]]:
    """Serve the folder at 127.0.0.1, 127.0.0.2 and so on, and yield the origins (`http://address:port`)."""
    program = system_program("nginx", package="nginx-light")
    port = _free_port()
    addresses = [f"127.0.0.{number}:{port}" for number in range(1, hosts + 1)]
    with TemporaryDirectory(prefix="bench-nginx-") as prefix:
        config, log = Path(prefix, "nginx.conf"), Path(prefix, "error.log")
        config.write_text(CONFIG.format(root=root, listen=" ".join(f"listen {address};" for address in addresses)))
        server = subprocess.Popen([program, "-p", prefix, "-c", config, "-e", log])
        try:
            # nginx writes this file once it listens on every address.
            while not Path(prefix, "nginx.pid").exists():
                if server.poll() is not None:
                    raise BenchmarkError(f"nginx did not start (exit status {server.returncode})")
                time.sleep(0.01)
            yield [f"http://{address}" for address in addresses]
        finally:
            server.terminate()
            server.wait()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
