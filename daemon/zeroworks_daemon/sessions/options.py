"""Checks of what is chosen for a session, or as a workspace's default."""

from collections.abc import Container

from ..model.base import Json
from ..store.shelf import Shelf
from ..store.workspaces import Workspaces


def check_sources(workspaces: Workspaces, slug: str, fields: Json, enabled: Container[str]) -> None:
    """One that is `enabled` already may be missing, as in a session that came from elsewhere."""
    for source in fields.get("enabledSourceSlugs") or ():
        if source not in enabled:
            Shelf(workspaces, "source").folder(slug, source)
