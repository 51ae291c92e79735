import contextlib
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.editors.drivers import AcpEditor, Neovim, need_program
from tests.support.agent import Agent
from tests.support.daemon import Daemon
from tests.support.forking import start_server
from tests.support.model import ScriptedModel
from tests.tui.user import User

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def fork_server():
    with tempfile.TemporaryDirectory(prefix="zw-") as folder, start_server(path := f"{folder}/s"):
        yield path


@pytest.fixture
def make_daemon(request):
    """Makes daemons that are not started yet, each with a home and a user folder of its own."""
    made, is_cold = [], request.node.get_closest_marker("cold") or sys.platform != "linux"
    server = None if is_cold else request.getfixturevalue("fork_server")

    def make(**options):
        # Not tmp_path, which is too deep for a socket to fit in the home.
        root = Path(tempfile.mkdtemp(prefix="zw-")).resolve()
        made.append(Daemon(root, fork_server=server, **options))
        return made[-1]

    yield make
    for daemon in made:
        daemon.end()
    logs = [daemon.log() for daemon in made]
    for daemon in made:
        shutil.rmtree(daemon.root, ignore_errors=True)
    assert not [log for log in logs if "Traceback" in log], "\n".join(logs)


@pytest.fixture
def stopped(make_daemon):
    """A daemon to start once its home has been prepared."""
    return make_daemon()


@pytest.fixture
def daemon(stopped):
    """A running daemon with one workspace, `main`."""
    stopped.start()
    stopped.call("workspace.create", name="Main")
    return stopped


@pytest.fixture
def model():
    """A scripted model; `model.connect(daemon)` sets it up. No request may break a provider's rules."""
    scripted = ScriptedModel()
    yield scripted
    scripted.close()
    assert scripted.rejected == []


@pytest.fixture
def agent(daemon, model):
    return Agent(daemon, model)


@pytest.fixture
def make_agent(make_daemon, model):
    """For a daemon that needs another environment, or something prepared before it starts."""

    def make(prepare):
        daemon = make_daemon()
        prepare(daemon)
        daemon.start().call("workspace.create", name="Main")
        return Agent(daemon, model)

    return make


@pytest.fixture
def needs_sandbox():
    need_program("sandbox-exec" if sys.platform == "darwin" else "bwrap")


@pytest.fixture
def inbox(stopped):
    """`with inbox() as user:` opens the terminal inbox on the test's daemon."""
    with mock.patch.dict(os.environ, stopped.env, clear=True):
        yield lambda **options: User(stopped, **options)


def _maker(kind):
    @pytest.fixture
    def make_editor(make_daemon):  # Asked for so that editors close before the daemons do.
        with contextlib.ExitStack() as editors:
            yield lambda *a, **k: editors.enter_context(contextlib.closing(kind(*a, **k)))

    return make_editor


acp_editor = _maker(AcpEditor)
neovim = _maker(Neovim)
