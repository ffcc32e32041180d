"""Messages as both buses carry them. One that does not decode is dropped: it would stop every writer for ever."""

import logging

import msgspec

from longline_core.records import LogLine, Parcel

encode = msgspec.msgpack.Encoder().encode
_parcel = msgspec.msgpack.Decoder(Parcel).decode
_lines = msgspec.msgpack.Decoder(list[LogLine]).decode
_DAMAGED = msgspec.DecodeError, ValueError, RecursionError


def parcel_in(message: bytes | None) -> Parcel | None:
    """If a spider did publish it, the seal finds its rows missing and says so."""
    try:
        return _parcel(message or b"")
    except _DAMAGED as error:
        logging.getLogger(__name__).warning("dropped a message on the bus that is not a parcel: %s", error)
        return None


def lines_in(message: bytes | None) -> list[LogLine]:
    try:
        return _lines(message or b"")
    except _DAMAGED:
        return []
