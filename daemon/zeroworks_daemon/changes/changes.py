"""The files that turns changed: showing, undoing and redoing."""

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from zeroworks_protocol.i18n import _

from ..inbox.forks import Move
from ..permissions.environment import configured_keys
from ..store import Store
from ..system.tasks import uninterrupted
from ..types import limits
from ..types.base import Record, now_ms
from ..types.errors import InvalidParams, NotConfirmed, StorageError, WrongState, ZeroWorksError
from ..types.ids import SessionKey, new_id
from ..types.message import FileChange, Message
from ..types.prose import as_one_sentence, sentences
from ..types.remedy import Remedy
from ..types.tool import Workplace
from .comparisons import Comparison, compared
from .diffs import described, revision_of
from .overlaps import Operation, Overlaps
from .recorder import LastLook, Recorder
from .reversal import Obstacle, Reversal
from .swaps import ChangedMeanwhile, Plan, Replacement, Swap
from .turn_lookup import ChangingTurn, Purpose, all_standing, find_turn, turns_with_records
from .versions import Change, ChangeSet, folders_above

_NAMED_TO_THE_MODEL = 50
_NAMED_IN_AN_ERROR = 10
STOP = Remedy(action="stop", advice=_("Wait for it, or stop it with `zw stop`."))


class ChangedFile(FileChange):
    diff: str | None = Field(description="Null if this copy of the session has no record of it.")


class TurnChanges(Record):
    turn_id: str | None = Field(description="Null if no turn has changed a file.")
    files: list[ChangedFile] = Field(description="Their paths are absolute.")
    is_undone: bool = False


class SessionChanges(Record):
    files: list[ChangedFile] = Field(description="Their paths are absolute.")


class Terms(NamedTuple):
    """The user's options for an undo or a redo."""

    is_redo: bool
    keep: Sequence[str] = ()
    force: bool = False
    is_confirmed: bool = False

    def nothing_done(self, cause: str) -> str:
        if self.is_redo:
            return _("Nothing was redone: {cause}", cause=cause)
        return _("Nothing was undone: {cause}", cause=cause)


