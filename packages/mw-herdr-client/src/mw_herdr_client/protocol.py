"""herdr's wire format, with no I/O: one JSON line each way."""

import itertools
import time
from typing import Any

import orjson

Json = dict[str, Any]

_request_numbers = itertools.count()
_last_seq = 0


class HerdrError(Exception):
    """A call failed. `kind` is `absent`, `refused`, `timeout`, `protocol` or `herdr:<code>`."""

    def __init__(self, kind: str, detail: str = "") -> None:
        super().__init__(f"{kind}: {detail}" if detail else kind)
        self.kind = kind

    @property
    def answered(self) -> bool:
        """Whether herdr itself turned the request down, and so is there to take another."""
        return self.kind.startswith("herdr:")


def next_seq() -> int:
    """The time in nanoseconds. It always rises, even if the clock stood still or stepped back."""
    global _last_seq
    _last_seq = max(time.time_ns(), _last_seq + 1)
    return _last_seq


def encode_request(method: str, params: Json) -> tuple[str, bytes]:
    """A fresh request id, and the line that carries it."""
    request_id = f"mac-worker:{time.time_ns() // 1_000_000}:{next(_request_numbers)}"
    request = {"id": request_id, "method": method, "params": params}
    try:
        return request_id, orjson.dumps(request, option=orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError as error:
        raise HerdrError("protocol", f"the request cannot be sent as JSON: {error}") from None


def decode_reply(line: bytes, request_id: str) -> Json:
    """The result in a reply line. Anything else is a `HerdrError`."""
    try:
        reply = orjson.loads(line)
    except orjson.JSONDecodeError:
        raise HerdrError("protocol", "the reply is not JSON") from None
    match reply:
        # herdr answers a request that it could not parse with an empty id.
        case {"id": echoed, "error": {"code": str(code), "message": str(message)}} if echoed in (
            request_id,
            "",
        ) and _is_error_code(code):
            raise HerdrError(f"herdr:{code}", message[:200])
        case {"id": echoed, "result": dict(result)} if echoed == request_id:
            return result
    raise HerdrError("protocol", "the reply is not herdr's answer to this request")


def _is_error_code(code: str) -> bool:
    """Codes end up in logs, so they must be plain words."""
    return len(code) <= 64 and code.isascii() and code.isidentifier()
