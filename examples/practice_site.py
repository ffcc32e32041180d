"""A small invented town council on loopback, with the quirks of a real site.

python -m examples.practice_site            serves it until Ctrl-C
python -m examples.practice_site --collect  serves it, collects it, and exits
"""

import argparse
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

MEETINGS = {1: "Budget", 2: "Harbour lights", 3: "School roof", 4: "Market days"}


class Reply(NamedTuple):
    body: str
    content_type: str = "text/html; charset=utf-8"
    status: int = 200
    location: str = ""


def _page(title: str, links: dict[str, str], status: int = 200) -> Reply:
    items = "".join(f'<li><a href="{target}">{text}</a>' for target, text in links.items())
    top = f'<!doctype html><title>{title}</title><nav><a href="/">Port Example Council</a></nav>'
    return Reply(f"{top}<main><h1>{title}</h1><ul>{items}</ul></main>", status=status)


def _pdf(text: str) -> Reply:
    drawing = f"BT /F1 18 Tf 72 760 Td ({text}) Tj ET"
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources{font}>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj{content}\nendobj\n"
    return Reply(f"{body}{table}trailer<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n", "application/pdf")


def _routes() -> dict[str, Reply]:
    front = {
        "/minutes": "Minutes",
        "/budget.csv": "Budget",
        "/staff/": "Staff only",
        "/old-notices": "Notices",
        "https://archive.example.org/port-example": "County archive",
    }
    routes = {
        "/": _page("Port Example Council", front),
        "/robots.txt": Reply("User-agent: *\nDisallow: /staff/\n", "text/plain"),
        "/minutes": Reply("", status=301, location="/meetings/"),
        "/meetings/": _page("Meetings", {f"/meetings/{number}": topic for number, topic in MEETINGS.items()}),
        "/budget.csv": Reply("item,amount\nharbour lights,12000\nschool roof,48000\n", "text/csv"),
    }
    for number, topic in MEETINGS.items():
        routes[f"/meetings/{number}"] = _page(f"Meeting {number}: {topic}", {f"/files/minutes-{number}.pdf": "Minutes"})
        routes[f"/files/minutes-{number}.pdf"] = _pdf(f"Minutes of meeting {number}: {topic}")
    return routes


ROUTES = _routes()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        reply = ROUTES.get(self.path) or _page("Not found", {}, 404)
        body = reply.body.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(body)))
        if reply.location:
            self.send_header("Location", reply.location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve(port: int) -> ThreadingHTTPServer:
    """In the background; port 0 is any free one."""
    server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--collect", action="store_true")
    parser.add_argument("--port", type=int, default=8710)
    options = parser.parse_args()
    try:
        server = serve(options.port)
    except OSError as error:
        if not options.collect:
            parser.error(f"port {options.port}: {error.strerror}; choose another with --port")
        server = serve(0)
    url = f"http://127.0.0.1:{server.server_port}/"
    try:
        if options.collect:
            print(f"$ longline crawl {url} --rate 5", flush=True)
            return subprocess.call([sys.executable, "-P", "-m", "longline", "crawl", url, "--rate", "5"])
        print(f"The practice site is at {url}", flush=True)
        threading.Event().wait()
    except KeyboardInterrupt:
        return int(options.collect)
    return 0


if __name__ == "__main__":
    sys.exit(main())
