"""What the user has typed and not sent. It is this machine's, so no copy of a session has it."""

import asyncio

from ..store import DRAFT_NOTE, Note, Store
from ..system.bus import Bus
from ..types.base import Record
from ..types.events import DraftChanged
from ..types.ids import SessionKey
from ..types.session import Session


class _Draft(Record):
    text: str = ""


class Drafts:
    def __init__(self, store: Store, bus: Bus) -> None:
        self._store = store
        self._bus = bus
        # Every session that was ever used has notes, so all of them are gone through only once.
        self._has_looked = False
        self._may_have_one = set[SessionKey]()

    def get(self, session: Session) -> str:
        return self._note(session).read().text

    async def holders(self) -> list[SessionKey]:
        """The sessions that have one."""
        keys = sorted(self._may_have_one) if self._has_looked else None
        drafts = Note.each(self._store.home, DRAFT_NOTE, _Draft, keys)
        found = await asyncio.to_thread(lambda: [key for key, each in drafts if each.text.strip()])
        self._may_have_one.update(found)
        self._has_looked = True
        return found

    async def set(self, session: Session, text: str, author: str | None = None) -> None:
        # The lock keeps quick changes in order, and a delete from coming in between.
        async with self._store.sessions.held_still(session.key):
            await self._store.sessions.get(session.key)
            await self._note(session).write(_Draft(text=text))
            if text:
                self._may_have_one.add(session.key)
            else:
                self._may_have_one.discard(session.key)
        self._bus.publish(
            DraftChanged(
                workspace=session.workspace, session_id=session.id, text=text, author=author
            )
        )

    async def clear_if_sent(self, session: Session, content: str) -> None:
        """The last keys may not have been saved yet. Another client's message leaves it alone."""
        if (draft := self.get(session).strip()) and content.lstrip().startswith(draft):
            await self.set(session, "")

    def _note(self, session: Session) -> Note[_Draft]:
        return Note(self._store.home, session, DRAFT_NOTE, _Draft)
