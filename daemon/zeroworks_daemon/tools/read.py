"""The tool that reads a file: text by lines, a document as text, an image as it is."""

import asyncio
import io
import os
import re
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from pydantic import Field

from ..attachments.convert import converted
from ..attachments.decoding import UTF_8, encoding_of
from ..attachments.opening import open_regular, read_whole
from ..attachments.results import Document
from ..attachments.signatures import is_document, is_image
from ..conversation.tokens import tokens_in
from ..permissions.secrets import with_secret_link
from ..types.attachment import remark_on
from ..types.limits import MB
from ..types.tool import IMAGE_TOKENS, Action, Grant, Output, Picture, ToolError, Workplace
from .define import Arguments, define, in_thread
from .files import Encoding, Page, check_still_real, page_pictures

_MOST_PAGES = 10
# More characters than any page holds.
_PIECE = 65_536


class Read(Arguments):
    """Read a file (text, image, PDF, Office) or folder. offset: first line.
    page: see as a picture."""

    path: str
    offset: int = Field(1, ge=0)
    limit: int = Field(0, ge=0)
    column: int = Field(0, ge=0)
    encoding: Encoding = ""
    page: int = Field(0, ge=0)


def _prepare(place: Workplace, given: Read) -> Action:
    path = place.resolve(given.path)

    async def run(grant: Grant) -> Output:
        start = await asyncio.to_thread(_start_of, path)
        if start is None:
            return await in_thread(partial(_folder, place, path, given))(grant)
        if not (given.page or is_image(start) or is_document(path.name, start)):
            return await in_thread(partial(_text, place, path, start, given))(grant)
        content = await asyncio.to_thread(read_whole, path)
        if given.page:
            pictures = await asyncio.to_thread(page_pictures, path.name, content, [given.page])
            return Output(f"Page {given.page}.", pictures=pictures)
        if is_image(start):
            return Output(f"The image {path.name}.", pictures=(Picture(path.name, content),))
        document = await converted(path.name, content)
        return await in_thread(partial(_document, place, path.name, content, document, given))(
            grant
        )

    return Action(place.shown(path), run, reads=with_secret_link(path, place.root / given.path))


def _start_of(path: Path) -> bytes | None:
    """Enough to tell its kind and encoding. None for a folder."""
    check_still_real(path)
    if path.is_dir():
        return None
    with open_regular(path) as file:
        return file.read(4 * MB)


def _folder(place: Workplace, path: Path, given: Read, stop: threading.Event) -> Output:
    with os.scandir(path) as entries:
        names = sorted(e.name + "/" * e.is_dir(follow_symlinks=False) for e in entries)
    return Output(_page(place, io.StringIO("\n".join(names)), given, stop))


def _text(place: Workplace, path: Path, start: bytes, given: Read, stop: threading.Event) -> Output:
    encoding = given.encoding or encoding_of(start)
    with io.TextIOWrapper(open_regular(path), encoding, "replace") as file:
        try:
            if "\0" in file.read(4096):
                size = path.stat().st_size
                raise ToolError(f"{path} is binary ({size:,} bytes), or needs `encoding`.")
            file.seek(0)
            text = _page(place, file, given, stop)
        except UnicodeError as error:
            raise ToolError(f"{path} is not {encoding}: {error}.") from None
    return Output(text if encoding in (UTF_8, given.encoding) else f"{text}\n[Read as {encoding}.]")


def _document(
    place: Workplace,
    name: str,
    content: bytes,
    document: Document,
    given: Read,
    stop: threading.Event,
) -> Output:
    remark = remark_on(None, tuple(sorted(document.losses - {"scans"})))
    text = _page(place, io.StringIO(document.text.decode()), given, stop, remark)
    pages = map(int, re.findall(r"\t## Page (\d+)$", text, re.MULTILINE))
    if not (scanned := [each for each in pages if each in document.scanned_pages]):
        return Output(text)
    shown = scanned[: max(min(place.window // 4 // IMAGE_TOKENS, _MOST_PAGES), 1)]
    text += "\n[To see the other pages that are pictures, give `page`.]" * (shown != scanned)
    return Output(text, pictures=page_pictures(name, content, shown))


def _page(
    place: Workplace, file: TextIO, given: Read, stop: threading.Event, note: str = ""
) -> str:
    page, first, remark = Page(place), max(given.offset, 1), ""
    page.room -= tokens_in(note)
    for _ in range(first - 1):
        if not sum(map(len, _rest_of_line(file, stop))):
            raise ToolError(f"The file has fewer than {first:,} lines.")
    column = 0
    while column < given.column and (skipped := file.readline(min(given.column - column, _PIECE))):
        if skipped.endswith("\n"):
            raise ToolError(f"Line {first} ends before column {given.column}.")
        column += len(skipped)
    number = first
    while line := file.readline(_PIECE):
        label = f"{number}\t"
        whole = label + line.removesuffix("\n")
        if (given.limit and len(page.lines) == given.limit) or not page.add(whole):
            remark = f"More follows: offset={number}"
            break
        if page.lines[-1] != whole:
            column += len(page.lines[-1]) - len(label)
            remark = f"The line goes on: offset={number}, column={column}"
            break
        number += 1
    if not page.lines:
        return "[It is empty.]" if first == 1 else f"[The file ends at line {first - 1}.]"
    is_garbled = any("\ufffd" in line for line in page.lines)
    return page.text(
        remark, note, "If this is garbled, give `encoding`, such as cp1252." * is_garbled
    )


def _rest_of_line(file: TextIO, stop: threading.Event) -> Iterator[str]:
    """In pieces, since one line can be larger than memory."""
    while piece := file.readline(_PIECE):
        if stop.is_set():
            raise ToolError("That is too far into the file. Use the shell.")
        yield piece
        if piece.endswith("\n"):
            return


READ = define("read", Read, _prepare)
