"""One Kafka node, both broker and controller."""

import secrets
import socket
import struct
import uuid
from base64 import urlsafe_b64encode
from pathlib import Path

from tests.services.install import java, maven_classpath, run
from tests.services.service import HOST, Service

_JARS = "org.apache.kafka:kafka_2.13:4.4.0", "org.slf4j:slf4j-api:2.0.20", "org.slf4j:slf4j-simple:2.0.20"
_LIGHT = "-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"
_LOGIN = "org.apache.kafka.common.security.{}LoginModule required {};"


def jvm() -> list[str | Path]:
    quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    return [java(), *_LIGHT, quiet, "-cp", maven_classpath("kafka", *_JARS)]


class Kafka(Service):
    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    @property
    def settings(self) -> dict[str, str]:
        return {"LONGLINE_KAFKA": self.address}

    def _listeners(self) -> dict[str, int]:
        return {"PLAINTEXT": self.port}

    def _properties(self) -> dict[str, object]:
        listeners = ",".join(f"{name}://{HOST}:{port}" for name, port in self._listeners().items())
        controller = f"{HOST}:{self._port('controller')}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
            "log.dirs": self.folder / "data",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 2 * 1024**2,
            "num.network.threads": 2,
            "num.io.threads": 2,
            # A restarted broker may not register until the session of the killed one has run out.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
        }

    def _format_options(self) -> list[str]:
        return []

    def _prepare(self) -> list[str | Path]:
        command, properties = jvm(), self.folder / "server.properties"
        properties.write_text("".join(f"{name}={value}\n" for name, value in self._properties().items()))
        if not (self.folder / "data/meta.properties").exists():
            cluster = urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            options = f"--cluster-id={cluster}", "--config", properties, *self._format_options()
            run(*command, "kafka.tools.StorageTool", "format", *options)
        return [*command, "kafka.Kafka", properties]

    def _answers(self) -> bool:
        """The port opens early, so this asks for the API versions, which only a ready broker tells."""
        try:
            with socket.create_connection((HOST, self.port), timeout=1) as connection:
                connection.sendall(struct.pack(">ihhih", 10, 18, 0, 1, -1))
                return bool(connection.recv(4))
        except OSError:
            return False


class SecureKafka(Kafka):
    """It also listens with SASL over TLS, by PLAIN or SCRAM."""

    @property
    def _password(self) -> str:
        return self._remembered("password", lambda: secrets.token_hex(16))

    @property
    def settings(self) -> dict[str, str]:
        return {
            "LONGLINE_KAFKA": f"sasl_ssl://{HOST}:{self._port('secure')}",
            "LONGLINE_KAFKA_USERNAME": "longline",
            "LONGLINE_KAFKA_PASSWORD": self._password,
            "LONGLINE_KAFKA_CA_FILE": str(self.folder / "ca.pem"),
        }

    def _listeners(self) -> dict[str, int]:
        return {**super()._listeners(), "SASL_SSL": self._port("secure")}

    def _properties(self) -> dict[str, object]:
        self._remembered("broker.pem", self._certify)
        plain = _LOGIN.format("plain.Plain", f'user_longline="{self._password}"')
        return {
            **super()._properties(),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "broker.pem",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": plain,
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": _LOGIN.format("scram.Scram", ""),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": _LOGIN.format("scram.Scram", ""),
        }

    def _format_options(self) -> list[str]:
        return [f"--add-scram=SCRAM-SHA-{bits}=[name=longline,password={self._password}]" for bits in (256, 512)]

    def _certify(self) -> str:
        import trustme
        from cryptography.hazmat.primitives import serialization as forms

        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.folder / "ca.pem")
        issued = authority.issue_cert(HOST)
        key = forms.load_pem_private_key(issued.private_key_pem.bytes(), None)
        for_java = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
        return (for_java + issued.cert_chain_pems[0].bytes()).decode()
