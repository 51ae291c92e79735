"""The tools that look back: at this workspace's sessions, and at this session's long results."""

import asyncio
import threading
from datetime import date
from functools import partial

from pydantic import Field

from ..attachments.opening import read_whole, stored_file
from ..conversation.lines import is_said
from ..conversation.tokens import abridged, start_of
from ..search.search import Search
from ..store import Log, Store
from ..types import jsontext
from ..types.attachment import Attachment
from ..types.errors import NotFound
from ..types.message import Message
from ..types.tool import Action, Grant, Output, Tool, ToolError, Workplace
from .define import Arguments, define, in_thread
from .files import Page, page_pictures
from .patterns import Pattern, excerpt

_HITS = 20
_TOOL_TOKENS = 120
_MATCH_WIDTH = 240


class SearchSessions(Arguments):
    """Search this workspace's other chats by words or a question; after:2026-01-31, before:."""

    query: str


class ReadSession(Arguments):
    """Read one of them. offset: first message."""

    id: str
    offset: int = Field(0, ge=0)


class ReadResult(Arguments):
    """Read or regex-search a long result or attachment. offset, limit: characters."""

    id: str
    offset: int = Field(0, ge=0)
    limit: int = Field(0, ge=0)
    pattern: str = ""
    page: int = Field(0, ge=0)


def history_tools(store: Store, search: Search) -> list[Tool]:
    sessions = store.sessions

    def search_sessions(place: Workplace, given: SearchSessions) -> Action:
        async def run(_: Grant) -> Output:
            found = await search.find(
                given.query, place.session.workspace, _HITS, close_matches=True
            )
            page, has_more, are_close = Page(place), bool(found.next_cursor), False
            for hit in found.hits:
                session, message_id = jsontext.load(hit["session"]), hit["messageId"]
                if session["id"] == place.session.id:
                    continue
                key = place.session.key._replace(id=session["id"])
                title = session["name"] or session["preview"] or ""
                day = date.fromtimestamp(session["lastUsedAt"] / 1000)
                try:
                    offset = await sessions.read(key, partial(_position, message_id))
                except NotFound:
                    continue
                entry = f"{key.id} ({day}) {title[:80]}\n  offset {offset}: {hit['snippet']}"
                if hit["isClose"] and not are_close:
                    entry, are_close = f"Close matches, best first:\n{entry}", True
                if not page.add(entry):
                    has_more = True
                    break
            remarks = (
                "There is more. Add words." * (has_more and not are_close),
                "Still indexing." * found.partial,
            )
            return Output(page.text(*remarks) or "No matches.")

        return Action(given.query, run)

    def read_session(place: Workplace, given: ReadSession) -> Action:
        async def run(_: Grant) -> Output:
            workspace = place.session.workspace
            key = await sessions.resolve(f"{workspace}/{given.id.removeprefix(f'{workspace}/')}")
            return Output(await sessions.read(key, partial(_conversation, place, given.offset)))

        return Action(given.id, run)

    def read_result(place: Workplace, given: ReadResult) -> Action:
        wanted = Pattern.from_model(given.pattern) if given.pattern else None

        async def run(grant: Grant) -> Output:
            if given.page:
                found = await sessions.read(place.session.key, partial(_attachment, given.id))
                return await asyncio.to_thread(_picture, place, found, given.page)
            text = await sessions.read(place.session.key, partial(_whole_text, place, given.id))
            if given.offset > len(text):
                raise ToolError(f"It has only {len(text):,} characters.")
            if wanted:
                return await in_thread(partial(_matches, place, text, given.offset, wanted))(grant)
            return Output(await asyncio.to_thread(_stretch, place, text, given))

        return Action(given.id, run)

    return [
        define("search_sessions", SearchSessions, search_sessions),
        define("read_session", ReadSession, read_session),
        define("read_result", ReadResult, read_result),
    ]


def _position(message_id: str | None, log: Log) -> int:
    return log.position(message_id) if message_id and message_id in log else 0


def _conversation(place: Workplace, offset: int, log: Log) -> str:
    page = Page(place)
    longest = page.room - 20
    for position in range(offset, len(log)):
        message = Message.salvage(line := log.record(position))[0]
        if is_said(line) and not page.add(f"[{position}] {_entry(message, longest)}"):
            return page.text(f"More follows: offset={position} of {len(log)}")
    return page.text() or f"[It has {len(log)} messages.]"


def _entry(message: Message, tokens: int) -> str:
    if message.type == "tool":
        call = message.tool_target or jsontext.dump_wire(message.tool_input).decode()
        said = f"{message.tool_name} {abridged(call, _TOOL_TOKENS)} -> {message.tool_result or ''}"
        return f"tool: {abridged(said, min(tokens, 3 * _TOOL_TOKENS))}"
    names = "".join(f"[attached: {each.name}] " for each in message.attachments)
    return f"{message.type}: {abridged(names + message.content, tokens)}"


def _whole_text(place: Workplace, name: str, log: Log) -> str:
    if name in log:
        line = log.message(log.position(name))
        if not line.tool_result_path:
            return line.tool_result or line.content
        return _stored_text(place, line.tool_result_path)
    attachment = _attachment(name, log)
    if attachment.type != "text" and not attachment.markdown_path:
        raise ToolError(f"{attachment.name} has no text.")
    # With plain line ends, as the model got its start, so that the offsets agree.
    text = _stored_text(place, attachment.markdown_path or attachment.stored_path or "")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _attachment(name: str, log: Log) -> Attachment:
    lines = (Message.salvage(each)[0] for _, each in log.backwards() if "attachments" in each)
    for attachment in (each for line in lines for each in line.attachments):
        if name in (attachment.stored_path, attachment.name):
            return attachment
    raise ToolError(f"This session has no result or attachment {name!r}.")


def _picture(place: Workplace, attachment: Attachment, page: int) -> Output:
    content = read_whole(stored_file(place.folder, attachment.stored_path or ""))
    return Output(f"Page {page}.", pictures=page_pictures(attachment.name, content, [page]))


def _stored_text(place: Workplace, path: str) -> str:
    return read_whole(stored_file(place.folder, path)).decode("utf-8-sig", "replace")


def _stretch(place: Workplace, text: str, given: ReadResult) -> str:
    wanted = text[given.offset : given.offset + (given.limit or len(text))]
    part = start_of(wanted, Page(place).room)
    end = given.offset + len(part)
    return part if end == len(text) else f"{part}\n[More follows: offset={end} of {len(text)}]"


def _matches(
    place: Workplace, text: str, start: int, wanted: Pattern, stop: threading.Event
) -> Output:
    page = Page(place)
    while start < len(text) and (match := wanted.search(text, start)):
        begin, line = excerpt(text, match.start(), _MATCH_WIDTH)
        if stop.is_set() or not page.add(f"@{begin}: {line}"):
            return Output(page.text(f"More follows: offset={match.start()}"))
        start = max(begin + len(line), match.start() + 1)
    return Output(page.text() or "No matches.")