class Changes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._reversing = asyncio.Lock()
        self._overlaps = Overlaps()
        self._last_look = LastLook()

    def recorder(self) -> Recorder:
        return Recorder(self._store, self._reversing, self._overlaps, self._last_look)

    async def recover(self) -> None:
        """At start-up: settle the changes to projects' files that the last daemon died in."""
        for swap in await asyncio.to_thread(Swap.unsettled, self._store.home):
            await asyncio.to_thread(swap.commit if await self._was_done(swap) else swap.roll_back)

    async def of_turn(
        self, key: SessionKey, turn_id: str | None, redact: Callable[[str], str], *, to_undo: bool
    ) -> TurnChanges:
        """By default, the last turn that changed files; with `to_undo`, the last not undone."""
        turn = await self._find(key, turn_id, "undo" if to_undo else "show")
        if turn is None:
            return TurnChanges(turn_id=turn_id, files=[])
        place = await self._place(key, turn.id)
        files = await asyncio.to_thread(_report, turn.recorded.files, place, redact) or [
            ChangedFile.model_validate(each.model_dump() | {"diff": None}) for each in turn.listed
        ]
        return TurnChanges(turn_id=turn.id, files=files, is_undone=turn.is_undone)

    async def compare(
        self, key: SessionKey, turn_id: str | None, path: str, redact: Callable[[str], str]
    ) -> Comparison:
        turn = await self._find(key, turn_id, "show")
        change = turn.recorded.files.get(path) if turn else None
        if not change or not change.has_content:
            return Comparison(path=path)
        return await asyncio.to_thread(
            lambda: compared([revision_of(path, change)], redact).files[0]
        )

    async def of_session(self, key: SessionKey, redact: Callable[[str], str]) -> SessionChanges:
        folder, keys = self._store.sessions.folder(key), list(configured_keys(self._store))
        standing = await self._store.sessions.read(key, lambda log: all_standing(log, folder, keys))
        files = await asyncio.to_thread(_report, standing, await self._place(key, ""), redact)
        return SessionChanges(files=files)

    async def follow(self, key: SessionKey, move: Move) -> None:
        """The session's earlier turns are about the files in their new place from now on."""
        turns = await asyncio.to_thread(turns_with_records, self._store.sessions.folder(key))
        for turn_id in turns:
            await self._store.folders.add_file(key, *move.note(f"changes/{turn_id}"))

    async def replace(self, files: dict[str, Replacement]) -> None:
        """Change all these files or none, outside any turn. Raises ChangedMeanwhile."""

        def carry_out() -> None:
            with swap.begun():
                swap.replace(files, {})
            swap.commit()

        swap = Swap(self._store.home, Plan())
        writes = {path: Change(each.old, each.new) for path, each in files.items()}
        async with self._reversing:
            with self._overlaps.during(Operation(changes=writes)):
                await asyncio.to_thread(carry_out)

    @uninterrupted
    async def reverse(
        self, key: SessionKey, turn_id: str | None, terms: Terms, redact: Callable[[str], str]
    ) -> TurnChanges:
        """Undo a turn, or redo it. The result lists the files that this covered."""
        async with self._reversing:
            if (await self._store.sessions.get(key)).is_busy:
                raise WrongState(_("A turn is running."), STOP)
            turn = await self._find(key, turn_id, "redo" if terms.is_redo else "undo")
            if turn is None:
                raise WrongState(
                    _("There are no changes to redo.")
                    if terms.is_redo
                    else _("There are no changes to undo.")
                )
            place = await self._place(key, turn.id)
            changes = await asyncio.to_thread(_to_reverse, turn, place, terms)
            reversal = await asyncio.to_thread(Reversal, changes, force=terms.force)
            _check(reversal, turn, changes, terms)
            await self._carry_out(reversal, turn, place, _line(turn, changes, terms), terms)
        shown = {p: each.reversed() if terms.is_redo else each for p, each in changes.files.items()}
        files = await asyncio.to_thread(_report, shown, place, redact)
        return TurnChanges(turn_id=turn.id, files=files, is_undone=not terms.is_redo)

    async def _carry_out(
        self, reversal: Reversal, turn: ChangingTurn, place: Workplace, line: Message, terms: Terms
    ) -> None:
        """Storing the line is what commits it, so the files and the model's belief always agree."""
        key = place.session.key
        swap = Swap(self._store.home, Plan(session=list(key), message_id=line.id))
        writes = {path: Change(each.old, each.new) for path, each in reversal.files.items()}
        with self._overlaps.during(Operation(changes=writes)):
            try:
                await asyncio.to_thread(
                    lambda: reversal.carry_out(
                        swap, turn.records, line.id, place.root, is_redo=terms.is_redo
                    )
                )
            except ChangedMeanwhile as error:
                raise _refusal({error.path: "replaced"}, terms) from None
            except OSError as error:
                nothing = _("Nothing was redone.") if terms.is_redo else _("Nothing was undone.")
                raise StorageError(sentences(nothing, str(StorageError.of(error)))) from None
            try:
                await self._store.sessions.put(key, [line.stored()], {"turnState": None})
            except Exception:
                await asyncio.to_thread(swap.roll_back)
                raise
            await asyncio.to_thread(swap.commit)

    async def _was_done(self, swap: Swap) -> bool:
        session, message_id = swap.plan.session, swap.plan.message_id
        if swap.is_committed or not (session and message_id):
            return swap.is_committed
        try:
            return await self._store.sessions.read(
                SessionKey(*session), lambda log: message_id in log
            )
        except (ZeroWorksError, OSError):
            return False

    async def _place(self, key: SessionKey, turn_id: str) -> Workplace:
        sessions = self._store.sessions
        return Workplace(await sessions.get(key), turn_id, sessions.folder(key), window=0)

    async def _find(
        self, key: SessionKey, wanted: str | None, purpose: Purpose
    ) -> ChangingTurn | None:
        folder, keys = self._store.sessions.folder(key), list(configured_keys(self._store))
        return await self._store.sessions.read(
            key, lambda log: find_turn(log, folder, keys, wanted, purpose)
        )


