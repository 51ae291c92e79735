"""A workspace's labels, and what changing them does to its sessions."""

import re
from collections.abc import Callable, Iterable, Sequence

from zeroworks_protocol.i18n import _

from ..store import Organising, Store, listing, walk
from ..types.base import Json
from ..types.errors import AlreadyExists, InvalidParams, NotFound
from ..types.organising import VALUE_MARK, Label, LabelConfig, label_name
from ..types.session import Session, with_changes

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class Labels:
    def __init__(self, store: Store) -> None:
        self._store = store

    def config(self, slug: str) -> LabelConfig:
        return self._of(slug).label_file.read()

    def get(self, slug: str, name: str) -> Label:
        if label := self.config(slug).by_name().get(name.casefold()):
            return label
        raise NotFound(
            _(
                "The workspace {slug!r} has no label {name!r}. `zw label` shows them.",
                slug=slug,
                name=name[:80],
            )
        )

    def as_stored(self, slug: str, labels: Sequence[str]) -> list[str]:
        """Labels as they were typed, in the form in which a session holds them."""
        known = self.config(slug).by_name() if labels else {}
        stored = []
        for text in labels:
            name, _mark, value = (part.strip() for part in _checked(text).partition(VALUE_MARK))
            if label := known.get(name.casefold()):
                name = label.id
                if value and label.value_type == "number" and not _NUMBER.fullmatch(value):
                    raise InvalidParams(
                        _(
                            "The label {name!r} takes a number, not {value!r}.",
                            name=name,
                            value=value[:80],
                        )
                    )
            stored.append(name + VALUE_MARK + value if value else name)
        return stored

    def spellings(self, slug: str, labels: Sequence[str]) -> set[str]:
        """Each way in which a session may hold these labels, case-folded."""
        if not labels:
            return set()
        config = self._of(slug).labels()
        known, found = config.by_name(), set()
        for text in labels:
            name, mark, value = text.strip().casefold().partition(VALUE_MARK)
            names = config.spellings(known[name].id) if name in known else {name}
            found |= {each + mark + value for each in names}
        return found

    async def create_unknown(self, slug: str, stored: list[str]) -> None:
        def unknown() -> dict[str, str]:
            known = self.config(slug).by_name()
            names = (each.partition(VALUE_MARK)[0] for each in reversed(stored))
            return {name.casefold(): name for name in names if name.casefold() not in known}

        if stored and unknown():
            await self._of(slug).edit_labels(
                lambda nodes: nodes.extend(
                    {"id": n, "name": n} for n in reversed(unknown().values())
                )
            )

    async def create(self, slug: str, name: str, parent: str | None, fields: Json) -> Label:
        name = _checked_name(name)
        parent_id = parent and self.get(slug, parent).id

        def add(nodes: list[Json]) -> None:
            self._check_free(slug, name, but=None)
            _children(nodes, parent_id).append(with_changes({"id": name, "name": name}, fields))

        await self._of(slug).edit_labels(add)
        return self.get(slug, name)

    async def update(self, slug: str, reference: str, fields: Json) -> Label:
        """A new `name` becomes its id too, on every session. A `parent` of null is the top."""
        old = self.get(slug, reference)
        name = fields.pop("name", None)
        if name:
            fields["id"] = fields["name"] = _checked_name(name)
        parent = fields.pop("parent", old.parent)
        parent_id = parent and self.get(slug, parent).id
        if parent_id in self.config(slug).family(old.id):
            raise InvalidParams(_("A label cannot be under itself."))
        new_id, held = fields.get("id", old.id), self.config(slug).spellings(old.id)

        def change(nodes: list[Json]) -> None:
            self._check_free(slug, new_id, but=old.id)
            siblings, at = _place(nodes, old.id)
            siblings[at] = with_changes(siblings[at], fields)
            if parent_id != old.parent:
                node = siblings.pop(at)
                _children(nodes, parent_id).append(node)

        def renamed(label: str) -> str:
            _name, mark, value = label.partition(VALUE_MARK)
            return new_id + mark + value if label_name(label) in held else label

        await self._of(slug).edit_labels(change)
        if name:
            await self._relabel(slug, held, lambda session: map(renamed, session.labels))
        return self.get(slug, new_id)

    async def delete(self, slug: str, reference: str) -> int:
        """Returns how many sessions had it. Labels under it move up."""
        label_id = self.get(slug, reference).id
        gone = self.config(slug).spellings(label_id)
        count = await self._relabel(slug, gone, lambda each: relabelled(each.labels, [], gone))

        def remove(nodes: list[Json]) -> None:
            siblings, at = _place(nodes, label_id)
            siblings[at : at + 1] = siblings[at].get("children", [])

        await self._of(slug).edit_labels(remove)
        return count

    async def _relabel(
        self, slug: str, spellings: set[str], labels: Callable[[Session], Iterable[str]]
    ) -> int:
        is_held = listing.any_of(map(listing.has_label, spellings))
        keys = await self._store.catalog.keys(listing.facet_is("workspace", slug), is_held)
        await self._store.sessions.update(
            keys, lambda session: {"labels": list(dict.fromkeys(labels(session)))}
        )
        return len(keys)

    def _check_free(self, slug: str, name: str, *, but: str | None) -> None:
        if (other := self.config(slug).by_name().get(name.casefold())) and other.id != but:
            raise AlreadyExists(_("There is a label {id!r} already.", id=other.id))

    def _of(self, slug: str) -> Organising:
        return Organising(self._store.workspaces, slug)


def relabelled(labels: Iterable[str], added: list[str], removed: set[str]) -> list[str]:
    kept = [each for each in labels if removed.isdisjoint((each.casefold(), label_name(each)))]
    unique: dict[str, str] = {}
    for label in kept + added:
        unique.setdefault(label.casefold(), label)
    return list(unique.values())


def _checked(label: str) -> str:
    if _CONTROL.search(label) or not label_name(label).strip():
        raise InvalidParams(
            _("{label!r} is not a label: it needs a name, on one line.", label=label[:80])
        )
    return label


def _checked_name(name: str) -> str:
    if VALUE_MARK in name:
        raise InvalidParams(
            _("A label's name cannot hold `{mark}`, which begins its value.", mark=VALUE_MARK)
        )
    return _checked(name).strip()


def _place(nodes: list[Json], label_id: str) -> tuple[list[Json], int]:
    """The list that holds a label in the file, and where in it."""
    for siblings, node in walk(nodes):
        if node["id"] == label_id:
            return siblings, siblings.index(node)
    raise NotFound(_("The label {id!r} no longer exists.", id=label_id))


def _children(nodes: list[Json], parent_id: str | None) -> list[Json]:
    if not parent_id:
        return nodes
    siblings, at = _place(nodes, parent_id)
    children: list[Json] = siblings[at].setdefault("children", [])
    return children
