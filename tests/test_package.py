"""The package as users get it, and the docs that are generated from it."""

import ast
import os
import re
import shutil
import site
import socket
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import click

from zeroworks.cli.root import zw
from zeroworks.web import is_page_built
from zeroworks_daemon.rpc import reference

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def copy_of_the_source(folder):
    left_out = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "static", "tests")
    return shutil.copytree(ROOT, folder / "source", symlinks=True, ignore=left_out)


def install(source, stopped, folder, *options, env=None):
    """Builds a wheel and installs it. Returns where, and the environment that runs it."""
    build = (sys.executable, "-m", "build", "--no-isolation", "--skip-dependency-check")
    run(*build, *options, "--outdir", folder, source, env=env)
    (wheel,) = folder.glob("*.whl")
    target = folder / "installed"
    run(
        sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", target, wheel
    )
    # It comes first on the path, ahead of the checkout; the dependencies are this environment's.
    paths = os.pathsep.join([str(target), *site.getsitepackages()])
    return target, stopped.env | {"PYTHONPATH": paths}


def test_without_npms_registry_all_but_the_page_is_installed(stopped, tmp_path):
    source = copy_of_the_source(tmp_path)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        offline = {"npm_config_registry": f"http://127.0.0.1:{refusing.getsockname()[1]}"}
        target, env = install(source, stopped, tmp_path, "--wheel", env=stopped.env | offline)

    assert run(target / "bin/zw", "--version", env=env)
    done = subprocess.run([target / "bin/zw", "web"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "") and "npm_config_registry" in done.stderr


def test_a_wheel_built_from_the_sdist_runs_outside_the_checkout(stopped, tmp_path):
    has_page = is_page_built()
    target, env = install(ROOT, stopped, tmp_path)
    assert (target / "zeroworks/web/static/index.html").exists() or not has_page
    where = "import zeroworks, zeroworks_daemon as d; print(zeroworks.__file__, d.__file__)"
    assert run(sys.executable, "-c", where, env=env, cwd=tmp_path).count(str(target)) == 2
    session_id = run(target / "bin/zw", "new", env=env, cwd=tmp_path).strip()
    assert session_id in run(target / "bin/zw", env=env, cwd=tmp_path)
    chinese = env | {"ZERO_WORKS_LANG": "zh-CN"}
    assert "用法" in run(target / "bin/zw", "--help", env=chinese, cwd=tmp_path)
    assert "已标记" in run(target / "bin/zw", "flag", session_id, env=chinese, cwd=tmp_path)
    for kind in ("systemd", "launchd"):
        run(
            target / "bin/zw",
            "service",
            "install",
            "--kind",
            kind,
            "--output",
            kind,
            env=env,
            cwd=tmp_path,
        )
        assert any((tmp_path / kind).iterdir())


def test_a_build_that_stops_halfway_leaves_the_translations_whole(tmp_path):
    source = copy_of_the_source(tmp_path)
    (compiled,) = source.glob("daemon/*/locale/*/*/zeroworks.mo")
    before = compiled.read_bytes()
    compiled.with_suffix(".po").write_bytes(b"\xff")

    build = (sys.executable, "-m", "hatchling", "build", "--hooks-only")
    done = subprocess.run(build, cwd=source, capture_output=True, text=True)

    assert "UnicodeDecodeError" in done.stderr
    assert compiled.read_bytes() == before


def test_the_rpc_reference_is_up_to_date():
    assert (ROOT / "docs/rpc.md").read_text() == reference.render(), "run `make docs`"


def test_every_command_exists_and_is_in_the_manual():
    manual = (ROOT / "docs/cli.md").read_text()
    context = click.Context(zw)
    for name in zw.list_commands(context):
        assert zw.get_command(context, name).help
        assert f"`zw {name}" in manual


def test_every_package_that_is_imported_is_declared():
    def normal(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    imported = set()
    for path in (*ROOT.glob("daemon/*/**/*.py"), *ROOT.glob("clients/python/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {each.name.partition(".")[0] for each in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    outside = {each for each in imported - sys.stdlib_module_names if "zeroworks" not in each}
    owners = packages_distributions()

    assert {normal(owners[each][0]) for each in outside} <= set(
        map(normal, project["dependencies"])
    )
