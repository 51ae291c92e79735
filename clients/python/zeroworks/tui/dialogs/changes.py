"""Going through changed files and their diffs."""

import os
import shlex
import subprocess

from zeroworks_protocol.i18n import _

from ...protocol import Json, reference
from ...text import short_path
from ..connected_app import ConnectedApp, acts
from ..drawing.changes import change_line
from ..drawing.code import diff_line
from .choose import Choice, Choose
from .pager import Pager


async def show_all_changes(app: ConnectedApp, sessions: list[Json]) -> None:
    if files := (await app.call("session.changes", sessionId=reference(sessions[0])))["files"]:
        await show_changes(app, files)
    else:
        app.say(_("No files were changed."))


async def show_changes(app: ConnectedApp, files: list[Json]) -> None:
    if len(files) == 1:
        await _show_diff(app, files[0])
    elif files:
        choices = [Choice(each, change_line(each)) for each in files]
        await app.push_screen_wait(_Files(_("Changed files"), choices))


class _Files(Choose[Json]):
    """It stays under a file's diff, since a long list is slow to build again."""

    def answer(self, answer: Json | None) -> None:
        if answer is None:
            super().answer(None)
        elif self.is_active:
            self._open(answer)

    @acts
    async def _open(self, file: Json) -> None:
        await _show_diff(self.app, file)


async def _show_diff(app: ConnectedApp, file: Json) -> None:
    diff = file["diff"] or _("This copy of the session has no record of the change.")
    offer = "" if file["kind"] == "deleted" else _("open in your editor")
    if await app.push_screen_wait(Pager(short_path(file["path"]), diff, diff_line, offer=offer)):
        _edit(app, file["path"])


def _edit(app: ConnectedApp, path: str) -> None:
    """It blocks, so that nothing is drawn over the editor."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with app.suspend():
        # Caught in here, since Textual does not take the terminal back after an exception.
        try:
            # An absolute path cannot be taken for an option, and no shell sees it.
            subprocess.run([*shlex.split(editor), os.path.abspath(path)], check=False)
        except (OSError, ValueError) as error:
            app.say(
                _(
                    "Cannot run {editor} ({error}). Set $EDITOR to your editor.",
                    editor=editor,
                    error=error,
                ),
                "error",
            )
