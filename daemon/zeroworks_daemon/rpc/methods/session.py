from pydantic import Field

from ...inbox.inbox import Repointed
from ...inbox.last_session import last_session
from ...search.query.hits import Hit, MessageHits
from ...search.query.language import as_typed
from ...store import listing
from ...types.base import Json, Params, Record
from ...types.fields import AbsolutePath, Identifier, Name, PageSize
from ...types.limits import QUERY_CHARACTERS
from ...types.session import Session, SessionOptions
from ..services import Call
from ..table import SessionParams, WorkspaceParams, method


class NewSession(SessionOptions, WorkspaceParams):
    fallback_directory: AbsolutePath | None = Field(
        None, description="The working directory if neither the call nor the workspace gives one."
    )
    name: Name | None = None
    is_unlisted: bool = Field(False, description="Lists leave it out until it has a message.")
    worktree: bool = Field(
        False, description="Work in a new git worktree, made from the directory's last commit."
    )


_QUERY = "Words and operators, as in docs/inbox.md."
_PARTIAL = (
    "The index, or on a full disk the catalog, was behind: too few or too many may have matched."
)


class SessionQuery(Params):
    workspace: Identifier | None = Field(None, description="By default, all of them.")
    query: str | None = Field(None, description=_QUERY)
    limit: PageSize = 50
    cursor: str | None = None


class SessionPage(Record):
    sessions: list[Session]
    total: int = Field(description="On all pages together.")
    hidden: int = Field(description="How many archived sessions match too, and are left out.")
    next_cursor: str | None
    partial: bool = Field(description=_PARTIAL)


class SessionSearch(SessionQuery):
    query: str = Field(description=_QUERY)
    limit: PageSize = 20
    close_matches: bool = Field(
        False,
        description="After the exact hits, add up to 100 that only come close: other forms of a "
        "word, typos, missing words. Quotes, negations and filters stay exact.",
    )
    as_you_type: bool = Field(False, description="A word at the very end may be unfinished.")


class HitPage(Record):
    hits: list[Hit]
    next_cursor: str | None
    partial: bool = Field(description=_PARTIAL)


class TextToFind(SessionParams):
    text: str = Field(
        min_length=1, max_length=QUERY_CHARACTERS, description="Not a query: it has no operators."
    )


class SessionUpdate(SessionOptions):
    session_ids: list[Identifier]
    name: Name | None = None
    is_flagged: bool | None = None
    is_archived: bool | None = None
    has_unread: bool | None = None
    session_status: Identifier | None = Field(None, description="A status's id or name.")
    add_labels: list[Identifier] | None = Field(
        None, description="`bug`, or `priority::3` with a value. Unknown labels are created."
    )
    remove_labels: list[Identifier] | None = Field(
        None, description="Removed before any are added. Without a value, every value goes."
    )


class Repointing(Params):
    old: AbsolutePath = Field(alias="from")
    new: AbsolutePath = Field(alias="to")
    workspace: Identifier | None = Field(None, description="By default, all of them.")
    dry_run: bool = False


class SessionDeletion(Params):
    session_ids: list[Identifier]
    confirm: bool = Field(False, description="Must be true.")
    if_unused: bool = Field(
        False, description="Spare any that has a message, draft, name, flag or label."
    )


class InDirectory(WorkspaceParams):
    directory: AbsolutePath


class Updated(Record):
    updated: int


class Deleted(Record):
    deleted: int
    kept_worktrees: list[str] = Field(
        description="Their worktrees that stay, for files or commits that exist nowhere else."
    )


@method("session.create")
async def create(call: Call, params: NewSession) -> Session:
    """Start a session. What is not given comes from the workspace's defaults."""
    fields = params.given()
    workspace = await call.workspace(fields.pop("workspace", None))
    inbox, wants_worktree = call.services.inbox, fields.pop("worktree", False)
    fields = call.services.engines.for_new_session(workspace, fields)
    if wants_worktree:
        session = await call.services.worktrees.start(
            inbox.directory_for(workspace, fields),
            lambda new: inbox.create(
                workspace, fields | {"workingDirectory": new.directory}, new.session_id
            ),
            as_it_is=False,
        )
    else:
        session = await inbox.create(workspace, fields)
    return await call.services.engines.settle(session, fields)


@method("session.last")
async def last(call: Call, params: InDirectory) -> Session:
    """The latest session that works in this very directory, has a message and is not archived."""
    workspace = await call.workspace(params.workspace)
    return await last_session(call.services.store, workspace, params.directory)


@method("session.get")
async def get(call: Call, params: SessionParams) -> Session:
    """One session."""
    return await call.loaded_session(params.session_id)


@method("session.list", result=SessionPage)
async def list_(call: Call, params: SessionQuery) -> Json:
    """Sessions, last used first. Archived ones are listed only if the query asks for them."""
    workspace = await call.workspace(params.workspace) if params.workspace else None
    page, partial = await call.services.search.list(
        params.query or "", workspace, params.limit, params.cursor
    )
    return {
        "sessions": [*map(listing.for_the_wire, page.sessions)],
        "total": page.total,
        "hidden": page.hidden,
        "nextCursor": page.next_cursor,
        "partial": partial,
    }


@method("session.search", result=HitPage)
async def search(call: Call, params: SessionSearch) -> Json:
    """One hit for each session that matches, best first. Archived sessions are included."""
    workspace = await call.workspace(params.workspace) if params.workspace else None
    query = as_typed(params.query) if params.as_you_type else params.query
    found = await call.services.search.find(
        query, workspace, params.limit, params.cursor, close_matches=params.close_matches
    )
    hits = [each | {"session": listing.for_the_wire(each["session"])} for each in found.hits]
    return {"hits": hits, "nextCursor": found.next_cursor, "partial": found.partial}


@method("session.find")
async def find(call: Call, params: TextToFind) -> MessageHits:
    """The messages of one session that hold a text, in any case or width, and inside words too."""
    return await call.services.search.find_within(
        await call.session(params.session_id), params.text
    )


@method("session.update")
async def update(call: Call, params: SessionUpdate) -> Updated:
    """Change all of these sessions or none. Null clears a field. `lastUsedAt` is left alone."""
    fields = params.given()
    keys = await call.sessions(fields.pop("sessionIds"))
    add, remove = (fields.pop(name, None) or () for name in ("addLabels", "removeLabels"))
    engines = call.services.engines
    fields = await engines.for_update(keys, fields)
    implied = engines.to_builtin if "engine" in fields and not fields["engine"] else None
    updated = await call.services.inbox.update(set(keys), fields, add, remove, implied)
    if fields.get("isArchived"):
        call.services.background.end_with(set(keys))
    return Updated(updated=updated)


@method("session.repoint")
async def repoint(call: Call, params: Repointing) -> Repointed:
    """After a project has moved: every working directory in `from` moves to its place in `to`."""
    workspace = await call.workspace(params.workspace) if params.workspace else None
    moved = await call.services.inbox.repoint(
        params.old, params.new, workspace, dry_run=params.dry_run
    )
    if not params.dry_run:
        await call.services.worktrees.repoint(params.old, params.new)
    return moved


@method("session.delete")
async def delete(call: Call, params: SessionDeletion) -> Deleted:
    """Delete sessions with their attachments. This cannot be undone.

    It also erases unsaved writes that wait for a folder that has left the home.
    """
    keys = await call.sessions(params.session_ids, absent_too=True)
    async with call.services.worktrees.tidying() as kept:
        deleted = await call.services.inbox.delete(
            set(keys), confirmed=params.confirm, if_unused=params.if_unused
        )
    return Deleted(deleted=deleted, kept_worktrees=kept)
