"""A copy of the `press` site, on two new databases of the kind under test."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection

from tests.services import ROOT, site_environment


class Press:
    def __init__(self, folder, databases):
        self.folder = folder
        shutil.copytree(Path(__file__).parent / "press", folder / "press")
        self.settings = {
            "DATABASES": databases,
            "INSTALLED_APPS": [*(app for app in settings.INSTALLED_APPS if app != "tests.site"), "press"],
            "AUTH_USER_MODEL": "press.Member",
            "MIGRATION_MODULES": {},
            "USE_TZ": False,
            "TIME_ZONE": "Pacific/Auckland",
        }

    def run(self, *steps):
        """In one process: each a command's words, or the name of a function in `steps.py`. Returns the output."""
        code = ["import django", "django.setup()", "from django.core.management import call_command"]
        for step in steps:
            is_function = isinstance(step, str)
            code += [f"import press.steps; press.steps.{step}()" if is_function else f"call_command(*{step!r})"]
        environment = {**site_environment(**self.settings), "PYTHONPATH": str(ROOT)}
        command = [sys.executable, "-c", "\n".join(code)]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def rename(self, old, new):
        """Change the model's name in the code, and write the migration."""
        for path in (self.folder / "press").glob("*.py"):
            path.write_text(re.sub(rf"\b{old}\b", new, path.read_text()))
        # Python takes a file of the same size, written in the same second, for unchanged.
        shutil.rmtree(self.folder / "press" / "__pycache__", ignore_errors=True)
        *_, last = names = sorted((self.folder / "press" / "migrations").glob("0*.py"))
        last.with_name(f"{len(names) + 1:04}_rename.py").write_text(
            "from django.db import migrations\n"
            "class Migration(migrations.Migration):\n"
            f"    dependencies = [('press', {last.stem!r})]\n"
            f"    operations = [migrations.RenameModel({old!r}, {new!r})]\n"
        )

    def append(self, name, code):
        with (self.folder / "press" / name).open("a") as file:
            file.write(code)


@contextmanager
def two_databases(folder):
    """Settings for the aliases "default" and "other"."""
    ours = {name: connection.settings_dict[name] for name in ("ENGINE", "NAME", "USER", "HOST", "OPTIONS")}
    names = {alias: f"{ours['NAME']}_{alias}" for alias in ("default", "other")}
    if connection.vendor == "sqlite":
        yield {alias: {**ours, "NAME": str(folder / alias)} for alias in names}
        return
    with connection.cursor() as cursor:
        try:
            for name in names.values():
                cursor.execute(f"CREATE DATABASE {name} {connection.creation.sql_table_creation_suffix()}")
            yield {alias: {**ours, "NAME": name} for alias, name in names.items()}
        finally:
            for name in names.values():
                cursor.execute(f"DROP DATABASE IF EXISTS {name}")
