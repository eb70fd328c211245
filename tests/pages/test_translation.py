import gettext
import shutil
import subprocess

from django.core.management import call_command

from tests.needs import require
from tests.services import ROOT

PACKAGE = ROOT / "recommender"
CATALOGUE = PACKAGE / "locale/de/LC_MESSAGES/django.po"


def messages(compiled):
    with compiled.open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


def test_the_german_catalogue_is_compiled_and_has_all_that_readers_see(tmp_path, monkeypatch):
    require(shutil.which("msgfmt"), "gettext is not installed")
    subprocess.run(["msgfmt", "--check-format", CATALOGUE, "-o", tmp_path / "fresh.mo"], check=True)
    assert messages(tmp_path / "fresh.mo") == messages(CATALOGUE.with_suffix(".mo"))
    for folder in ("templates/recommender", "pages", "web", "rest"):
        shutil.copytree(PACKAGE / folder, tmp_path / folder)
    for module in ("serving/results.py", "feedback/writes.py"):
        shutil.copy(PACKAGE / module, tmp_path)
    (tmp_path / "locale").mkdir()
    monkeypatch.chdir(tmp_path)
    call_command("makemessages", locale=["de"], verbosity=0)
    missing = subprocess.run(["msgcmp", CATALOGUE, "locale/de/LC_MESSAGES/django.po"], capture_output=True, text=True)
    assert missing.returncode == 0, missing.stderr
