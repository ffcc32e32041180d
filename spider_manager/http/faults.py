"""libcurl's errors, as reasons that name the cause and read the same each time."""

import os
import re

import pycurl

from spider_manager.http.answer import Fault

_NO_ANSWER = {
    pycurl.E_COULDNT_RESOLVE_HOST: "the host's name was not found in DNS",
    pycurl.E_COULDNT_RESOLVE_PROXY: "the proxy's name was not found in DNS",
    pycurl.E_OPERATION_TIMEDOUT: "timeout: no connection",
    pycurl.E_GOT_NOTHING: "the connection was closed with no answer",
}
_BAD_ANSWER = {
    pycurl.E_PARTIAL_FILE: "the body was cut short",
    pycurl.E_UNSUPPORTED_PROTOCOL: "the answer is not HTTP",
}
_MALFORMED, _TOO_LARGE = 8, 100  # pycurl has no names for these


def from_curl(code: int, message: str, errno: int, proxied: bool, answered: bool) -> Fault:
    """`answered`: a status line had come."""
    detail = re.sub(r" after \d+ (ms|milliseconds)|\bstream \d+ ", "", message)[:200]
    if code == pycurl.E_PEER_FAILED_VERIFICATION:
        return Fault("failed", f"the TLS certificate was not accepted: {detail}", signal="fine")
    if code == pycurl.E_URL_MALFORMAT:
        return Fault("failed", f"the URL cannot be sent: {detail}")
    if code in (_TOO_LARGE, pycurl.E_OUT_OF_MEMORY) or "Too large response headers" in message:
        return Fault("failed", "the response's headers are too large", signal="erred")
    if refusal := re.search(r"CONNECT tunnel failed, response (\d+)", message):
        advice = "; check its user name and password" * (refusal[1] == "407")
        return Fault("failed", f"the proxy refused with HTTP {refusal[1]}{advice}", retry=True, signal="down")
    if "Invalid status line" in message:  # as libcurl puts it on a connection that has been used before
        code = pycurl.E_UNSUPPORTED_PROTOCOL
    if code in (_MALFORMED, pycurl.E_BAD_CONTENT_ENCODING):
        return Fault("failed", f"the response's headers are malformed: {detail}", retry=True, signal="erred")
    if code in _BAD_ANSWER:
        return Fault("failed", _BAD_ANSWER[code], retry=True, signal="erred")
    if code == pycurl.E_COULDNT_CONNECT:
        reason = f"could not connect{' to the proxy' if proxied else ''}: {os.strerror(errno) if errno else detail}"
    elif code == pycurl.E_SSL_CONNECT_ERROR:
        reason = f"the TLS handshake failed: {detail}"
    else:
        reason = (
            _NO_ANSWER.get(code) or f"{'the body was cut short' if answered else 'the connection failed'}: {detail}"
        )
    return Fault("failed", reason, retry=True, signal="erred" if answered else "down")
