import asyncio
import io
import os
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import Field

from zeroworks_protocol.i18n import _

from ...attachments.attachments import Attachments, Upload
from ...attachments.completion import Completions, complete
from ...attachments.opening import open_regular
from ...attachments.stored import (
    FilePage,
    StoredFile,
    copy_to_open,
    page_of,
    read_page,
    save_copy,
    stored_files,
)
from ...types.attachment import remark_on
from ...types.base import Params, Record
from ...types.errors import InvalidParams, ZeroWorksError
from ...types.fields import AbsolutePath, PageSize, TypedPath
from ...types.limits import MB
from ...types.prose import Prose
from ..services import Call
from ..table import SessionParams, method


class FileParams(SessionParams):
    path: str = Field(
        max_length=4096, description="A line's `storedPath`, `markdownPath` or `toolResultPath`."
    )


class FileTarget(FileParams):
    to: AbsolutePath | None = Field(
        None,
        description="A new file, or a folder to put it in under its own name. Without it, the copy "
        "is a temporary one to open, and a kind of file that a desktop might run is refused.",
    )


class Range(Params):
    offset: Annotated[int, Field(ge=0, lt=2**62)] | None = Field(None, description="In bytes.")
    length: Annotated[int, Field(ge=1, le=4 * MB)] | None = Field(
        None, description="In bytes; 1 MB by default."
    )


class FileRange(Range, FileParams):
    pass


class PathRange(Range):
    path: TypedPath = Field(description="It may begin with `~`.")
    converted: bool = Field(False, description="A document's text, as a model would get it.")


class Prefix(SessionParams):
    prefix: str = Field(max_length=4096, pattern=r"^[^\x00]*$", description="What follows the `@`.")
    limit: PageSize | None = Field(None, description="50 by default.")


class FileList(Record):
    files: list[StoredFile]


class Uploads(Params):
    attachments: list[Upload] = Field(description="As for `turn.start`.")


class CheckedFile(Record):
    name: str
    problem: Prose | None = Field(None, description="Why it cannot be attached, with its name.")
    remark: Prose = Field("", description="Its encoding, and what the model would not get.")


class CheckedFiles(Record):
    files: list[CheckedFile] = Field(description="One for each, in the same order.")


class SavedFile(Record):
    path: str


@method("file.check")
async def check(call: Call, params: Uploads) -> CheckedFiles:
    """Read files as `turn.start` would, and store nothing. Call it when the user attaches them."""
    found = await Attachments(call.services.store).check(params.attachments)
    return CheckedFiles(
        files=[
            CheckedFile(name=upload.shown_name, problem=each.cause)
            if isinstance(each, ZeroWorksError)
            else CheckedFile(
                name=upload.shown_name,
                remark=remark_on(each.attachment.encoding, each.attachment.losses),
            )
            for upload, each in zip(params.attachments, found, strict=True)
        ]
    )


@method("file.list")
async def list_(call: Call, params: SessionParams) -> FileList:
    """A session's attachments and the tool results that were too long for a line, oldest first."""
    sessions = call.services.store.sessions
    key = await call.session(params.session_id)
    folder = sessions.folder(key)
    return FileList(files=await sessions.read(key, lambda log: list(stored_files(folder, log))))


@method("file.read")
async def read(call: Call, params: FileRange) -> FilePage:
    """One page of a file in a session's folder. No path leads out of that folder."""
    folder = call.services.store.sessions.folder(await call.session(params.session_id))
    return await asyncio.to_thread(
        read_page, folder, params.path, params.offset or 0, params.length or MB
    )


@method("file.view")
async def view(call: Call, params: PathRange) -> FilePage:
    """One page of any file, such as one that a turn changed, unless Zero Works keeps keys in it."""
    attachments, path = Attachments(call.services.store), Path(params.path)
    if await asyncio.to_thread(lambda: attachments.may_hold_keys(Path(os.path.realpath(path)))):
        raise InvalidParams(_("{path} cannot be shown: Zero Works keeps keys there.", path=path))
    file: BinaryIO | None = None
    if params.converted:
        [found] = await attachments.check([Upload(path=params.path)])
        if isinstance(found, ZeroWorksError):
            raise found
        if text_path := found.attachment.markdown_path:
            file = io.BytesIO(found.contents[text_path])
    return await asyncio.to_thread(
        lambda: page_of(file or open_regular(path), params.offset or 0, params.length or MB)
    )


@method("file.save")
async def save(call: Call, params: FileTarget) -> SavedFile:
    """Copy a file out of a session's folder, byte for byte. It overwrites nothing."""
    home, key = call.services.store.home, await call.session(params.session_id)
    files = (await list_(call, params)).files
    if params.to is None:
        saved = await asyncio.to_thread(copy_to_open, home, key, params.path, files)
    else:
        folder = home.session_folder(key)
        saved = await asyncio.to_thread(save_copy, folder, params.path, Path(params.to), files)
    return SavedFile(path=str(saved))


@method("file.complete")
async def complete_(call: Call, params: Prefix) -> Completions:
    """Files and folders of the working directory for a path being typed, as `.gitignore` allows.

    First come names that begin with its last part, then names at any depth that hold that.
    """
    session = await call.loaded_session(params.session_id)
    if not session.working_directory:
        return Completions(paths=[], partial=False)
    directory = os.path.expanduser(session.working_directory)
    return await complete(directory, params.prefix, params.limit or 50)
