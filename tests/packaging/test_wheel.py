"""The built package, installed where nothing of the checkout can be seen."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.needs import require
from tests.recipes.pages import Project, blocks
from tests.services import ROOT


def run(*command, folder=ROOT):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def install(folder, *requirements):
    """The Python of a new environment that has only these."""
    python = folder / "environment" / "bin" / "python"
    run(sys.executable, "-m", "venv", "--without-pip", python.parents[1])
    run(sys.executable, "-m", "uv", "pip", "install", "--python", python, *requirements)
    return python


def package_files(folder):
    files = (path for path in (folder / "recommender").rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix() for path in files if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The source archive, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--installer=uv", f"--outdir={folder}")
    return next(folder.glob("*.tar.gz")), next(folder.glob("*.whl"))


def test_the_wheel_holds_the_whole_app_and_nothing_else(dist):
    with zipfile.ZipFile(dist[1]) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == package_files(ROOT)
    for kind in r"templates/.*\.html", r"static/.*\.js", r"locale/.*\.mo", r"migrations/0001_initial\.py", r"py\.typed":
        assert any(re.fullmatch(f"recommender/{kind}", name) for name in shipped), kind


def test_the_readme_leads_from_the_wheel_to_a_list(dist, tmp_path):
    project = Project(tmp_path / "site", install(tmp_path, dist[1]))
    project.start_blog()
    *steps, commands = blocks("README.md")
    project.follow(*steps)
    # The README promises a list after each of its commands.
    for line in commands.code.splitlines():
        project.follow(commands._replace(code=line))
        assert re.findall(r'class="recommender-title"[^>]*>(.*?)<', project.get("/1/")) == [
            "Pizza at home",
            "Night trains",
        ]
    project.manage("check", "--fail-level=WARNING")
    assert str(tmp_path) in project.manage("findstatic", "recommender/recommender.js")


def test_a_git_url_installs(dist, tmp_path):
    require(shutil.which("git"), "git is not installed")
    run("tar", "--extract", "--file", dist[0], folder=tmp_path)
    [clone] = tmp_path.iterdir()
    author = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for command in ["init"], ["add", "."], [*author, "commit", "--message=Release"]:
        run("git", *command, folder=clone)
    python = install(tmp_path, "--no-deps", f"git+{clone.as_uri()}")
    [installed] = python.parents[1].glob("lib/*/site-packages")
    assert package_files(installed) == package_files(clone)
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == ["recommender"]
