"""An outside agent that can answer a session's turns."""

from typing import Annotated, Literal

from pydantic import Field

from .base import OpenRecord, Record
from .connection import ModelInfo
from .prose import Prose

# A permission mode, or the agent mode `plan`.
KeptMode = Literal["safe", "ask", "accept-edits", "allow-all", "plan"]
Seconds = Annotated[float, Field(gt=0, le=1_000_000)]


class StoredEngine(OpenRecord):
    """An engine with its variables, which may be keys. It never leaves the daemon."""

    slug: str
    command: str
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    asks: bool = False
    timeout_seconds: Seconds = 300
    idle_seconds: Seconds = 300


class Engine(Record):
    """An engine as clients see it."""

    slug: str
    name: str
    agent: str = Field(description="Sessions with this `agent`, and no other choice, go on in it.")
    command: str
    args: tuple[str, ...]
    modes: tuple[KeptMode, ...] = Field(description="Those that it can be made to keep.")


class EngineTest(Record):
    slug: str
    ok: bool
    problem: Prose | None = None
    version: str | None = None
    model: str | None = Field(None, description="The one that it uses unless told otherwise.")
    models: tuple[ModelInfo, ...] = ()
