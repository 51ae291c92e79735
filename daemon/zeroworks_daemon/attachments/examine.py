"""Finding out what a file is, and whether a model can be given it."""

import asyncio
import hashlib
import mimetypes
import re
from pathlib import PurePath
from typing import Any, NamedTuple

from zeroworks_protocol.i18n import _

from ..types.attachment import Attachment
from .convert import converted, pictures_of, refused
from .decoding import UTF_8, decoded, encoding_of
from .signatures import is_document, is_image, is_pdf

_NOT_IN_A_NAME = re.compile(r"[^\w.-]+")


class File(NamedTuple):
    """A file that is in memory, and not stored yet."""

    attachment: Attachment
    contents: dict[str, bytes]  # The original and any text of it, by path in the session.


async def examined(name: str, content: bytes) -> File:
    """Raises BadFile."""
    if is_image(content):
        return await asyncio.to_thread(_image, name, content)
    if not is_document(name, content):
        return await asyncio.to_thread(_text, name, content)
    if not content:
        raise refused(name, _("It is empty."))
    document = await converted(name, content)
    suffix = ".pdf" if is_pdf(content) else PurePath(name).suffix
    return await asyncio.to_thread(
        file_of,
        name,
        content,
        document.text,
        type="pdf" if is_pdf(content) else "office",
        mime_type=mimetypes.guess_type(f"file{suffix}")[0],
        losses=sorted(document.losses),
        scanned_pages=document.scanned_pages,
    )


def file_of(name: str, content: bytes, text: bytes | None = None, **fields: Any) -> File:
    """Its path has a hash of its content, so a file that is attached twice is stored once."""
    plain = _NOT_IN_A_NAME.sub("_", name)[-56:]
    path = f"attachments/{hashlib.sha256(content).hexdigest()[:12]}_{plain}"
    contents = {path: content}
    if text is not None:
        contents[f"{path}.md"], fields["markdown_path"] = text, f"{path}.md"
    return File(Attachment(name=name, size=len(content), stored_path=path, **fields), contents)


def _image(name: str, content: bytes) -> File:
    found = pictures_of(name, content, [1])
    losses = ["frames"] * found.is_animated + ["length"] * (found.total > 1)
    return file_of(name, content, type="image", mime_type=found.original_type, losses=losses)


def _text(name: str, content: bytes) -> File:
    encoding = encoding_of(content)
    try:
        text = b"".join(each.encode() for each in decoded(content, encoding))
    except UnicodeError:
        text = None
    # A log may have a stray NUL. A program has many from the start.
    if text is None or text.count(0, 0, 8192) > 2:
        raise refused(
            name,
            _(
                "It is not an image, a PDF, an Office file, or text in a known encoding. "
                "If it is text in another encoding, save it as UTF-8."
            ),
        )
    if encoding == UTF_8:
        return file_of(name, content, type="text", mime_type="text/plain")
    shown = encoding.upper()
    return file_of(name, content, text, type="text", mime_type="text/plain", encoding=shown)
