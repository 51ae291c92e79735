"""What `changes/<turn id>/` holds. Everything here blocks.

    000001.zip, 000002.zip, ...   for each call that changed files, both sides of each
    <message id>/record.zip       the same for an undo or a redo, under the id of its line
    <message id>/<tag>-<name>     a file which that took away and is too large for the zip
    moved-<time>.json             [old top, new top], if the session has entered or left a worktree

A call's record is written at once, so a turn that the daemon died in can be undone too.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from zeroworks_protocol.i18n import _

from ..inbox.forks import Move
from ..types.base import Json
from ..types.errors import BadFile
from .versions import Change, ChangeSet, Version, digest_of, joined

REVERSAL_RECORD = "record.zip"
_FILES = "files.json"
_FOLDERS = "folders.json"


class Records:
    """One turn's."""

    def __init__(self, session_folder: Path, turn_id: str, keys: Iterable[str]) -> None:
        self._name = f"changes/{turn_id}"
        self.session_folder = session_folder
        self.folder = session_folder / self._name
        # A project's file may hold a configured key, and a record must not.
        self._masks = {
            key: f"[key {digest_of(key)[:16]}]".encode() for key in map(str.encode, keys)
        }

    def next_name(self) -> str:
        """The path of the next call's record, in the session's folder."""
        return f"{self._name}/{len(self._of_calls()) + 1:06}.zip"

    def packed(self, changes: ChangeSet) -> bytes:
        contents: dict[str, bytes] = {}

        def described(version: Version | None) -> Json | None:
            if version is None:
                return None
            digest = None
            if version.content is not None:
                contents[digest := digest_of(version.content)] = version.content
            return {"mode": version.mode, "stamp": version.stamp, "content": digest}

        files = [
            {"path": path, "before": described(e.before), "after": described(e.after), "by": e.by}
            | ({"isMixed": True} if e.is_mixed else {})
            for path, e in changes.files.items()
        ]
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_FILES, json.dumps(files))
            archive.writestr(_FOLDERS, json.dumps(changes.folders))
            for digest, content in contents.items():
                for key, mask in self._masks.items():
                    content = content.replace(key, mask)
                archive.writestr(digest, content)
        return packed.getvalue()

    def net_changes(self) -> ChangeSet:
        """From before the first call to after the last."""
        return self._moved(joined(map(self._unpacked, self._of_calls())))

    def of_reversal(self, message_id: str, is_undo: bool) -> ChangeSet:
        """What an undo or a redo did."""
        folder = self.folder / message_id
        if not (folder / REVERSAL_RECORD).exists():  # An earlier release kept no record of it.
            files = self.net_changes().files
            return ChangeSet({p: e.reversed() if is_undo else e for p, e in files.items()}, {})
        record = self._unpacked(folder / REVERSAL_RECORD)
        for path, change in record.files.items():
            if change.before and (stored := folder / stored_name(path)).is_file():
                before = change.before._replace(stored_at=stored)
                record.files[path] = change._replace(before=before)
        return self._moved(record)

    def _moved(self, record: ChangeSet) -> ChangeSet:
        """A turn is about the files where the session works now."""
        for file in sorted(self.folder.glob("moved-*.json")):
            try:
                move = Move(*json.loads(file.read_bytes()))
                files = {move.of(path): each for path, each in record.files.items()}
                record = ChangeSet(files, {move.of(p): e for p, e in record.folders.items()})
            except (TypeError, ValueError) as error:
                raise _damaged(file, error) from None
        return record

    def _of_calls(self) -> list[Path]:
        return sorted(self.folder.glob("*.zip"))

    def _unpacked(self, file: Path) -> ChangeSet:
        def version(described: Json | None) -> Version | None:
            if described is None:
                return None
            content = None
            if digest := described["content"]:
                content = archive.read(digest)
                for key, mask in self._masks.items():
                    content = content.replace(mask, key)
                if digest_of(content) != digest:  # It held a key that has since been removed.
                    content = None
            return Version(described["mode"], described["stamp"], content)

        try:
            with zipfile.ZipFile(io.BytesIO(file.read_bytes())) as archive:
                files = {
                    e["path"]: Change(
                        version(e["before"]), version(e["after"]), e.get("by"), "isMixed" in e
                    )
                    for e in json.loads(archive.read(_FILES))
                }
                has_folders = _FOLDERS in archive.namelist()
                return ChangeSet(files, json.loads(archive.read(_FOLDERS)) if has_folders else {})
        except (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError) as error:
            raise _damaged(file, error) from None


def _damaged(file: Path, error: Exception) -> BadFile:
    return BadFile(_("The record {file} is damaged: {error}", file=file, error=str(error)))


def stored_name(path: str) -> str:
    """Unique within a turn, and still recognisable to someone who looks for the file."""
    name = os.fsencode(os.path.basename(path))[-200:].decode(errors="ignore")
    return f"{digest_of(os.fsencode(path))[:12]}-{name}"
