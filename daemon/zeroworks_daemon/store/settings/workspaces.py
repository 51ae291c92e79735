"""Workspaces: their folders, their settings files, and which one is current."""

import asyncio
import os
from pathlib import Path
from typing import Any, TypeVar

from zeroworks_protocol.i18n import Language, _, translated

from ...system import durable
from ...system.bus import Bus
from ...system.fingerprints import fingerprint_at
from ...types import jsontext
from ...types.base import Json, OpenRecord, Record, now_ms
from ...types.errors import AlreadyExists, Ambiguous, NotFound
from ...types.events import WorkspaceChanged
from ...types.ids import checked_name, is_folder_name, slugify
from ...types.session import with_changes
from ...types.workspace import Defaults, Workspace, WorkspaceConfig
from ..files.home import INSTRUCTIONS_FILE, Home, subfolders
from .file import BadSettings, SettingsFile

T = TypeVar("T", bound=Record)

_FIRST_WORKSPACE = "default"
_CONFIG = "config.json"


class _Preferences(OpenRecord):
    current_workspace: str | None = None


class Workspaces:
    def __init__(self, home: Home, bus: Bus, shapes: dict[str, type[Record]]) -> None:
        """`shapes` has the type of each fixed settings file, so that all are checked for typos."""
        self._home = home
        self._bus = bus
        self._shapes = {_CONFIG: WorkspaceConfig} | shapes
        self._files: dict[tuple[str, str], SettingsFile[Any]] = {}
        self._preferences = SettingsFile(
            home.state / "preferences.json", _Preferences, inside=home.state
        )
        self._seen: dict[str, int] = {}
        self.announced_names: dict[str, str] = {}  # As `names`, but with no look at the disk.
        self._changing = asyncio.Lock()
        self._refreshing = asyncio.Lock()

    def folder(self, slug: str) -> Path:
        return self._home.workspace_folder(slug)

    def settings(self, slug: str, relative: str, shape: type[T]) -> SettingsFile[T]:
        """A JSON file in a workspace. Call `refresh` after editing it, so that clients hear."""
        if (slug, relative) not in self._files:
            folder = self.folder(slug)
            self._files[slug, relative] = SettingsFile(folder / relative, shape, inside=folder)
        return self._files[slug, relative]

    def resolve(self, reference: str) -> str:
        """The slug of the workspace with this slug or name."""
        # Not a stat: where the filesystem ignores case, it would take `Main` for a slug.
        if reference in self._home.workspace_slugs():
            return reference
        named = [
            slug for slug, name in self.names().items() if name.casefold() == reference.casefold()
        ]
        if len(named) == 1:
            return named[0]
        if named:
            raise Ambiguous(
                _("{name!r} could be any of: {names}.", name=reference, names=", ".join(named)),
                candidates=named,
            )
        checked_name(reference)
        raise NotFound(
            _("There is no workspace {name!r}. `zw workspace list` shows them.", name=reference)
        )

    def list(self) -> list[Workspace]:
        return [self.get(slug) for slug in self._home.workspace_slugs()]

    def names(self) -> dict[str, str]:
        """By slug."""
        return {slug: self._name(slug) for slug in self._home.workspace_slugs()}

    def get(self, slug: str) -> Workspace:
        config = self._usable_config(slug)
        files = (self.settings(slug, name, shape) for name, shape in self._shapes.items())
        return Workspace(
            slug=slug,
            name=self._name(slug),
            path=str(self.folder(slug)),
            created_at=config.created_at,
            defaults=config.defaults,
            pass_env=config.pass_env,
            is_current=slug == self._current(),
            problems=tuple(problem for file in files if (problem := file.problem())),
        )

    def defaults(self, slug: str) -> Defaults:
        """Raises BadSettings: a typo must not put a session in the wrong directory or mode."""
        defaults = self._config(slug).read().defaults
        if directory := defaults.working_directory:
            return defaults.model_copy(update={"working_directory": os.path.expanduser(directory)})
        return defaults

    async def current(self, language: Language) -> str:
        """The workspace to use when none is named. An empty home gets its first one here."""
        if slug := self._current():
            return slug
        try:
            return await self.create(translated(_("Default"), language), _FIRST_WORKSPACE, {})
        except AlreadyExists:
            return _FIRST_WORKSPACE

    async def use(self, slug: str) -> None:
        await self._preferences.edit(lambda content: content.update(currentWorkspace=slug))
        self._bus.publish(WorkspaceChanged(type="workspace.updated", workspace=slug))

    async def create(self, name: str, slug: str | None, defaults: Json) -> str:
        async with self._changing:
            was_current = self._current()
            slug = checked_name(slug) if slug is not None else self._free_slug(name)
            if os.path.lexists(self.folder(slug)):
                raise AlreadyExists(_("There is a workspace {slug!r} already.", slug=slug))
            config = {"name": name, "slug": slug, "createdAt": now_ms()}
            await asyncio.to_thread(
                self._build, slug, config | {"defaults": with_changes({}, defaults)}
            )
            # Pinned, so that a new workspace never becomes current just by sorting first.
            if not self._preferences.problem() and self._chosen() != (was_current or slug):
                await self._preferences.edit(
                    lambda content: content.update(currentWorkspace=was_current or slug)
                )
        await self.refresh(slug)
        return slug

    async def update(self, slug: str, name: str | None, defaults: Json) -> None:
        def change(config: Json) -> None:
            config.update({"name": name} if name else {})
            config["defaults"] = with_changes(config.get("defaults") or {}, defaults)

        await self._config(slug).edit(change)
        await self.refresh(slug)

    async def remove(self, slug: str) -> None:
        """Remove the folder and all that is left in it."""
        hidden = await asyncio.to_thread(durable.rename_away, [self.folder(slug)])
        await self.refresh(slug)
        await asyncio.to_thread(durable.purge, *hidden.values())

    async def refresh(self, only: str | None = None) -> None:
        """Announce each workspace that came, went or changed since the last look, once."""
        async with self._refreshing:
            slugs = {only} if only else {*self._seen, *self._home.workspace_slugs()}
            found = await asyncio.to_thread(
                lambda: {slug: self._fingerprint(slug) for slug in slugs}
            )
            if any(self._seen.get(slug) != now for slug, now in found.items()):
                self.announced_names = self.names()
            for slug, now in found.items():
                before = self._seen.pop(slug, None)
                if now is None:
                    self._files = {key: file for key, file in self._files.items() if key[0] != slug}
                else:
                    self._seen[slug] = now
                if before is None and now is not None:
                    self._bus.publish(WorkspaceChanged(type="workspace.created", workspace=slug))
                elif now is None and before is not None:
                    self._bus.publish(WorkspaceChanged(type="workspace.deleted", workspace=slug))
                elif now != before:
                    self._bus.publish(WorkspaceChanged(type="workspace.updated", workspace=slug))

    def _fingerprint(self, slug: str) -> int | None:
        folder = self.folder(slug)
        if not folder.is_dir():
            return None
        paths = [str(folder / name) for name in (*self._shapes, INSTRUCTIONS_FILE)]
        paths += [f"{each.path}/{_CONFIG}" for each in subfolders(folder / "sources")]
        paths += [f"{each.path}/SKILL.md" for each in subfolders(folder / "skills")]
        return hash(frozenset((path, fingerprint_at(path)) for path in paths))

    def _config(self, slug: str) -> SettingsFile[WorkspaceConfig]:
        return self.settings(slug, _CONFIG, WorkspaceConfig)

    def _usable_config(self, slug: str) -> WorkspaceConfig:
        try:
            return self._config(slug).read()
        except BadSettings:
            return WorkspaceConfig()

    def _name(self, slug: str) -> str:
        return jsontext.valid_text(self._usable_config(slug).name or slug)

    def _chosen(self) -> str | None:
        return None if self._preferences.problem() else self._preferences.read().current_workspace

    def _current(self) -> str | None:
        chosen = self._chosen()
        if chosen and is_folder_name(chosen) and self.folder(chosen).is_dir():
            return chosen
        return next(iter(self._home.workspace_slugs()), None)

    def _free_slug(self, name: str) -> str:
        slug = base = slugify(name, "workspace")
        number = 1
        while os.path.lexists(self.folder(slug)):
            number += 1
            slug = f"{base}-{number}"
        return slug

    def _build(self, slug: str, config: Json) -> None:
        durable.make_folders(self._home.workspaces, inside=self._home.root)
        with durable.staged_folder(self.folder(slug)) as staging:
            (staging / "sessions").mkdir(mode=0o700)
            with durable.new_file(staging / _CONFIG) as file:
                file.write(jsontext.dump_stored(config, indent=True) + b"\n")
