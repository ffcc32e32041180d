from pathlib import Path

from longline.valkey import server_program
from longline_core.connection import Server
from longline_core.errors import RedisUnavailable
from tests.services.service import HOST, Service

_ADVISED = Path(__file__).parents[2] / "deploy/redis.conf"


class Valkey(Service):
    @property
    def url(self) -> str:
        return f"redis://{HOST}:{self.port}/0"

    @property
    def settings(self) -> dict[str, str]:
        return {"LONGLINE_REDIS_URL": self.url}

    def _prepare(self) -> list[str | Path]:
        return [server_program(), _ADVISED, "--bind", HOST, "--port", str(self.port)]

    def _answers(self) -> bool:
        server = Server.at(self.url)
        try:
            return not server.info()["loading"]
        except RedisUnavailable:
            return False
        finally:
            server.close()
