"""Giving a session a worktree, bringing its changes back, and removing it."""

import asyncio
import contextlib
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from pathlib import Path

from pydantic import Field

from zeroworks_protocol.i18n import _

from ..changes.changes import STOP, Changes, some_of
from ..changes.diffs import described
from ..changes.swaps import ChangedMeanwhile
from ..changes.versions import Change
from ..inbox.forks import Move, Offshoot
from ..permissions.private_paths import PrivatePlaces
from ..store import Store, listing, subfolders, worktree_branch
from ..system.git import Git, GitFailed, work_tree_of
from ..system.tasks import uninterrupted
from ..tools.background import Background
from ..types.base import Json, Record, now_ms
from ..types.errors import (
    InvalidParams,
    NotConfirmed,
    NotFound,
    StorageError,
    WrongState,
    ZeroWorksError,
)
from ..types.ids import SessionKey, new_session_id, short_id
from ..types.message import FileChange
from ..types.session import Session
from .merging import Merge
from .only_copies import only_copies
from .worktree import Worktree


class Listed(Record):
    path: str
    branch: str
    checkout: str = Field(description="The work tree that it was made from.")
    session_ids: list[str] = Field(description="Those that work in it.")


class Merged(Record):
    checkout: str
    files: list[FileChange] = Field(description="What changed in the checkout.")
    conflicts: list[str] = Field(description="With `markConflicts`: the files to settle by hand.")


class Removed(Record):
    path: str
    kept_branch: str | None = Field(description="It stays if it has commits that no other has.")


