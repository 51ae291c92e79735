"""`zw`: the command line."""

import atexit
import gc
import gettext
import io
import os
import re
import sys

from zeroworks_protocol.i18n import Language, catalogue, language_of, use_language


def main() -> None:
    # Collecting among the imported modules, on the way in and out, would slow each command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Sessions are UTF-8 whatever the locale says.
            stream.reconfigure(encoding="utf-8", errors="replace")
    use_language(language := language_of(os.environ))
    _translate_click(language)
    # Only now, since modules translate their constants as they are imported.
    from .root import zw

    zw(prog_name="zw")


def _translate_click(language: Language) -> None:
    """Replaces the two functions that click is about to import from gettext.

    Those follow only the locale's variables, and setting one would reach the agent's commands.
    """
    known = catalogue(language)

    def placeholders(text: str) -> set[str]:
        return set(re.findall(r"\{[^{}]*\}|[{}]", text)) if "{" in text or "}" in text else set()

    # click fills in the placeholders, and would crash on a wrong one.
    def one(message: str) -> str:
        text = known.gettext(message)
        return text if placeholders(text) <= placeholders(message) else message

    def several(msgid1: str, msgid2: str, n: int) -> str:
        text = known.ngettext(msgid1, msgid2, n)
        return text if placeholders(text) <= placeholders(msgid2) else (msgid1, msgid2)[n != 1]

    gettext.gettext, gettext.ngettext = one, several
