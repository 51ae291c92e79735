"""From a query's operators to a condition on the catalog."""

import os
from collections import defaultdict

from zeroworks_protocol.i18n import _

from ...store import Organising, Store, Where, all_of, any_of, facet_is, listing
from ...types.errors import InvalidParams
from ...types.organising import VALUE_MARK, StatusConfig
from .dates import start_of
from .language import Filter

# A session has only one of each, so naming two means either.
_SINGLE_VALUED = ("status", "workspace", "dir", "model", "agent")


class Filters:
    def __init__(self, store: Store, workspace: str | None) -> None:
        self._store = store
        self._workspace = workspace

    async def where(self, filters: list[Filter]) -> Where:
        conditions = [facet_is("workspace", self._workspace)] if self._workspace else []
        alternatives = defaultdict[str, list[Where]](list)
        for each in filters:
            condition = any_of([await self._condition(each, value) for value in each.values])
            if each.is_negated:
                conditions.append(condition.negated())
            elif each.operator in _SINGLE_VALUED:
                alternatives[each.operator].append(condition)
            else:
                conditions.append(condition)
        return all_of([listing.LISTED, *conditions, *map(any_of, alternatives.values())])

    async def _condition(self, filter: Filter, value: str) -> Where:
        is_none = value.casefold() == "none" and not filter.is_quoted
        match filter.operator:
            case "is" if value == "any":
                return Where()
            case "is" if value in ("running", "waiting"):
                return facet_is("activity", value)
            case "is":
                return facet_is(value, True)
            case "status":
                return facet_is("status", "") if is_none else await self._status(value)
            case "label":
                return listing.has_no_label() if is_none else self._label(value)
            case "workspace":
                return any_of(
                    facet_is("workspace", slug)
                    for slug, name in self._store.workspaces.names().items()
                    if value.casefold() in (slug.casefold(), name.casefold())
                )
            case "dir" if value == "~" or value.startswith(("/", "~/")):
                return listing.works_under(os.path.normpath(os.path.expanduser(value)))
            case "dir":
                return listing.directory_contains(value)
            case "agent":
                return listing.made_by("" if value.casefold() == "none" else value)
            case "model":
                return listing.model_contains(value)
            case "after":
                return listing.used_since(start_of("after", value))
        return listing.used_since(start_of("before", value)).negated()

    async def _status(self, name: str) -> Where:
        configs = [each.statuses() for each in self._in_scope().values()]
        configs = configs or [StatusConfig()]
        spellings = {
            spelling
            for config in configs
            if (status := config.typed(name))
            for spelling in config.spellings(status.id)
        }
        # A session that was edited or brought in from outside can have a status of its own.
        if not spellings and name.casefold() not in await self._store.catalog.read(
            listing.statuses_in_use
        ):
            known = dict.fromkeys(each.id for config in configs for each in config.in_order())
            raise InvalidParams(
                _(
                    "There is no status {name!r}. Choose from {known}; "
                    "or put the words in quotes to find them as text.",
                    name=name[:80],
                    known=", ".join([*known, "none"]),
                )
            )
        return any_of(facet_is("status", each) for each in spellings or [name.casefold()])

    def _label(self, text: str) -> Where:
        """A label finds those under it too, and each workspace nests them in its own way."""
        name, mark, value = text.partition(VALUE_MARK)
        conditions = [listing.has_label(text)]
        for slug, organising in self._in_scope().items():
            config = organising.labels()
            if label := config.by_name().get(name.casefold()):
                ids = [label.id] if mark else config.family(label.id)
                conditions += [
                    all_of([facet_is("workspace", slug), listing.has_label(each + mark + value)])
                    for each in config.spellings(*ids) - {name.casefold()}
                ]
        return any_of(conditions)

    def _in_scope(self) -> dict[str, Organising]:
        slugs = [self._workspace] if self._workspace else self._store.home.workspace_slugs()
        return {slug: Organising(self._store.workspaces, slug) for slug in slugs}
