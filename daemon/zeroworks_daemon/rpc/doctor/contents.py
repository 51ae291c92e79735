"""Checks of what the home holds: sessions, settings, models and sources."""

import asyncio
import json
import shlex
import time

from zeroworks_protocol.i18n import _, ngettext

from ...store import WAIT_MS, Absence, Postponed
from ...types import jsontext
from ...types.connection import StoredConnection
from ...types.errors import Unavailable
from ...types.limits import PAGE_ITEMS
from ...types.problem import Problem
from ...types.source import Source
from ..services import Services
from .finding import Finding, ok, problem, warning

_MOST_NAMED = 5
_SOURCES_AT_ONCE = 4


async def sessions(services: Services) -> list[Finding]:
    await services.store.sweep()
    page, _is_partial = await services.search.list("is:damaged is:any", None, PAGE_ITEMS)
    findings = []
    damaged = {
        f"{each['workspace']}/{each['id']}": each for each in map(jsontext.load, page.sessions)
    }
    for name, session in [*damaged.items()][:_MOST_NAMED]:
        text = _(
            "{name} is damaged. {problem}",
            name=name,
            problem=str(Problem.model_validate(session["damage"][0])),
        )
        fix = _(
            "Run `zw repair {name}`, which keeps the unreadable bytes beside it.",
            name=shlex.quote(name),
        )
        findings.append(problem("sessions", text, fix, [name]))
    if (others := page.total - len(findings)) > 0:
        text = ngettext(
            "There is damage in {count} more session.",
            "There is damage in {count:,} more sessions.",
            others,
        )
        findings.append(
            problem("sessions", text, _("`zw repair` lists it."), [*damaged][_MOST_NAMED:])
        )
    for name, error in list(services.store.unsaved.items())[:_MOST_NAMED]:
        report = warning if isinstance(error, Postponed) else problem
        fix = _("Remove that cause, then run `zw daemon flush`. The journal holds the changes.")
        findings.append(
            report(
                "sessions",
                _("{name} cannot be saved yet. {error}", name=name, error=str(error)),
                fix,
            )
        )
    findings += map(_waiting_writes, await services.store.absences.with_unsaved_writes())
    total = await services.store.catalog.count()
    text = ngettext("{count} session, none damaged.", "{count:,} sessions, none damaged.", total)
    return findings or [ok("sessions", text)]


def _waiting_writes(absence: Absence) -> Finding:
    until = time.strftime("%Y-%m-%d", time.localtime((absence.since + WAIT_MS) / 1000))
    params = json.dumps({"sessionIds": [str(absence.key)], "confirm": True}, ensure_ascii=False)
    return warning(
        "sessions",
        _(
            "The folder of {session} is gone, and unsaved writes wait for it until {until}.",
            session=absence.key,
            until=until,
        ),
        _(
            "Put the folder back, or erase them with `zw rpc session.delete {params}`.",
            params=shlex.quote(params),
        ),
    )


async def settings(services: Services) -> list[Finding]:
    workspaces = services.store.workspaces.list()
    text = ngettext(
        "Those of {count} workspace can be read.",
        "Those of {count:,} workspaces can be read.",
        len(workspaces),
    )
    return [
        problem("settings", str(each), _("Correct that file, or remove it."))
        for workspace in workspaces
        for each in workspace.problems
    ] or [ok("settings", text)]


async def models(services: Services, *, offline: bool) -> list[Finding]:
    async def examine(connection: StoredConnection) -> Finding:
        name, slug = f"{connection.slug} ({connection.model})", shlex.quote(connection.slug)
        if offline:
            return ok("models", _("{name} is set up; it was not called.", name=name))
        try:
            await services.models.test(connection)
        except Unavailable as error:
            fix = _(
                "Start its server, or correct it with `zw model update {slug}`; then run `zw "
                "model test {slug}`.",
                slug=slug,
            )
            return problem("models", _("{name} failed. {cause}", name=name, cause=str(error)), fix)
        return ok("models", _("{name} answers.", name=name))

    connections = services.store.connections
    if unreadable := connections.file.problem():
        return [problem("models", str(unreadable), _("Correct that file, or remove it."))]
    return await asyncio.gather(*map(examine, connections.all())) or [
        warning(
            "models", _("No model is set up, so the agent cannot answer."), _("Run `zw model add`.")
        )
    ]


async def sources(services: Services, *, offline: bool) -> list[Finding]:
    turns = asyncio.Semaphore(_SOURCES_AT_ONCE)

    async def examine(workspace: str, source: Source) -> Finding:
        name = f"{workspace}/{source.slug}"
        named = shlex.join(["-w", workspace, source.slug])
        removal = f"`zw source remove {named}`"
        if source.state == "disabled":
            return ok("sources", _("{name} is switched off.", name=name))
        if source.state == "unsupported":
            fix = _("Sessions work without it. {command} deletes it.", command=removal)
            return warning(
                "sources",
                _("{name} cannot be used. {problem}", name=name, problem=source.problem),
                fix,
            )
        cause, text = source.problem, _("{name} is set up; it was not started.", name=name)
        if not offline:
            async with turns:
                test = await services.sources.test(workspace, source.slug)
            cause, text = (
                test.problem,
                ngettext(
                    "{name} offers {count} tool.",
                    "{name} offers {count:,} tools.",
                    len(test.tools),
                    name=name,
                ),
            )
        if cause is None:
            return ok("sources", text)
        config = services.store.workspaces.folder(workspace) / "sources" / source.slug
        fix = _(
            "Correct {folder}/config.json and run `zw source test {source}`, or run {command}.",
            folder=config,
            source=named,
            command=removal,
        )
        return problem("sources", _("{name} failed. {cause}", name=name, cause=cause), fix)

    found = [
        (workspace, source)
        for workspace in services.store.home.workspace_slugs()
        for source in await services.sources.list(workspace)
    ]
    findings = await asyncio.gather(*(examine(*each) for each in found))
    return findings or [ok("sources", _("None is set up."))]


async def sandbox(services: Services) -> list[Finding]:
    if reason := await services.sandbox.problem():
        return [warning("sandbox", _("In `safe` mode, the agent cannot run commands."), reason)]
    return [ok("sandbox", _("Its probe passed."))]
