"""Finding out what is wrong, and how to put it right."""

import sys

import click

from ..client import connect
from ..protocol import DaemonUnavailable, Json
from ..text import counted, one_line
from .common import EXIT_FAILED, wants_json
from .options import json_option
from .output import print_json, say

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}
_NAME_WIDTH = 12


@click.command()
@click.option("--offline", is_flag=True, help="Call no model and start no source.")
@json_option
def doctor(offline: bool) -> None:
    """Check the set-up, and say how to fix each problem. Exits with 1 if there is one."""
    findings = _examine(offline)
    problems = sum(each["level"] == "problem" for each in findings)
    if wants_json():
        print_json({"findings": findings})
    else:
        for finding in findings:
            _print(finding)
        warnings = sum(each["level"] == "warning" for each in findings)
        tally = f"{counted(problems, 'problem')}, {counted(warnings, 'warning')}."
        say(f"\n{tally if problems or warnings else 'All is well.'}")
    sys.exit(EXIT_FAILED if problems else 0)


def _examine(offline: bool) -> list[Json]:
    """The daemon does the checks, since its rights and environment are the ones that count."""
    try:
        with connect() as client:
            findings: list[Json] = client.call("daemon.doctor", offline=offline)["findings"]
    except DaemonUnavailable as error:
        fix = (
            "Deal with that first; `zw daemon logs` may say more. The other checks need the daemon."
        )
        return [{"check": "daemon", "level": "problem", "text": str(error), "fix": fix}]
    if client.notice:
        text, _, fix = client.notice.partition(". ")
        findings.insert(0, {"check": "daemon", "level": "warning", "text": f"{text}.", "fix": fix})
    return findings


def _print(finding: Json) -> None:
    mark, colour = _MARKS[finding["level"]]
    say(f"{mark} {finding['check']:{_NAME_WIDTH}}", nl=False, fg=colour)
    say(one_line(finding["text"]))
    if finding["fix"]:
        say(f"  {'':{_NAME_WIDTH}}Fix: {one_line(finding['fix'])}", bold=True)
