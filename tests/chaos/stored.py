"""Checks the store against the site, with readers that are not longline's."""

import hashlib
import io
import json
from collections import Counter

import obstore
import pyarrow as pa
import pyarrow.parquet as pq
from obstore.store import S3Store
from warcio.archiveiterator import ArchiveIterator

from tests.chaos.findings import Finding, none_of
from tests.chaos.pages import Pages
from tests.services.minio import Minio

COLLECTOR = "chaos"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Stored:
    def __init__(self, minio: Minio, run: str) -> None:
        settings = minio.settings
        self._top = f"{COLLECTOR}/{run}/"
        self._objects = S3Store.from_url(
            settings["LONGLINE_STORE"],
            endpoint=settings["AWS_ENDPOINT_URL"],
            region=settings["AWS_REGION"],
            access_key_id=settings["AWS_ACCESS_KEY_ID"],
            secret_access_key=settings["AWS_SECRET_ACCESS_KEY"],
            client_options={"allow_http": True},
        )

    def _get(self, path: str) -> bytes:
        try:
            return bytes(obstore.get(self._objects, self._top + path).bytes())
        except FileNotFoundError:
            return b""

    def findings(self, pages: Pages, site: str) -> list[Finding]:
        if not (manifest := json.loads(self._get("manifest.json") or "null")):
            return [Finding("run", "it has no manifest", False)]
        tables, records, damaged = [], {}, []
        for part in manifest["parts"]:
            path, content = part["path"], self._get(part["path"])
            if (len(content), _sha256(content)) != (part["size"], part["sha256"]):
                damaged.append(path)
            elif path.startswith("index/"):
                tables.append(pq.read_table(pa.BufferReader(content)))
            elif path.startswith("warc/"):
                records |= {(path, *place): found for place, found in _responses(content).items()}
        columns = ["url", "outcome", "sha256", "warc", "offset", "length"]
        rows = [row for table in tables for row in table.select(columns).to_pylist()]
        served = {f"{site}/{number}": _sha256(pages.body(number)) for number in range(pages.count)}
        saved = [row for row in rows if row["outcome"] == "saved" and row["url"] in served]
        wrong = [
            row["url"]
            for row in saved
            if row["sha256"] != served[row["url"]]
            or records.get((row["warc"], row["offset"], row["length"])) != (row["url"], row["sha256"])
        ]
        listed = {self._top + path for path in ("manifest.json", *(part["path"] for part in manifest["parts"]))}
        present = {found["path"] for batch in obstore.list(self._objects) for found in batch}
        counts = {outcome: count for outcome, count in manifest["counts"].items() if count}
        state, alerts = manifest["state"], manifest["alerts"]
        return [
            Finding("run", "; ".join([state, *(alerts or ["no alert"])]), state == "finished" and not alerts),
            Finding(
                "counts", ", ".join(f"{n:,} {name}" for name, n in counts.items()), counts == {"saved": len(served)}
            ),
            none_of("pages lost", served.keys() - {row["url"] for row in saved}),
            none_of("pages stored twice", [url for url, n in Counter(row["url"] for row in rows).items() if n > 1]),
            none_of("rows of no page", [row["url"] for row in rows if row["url"] not in served]),
            none_of("wrong hashes", wrong),
            none_of("parts unlike the manifest", damaged),
            none_of("unlisted objects", [path for path in present - listed if not path.startswith("_cluster/")]),
            Finding("WARC responses no row uses", f"{len(records) - len(saved):,}", len(records) == len(saved)),
        ]


def _responses(part: bytes) -> dict[tuple[int, int], tuple[str, str]]:
    """Each one's URL and the hash of its body, by its offset and length."""
    found, records = {}, ArchiveIterator(io.BytesIO(part))
    for record in records:
        if record.rec_type == "response":
            content = record.rec_headers["WARC-Target-URI"], _sha256(record.content_stream().read())
            found[records.get_record_offset(), records.get_record_length()] = content
    return found
