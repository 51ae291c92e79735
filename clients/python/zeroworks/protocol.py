"""JSON-RPC as a client sees it, whichever way it does its I/O."""

import json
from typing import Any

import jiter

from zeroworks_protocol.i18n import _

Json = dict[str, Any]


class RpcError(Exception):
    """The daemon refused a call. `kind` is stable; the text is for people."""

    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.code: int = error["code"]
        self.data: Json = error.get("data") or {}
        self.kind: str = self.data.get("kind", "internal")


class DaemonUnavailable(ConnectionError):
    """No daemon runs, none could be started, or it went away."""


def connection_lost() -> DaemonUnavailable:
    return DaemonUnavailable(_("The connection to the daemon was lost."))


def request_line(request_id: int, method: str, params: Json) -> bytes:
    request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
    return json.dumps(request, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def frame_in(line: bytes) -> Json:
    """jiter is twice as quick as `json`. Unlike orjson it loads quickly, and keeps huge integers."""
    try:
        frame: Json = jiter.from_json(line)
    except ValueError:  # It stops at 200 levels, and a message in a file can have more.
        frame = json.loads(line)
    return frame


def result_of(reply: Json) -> Json:
    if "error" in reply:
        raise RpcError(reply["error"])
    result: Json = reply["result"]
    return result


def reference(session: Json) -> str:
    """The name of a session that no other session can share."""
    return f"{session['workspace']}/{session['id']}"


def session_of(event: Json) -> str:
    """The reference of the session that an event or an approval is about."""
    return f"{event['workspace']}/{event['sessionId']}"
