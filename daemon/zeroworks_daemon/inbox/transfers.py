"""Transfers: copies of sessions in another workspace, each with a summary to carry on from."""

import asyncio
import contextlib
import logging
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from functools import partial
from pathlib import Path

from pydantic import Field

from zeroworks_protocol.i18n import _

from ..store import Log, NewFolder, Store, facet_is, listing
from ..system import durable
from ..system.bus import Bus
from ..system.tasks import paced
from ..types import jsontext
from ..types.base import Json, Record, now_ms
from ..types.errors import InvalidParams, StorageError
from ..types.ids import SessionKey, is_folder_name
from ..types.message import SKILL_SUFFIX, SKILL_TYPE, Message, regularized
from ..types.session import Session, with_changes
from . import copy_rules, copying
from .definitions import Definitions, adopt
from .drafts import Drafts
from .handoffs import Handoffs, Summariser
from .jobs import Meter, for_each

log = logging.getLogger(__name__)

# Craft Agents puts a workspace's id before the slug.
_SKILL_MENTION = re.compile(r"\[skill:(?:[^\]:\n]+:)?([^\]:\s]+)\]")


class Transfer(Record):
    from_: str = Field(alias="from", description="The id of the original.")
    from_workspace: str
    session: Session | None = Field(description="The copy; null in a dry run.")
    missing_sources: list[str] = Field(description="Switched on here, and not in the target.")
    missing_skills: list[str] = Field(description="Used in the session, and not in the target.")
    is_extract: bool = Field(False, description="No model wrote the copy's handoff summary.")


