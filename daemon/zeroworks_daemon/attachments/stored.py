"""Finding and reading the files in a session's folder. Everything here blocks."""

import base64
import codecs
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pydantic import Field

from zeroworks_protocol.i18n import _

from ..store import Home, Log
from ..system import durable
from ..types import jsontext
from ..types.base import Record
from ..types.errors import AlreadyExists, BadFile, NotFound, ZeroWorksError
from ..types.ids import SessionKey
from .opening import open_regular, stored_file

_NOT_IN_A_NAME = re.compile(r"[\x00-\x1f]")
# What a desktop shows and never runs. A session may come from someone else.
_ONLY_SHOWN = {
    *(".txt", ".md", ".log", ".json", ".csv", ".tsv", ".pdf", ".rtf", ".epub"),
    *(".doc", ".docx", ".odt", ".xls", ".xlsx", ".ods", ".ppt", ".pptx", ".odp"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".heif"),
}


class StoredFile(Record):
    message_id: str
    name: str
    type: str = Field(description="`text`, `image`, `pdf`, `office`, or `result` for a tool's.")
    path: str = Field(description="What `file.read` takes.")
    text_path: str | None = Field(None, description="Its text, if it had to be converted.")
    size: int | None = Field(description="In bytes. Null if the file is missing.")


class FilePage(Record):
    text: str | None = Field(None, description="The page if it is UTF-8, cut between characters.")
    data: str | None = Field(None, description="Otherwise, the page in base64.")
    size: int = Field(description="Of the whole file, in bytes.")
    next_offset: int | None = Field(description="Null after the last page.")


def stored_files(folder: Path, log: Log) -> Iterator[StoredFile]:
    for position, line in enumerate(log.lines()):
        if b'"storedPath"' not in line and b'"toolResultPath"' not in line:
            continue
        message = log.message(position)
        found = [(a.name, a.type, a.stored_path, a.markdown_path) for a in message.attachments]
        found.append((f"{message.tool_name} result", "result", message.tool_result_path, None))
        for name, kind, path, text_path in found:
            if path:
                yield StoredFile(
                    message_id=message.id,
                    name=jsontext.valid_text(name),
                    type=kind,
                    path=path,
                    text_path=text_path,
                    size=_size(folder, path),
                )


def read_page(folder: Path, named: str, offset: int, length: int) -> FilePage:
    return page_of(open_regular(_existing(folder, named)), offset, length)


def page_of(file: BinaryIO, offset: int, length: int) -> FilePage:
    with file:
        size = file.seek(0, os.SEEK_END)
        file.seek(min(offset, size))
        page = file.read(length)
    try:
        text, used = codecs.utf_8_decode(page, "strict", False)
    except UnicodeDecodeError:
        text, used = "", 0
    end = offset + (used or len(page))
    is_text = bool(used or not page)
    return FilePage(
        text=text if is_text else None,
        data=None if is_text else base64.b64encode(page).decode(),
        size=size,
        next_offset=end if end < size else None,
    )


def copy_to_open(home: Home, key: SessionKey, named: str, files: list[StoredFile]) -> Path:
    """Read-only, so that nobody saves work into a temporary folder."""
    source = _existing(home.session_folder(key), named)
    name = _name_of(source, named, files)
    if Path(name).suffix.lower() not in _ONLY_SHOWN:
        raise BadFile(_("Opening {name} might run it. Save it instead.", name=name))
    copy = home.opened_copies(key) / source.name / name
    durable.make_folders(copy.parent, inside=home.root)
    with open_regular(source) as file:
        durable.replace_file(copy, file)
    copy.chmod(0o400)
    return copy


def save_copy(folder: Path, named: str, target: Path, files: list[StoredFile]) -> Path:
    """Into a folder, it gets the name that it was attached with. Nothing is ever overwritten."""
    with open_regular(source := _existing(folder, named)) as file:
        if target.is_dir():
            target /= _name_of(source, named, files)
        try:
            target.touch(exist_ok=False)
        except FileExistsError:
            raise AlreadyExists(_("{path} exists already.", path=target)) from None
        except (FileNotFoundError, NotADirectoryError):
            raise NotFound(_("{path} does not exist.", path=target.parent)) from None
        try:
            with target.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        except OSError:
            target.unlink()
            raise
    return target


def _name_of(source: Path, named: str, files: list[StoredFile]) -> str:
    """An editor names what it attaches by its whole path."""
    names = (each.name for each in files if each.path == named and each.type != "result")
    return _NOT_IN_A_NAME.sub("_", os.path.basename(next(names, ""))).lstrip(".") or source.name


def _existing(folder: Path, named: str) -> Path:
    if not os.path.exists(path := stored_file(folder, named)):
        raise NotFound(
            _(
                "The session has no file {name!r}. `zw cat {session}` lists them.",
                name=named,
                session=folder.name,
            )
        )
    return path


def _size(folder: Path, named: str) -> int | None:
    try:
        return stored_file(folder, named).stat().st_size
    except (OSError, ZeroWorksError):
        return None
