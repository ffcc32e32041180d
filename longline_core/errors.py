"""The errors that a user sees as one message, with no traceback."""


class LonglineError(Exception):
    """Something could not be done. The text names the cause and, where there is one, the fix."""

    exit_status = 1


class UsageError(LonglineError):
    """The command, a setting or the collector is wrong, and nothing was fetched."""

    exit_status = 2


class StoreError(LonglineError):
    """The store cannot be read or written just now."""


class Unavailable(LonglineError):
    """A service did not do what it was asked, or its answer was lost. Roles wait, and try again."""


class RedisUnavailable(Unavailable):
    pass


class BusUnavailable(Unavailable):
    pass
