"""What the front-ends share about attached files."""

import sys

from zeroworks_protocol.i18n import _

from .protocol import Json
from .text import one_line

# An opener that is still running by then has become the viewer.
_SECONDS_TO_FAIL = 2


def with_remark(file: Json) -> str:
    """Its name, with its encoding and what the model does not get of it."""
    name = one_line(file["name"])
    return f"{name} · {file['remark']}" if file["remark"] else name


def open_on_desktop(path: str) -> str | None:
    """What went wrong, if anything. It blocks."""
    import subprocess  # Not before it is needed, since `zw send` imports this module.

    opener = "open" if sys.platform == "darwin" else "xdg-open"
    nothing = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            [opener, path], stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
        )
        if not process.wait(_SECONDS_TO_FAIL):
            return None
    except subprocess.TimeoutExpired:
        return None
    except OSError:
        pass
    return _("No program here opens it. A copy is at {path}.", path=path)
