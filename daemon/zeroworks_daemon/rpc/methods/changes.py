from pydantic import Field

from ...changes.changes import SessionChanges, Terms, TurnChanges
from ...changes.comparisons import Comparison
from ...types.fields import AbsolutePath, Identifier
from ..services import Call
from ..table import SessionParams, method


class ChangingTurn(SessionParams):
    turn_id: Identifier | None = Field(None, description="By default, the last that changed files.")


class ShownTurn(ChangingTurn):
    to_undo: bool = Field(False, description="By default, take the one that `turn.undo` would.")


class ChangedPath(ChangingTurn):
    path: AbsolutePath


class Reversing(SessionParams):
    turn_id: Identifier | None = Field(None, description="By default, each call goes one further.")
    keep: list[AbsolutePath] = Field([], description="Files or folders to leave as they are.")
    force: bool = Field(
        False, description="Also replace files that have changed since. What they hold is kept."
    )


class Undoing(Reversing):
    confirm: bool = Field(False, description="Also undo what merely changed while a command ran.")


@method("turn.changes")
async def changes(call: Call, params: ShownTurn) -> TurnChanges:
    """The files that a turn changed, each with its unified diff. The turn may still be running."""
    key = await call.session(params.session_id)
    redact = call.services.redactor(key)
    return await call.services.changes.of_turn(key, params.turn_id, redact, to_undo=params.to_undo)


@method("turn.compare")
async def compare(call: Call, params: ChangedPath) -> Comparison:
    """One of the files in `turn.changes`, whole, as it was before the turn and after it."""
    key = await call.session(params.session_id)
    redact = call.services.redactor(key)
    return await call.services.changes.compare(key, params.turn_id, params.path, redact)


@method("session.changes")
async def all_changes(call: Call, params: SessionParams) -> SessionChanges:
    """All turns' changes together, less what was undone: each file once, with its unified diff."""
    key = await call.session(params.session_id)
    return await call.services.changes.of_session(key, call.services.redactor(key))


@method("turn.undo")
async def undo(call: Call, params: Undoing) -> TurnChanges:
    """Put back all the files that a turn changed, or none. What they hold is kept for `turn.redo`.

    It is refused with `wrong_state` while a turn runs, or if files have changed since: `data.paths`
    then names them, and `data.canForce` says whether `force` would do. It is refused with
    `not_confirmed` if files merely changed while a command ran, and `data.paths` names those.
    A `user` line with `undoesTurn` tells the model.
    """
    return await _reverse(call, params, Terms(False, params.keep, params.force, params.confirm))


@method("turn.redo")
async def redo(call: Call, params: Reversing) -> TurnChanges:
    """Take back an undo, by default the latest that still stands: for all its files, or none.

    It is refused with `wrong_state` as `turn.undo` is. A `user` line with `redoesTurn` tells the
    model.
    """
    return await _reverse(call, params, Terms(True, params.keep, params.force))


async def _reverse(call: Call, params: Reversing, terms: Terms) -> TurnChanges:
    key = await call.session(params.session_id)
    services = call.services
    return await services.changes.reverse(key, params.turn_id, terms, services.redactor(key))
