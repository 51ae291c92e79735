"""Each front-end can choose an engine and its model, and shows its plan."""

from tests.support.daemon import eventually

STEP = "dict(content='Lo' + 'ok', priority='low', status='completed')"
PLAN = f"do update('plan', entries=[{STEP}]); say(state['model'].upper())"


def test_the_terminal_inbox(daemon, scripted, inbox):
    session_id = daemon.new_session("Hello", "Hi", engine=None, name="Talk")
    with inbox() as user:
        user.click("Talk")
        user.click("Model default")
        user.click("scripted")
        user.sees("Model scripted")
        user.click("Model scripted")
        user.click("Another model of this engine")
        user.click("large")
        user.sees("Model scripted large")
        daemon.call("turn.start", sessionId=session_id, content=PLAN)
        user.sees("[x] Look", "LARGE")


def test_an_import_shows_the_model_that_its_record_names(daemon, inbox):
    daemon.stop()
    daemon.write_session("old", {"id": "old", "name": "Talk", "agent": "pi", "agentModel": "kiwi"})
    daemon.start()
    with inbox() as user:
        user.click("Talk")
        user.sees("Model pi kiwi")


def test_an_acp_editor(daemon, model, scripted, acp_editor):
    model.connect(daemon)
    editor = acp_editor(daemon)
    name = editor.open()["sessionId"]
    editor.call(
        "session/set_config_option", sessionId=name, configId="model", value="@scripted/large"
    )
    editor.prompt(name, PLAN)
    assert editor.updates("plan")[-1]["entries"] == [
        {"content": "Look", "priority": "medium", "status": "completed"}
    ]
    assert daemon.contents(name)[-1] == "LARGE"


def test_neovim(daemon, model, scripted, neovim):
    model.connect(daemon)
    nvim = neovim(daemon)
    nvim.run("Zw new Talk")
    nvim.has_in_bars("Talk")
    nvim.run("Zw engine scripted large")
    [name] = daemon.listed()
    eventually(lambda: daemon.session(name)["engine"])
    daemon.call("turn.start", sessionId=name, content=PLAN)
    assert "▌ Plan\n- [x] Look" in nvim.sees("LARGE")


def start_with_opencode(stopped):
    program = stopped.user / "bin/opencode"
    program.parent.mkdir()
    program.touch(0o755)
    stopped.env["PATH"] = f"{program.parent}:{stopped.env['PATH']}"
    stopped.start()


def test_a_message_with_no_model_can_go_to_an_installed_agent(stopped, inbox):
    start_with_opencode(stopped)
    session_id = stopped.call("session.create", name="Early")["id"]
    with inbox() as user:
        user.click("Early")
        user.press(*"Hello", "enter")
        user.click("opencode")
        user.sees("Model opencode")
        eventually(lambda: "Hello" in stopped.contents(session_id))


def test_the_first_run_of_the_inbox_offers_an_installed_agent(stopped, inbox):
    start_with_opencode(stopped)
    with inbox() as user:
        user.click("opencode")
        user.sees("Added opencode")
    assert stopped.call("session.create")["engine"] == "opencode"


def test_compact_from_an_editor_reaches_an_outside_agent(daemon, scripted, acp_editor):
    editor = acp_editor(daemon)
    name = editor.open()["sessionId"]
    editor.call("session/set_config_option", sessionId=name, configId="model", value="@scripted/")
    assert editor.prompt(name, "/compact") == {"stopReason": "end_turn"}
    assert daemon.contents(name)[0] == "/compact"


def test_an_editor_shows_the_agent_that_an_import_goes_on_in(daemon, model, scripted, acp_editor):
    model.connect(daemon)
    daemon.write_session(name := "260101-old-talk", {"id": name, "agent": "scripted"})
    daemon.flush()
    loaded = acp_editor(daemon).call(
        "session/load", sessionId=name, cwd=str(daemon.project), mcpServers=[]
    )
    assert "@scripted/" in [each["currentValue"] for each in loaded["configOptions"]]


def test_a_session_is_listed_and_found_by_its_engine(daemon, scripted):
    plain, session_id = daemon.new_session(engine=None), scripted.session()
    assert (daemon.listed("agent:scripted"), daemon.listed("agent:none")) == ([session_id], [plain])
    assert f"scripted@{daemon.project.name}" in daemon.zw("list").stdout
