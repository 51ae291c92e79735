"""What the editor shows beside its input: mode, permissions, model, workspace and directory."""

from acp import RequestError

from zeroworks_protocol.i18n import _

from ..protocol import Json
from ..sessions import AGENT_MODES, EFFORTS, PERMISSION_MODES
from ..text import listed, one_line, short_path
from ..words import word_for
from .daemon_connection import INVALID_PARAMS

_MODES, _PERMISSIONS, _EFFORTS = (
    tuple(
        (id, word_for(id).replace("-", " ").capitalize(), text.capitalize())
        for id, text in modes.items()
    )
    for modes in (AGENT_MODES, PERMISSION_MODES, EFFORTS)
)
_FIELDS = {"mode": "agentMode", "permissions": "permissionMode", "directory": "workingDirectory"}
_NOT_SET = "none"


def modes_of(session: Json) -> Json:
    modes = [{"id": id, "name": name, "description": text} for id, name, text in _MODES]
    return {"currentModeId": session["agentMode"], "availableModes": modes}


def options_of(
    session: Json,
    connections: list[Json],
    engines: list[Json],
    served: dict[str, list[Json]],
    project: str | None,
) -> list[Json]:
    """`project` is the editor's folder, which the session can be pointed at. `served` has
    the models of some connections, and of some engines under `@slug`."""
    model = _NOT_SET
    models = {f"{each['slug']}/{each['model']}": each["model"] for each in connections}
    for each in connections:
        models |= {f"{each['slug']}/{m['id']}": m["id"] for m in served.get(each["slug"], ())}
    for each in engines:
        key = f"@{each['slug']}"
        models[f"{key}/"] = each["name"]
        models |= {f"{key}/{m['id']}": f"{each['name']}: {m['id']}" for m in served.get(key, ())}
    default = next((each for each in connections if each["isDefault"]), {})
    makers = (each["slug"] for each in engines if each["agent"] == session["agent"])
    if session["engine"]:
        model = f"@{session['engine']}/{session['model'] or ''}"
    elif not session["llmConnection"] and (maker := next(makers, None)):
        model = f"@{maker}/"
    elif slug := session["llmConnection"] or default.get("slug"):
        own = next((each["model"] for each in connections if each["slug"] == slug), "")
        model = f"{slug}/{session['model'] or own}"
    models.setdefault(model, session["model"] or _("No model: run `zw model add`"))
    directory = session["workingDirectory"] or _NOT_SET
    places = {each: short_path(each) for each in (directory, project) if each}
    if directory == _NOT_SET:
        places[directory] = _("no directory")
    return [
        _select("mode", _("Mode"), session["agentMode"], _MODES) | {"category": "mode"},
        _select("permissions", _("Permissions"), session["permissionMode"], _PERMISSIONS),
        _select("model", _("Model"), model, tuple((v, name, v) for v, name in models.items()))
        | {"category": "model"},
        _select("effort", _("Effort"), session["effort"] or "default", _EFFORTS)
        | {"category": "thought_level"},
        _select(
            "directory",
            _("Workspace and directory"),
            directory,
            tuple((v, f"{session['workspace']} · {name}", v) for v, name in places.items()),
        ),
    ]


def fields_for(option: str, value: str | bool) -> Json:
    """The params of `session.update` that make a choice. The daemon judges the value."""
    chosen = None if value == _NOT_SET else value
    if option == "model":
        slug, _slash, model = str(chosen or "").partition("/")
        maker = {"engine": slug[1:]} if slug.startswith("@") else {"llmConnection": slug or None}
        return maker | ({"model": model} if model else {})
    if option == "effort":
        return {"effort": None if value == "default" else value}
    if option not in _FIELDS:
        known = listed([*_FIELDS, "model", "effort"])
        raise RequestError(
            INVALID_PARAMS,
            _("There is no option {option!r}. There are: {known}.", option=option, known=known),
        )
    return {_FIELDS[option]: chosen if option == "directory" else value}


def _select(id: str, name: str, current: str, choices: tuple[tuple[str, str, str], ...]) -> Json:
    options = [
        {"value": value, "name": one_line(label), "description": description}
        for value, label, description in choices
    ]
    return {"type": "select", "id": id, "name": name, "currentValue": current, "options": options}
