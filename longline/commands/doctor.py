"""`doctor`: tries each thing that a run needs, and says how to mend it."""

import shutil
from argparse import Namespace
from collections.abc import Callable

from longline import report
from longline.joining import bus_of, shared_store
from longline.services import Services, services
from longline_core.errors import LonglineError, StoreError
from longline_core.records import LogLine
from longline_core.results.folder import unique_name

_LOW_DISK = 200 * 1000**2


def _redis(found: Services) -> str:
    version = found.server.check()
    if not found.server.info().get("aof_enabled"):
        raise LonglineError(f"{version} has no append-only file, so a restart would lose runs; set appendonly to yes")
    return f"{version}, " + ("from LONGLINE_REDIS_URL" if found.settings.redis_url else "private to this home")


def _bus(found: Services) -> str:
    run = unique_name()
    address = bus_of(found.cluster) if found.cluster else found.own_bus(run)
    try:
        bus = found.bus(address)
        mark = bus.open(run)
        bus.log(run, [LogLine.now("info", "doctor", "a test line")])
        if not bus.read_log(run, mark)[0]:
            raise LonglineError("a test line did not come back")
        bus.forget(run)
    except LonglineError as error:
        on_redis = "The bus runs on Redis, which must be up, with memory and disk to spare."
        raise LonglineError(f"{error}\n{'Check the LONGLINE_KAFKA settings.' if address.kafka else on_redis}") from None
    return f"Kafka at {found.reach(address).kafka}" if address.kafka else "Redis Streams"


def _store(found: Services) -> str:
    location = found.store_location
    try:
        (shared_store(found, found.cluster) if found.cluster else found.store).check()
    except StoreError as error:
        advice = "Check the bucket and the AWS_* settings" if "://" in location else "Make the folder writable"
        raise LonglineError(f"{error}\n{advice}, or set LONGLINE_STORE to another.") from None
    if "://" in location:
        return location
    free = shutil.disk_usage(location).free
    if free < _LOW_DISK:
        raise LonglineError(f"only {report.size(free)} free at {location}; make room, or set LONGLINE_STORE")
    return f"{location}, {report.size(free)} free"


def _fetching(_found: Services) -> str:
    import pycurl

    if "nghttp2" not in pycurl.version or not pycurl.version_info()[5]:
        raise LonglineError("this pycurl was built without HTTP/2 or TLS; install its wheel from PyPI")
    return f"libcurl {pycurl.version_info()[1]}, {pycurl.version_info()[5]}, HTTP/2"


_CHECKS: dict[str, Callable[[Services], str]] = {"redis": _redis, "bus": _bus, "store": _store, "http": _fetching}


def doctor(options: Namespace) -> int:
    status = 0
    with services(options) as found:
        for name, check in _CHECKS.items():
            try:
                print(f"ok    {name:6} {check(found)}")
            except LonglineError as error:
                print(f"FAIL  {name:6} " + str(error).replace("\n", "\n" + " " * 13))
                status = 1
    return status
