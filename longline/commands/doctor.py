"""`doctor`: tries each thing that a run needs, and says how to mend it."""

import shutil
from argparse import Namespace
from collections.abc import Callable

from longline import report
from longline.services import Services, services
from longline_core.errors import LonglineError
from longline_core.records import LogLine

_LOW_DISK = 200 * 1000**2


def _redis(found: Services) -> str:
    version = found.server.check()
    if not found.server.info().get("aof_enabled"):
        raise LonglineError(f"{version} has no append-only file, so a restart would lose runs; set appendonly to yes")
    return f"{version}, " + ("from LONGLINE_REDIS_URL" if found.settings.redis_url else "private to this home")


def _bus(found: Services) -> str:
    try:
        found.bus.open("doctor")
        found.bus.log("doctor", [LogLine.now("info", "doctor", "a test line")])
        if not found.bus.read_log("doctor")[0]:
            raise LonglineError("a test line did not come back")
        found.bus.forget("doctor")
    except LonglineError as error:
        raise LonglineError(
            f"{error}\nThe bus runs on Redis, which must be up, with memory and disk to spare."
        ) from None
    return "Redis Streams"


def _store(found: Services) -> str:
    try:
        found.store.check()
    except LonglineError as error:
        raise LonglineError(f"{error}\nMake the folder writable, or set LONGLINE_STORE to another.") from None
    free = shutil.disk_usage(found.settings.store).free
    if free < _LOW_DISK:
        raise LonglineError(
            f"only {report.size(free)} free at {found.settings.store}; make room, or set LONGLINE_STORE"
        )
    return f"{found.settings.store}, {report.size(free)} free"


def _fetching(_found: Services) -> str:
    import pycurl

    if "nghttp2" not in pycurl.version or not pycurl.version_info()[5]:
        raise LonglineError("this pycurl was built without HTTP/2 or TLS; install its wheel from PyPI")
    return f"libcurl {pycurl.version_info()[1]}, {pycurl.version_info()[5]}, HTTP/2"


_CHECKS: dict[str, Callable[[Services], str]] = {"redis": _redis, "bus": _bus, "store": _store, "http": _fetching}


def doctor(options: Namespace) -> int:
    status = 0
    with services(options.home) as found:
        for name, check in _CHECKS.items():
            try:
                print(f"ok    {name:6} {check(found)}")
            except LonglineError as error:
                print(f"FAIL  {name:6} " + str(error).replace("\n", "\n" + " " * 13))
                status = 1
    return status
