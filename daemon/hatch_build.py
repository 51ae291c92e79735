"""The build backend: hatchling, with a hook that compiles the translations and builds the page."""

import sys
from pathlib import Path
from typing import Any

import hatchling.build
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.build import *  # noqa: F403
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.append(str(Path(__file__).resolve().parents[1] / "clients/web/scripts"))
import page


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    """Node is large, so it is fetched only where it is needed, and never for an editable install."""
    node = [] if page.is_current() or page.has_node() else [page.NODE_FROM_PYPI]
    return [*hatchling.build.get_requires_for_build_wheel(config_settings), *node]


get_requires_for_build_sdist = get_requires_for_build_wheel


class Generate(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for source in Path(self.root, "daemon").glob("*/locale/*/*/*.po"):
            # A daemon that runs from this checkout may read the catalogue at any moment.
            unfinished = source.with_name(".unfinished.mo")
            with source.open("rb") as text, unfinished.open("wb") as compiled:
                write_mo(compiled, read_po(text))
            unfinished.replace(source.with_suffix(".mo"))
        if version != "editable" and not page.is_current():
            try:
                page.build()
            except page.FAILURES as error:
                # Many people reach only a mirror of PyPI. All but `zw web` works without the page.
                self.app.display_warning(f"The page for `zw web` is left out: {error}")