def _to_reverse(turn: ChangingTurn, place: Workplace, terms: Terms) -> ChangeSet:
    if turn.is_undone != terms.is_redo:
        raise WrongState(
            _("That turn is not undone.")
            if terms.is_redo
            else _("That turn has been undone already.")
        )
    if not turn.recorded.files:
        raise WrongState(
            _(
                "This copy of the session has no record of what the files held. "
                "The turn can be undone or redone in the session that made it."
            )
        )
    # An imported record is not trusted: it could write anything to any file.
    if turn.id in (place.session.model_dump().get("importedTurns") or ()):
        raise WrongState(_("That turn was imported, so it cannot be undone or redone here."))
    files, folders = turn.reversible()
    own, above = place.folder.resolve(), {path: Path(path).parents for path in files}
    if any(own.parent in each and own not in each for each in above.values()):
        raise WrongState(
            _("That turn changed another session's files. It can be undone or redone there.")
        )
    known = turn.recorded.files.keys() | folders_above(turn.recorded.files)
    keep = set()
    for path in terms.keep:
        # The file itself may be a link.
        inside = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        if not (meant := known & {path} or known & {inside}):
            raise InvalidParams(
                _("The turn did not change {path}, so it cannot be kept.", path=path)
            )
        keep |= meant
    rest = {p: e for p, e in files.items() if keep.isdisjoint([p, *map(str, above[p])])}
    if files and not rest:
        raise WrongState(terms.nothing_done(_("every file was to be kept.")))
    return ChangeSet(rest, folders)


def _check(reversal: Reversal, turn: ChangingTurn, changes: ChangeSet, terms: Terms) -> None:
    if reversal.obstacles:
        raise _refusal(reversal.obstacles, terms)
    doubtful = [path for path in reversal.files if changes.files[path].by == "command"]
    if doubtful and not (terms.is_redo or terms.is_confirmed):
        raise NotConfirmed(
            _(
                "Nothing was undone yet. These changed while a command ran, perhaps not by its "
                "doing: {paths}. Pass `confirm: true` to undo them too, or name them in `keep`.",
                paths=some_of(doubtful),
            ),
            paths=doubtful,
            turnId=turn.id,
        )


def _refusal(obstacles: dict[str, Obstacle], terms: Terms) -> WrongState:
    named = [_described(*each) for each in list(obstacles.items())[:_NAMED_IN_AN_ERROR]]
    if others := len(obstacles) - len(named):
        named.append(_("and {others} more", others=others))
    can_force = all(why in ("changed_since", "mixed") for why in obstacles.values())
    cause = terms.nothing_done(as_one_sentence(named))
    return WrongState(cause, paths=list(obstacles), canForce=can_force)


def _described(path: str, obstacle: Obstacle) -> str:
    return {
        "changed_since": _("{path} has changed since", path=path),
        "mixed": _("{path} was also changed by something else during the turn", path=path),
        "no_copy": _("{path} has no copy to go back to", path=path),
        "cut_off": _("{path} has a link or a file in place of its folder", path=path),
        "replaced": _("{path} has something else in its place", path=path),
    }[obstacle]


def some_of(paths: list[str], most: int = _NAMED_IN_AN_ERROR) -> str:
    named, others = ", ".join(paths[:most]), len(paths) - most
    return _("{paths}, and {others} more", paths=named, others=others) if others > 0 else named


def _report(
    changes: dict[str, Change], place: Workplace, redact: Callable[[str], str]
) -> list[ChangedFile]:
    files, room, root = [], limits.PAGE_BYTES, os.path.join(place.root, "")
    for path, change in changes.items():
        name = path.removeprefix(root)
        figures, diff = described(path, name, change)
        if len(diff) > room:
            diff = f"File {name} differs, and there is no room left for its diff\n"
        room -= len(diff)
        files.append(ChangedFile.model_validate(figures.model_dump() | {"diff": redact(diff)}))
    return files


def _line(turn: ChangingTurn, changes: ChangeSet, terms: Terms) -> Message:
    """A user message, since the user asked for this and the model must learn of it."""
    paths = some_of(list(changes.files), _NAMED_TO_THE_MODEL) or _("none")
    if terms.is_redo:
        text = _(
            "[I took back the undo. Your changes to these files stand again: {paths}.]", paths=paths
        )
    else:
        text = _("[I undid your changes to these files: {paths}.]", paths=paths)
    line = Message(id=new_id("msg"), type="user", content=text, timestamp=now_ms())
    return line.model_copy(update={"redoes_turn" if terms.is_redo else "undoes_turn": turn.id})