class Worktrees:
    def __init__(self, store: Store, changes: Changes, background: Background) -> None:
        self._store = store
        self._home = store.home
        self._changes = changes
        self._background = background
        self._lock = asyncio.Lock()

    @uninterrupted
    async def start(
        self,
        directory: str | None,
        make_session: Callable[[Offshoot], Awaitable[Session]],
        *,
        as_it_is: bool,
    ) -> Session:
        """From the directory's last commit or, with `as_it_is`, from its files as they are."""
        if not directory:
            raise InvalidParams(_("A worktree needs a working directory, and there is none."))
        real = _real(directory)
        with _explained():
            source = await asyncio.to_thread(self._source_of, real)
            parent = await asyncio.to_thread(self._holding, str(real))
            async with self._lock:
                session_id, worktree = await self._reserve(parent.checkout if parent else source)
        move = Move(str(source), str(worktree.top))
        try:
            with _explained():
                await asyncio.to_thread(
                    worktree.fill, source, parent if as_it_is else None, as_it_is=as_it_is
                )
                await asyncio.to_thread(os.makedirs, move.of(str(real)), exist_ok=True)
            return await make_session(Offshoot(session_id, move.of(str(real)), move))
        except Exception:
            with contextlib.suppress(GitFailed, OSError):
                await asyncio.to_thread(worktree.remove)
            await asyncio.to_thread(shutil.rmtree, worktree.folder, ignore_errors=True)
            raise

    async def obstacle(self, directory: str) -> str | None:
        """Why `start` would refuse the directory."""

        def look() -> str | None:
            return self._obstacle(real := _real(directory), work_tree_of(real))

        with _explained():
            return await asyncio.to_thread(look)

    async def all(self) -> list[Listed]:
        users = await self._in_use()
        return [
            Listed(
                path=str(each.top),
                branch=each.branch,
                checkout=str(each.checkout),
                session_ids=list(map(str, users.get(each.folder, ()))),
            )
            for each in await asyncio.to_thread(self._on_disk)
        ]

    @uninterrupted
    async def repoint(self, old: str, new: str) -> None:
        """After a project has moved, the worktrees that were made from it go with it."""
        move = Move(os.path.realpath(old), os.path.realpath(new))

        def follow() -> None:
            for each in self._on_disk():
                if not each.checkout.exists() and os.path.isdir(to := move.of(str(each.checkout))):
                    each.follow(Path(to))

        async with self._lock:
            with _explained():
                await asyncio.to_thread(follow)

    @uninterrupted
    async def merge(self, which: SessionKey | str, *, mark_conflicts: bool) -> Merged:
        async with self._lock:
            worktree, _users = await self._idle(which)
            with _explained():
                spare = await asyncio.to_thread(tempfile.mkdtemp, dir=worktree.folder, prefix=".")
                try:
                    merge = await asyncio.to_thread(Merge, worktree, Path(spare))
                    if merge.conflicts and not mark_conflicts:
                        raise _conflict(merge.conflicts)
                    await asyncio.to_thread(merge.keep_replaced)
                    await self._changes.replace(merge.files)
                    await asyncio.to_thread(merge.finish)
                except ChangedMeanwhile as error:
                    raise _conflict([error.path]) from None
                finally:
                    await asyncio.to_thread(shutil.rmtree, spare)
        changes = ((path, Change(each.old, each.new)) for path, each in merge.files.items())
        files = await asyncio.to_thread(lambda: [described(p, p, each)[0] for p, each in changes])
        return Merged(checkout=str(worktree.checkout), files=files, conflicts=merge.conflicts)

    @uninterrupted
    async def remove(self, which: SessionKey | str, *, confirmed: bool) -> Removed:
        """The sessions that worked in it go on in the checkout."""
        async with self._lock:
            worktree, users = await self._idle(which)
            for command in (each for key in users for each in self._background.of(key)):
                if command.state == "running":
                    raise WrongState(
                        _(
                            "A background command still runs there: {command}",
                            command=command.command,
                        )
                    )
            if not confirmed:
                await asyncio.to_thread(_check_nothing_is_lost, worktree)
                await self._idle(which)  # That takes seconds in a large project.
            with _explained():
                is_kept = await asyncio.to_thread(worktree.remove)
            back = Move(str(worktree.top), str(worktree.checkout))

            def moved(session: Session) -> Json:
                directory = back.of(session.working_directory or "")
                return {"workingDirectory": directory} | self._home.branch_field(directory)

            await self._store.sessions.update(users, moved)
            for key in users:
                await self._changes.follow(key, back)
        return Removed(path=str(worktree.top), kept_branch=worktree.branch if is_kept else None)

    @contextlib.asynccontextmanager
    async def tidying(self) -> AsyncIterator[list[str]]:
        """Around a deletion: worktrees that lose their last session go, if nothing is lost.

        The list is then filled with those that stay.
        """
        kept: list[str] = []
        before = await self._in_use()
        yield kept
        for folder in sorted(before.keys() - await self._in_use() if before else ()):
            if not await self._users(folder) and (worktree := _worktree_in(folder)):
                try:
                    await self.remove(str(worktree.top), confirmed=False)
                except ZeroWorksError:
                    kept.append(str(worktree.top))

    def in_checkout(self, directory: str) -> str:
        """For a place in a session's worktree, the same place in the checkout. It blocks."""
        worktree = self._holding(directory)
        return (
            Move(str(worktree.top), str(worktree.checkout)).of(directory) if worktree else directory
        )

    async def _in_use(self) -> dict[Path, list[SessionKey]]:
        """The folders of the worktrees in which sessions work, with those sessions."""
        users: dict[Path, list[SessionKey]] = {}
        if any(subfolders(self._home.worktrees)):
            for key in await self._users(self._home.worktrees):
                session = self._store.sessions.peek(key)
                if folder := session and self._home.worktree_folder(session.working_directory):
                    users.setdefault(folder, []).append(key)
        return users

    async def _users(self, folder: Path) -> list[SessionKey]:
        return await self._store.catalog.keys(listing.works_under(str(folder)))

    async def _idle(self, which: SessionKey | str) -> tuple[Worktree, list[SessionKey]]:
        """The worktree of a session or at a path, and all the sessions in it, if none is running."""
        if isinstance(which, str):
            if not (worktree := self._holding(os.path.realpath(which))):
                raise NotFound(_("{path} is no worktree of a session.", path=which))
        elif not (
            worktree := self._holding((await self._store.sessions.get(which)).working_directory)
        ):
            raise WrongState(_("{id} has no worktree of its own.", id=which.id))
        if not worktree.checkout.is_dir():
            raise WrongState(_("The checkout {path} does not exist.", path=worktree.checkout))
        users = await self._users(worktree.folder)
        if any(each and each.is_busy for each in map(self._store.sessions.peek, users)):
            raise WrongState(_("A turn is running."), STOP)
        return worktree, users

    def _on_disk(self) -> list[Worktree]:
        names = sorted(each.name for each in subfolders(self._home.worktrees))
        return list(filter(None, (_worktree_in(self._home.worktrees / each) for each in names)))

    def _holding(self, directory: str | None) -> Worktree | None:
        folder = self._home.worktree_folder(directory)
        return _worktree_in(folder) if folder else None

    def _source_of(self, directory: Path) -> Path:
        """The top of the directory's work tree, if a worktree can be made from that."""
        top = work_tree_of(directory)
        if (why := self._obstacle(directory, top)) or not top:
            raise InvalidParams(_("No worktree can be made: {why}", why=why))
        return top

    def _obstacle(self, directory: Path, top: Path | None) -> str | None:
        if not directory.is_dir():
            return _("{path} does not exist.", path=directory)
        if not top:
            return _("{path} is not in a git repository.", path=directory)
        if PrivatePlaces(self._home).overlap(top):
            return _("The repository {path} holds your home or that of Zero Works.", path=top)
        if not _answers(git := Git(top), "rev-parse --verify HEAD"):
            return _("The repository {path} has no commit yet.", path=top)
        if top != directory and _answers(git, "check-ignore", f"./{directory.relative_to(top)}"):
            return _("Git ignores {path}.", path=directory)
        return None

    async def _reserve(self, checkout: Path) -> tuple[str, Worktree]:
        """A new session's id, and an empty worktree of the same name."""
        asking = "for-each-ref --format=%(refname) refs/heads"
        branches = await asyncio.to_thread(lambda: Git(checkout).run(asking).split())

        def is_taken(candidate: str) -> bool:
            name = short_id(candidate)
            is_branch = f"refs/heads/{worktree_branch(name)}".encode() in branches
            is_session = bool(self._store.catalog.named(candidate))
            return is_branch or is_session or (self._home.worktrees / name).exists()

        session_id = new_session_id(now_ms(), is_taken)
        folder = self._home.worktrees / short_id(session_id)
        return session_id, await asyncio.to_thread(Worktree.reserved, folder, checkout)


def _real(directory: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(directory)))


def _worktree_in(folder: Path) -> Worktree | None:
    return Worktree(folder) if (folder / ".checkout").is_symlink() else None


def _check_nothing_is_lost(worktree: Worktree) -> None:
    with _explained():
        if paths := only_copies(worktree):
            raise NotConfirmed(
                _(
                    "Nothing was removed. These exist nowhere else: {paths}. "
                    "Pass `confirm: true` to destroy them.",
                    paths=some_of(paths),
                ),
                paths=paths[:1000],
            )


def _answers(git: Git, command: str, *arguments: str) -> bool:
    with contextlib.suppress(GitFailed):
        return bool(git.run(command, *arguments))
    return False


def _conflict(paths: list[str]) -> WrongState:
    cause = _(
        "Nothing was brought back. The checkout has other changes to these: {paths}.",
        paths=some_of(paths),
    )
    return WrongState(cause, paths=paths)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except GitFailed as error:
        raise WrongState(_("Git failed: {error}", error=str(error))) from None
    except OSError as error:
        raise StorageError.of(error) from None
