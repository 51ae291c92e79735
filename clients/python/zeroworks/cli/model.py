"""Setting up models."""

import sys
from typing import Any

import click

from ..presets import PRESETS, Preset, connection_params, key_from_environment
from ..protocol import Json
from .common import daemon, given, is_piped, read_stdin
from .completers import complete_connection
from .options import json_option, listing_group, together
from .output import note, report, report_table

_name_argument = click.argument("name", shell_complete=complete_connection)
_connection_options = together(
    click.option("-m", "--model", help="The model's name at the provider."),
    click.option("--base-url", metavar="URL", help="Where the server is."),
    click.option("--key", "asks_key", is_flag=True, help="Read a key from a prompt or stdin."),
    click.option("--context-window", type=int, metavar="TOKENS", help="The model's window."),
    click.option("--proxy", metavar="URL", help="An HTTP or SOCKS5 proxy; '' for none."),
    json_option,
)


def _fields(options: Json) -> Json:
    return given(
        model=options["model"],
        baseUrl=options["base_url"],
        contextWindow=options["context_window"],
        proxy=options["proxy"],
    )


group = listing_group("model", "Set up and choose models.", json_option)


@group.command()
@click.argument("provider", type=click.Choice(list(PRESETS), case_sensitive=False), required=False)
@click.option("--name", help="What to call the connection; by default, the provider.")
@_connection_options
def add(provider: str | None, name: str | None, **options: Any) -> None:
    """Add a model. The first becomes the default.

    The key comes from the provider's usual variable, such as ANTHROPIC_API_KEY, or else from a
    prompt or stdin. It is never an argument, which other users could see.

    \b
    zw model add anthropic
    zw model add ollama --model qwen3 --context-window 32768
    pass show llm | zw model add custom --base-url https://llm.example/v1 --model big --key
    """
    provider = provider or _asked("Provider", "PROVIDER", type=click.Choice(list(PRESETS)))
    preset = PRESETS[provider]
    fields = _fields(options)
    if not (preset.base_url or "baseUrl" in fields):
        fields["baseUrl"] = _asked("Server URL", "--base-url")
    if not (preset.model or "model" in fields):
        fields["model"] = _asked("Model", "--model")
    fields["apiKey"] = _key_for(preset, options["asks_key"], provider == "custom")
    params = connection_params(preset, name or provider, **fields)
    added = daemon().call("connection.add", **params)
    role = " It is the default." if added["isDefault"] else ""
    way = " through your proxy" if added["hasProxy"] else ""
    report(added, f"Added {added['slug']} ({added['model']}){way}.{role}")
    note(f"`zw model test {added['slug']}` checks it, and `zw chat` starts a conversation.")


@group.command("list")
@json_option
def list_() -> None:
    """List the models that are set up."""
    result = daemon().call("connection.list")
    rows = [
        (each["slug"], each["model"], each["baseUrl"] or each["api"], "default" * each["isDefault"])
        for each in result["connections"]
    ]
    empty = "There are no models. `zw model add` adds one."
    report_table(result, ("NAME", "MODEL", "SERVER", ""), rows, empty=empty)


@group.command()
@_name_argument
@_connection_options
def update(name: str, **options: Any) -> None:
    """Change a connection's model, server, key or proxy."""
    fields = {field: value or None for field, value in _fields(options).items()}
    if options["asks_key"]:
        fields["apiKey"] = _read_key()
        if not fields["apiKey"]:
            raise click.UsageError("The key is empty, so nothing was changed.")
    if not fields:
        raise click.UsageError("Say what to change. `zw model update --help` lists the options.")
    report(daemon().call("connection.update", slug=name, **fields), f"Changed {name}.")


@group.command()
@_name_argument
@json_option
def use(name: str) -> None:
    """Make a connection the default for new sessions."""
    report(daemon().call("connection.update", slug=name, isDefault=True), f"{name} is the default.")


@group.command()
@_name_argument
@json_option
def test(name: str) -> None:
    """Ask the model for one word."""
    result = daemon().call("connection.test", slug=name)
    report(result, f"{name} works. It said: {result['reply'][:200]}")


@group.command()
@_name_argument
@json_option
def remove(name: str) -> None:
    """Remove a connection and its key."""
    report(daemon().call("connection.remove", slug=name), f"Removed {name}.")


def _asked(question: str, option: str, **how: Any) -> str:
    if not sys.stdin.isatty():
        raise click.UsageError(f"{option} is needed.")
    return str(click.prompt(question, err=True, **how))


def _key_for(preset: Preset, is_asked_for: bool, is_optional: bool) -> str | None:
    """What is piped in wins over the variable, since it is the more deliberate."""
    if is_asked_for or (is_piped() and (preset.key_variable or is_optional)):
        if key := _read_key():
            return key
    elif is_optional and sys.stdin.isatty():
        return _read_key() or None
    if preset.key_variable is None:
        return None
    if from_environment := key_from_environment(preset):
        note(f"Using the key in ${preset.key_variable}.")
        return from_environment
    if sys.stdin.isatty() and (key := _read_key()):
        return key
    raise click.UsageError(f"A key is needed. Pipe it in, or set ${preset.key_variable}.")


def _read_key() -> str:
    if sys.stdin.isatty():
        return str(
            click.prompt("API key", hide_input=True, default="", show_default=False, err=True)
        )
    return read_stdin().strip()
