"""A store in an S3 bucket. obstore reads the endpoint, the region and the credentials from the AWS_* variables."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import obstore
from obstore.exceptions import BaseError
from obstore.store import S3Store

from longline_core.errors import StoreError, UsageError

if TYPE_CHECKING:
    from obstore.store import ClientConfig, RetryConfig

SILENCE = 12
"""Seconds that a request may go without a byte of its answer."""
UPLOAD_SILENCE = 90
"""The same for a large upload, whose time to send a part counts as silence."""

_LOCATION = re.compile(r"s3://([A-Za-z0-9][\w.-]*)((?:/(?!\.\.?(?:/|$))[^/?#\x00-\x1f]+)*)/*", re.ASCII)
# Roles try again by themselves, so these only bridge a hiccup.
_RETRIES: "RetryConfig" = {
    "max_retries": 4,
    "retry_timeout": timedelta(seconds=6),
    "backoff": {"init_backoff": timedelta(seconds=0.1), "max_backoff": timedelta(seconds=1), "base": 2},
}
_CREDENTIALS = (
    ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ("AWS_METADATA_ENDPOINT",),
)
_CAUSES = {
    "<Code>NoSuchBucket<": "the bucket does not exist; make it, or correct LONGLINE_STORE",
    "<Code>NoSuchKey<": "an object is missing",
    "<Code>InvalidAccessKeyId<": "the access key is unknown; check AWS_ACCESS_KEY_ID",
    "<Code>SignatureDoesNotMatch<": "the secret key is wrong; check AWS_SECRET_ACCESS_KEY",
    "<Code>AuthorizationHeaderMalformed<": "the request was signed wrongly; check AWS_REGION",
    "redirect without LOCATION": "the bucket is in another region; check AWS_REGION",
    "BadScheme": "its endpoint is not https; to allow that, set AWS_ALLOW_HTTP=true",
    "InvalidCertificate": "its certificate is not trusted; name its authority's file in AWS_CA_BUNDLE",
    "dns error": "its endpoint's name was not found",
    "TimedOut": "it did not answer in time",
}


def names_credentials(environment: Mapping[str, str]) -> bool:
    """Otherwise obstore would ask the instance metadata address, which nobody told it to."""
    return any(all(environment.get(name) for name in names) for names in _CREDENTIALS)


def cause_of(error: Exception) -> str:
    """Never obstore's own text: it quotes URLs and the server's answer, and either can hold a credential."""
    text = str(error)
    if known := next((cause for sign, cause in _CAUSES.items() if sign in text), None):
        return known
    for pattern in (r"<Code>(\w+)<", r"status code: (\d+ [A-Za-z ]+)", r'kind: \w+,\s+message: "([A-Za-z ]+)"'):
        if found := re.search(pattern, text):
            return found[1].strip()
    if "HTTP error" in text:
        return "the connection broke"
    return getattr(error, "strerror", None) or f"{type(error).__name__}; check the AWS_* variables"


class Bucket:
    def __init__(self, location: str) -> None:
        parts = _LOCATION.fullmatch(location)
        if not parts:
            raise UsageError("LONGLINE_STORE must look like s3://bucket/prefix; credentials go in the AWS_* variables")
        self._name, self._prefix, self._top = parts[1], parts[2].lstrip("/"), location.rstrip("/")
        self._clients: dict[int, S3Store] = {}

    def locate(self, path: str) -> str:
        return f"{self._top}/{path}" if path else self._top

    def exists(self) -> bool:
        return True

    def _fault(self, cause: str) -> StoreError:
        return StoreError(f"the store at {self._top} cannot be used: {cause}")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, BaseError) as error:
            raise self._fault(cause_of(error)) from None

    def objects(self) -> S3Store:
        return self._client(SILENCE)

    def for_writing(self, large: bool) -> S3Store:
        return self._client(UPLOAD_SILENCE if large else SILENCE)

    def _client(self, silence: int) -> S3Store:
        if silence not in self._clients:
            self._check_environment()
            self._clients[silence] = S3Store(
                self._name, prefix=self._prefix or None, client_options=_options(silence), retry_config=_RETRIES
            )
        return self._clients[silence]

    def _check_environment(self) -> None:
        if not names_credentials(os.environ):
            raise self._fault("there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        # obstore panics on an endpoint or a key that does not fit in a request.
        for name in ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"):
            if name in os.environ and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", os.environ[name], re.A):
                raise self._fault(f"{name} must look like https://host:port")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION"):
            if re.search(r"[^!-~]", os.environ.get(name, "")):
                raise self._fault(f"{name} holds a space, a line break or another character that cannot be sent")

    def sync(self, path: str) -> None:
        """S3 answers only once it has the object."""

    def prune(self, prefix: str, keep: set[str]) -> None:
        objects = self.objects()
        for batch in obstore.list(objects, prefix, chunk_size=1000):
            if unwanted := [found["path"] for found in batch if found["path"] not in keep]:
                obstore.delete(objects, unwanted)


def _options(silence: int) -> "ClientConfig":
    """Given any of these, obstore takes none of them from the environment."""
    options: ClientConfig = {
        "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("1", "true", "yes", "on"),
        "connect_timeout": timedelta(seconds=4),
        "read_timeout": timedelta(seconds=silence),
        "timeout": timedelta(minutes=10),
    }
    if authorities := os.environ.get("AWS_CA_BUNDLE"):
        try:
            options["root_certificate"] = Path(authorities).read_bytes()
        except OSError as error:
            raise StoreError(f"AWS_CA_BUNDLE cannot be read: {error.strerror}") from None
    return options
