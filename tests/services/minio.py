import http.client
import os
import secrets
from contextlib import closing
from pathlib import Path

from tests.services.install import conda_program
from tests.services.service import HOST, Service

BUCKET = "longline"
_USER = "longline"


def program() -> Path:
    return conda_program("minio-server", "minio")


class Minio(Service):
    @property
    def _password(self) -> str:
        return self._remembered("password", lambda: secrets.token_hex(16))

    @property
    def settings(self) -> dict[str, str]:
        return {
            "LONGLINE_STORE": f"s3://{BUCKET}/store",
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": _USER,
            "AWS_SECRET_ACCESS_KEY": self._password,
        }

    def _prepare(self) -> list[str | Path]:
        (self.folder / "data" / BUCKET).mkdir(parents=True, exist_ok=True)
        return [program(), "server", "--quiet", "--certs-dir", "certs", "--address", f"{HOST}:{self.port}", "data"]

    def _environment(self) -> dict[str, str]:
        return {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(self.folder),
            "MINIO_ROOT_USER": _USER,
            "MINIO_ROOT_PASSWORD": self._password,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CI_CD": "on",  # or it sets gigabytes aside for buffers
        }

    def _answers(self) -> bool:
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=5)) as connection:
            try:
                connection.request("GET", "/minio/health/cluster")
                return connection.getresponse().status == 200
            except (OSError, http.client.HTTPException):
                return False
