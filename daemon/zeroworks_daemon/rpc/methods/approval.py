import asyncio

from pydantic import Field

from ...changes.comparisons import Comparisons, compared
from ...permissions import gate
from ...types.approval import Approval
from ...types.base import Params, Record
from ...types.fields import Identifier
from ...types.prose import Prose
from ..services import Call
from ..table import method


class ApprovalQuery(Params):
    session_id: Identifier | None = Field(None, description="By default, those of every session.")


class Approvals(Record):
    approvals: list[Approval]


class OneApproval(Params):
    approval_id: Identifier


class Answer(OneApproval):
    allow: bool
    remember: bool = Field(False, description="With a yes: also allow what `remembers` says.")
    reason: str | None = Field(
        None,
        max_length=100_000,
        description="With a no: why, or what to do instead, for the model.",
    )


class Answered(Record):
    remembered: Prose | None = Field(description="What this session may now do without asking.")


@method("approval.list")
async def list_(call: Call, params: ApprovalQuery) -> Approvals:
    """The tool calls that wait for a yes or no, oldest first."""
    key = await call.session(params.session_id) if params.session_id else None
    return Approvals(approvals=call.services.approvals.waiting(key))


@method("approval.compare")
async def compare(call: Call, params: OneApproval) -> Comparisons:
    """The files that a waiting call would change, as they are and as they would be.

    An outside agent may give only the lines that it replaces.
    """
    key, revisions = call.services.approvals.proposed(params.approval_id)
    return await asyncio.to_thread(compared, revisions, call.services.redactor(key))


@method("approval.answer")
async def answer(call: Call, params: Answer) -> Answered:
    """Allow or deny a tool call. The first answer wins.

    A later one gets `wrong_state`, with `data.outcome`: `allowed`, `denied` or `withdrawn`.
    """
    remember = params.allow and params.remember
    answer = gate.Answer(params.allow, remember, (params.reason or "").strip())
    approval = call.services.approvals.answer(params.approval_id, answer)
    return Answered(remembered=approval.remembers if remember else None)
