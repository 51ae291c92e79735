"""Which encoding a text file is in."""

import codecs
import io
import itertools
from collections.abc import Iterator

from ..types.limits import MB

UTF_8 = "utf-8-sig"

_TRUSTED = ("utf-16", "utf-32", "gb18030", "big5hkscs", "cp932", "cp949")
# Nearly any bytes pass for Windows-1252, so such a file is refused rather than garbled. As a
# candidate, it keeps a few accented letters from being taken for Chinese.
_CANDIDATES = (*_TRUSTED, "utf-8", "cp1252")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def decoded(content: bytes, encoding: str) -> Iterator[str]:
    """In pieces, so that the event loop gets its turn."""
    pieces = (content[start : start + MB] for start in range(0, len(content), MB))
    return codecs.iterdecode(pieces, encoding)


def encoding_of(content: bytes) -> str:
    """As Python names it. UTF-8, and whatever is unclear, is `utf-8-sig`, which drops a mark."""
    if not content.startswith(_WIDE_MARKS):
        # The library takes 1 ms a file and keeps 38 MB of models, and grep meets thousands of these.
        if content.isascii() or b"\0" in content[:8192] or _is_utf_8(content):
            return UTF_8
        # Lines of numbers or code would outweigh the few words that tell GBK from Big5.
        telling = itertools.filterfalse(bytes.isascii, io.BytesIO(content))
        content = b"".join(itertools.islice(telling, 1000))
    import chardet

    found = chardet.detect(content, include_encodings=_CANDIDATES, compat_names=False)["encoding"]
    return found if found in _TRUSTED else UTF_8


def _is_utf_8(content: bytes) -> bool:
    try:
        return all(decoded(content, "utf-8"))
    except UnicodeError:
        return False
