"""Which bus to use. It holds no credential, so it may be published to workers."""

from msgspec import Struct

from longline_core.bus import Bus, Publisher
from longline_core.bus.streams import StreamBus, StreamPublisher
from longline_core.connection import Link, Server


class BusAddress(Struct, frozen=True):
    kafka: str = ""
    """Brokers, as LONGLINE_KAFKA gives them. Empty for Redis Streams."""
    cluster: str = ""
    """The cluster's id, which topic and group names carry."""
    run: str = ""
    """Set for a run that one command fetches and writes alone: the cluster's writers must not take its parcels."""

    def bus(self, server: Server) -> Bus:
        """Connects when it is first used. Raises UsageError if this process lacks what the brokers ask for."""
        if not self.kafka:
            return StreamBus(server)
        from longline_core.bus.kafka.bus import KafkaBus

        return KafkaBus(self.kafka, self.cluster, self.run)

    def publisher(self, link: Link) -> Publisher:
        if not self.kafka:
            return StreamPublisher(link)
        from longline_core.bus.kafka.publisher import KafkaPublisher

        return KafkaPublisher(self.kafka, self.cluster, self.run)
