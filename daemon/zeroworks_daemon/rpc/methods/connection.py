import contextlib
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from ...model.base import Params, Record
from ...model.connection import Api, Connection
from ...model.fields import Identifier
from ...model.ids import is_folder_name
from ..services import Call
from ..table import Done, NoParams, method


def _url(*schemes: str) -> AfterValidator:
    def check(text: str) -> str:
        with contextlib.suppress(ValueError):
            if (parts := urlsplit(text)).scheme in schemes and parts.hostname:
                return text.rstrip("/")
        raise ValueError(f"must be a URL that begins with {':// or '.join(schemes)}://")

    return AfterValidator(check)


def _without_password(url: str) -> str:
    if urlsplit(url).password:
        raise ValueError("must not hold a password, since clients can see it; give it as the key")
    return url


def _plain(slug: str) -> str:
    if not is_folder_name(slug):
        raise ValueError("must be a plain name, not a path")
    return slug


def _header_safe(key: str) -> str:
    if not (key := key.strip()).isascii() or not key.isprintable():
        raise ValueError("holds characters that no key has; copy it again")
    return key


BaseUrl = Annotated[Identifier, _url("http", "https"), AfterValidator(_without_password)]
ProxyUrl = Annotated[Identifier, _url("http", "https", "socks5", "socks5h")]


class NamedConnection(Params):
    slug: Annotated[Identifier, AfterValidator(_plain)]


class ConnectionOptions(NamedConnection):
    base_url: BaseUrl | None = Field(None, description="By default, the provider's own.")
    api_key: Annotated[str, AfterValidator(_header_safe)] | None = None
    context_window: Annotated[int, Field(ge=1024)] | None = Field(None, description="In tokens.")
    proxy: ProxyUrl | None = Field(None, description="By default, the daemon's proxy variables.")


class NewConnection(ConnectionOptions):
    api: Api = Field(description="`openai` is any server of chat completions.")
    model: Identifier


class ConnectionUpdate(ConnectionOptions):
    model: Identifier | None = None
    is_default: bool = Field(False, description="Make it the default.")


class ConnectionList(Record):
    connections: list[Connection]


class Tested(Record):
    reply: str


@method("connection.add")
async def add(call: Call, params: NewConnection) -> Connection:
    """Set up a model. The first becomes the default. No method ever returns the key."""
    connections = call.services.store.connections
    await connections.add(params.given())
    return connections.public(connections.get(params.slug))


@method("connection.list")
async def list_(call: Call, params: NoParams) -> ConnectionList:
    """The models that are set up."""
    connections = call.services.store.connections
    return ConnectionList(connections=[connections.public(each) for each in connections.all()])


@method("connection.update")
async def update(call: Call, params: ConnectionUpdate) -> Connection:
    """Change a connection. Null clears a field. Sessions that failed on its old model follow it."""
    connections = call.services.store.connections
    fields = params.given()
    fields.pop("isDefault", None)
    if params.model is None:
        fields.pop("model", None)
    old = connections.get(params.slug).model
    await connections.update(params.slug, fields, make_default=params.is_default)
    if params.model and params.model != old:
        await call.services.inbox.correct_model(params.slug, old, params.model)
    return connections.public(connections.get(params.slug))


@method("connection.test")
async def test(call: Call, params: NamedConnection) -> Tested:
    """Ask the model for one word. It fails with the provider's own reason."""
    connection = call.services.store.connections.get(params.slug)
    return Tested(reply=await call.services.kit.models.test(connection))


@method("connection.remove")
async def remove(call: Call, params: NamedConnection) -> Done:
    """Remove a connection and its key. Sessions that used it go on with the default."""
    await call.services.store.connections.remove(params.slug)
    return Done()
