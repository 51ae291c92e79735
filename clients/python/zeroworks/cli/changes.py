"""Seeing and undoing what a turn changed."""

import sys

import click

from ..protocol import Json
from ..text import counted, harmless
from .common import daemon, session_id, wants_json
from .options import common_options, session_argument
from .output import note, print_json, say, styled, table

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

_turn_option = click.option("--turn", metavar="ID", help="That turn; `zw show --json` has the ids.")


def coloured(diff: str) -> str:
    lines = harmless(diff).removesuffix("\n").split("\n")
    return "\n".join(
        styled(line, bold=True)
        if line.startswith(("--- ", "+++ "))
        else styled(line, fg=_COLOURS.get(line[:1]))
        for line in lines
    )


@click.command()
@session_argument
@_turn_option
@click.option("--stat", is_flag=True, help="List the files instead.")
@common_options
def diff(session: str, turn: str | None, stat: bool) -> None:
    """Show what the last turn that changed files did to them."""
    changes = daemon().call("turn.changes", sessionId=session_id(session), turnId=turn)
    files = changes["files"]
    if wants_json():
        print_json(changes)
        return
    if not files:
        note("No files were changed.")
    elif stat:
        _list(files)
    elif files[0]["diff"] is None:
        _list(files)
        note("The diffs are in the session that made these changes.")
    else:
        text = "".join(each["diff"] for each in files)
        # A patch must keep its line ends.
        patch = "\r\n".join(map(harmless, text.split("\r\n"))).removesuffix("\n")
        click.echo(coloured(text) if sys.stdout.isatty() else patch)
    if changes["isUndone"]:
        note("These changes have been undone.")


@click.command()
@session_argument
@_turn_option
@common_options
def undo(session: str, turn: str | None) -> None:
    """Put back the files that the last turn changed.

    If one of them has changed since, nothing is touched. Run it again to go further back.
    """
    changes = daemon().call("turn.undo", sessionId=session_id(session), turnId=turn)
    if wants_json():
        print_json(changes)
        return
    for each in changes["files"]:
        say(f"{'Removed ' if each['kind'] == 'added' else 'Restored'} {each['path']}")
    note(f"Undid the changes to {counted(len(changes['files']), 'file')}.")


def _list(files: list[Json]) -> None:
    rows = [(e["kind"], f"+{e['added']}", f"-{e['removed']}", e["path"]) for e in files]
    table(("CHANGE", "", "", "FILE"), rows)
