"""Makes and ends kafka-python's clients, and words their errors. All use of its private parts is here."""

import logging
import os
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from longline_core.bus.brokers import login_for, parse_brokers
from longline_core.errors import BusUnavailable, LonglineError, UsageError

MAX_MESSAGE = 8 * 1024**2
CONNECT_SECONDS = 4
REQUEST_SECONDS = 10
DELIVERY_SECONDS = 15
_LOGIN_ADVICE = "check LONGLINE_KAFKA_USERNAME, _PASSWORD and _MECHANISM"
_REFUSALS = errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError

# It logs its whole configuration, password included.
logging.getLogger("kafka").setLevel(logging.CRITICAL + 1)
logging.getLogger("kafka").propagate = False


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    """Remembers why a connection failed. kafka-python retries until its time is up, and reports only that."""

    def __init__(self, selector: Any, /, **settings: Any) -> None:
        super().__init__(selector, **settings)
        self.fault: Exception | None = None
        # The clients' option of this name does not get here, and a broker would make a topic with its own limits.
        self.cluster.config["allow_auto_create_topics"] = False

    def get_connection(self, *arguments: Any, **options: Any) -> Any:
        if self.bootstrapped:
            return super().get_connection(*arguments, **options)
        if isinstance(self.fault, _REFUSALS):
            raise self.fault
        connection = super().get_connection(*arguments, **options)
        connection.init_future.add_errback(setattr, self, "fault")
        return connection


def _trust(authorities: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=authorities or None)
    except OSError as error:
        raise UsageError(f"LONGLINE_KAFKA_CA_FILE is not a readable file of certificates: {error.strerror}") from None


class Clients:
    def __init__(self, address: str) -> None:
        """Raises UsageError if the address, or what this process's environment adds to it, is wrong."""
        brokers = parse_brokers(address)
        self._where, self._login = ",".join(brokers.servers), login_for(brokers, os.environ)
        self._options: dict[str, Any] = {
            "bootstrap_servers": list(brokers.servers),
            "security_protocol": brokers.protocol,
            "client_id": "longline",
            "bootstrap_timeout_ms": CONNECT_SECONDS * 1000,
            "request_timeout_ms": REQUEST_SECONDS * 1000,
            "reconnect_backoff_max_ms": 1000,
        }
        if brokers.protocol.endswith("SSL"):
            self._options["ssl_context"] = _trust(os.environ.get("LONGLINE_KAFKA_CA_FILE"))
        if self._login:
            self._options["sasl_mechanism"] = self._login.mechanism
            self._options["sasl_plain_username"] = self._login.username
            self._options["sasl_plain_password"] = self._login.password

    def admin(self) -> Any:
        return self._connect(KafkaAdminClient)

    def producer(self) -> Any:
        return self._connect(
            KafkaProducer,
            acks="all",
            enable_idempotence=False,  # the seal drops repeats anyway
            linger_ms=0,  # a parcel is a batch already
            batch_size=256 * 1024,
            max_request_size=MAX_MESSAGE,
            max_block_ms=CONNECT_SECONDS * 1000,
            delivery_timeout_ms=DELIVERY_SECONDS * 1000,
            metrics_enabled=False,
        )

    def consumer(self, **options: Any) -> Any:
        return self._connect(
            KafkaConsumer,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            metrics_enabled=False,
            **options,
        )

    def _connect(self, kind: Callable[..., Any], **options: Any) -> Any:
        made: list[Any] = []

        def network(**settings: Any) -> Any:
            selector = NetworkSelector(**settings)
            made.append(KafkaNetClient(selector, _Connections(selector, **settings)))
            return made[0]

        try:
            return kind(**self._options, **options, kafka_client=network)
        except Exception as error:
            if not made:
                raise
            cause: BaseException | str = made[0]._manager.fault or error
            _hang_up(made[0])  # a constructor that fails leaves its thread running
            # A broker hangs up as it refuses a login, and kafka-python may see the hang-up first.
            if self._login and "socket disconnected" in str(cause):
                cause = f"it hung up during the login; {_LOGIN_ADVICE}"
            raise self.fault(cause) from None

    def fault(self, cause: BaseException | str) -> BusUnavailable:
        said = str(cause) or type(cause).__name__
        if isinstance(cause, _REFUSALS):
            said = f"the login was refused; {_LOGIN_ADVICE}"
        elif "CERTIFICATE_VERIFY_FAILED" in said:
            said = "its certificate is not trusted for that name; check LONGLINE_KAFKA_CA_FILE"
        elif self._login:
            said = said.replace(self._login.password, "***")
        return BusUnavailable(f"Kafka at {self._where}: {said[:300]}")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except LonglineError:
            raise
        except Exception as error:  # it raises RuntimeError and ValueError too when a broker goes away
            raise self.fault(error) from None


def see_join_through(consumer: Any) -> None:
    """Call as a join begins. One begun for a change of partitions is otherwise never finished if it outlasts a poll."""
    consumer._coordinator.request_rejoin()


def _hang_up(network: Any) -> None:
    with suppress(Exception):
        network._net.stop()
    with suppress(Exception):
        network.close()


def end(client: Any) -> None:
    """Never raises, and hardly waits. What a producer has not yet sent is dropped."""
    with suppress(Exception):
        if isinstance(client, KafkaProducer):
            client._sender.force_close()  # `close` gives up, and leaves all open, if it cannot flush
            client.close(timeout=1)
        elif isinstance(client, KafkaConsumer):
            client.close(autocommit=False, timeout_ms=2000)
    if not isinstance(client, KafkaProducer):
        _hang_up(client._client)


class Kept:
    """A client that is made when first needed, used by one thread at a time, and replaced after any fault."""

    def __init__(self, clients: Clients, make: Callable[[], Any]) -> None:
        self._clients, self._make = clients, make
        self._turn = threading.Lock()
        self._client: Any = None

    @contextmanager
    def use(self) -> Iterator[Any]:
        if not self._turn.acquire(timeout=DELIVERY_SECONDS):
            raise self._clients.fault("no answer")
        try:
            with self._clients.explained():
                if self._client is None:
                    self._client = self._make()
                yield self._client
        except BaseException:
            self._drop()
            raise
        finally:
            self._turn.release()

    def _drop(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            end(client)

    def close(self) -> None:
        with self._turn:
            self._drop()
