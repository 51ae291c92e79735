from pydantic import Field

from zeroworks_protocol.i18n import _

from ...types.base import Params, Record
from ...types.errors import InvalidParams
from ...types.fields import AbsolutePath, Identifier, TypedPath
from ...types.ids import SessionKey
from ...types.prose import Prose
from ...worktrees.worktrees import Listed, Merged, Removed
from ..services import Call
from ..table import NoParams, method


class Which(Params):
    session_id: Identifier | None = Field(None, description="A session that works in it.")
    path: AbsolutePath | None = Field(None, description="Its folder, in place of `sessionId`.")


class Merging(Which):
    mark_conflicts: bool = Field(
        False,
        description="Go on at a conflict: lines get conflict markers, and any other file in "
        "conflict stays as it is in the checkout.",
    )


class Removing(Which):
    confirm: bool = Field(False, description="Also destroy files that exist nowhere else.")


class WorktreeList(Record):
    worktrees: list[Listed]


class Origin(Params):
    directory: TypedPath


class Suitability(Record):
    problem: Prose | None = Field(description="Why no worktree can be made from it.")


@method("worktree.check")
async def check(call: Call, params: Origin) -> Suitability:
    """Whether a worktree can be made from a directory. It changes nothing."""
    return Suitability(problem=await call.services.worktrees.obstacle(params.directory))


@method("worktree.list")
async def list_(call: Call, params: NoParams) -> WorktreeList:
    """The worktrees that were made for sessions, also those that have outlived them."""
    return WorktreeList(worktrees=await call.services.worktrees.all())


@method("worktree.merge")
async def merge(call: Call, params: Merging) -> Merged:
    """Bring the changes in a session's worktree to the checkout that it was made from, uncommitted.

    At a conflict nothing is changed: it is refused with `wrong_state`, and `data.paths` names the
    files.
    """
    which = await _which(call, params)
    return await call.services.worktrees.merge(which, mark_conflicts=params.mark_conflicts)


@method("worktree.remove")
async def remove(call: Call, params: Removing) -> Removed:
    """Remove a session's worktree. The session goes on in the checkout.

    It is refused with `not_confirmed` if files exist nowhere else, and `data.paths` names up to
    1,000 of them.
    """
    which = await _which(call, params)
    return await call.services.worktrees.remove(which, confirmed=params.confirm)


async def _which(call: Call, params: Which) -> SessionKey | str:
    if params.path and not params.session_id:
        return params.path
    if params.session_id and not params.path:
        return await call.session(params.session_id)
    raise InvalidParams(_("Give either `sessionId` or `path`."))
