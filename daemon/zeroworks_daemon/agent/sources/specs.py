"""A server's tools, in a form that every provider accepts."""

import zlib
from collections.abc import Container
from typing import Any

from ...model.base import Json
from ..context.pieces import NOT_IN_A_NAME
from ..models.types import ToolSpec
from .types import Offer

_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 4000
_CHOICES = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_THE_TOP = {*_CHOICES, "not", "enum", "$schema"}


def spec_of(slug: str, offer: Offer, taken: Container[str]) -> ToolSpec:
    name = wanted = f"mcp__{slug}__{offer.name}"
    if len(name) > _LONGEST_NAME or NOT_IN_A_NAME.search(name) or name in taken:
        mark = zlib.crc32(f"{slug}/{wanted}".encode())
        plain = NOT_IN_A_NAME.sub("_", f"mcp__{slug[:12]}__{offer.name}")
        name = f"{plain[: _LONGEST_NAME - 9]}_{mark:08x}"
    # What the name could not carry, such as Chinese, goes here.
    origin = "" if name == wanted else f"[{slug}: {offer.name}] "
    description = f"{origin}{offer.description}"[:_LONGEST_DESCRIPTION]
    return ToolSpec(name=name, description=description, parameters=_as_object(offer.parameters))


def _as_object(schema: Json) -> Json:
    """Providers want one plain object, so alternatives are merged. The server checks the rest."""
    branches = [
        each for name in _CHOICES if type(schema.get(name)) is list for each in schema[name]
    ]
    properties: Json = {}
    for each in (*branches, schema):
        if isinstance(each, dict) and isinstance(each.get("properties"), dict):
            properties |= each["properties"]
    kept = {name: value for name, value in schema.items() if name not in _REFUSED_AT_THE_TOP}
    plain: Json = _with_items(kept | {"type": "object", "properties": properties})
    return plain


def _with_items(schema: Any) -> Any:
    """OpenAI refuses an array that does not say what it holds."""
    if isinstance(schema, list):
        return [_with_items(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    filled = {name: _with_items(value) for name, value in schema.items()}
    return {"items": {}} | filled if schema.get("type") == "array" else filled
