import asyncio
import os
from pathlib import Path
from typing import Literal

from pydantic import Field

from zeroworks_protocol.i18n import _

from ...attachments.attachments import decoded
from ...imports.finding import History, usual_folders
from ...imports.follower import Followed
from ...imports.report import Imported
from ...inbox import exporter
from ...system import durable
from ...types.base import Json, Params, Record
from ...types.errors import InvalidParams
from ...types.fields import AbsolutePath, Identifier, Name
from ..services import Call
from ..table import WorkspaceParams, method

_LONGEST_FILE_NAME = 255


class NewImport(WorkspaceParams):
    path: AbsolutePath = Field(description="A file, or a folder to search.")


class UploadedImport(WorkspaceParams):
    name: Name = Field(description="The file's name, with its suffix.")
    data: str = Field(description="Its content, as base64.")


class ToolHomes(Params):
    claude_home: AbsolutePath | None = Field(None, description="The caller's `$CLAUDE_CONFIG_DIR`.")
    codex_home: AbsolutePath | None = Field(None, description="The caller's `$CODEX_HOME`.")
    variables: dict[str, AbsolutePath] = Field(
        {}, description="Its variables that move other tools' folders, such as `QWEN_HOME`."
    )


class Following(Record):
    followed: list[Followed] = Field(description="In all workspaces.")


class Histories(Following):
    folders: list[History]


class NewExport(Params):
    session_ids: list[Identifier] = Field(min_length=1)
    format: Literal["markdown", "archive"] = "markdown"
    path: AbsolutePath | None = Field(None, description="The file to write. An archive needs one.")
    overwrite: bool = False


class Exported(Record):
    exported: int
    path: str | None = None
    text: str | None = Field(default=None, description="The Markdown, if no path was given.")


@method("session.import", result=Imported)
async def import_(call: Call, params: NewImport) -> Json:
    """Import other agents' histories, data exports of ChatGPT and Claude.ai, and archives.

    Originals are only read. What the workspace has already is skipped, or extended if its original
    has grown. `progress` events tell how far it is.
    """
    workspace = await call.workspace(params.workspace)
    return await call.services.importer.run(workspace, str(Path(params.path)))


@method("import.upload", result=Imported)
async def upload(call: Call, params: UploadedImport) -> Json:
    """As `session.import`, for a client that has a file's content and not its path."""
    workspace = await call.workspace(params.workspace)
    name = Path(params.name).name
    if name in ("", "..") or "\0" in name or len(os.fsencode(name)) > _LONGEST_FILE_NAME:
        raise InvalidParams(_("{name!r} is not a file's name.", name=params.name))
    path = durable.temporary_path(call.services.store.home.state) / name  # A start clears those.
    try:
        await asyncio.to_thread(path.parent.mkdir, 0o700)
        await asyncio.to_thread(lambda: path.write_bytes(decoded(params.data, name)))
        return await call.services.importer.run(workspace, str(path))
    finally:
        await asyncio.to_thread(durable.purge, path.parent)


@method("import.follow", result=Imported)
async def follow(call: Call, params: NewImport) -> Json:
    """Import now, and keep up with the path from then on, across restarts.

    A session outlives its original, and one that is deleted here stays deleted. A reply that ends
    in the original marks its session unread.
    """
    return await call.services.follower.follow(await call.workspace(params.workspace), params.path)


@method("import.unfollow")
async def unfollow(call: Call, params: NewImport) -> Following:
    """Stop following a path. Its sessions stay."""
    follower = call.services.follower
    await follower.unfollow(await call.workspace(params.workspace), params.path)
    return Following(followed=follower.list())


@method("import.discover")
async def discover(call: Call, params: ToolHomes) -> Histories:
    """The usual folders of other tools that hold conversations on this machine, and those followed."""
    named = {"CLAUDE_CONFIG_DIR": params.claude_home, "CODEX_HOME": params.codex_home}
    variables = {name: path for name, path in named.items() if path} | params.variables
    folders = await asyncio.to_thread(usual_folders, variables)
    return Histories(folders=folders, followed=call.services.follower.list())


@method("session.export")
async def export(call: Call, params: NewExport) -> Exported:
    """Write sessions as one Markdown document, or as one zip archive for `session.import`."""
    store, keys = call.services.store, await call.sessions(params.session_ids)
    archive, language = params.format == "archive", call.languages.results
    if params.path:
        path = Path(params.path)
        await exporter.to_file(
            store, keys, path, language, archive=archive, overwrite=params.overwrite
        )
        return Exported(exported=len(keys), path=params.path)
    if archive:
        raise InvalidParams(_("An archive needs a `path` to be written to."))
    return Exported(exported=len(keys), text=await exporter.as_text(store, keys, language))
