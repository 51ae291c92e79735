"""Copying files into a session."""

import asyncio
import base64
import mimetypes
import os
from pathlib import Path, PurePath
from typing import Self

from pydantic import model_validator

from zeroworks_protocol.i18n import _

from ..store import Store
from ..types import jsontext
from ..types.attachment import Attachment
from ..types.base import Params
from ..types.errors import InvalidParams, LimitExceeded, ZeroWorksError
from ..types.fields import AbsolutePath, Name
from ..types.ids import SessionKey
from ..types.limits import MB
from ..types.message import SKILL_TYPE
from ..types.prose import on_two_lines
from ..types.tool import Picture
from .examine import File, examined, file_of
from .opening import read_whole

_MOST_FILES = 100
_MOST_BYTES = 200 * MB


class Upload(Params):
    """A file to attach: a `path`, or a `name` with `text` or with base64 `data`."""

    path: AbsolutePath | None = None
    name: Name | None = None
    text: str | None = None
    data: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.path, self.text, self.data].count(None) != 2 or not (self.path or self.name):
            raise ValueError(_("must have a path, or a name with either text or data"))
        return self

    @property
    def shown_name(self) -> str:
        return self.name or PurePath(self.path or "").name


class SkillUpload(Upload):
    """The text of a skill that a message names."""


class Attachments:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def check(self, uploads: list[Upload]) -> list[File | ZeroWorksError]:
        """Each as it would be stored, or why it cannot be."""
        if len(uploads) > _MOST_FILES:
            raise LimitExceeded(_("A message can carry at most {count} files.", count=_MOST_FILES))
        found: list[File | ZeroWorksError] = []
        room = _MOST_BYTES
        for upload in uploads:
            try:
                content = await asyncio.to_thread(self._content_of, upload)
                if len(content) > room:
                    raise _too_much(upload)
                room -= len(content)
                found.append(await _file(upload, content))
            except ZeroWorksError as error:
                found.append(error.with_traceback(None))
        return found

    async def store(self, key: SessionKey, uploads: list[Upload]) -> tuple[Attachment, ...]:
        """All of them, durably, or none. The refusal names each one that is unusable."""
        found = await self.check(uploads)
        if errors := [each for each in found if isinstance(each, ZeroWorksError)]:
            raise type(errors[0])(_in_lines([each.cause for each in errors]))
        return await self._add(key, [each for each in found if isinstance(each, File)])

    async def store_pictures(
        self, key: SessionKey, pictures: tuple[Picture, ...]
    ) -> tuple[Attachment, ...]:
        """The images of a tool result. One that is damaged is kept too, and the model is told."""
        files = []
        for picture in pictures:
            kind = mimetypes.types_map.get(PurePath(picture.name).suffix.lower())
            files.append(
                await asyncio.to_thread(
                    file_of, picture.name, picture.content, type="image", mime_type=kind
                )
            )
        return await self._add(key, files)

    async def _add(self, key: SessionKey, files: list[File]) -> tuple[Attachment, ...]:
        for file in files:
            for path, content in file.contents.items():
                await self._store.folders.add_file(key, path, content)
        return tuple(file.attachment for file in files)

    def _content_of(self, upload: Upload) -> bytes:
        if upload.text is not None:
            return jsontext.valid_bytes(upload.text)
        if upload.path is None:
            return decoded(upload.data or "", upload.shown_name)
        if self.may_hold_keys(Path(os.path.realpath(upload.path))):
            raise InvalidParams(
                _("{path} cannot be attached: Zero Works keeps keys there.", path=upload.path)
            )
        return read_whole(Path(upload.path))

    def may_hold_keys(self, path: Path) -> bool:
        home = self._store.home
        others = (home.state / "connections.json", *home.workspaces.glob("*/sources/*/config.json"))
        return path.is_relative_to(home.state.resolve()) or path in map(Path.resolve, others)


def decoded(data: str, name: str) -> bytes:
    try:
        return base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise InvalidParams(_("The data of {name} is not base64.", name=name)) from None


async def _file(upload: Upload, content: bytes) -> File:
    if upload.text is None:
        return await examined(upload.shown_name, content)
    kind = SKILL_TYPE if isinstance(upload, SkillUpload) else "text/plain"
    return await asyncio.to_thread(file_of, upload.shown_name, content, type="text", mime_type=kind)


def _too_much(upload: Upload) -> LimitExceeded:
    name, size = upload.shown_name, _MOST_BYTES // MB
    return LimitExceeded(_("{name} takes the message past {size} MB.", name=name, size=size))


def _in_lines(texts: list[str]) -> str:
    """By halves, since translating goes as deep as the joining did."""
    half = len(texts) // 2
    return on_two_lines(_in_lines(texts[:half]), _in_lines(texts[half:])) if half else texts[0]
