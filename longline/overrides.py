"""The collector that a command names, with the options that override it."""

from argparse import Namespace

from longline_core.spec.load import load, override, pin_params
from longline_core.spec.model import Collector

_KEYS = {
    "--rate": ("polite", "rate"),
    "--concurrency": ("polite", "concurrency"),
    "--depth": ("follow", "depth"),
    "--max-pages": ("limits", "pages"),
}


def collector_of(options: Namespace) -> Collector:
    given = {flag: getattr(options, flag[2:].replace("-", "_")) for flag in _KEYS}
    changes = {flag: (*_KEYS[flag], value) for flag, value in given.items() if value is not None}
    return pin_params(override(load(options.target), changes), options.param)