class Transferrer:
    def __init__(self, store: Store, bus: Bus, summariser: Summariser, drafts: Drafts) -> None:
        self._store = store
        self._bus = bus
        self._summariser = summariser
        self._drafts = drafts
        self._notes = store.home.state / "transfers"  # A `workspace/time` for each one under way.
        self._last_time = 0

    async def run(self, keys: list[SessionKey], target: str, *, dry_run: bool) -> list[Transfer]:
        """Copy all of these or, if one fails, none."""
        if here := next((key for key in keys if key.workspace == target), None):
            raise InvalidParams(
                _(
                    "{id} is in {target!r} already. Fork it to get a copy there.",
                    id=here.id,
                    target=target,
                )
            )
        workspaces = self._store.workspaces
        directory = workspaces.defaults(target).working_directory
        originals = [await self._store.sessions.get(key) async for key in paced(keys, 50)]
        handoffs = Handoffs(self._store.sessions, self._summariser)
        transfers: dict[SessionKey, Transfer] = {}
        summaries: dict[SessionKey, Json | None] = {}

        async def check(original: Session) -> None:
            transfers[original.key] = await self._check(original, target)

        async def summarise(original: Session) -> None:
            summaries[original.key] = await handoffs.line(original)
            meter.advance(0.5)

        async def send(time: int, original: Session) -> None:
            key = original.key
            lacking = transfers[key].missing_sources
            copy = await self._send(original, target, directory, lacking, summaries[key], time)
            is_extract = bool((summaries[key] or {}).get("isExtract"))
            transfers[key] = transfers[key].model_copy(
                update={"session": copy, "is_extract": is_extract}
            )
            await adopt(workspaces, copy, Definitions.of(workspaces, key.workspace))
            meter.advance(0.5)

        await for_each(originals, check)
        if not dry_run:
            with Meter(self._bus, "transfer", target) as meter:
                meter.total = len(originals)
                # The slow part comes first, so that a failure has little to take back.
                await for_each(originals, summarise)
                async with self._all_or_none(target) as time:
                    await for_each(originals, partial(send, time))
        return [transfers[key] for key in keys]

    async def recover(self) -> None:
        """Take back the transfers that the last daemon died in."""
        for note in self._notes.glob("*/[0-9]*"):
            try:
                await self._take_back(note)
            except (OSError, ValueError, StorageError) as error:
                log.warning("%s is left for the next start: %s", note, error)

    @contextlib.asynccontextmanager
    async def _all_or_none(self, target: str) -> AsyncIterator[int]:
        """Gives a time for the copies to be created at, by which they can be found after a crash."""
        self._last_time = time = max(now_ms(), self._last_time + 1)
        note = self._notes / target / str(time)
        await asyncio.to_thread(durable.make_folders, note, inside=self._store.home.root)
        try:
            yield time
        except Exception:
            await self._take_back(note)
            raise
        await asyncio.to_thread(_remove, note)

    async def _take_back(self, note: Path) -> None:
        """A copy that has been used meanwhile stays, as does one whose original has gone."""
        time = int(note.name)

        def is_unused_copy(session: Session) -> bool:
            source = (session.model_extra or {}).get("transferredFrom")
            if not (source and session.created_at == session.last_used_at == time):
                return False
            original = self._store.sessions.peek(SessionKey.parse(source))
            return bool(original and original.name == session.name) and not self._drafts.get(
                session
            )

        recent = await self._store.catalog.keys(
            facet_is("workspace", note.parent.name), listing.used_since(time)
        )
        await self._store.folders.delete(recent, is_unused_copy)
        await asyncio.to_thread(_remove, note)

    async def _check(self, original: Session, target: str) -> Transfer:
        folder = self._store.workspaces.folder(target)

        def lacking(slugs: Iterable[str], pattern: str) -> list[str]:
            return sorted(
                slug
                for slug in set(slugs)
                if not (is_folder_name(slug) and (folder / pattern.format(slug)).is_file())
            )

        def check(log: Log) -> Transfer:
            return Transfer.model_validate(
                {
                    "from": original.id,
                    "fromWorkspace": original.workspace,
                    "session": None,
                    "missingSources": lacking(
                        original.enabled_source_slugs, "sources/{}/config.json"
                    ),
                    "missingSkills": lacking(_skills_used(log), "skills/{}/SKILL.md"),
                }
            )

        return await self._store.sessions.read(original.key, check)

    async def _send(
        self,
        original: Session,
        target: str,
        directory: str | None,
        lacking: list[str],
        summary: Json | None,
        time: int,
    ) -> Session:
        header = copying.header_after(original) | {
            "createdAt": time,
            "lastUsedAt": time,
            "enabledSourceSlugs": [
                slug for slug in original.enabled_source_slugs if slug not in lacking
            ],
            "sessionStatus": original.session_status,
            "transferredFrom": str(original.key),
        }
        if original.permission_mode != "safe":
            header["permissionMode"] = "ask"
        if directory:
            header["workingDirectory"] = directory
        header |= self._store.home.branch_field(directory or original.working_directory)
        origin = self._store.sessions.folder(original.key)

        def lines(log: Log) -> Iterator[bytes]:
            for raw in map(copy_rules.rested, log.lines()):
                yield copy_rules.edited(raw, _without_undo) if b'"changes"' in raw else raw
            if summary:
                yield jsontext.dump_stored(summary)

        def fill(log: Log, folder: NewFolder) -> None:
            work = ("changes/", "scratch/")
            files = [name for name in copy_rules.files_in(origin) if not name.startswith(work)]
            overview = copy_rules.overview(len(log) + bool(summary), log.records())
            copying.write(folder, with_changes(overview, header), lines(log), origin, files)

        return await copying.create(self._store, original.key, target, fill)


def _remove(note: Path) -> None:
    durable.purge(note)
    durable.sync_path(note.parent)


def _without_undo(line: Json) -> Json:
    """A record of changed files becomes a remark. It keeps its id, which a summary may name."""
    if line.get("type") != "changes":
        return line
    return with_changes(line, {"type": "info", "changes": None})


def _skills_used(log: Log) -> Iterator[str]:
    for raw in log.lines():
        if b"skill" in raw:
            line = regularized(jsontext.load(raw), "")
            given = line.get("toolInput")
            if line["type"] == "user":
                yield from _SKILL_MENTION.findall(jsontext.valid_text(line["content"]))
                for each in Message.salvage(line)[0].attachments:
                    if each.mime_type == SKILL_TYPE:
                        yield each.name.removesuffix(SKILL_SUFFIX)
            elif str(line.get("toolName")).lower() == "skill" and isinstance(given, dict):
                slug = given.get("name") or given.get("skill")
                yield from [jsontext.valid_text(slug)] if isinstance(slug, str) else []
