"""Questions that wait for the user. A session can have several."""

import asyncio
from dataclasses import dataclass

from cachetools import FIFOCache

from zeroworks_protocol.i18n import _

from ..permissions.gate import Answer, modes_of
from ..store import Sessions
from ..system.bus import Bus
from ..types.approval import Approval
from ..types.errors import NotFound, WrongState
from ..types.events import ApprovalRequested, ApprovalResolved, SessionUpdated
from ..types.ids import SessionKey
from ..types.session import Session
from ..types.tool import Action, Revision

_REMEMBERED_OUTCOMES = 1000
_ALREADY = {
    "allowed": _("This approval was already allowed."),
    "denied": _("This approval was already denied."),
    "withdrawn": _("This approval was already withdrawn."),
}


@dataclass
class _Waiting:
    approval: Approval
    session: Session
    revisions: tuple[Revision, ...]
    answer: asyncio.Future[Answer | None]


class Approvals:
    def __init__(self, sessions: Sessions, bus: Bus) -> None:
        self._sessions = sessions
        self._bus = bus
        self._waiting: dict[str, _Waiting] = {}
        self._outcomes: FIFOCache[str, str] = FIFOCache(_REMEMBERED_OUTCOMES)
        bus.listen(self._notice, SessionUpdated)

    def waiting(self, key: SessionKey | None) -> list[Approval]:
        """Oldest first."""
        return [e.approval for e in self._waiting.values() if key in (None, e.session.key)]

    async def ask(self, approval: Approval, session: Session, action: Action) -> Answer | None:
        waiting = _Waiting(
            approval, session, action.revisions, asyncio.get_running_loop().create_future()
        )
        self._waiting[approval.id] = waiting
        self._sessions.set_activity(session.key, "waiting")
        self._bus.publish(
            ApprovalRequested(
                workspace=session.workspace,
                session_id=session.id,
                approval_id=approval.id,
                approval=approval,
            )
        )
        return await waiting.answer

    def proposed(self, approval_id: str) -> tuple[SessionKey, tuple[Revision, ...]]:
        waiting = self._unanswered(approval_id)
        return waiting.session.key, waiting.revisions

    def answer(self, approval_id: str, answer: Answer) -> Approval:
        waiting = self._unanswered(approval_id)
        waiting.answer.set_result(answer)
        self.close(waiting.approval, "allowed" if answer.allow else "denied")
        return waiting.approval

    def _unanswered(self, approval_id: str) -> _Waiting:
        waiting = self._waiting.get(approval_id)
        if waiting is None and approval_id not in self._outcomes:
            raise NotFound(
                _("There is no approval {id!r}. `zw approvals` shows them.", id=approval_id)
            )
        if waiting is None or waiting.answer.done():
            outcome = self._outcomes.get(approval_id, "withdrawn")
            raise WrongState(_ALREADY[outcome], outcome=outcome)
        return waiting

    def close(self, approval: Approval, outcome: str) -> None:
        if not (waiting := self._waiting.pop(approval.id, None)):
            return
        self._outcomes[approval.id] = outcome
        self._bus.publish(
            ApprovalResolved(
                workspace=approval.workspace,
                session_id=approval.session_id,
                approval_id=approval.id,
                allow=outcome == "allowed",
            )
        )
        if not self.waiting(waiting.session.key):
            self._sessions.set_activity(waiting.session.key, "running")

    def _notice(self, event: SessionUpdated) -> None:
        for waiting in self._waiting.values():
            is_ours = waiting.session.key == event.session.key and not waiting.answer.done()
            if is_ours and modes_of(event.session) != modes_of(waiting.session):
                waiting.answer.set_result(None)
