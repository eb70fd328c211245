"""Following a page of the docs as its reader would, with the page's own code."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.services import ROOT

FILE_NAME = re.compile(r"(?:#|\{#) ([\w/]+\.(?:py|html))\b.*\n")
# The lines that an interactive session shows must be the lines that it prints.
DOCTEST = (
    "import doctest, sys; session = doctest.DocTestParser().get_doctest({code!r}, {{}}, 'page', None, 0); "
    "sys.exit(doctest.DocTestRunner().run(session).failed)"
)


class Block(NamedTuple):
    language: str
    code: str


def blocks(page):
    found = re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no code"
    return [Block(*each) for each in found]


class Project:
    """A folder with a real Django project in it, and the Python that runs it."""

    def __init__(self, folder, python=sys.executable):
        self.folder, self.programs = folder, Path(python).parent
        folder.mkdir(exist_ok=True)

    def run(self, program, *arguments):
        """What the command prints. It must succeed."""
        ours = "DJANGO_SETTINGS_MODULE", "PYTHONPATH"
        environment = {name: value for name, value in os.environ.items() if name not in ours}
        command = [self.programs / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def manage(self, *arguments):
        return self.run("python", "manage.py", *arguments)

    def shell(self, code):
        return self.manage("shell", "--verbosity=0", "--command", code)

    def get(self, *paths):
        """The pages, one after another. Each must answer 200."""
        return self.shell(
            "from django.test import Client\n"
            f"for path in {paths!r}:\n"
            "    page = Client(SERVER_NAME='localhost').get(path, follow=True)\n"
            "    assert page.status_code == 200, path\n"
            "    print(page.content.decode())"
        )

    def append(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(text)

    def follow(self, *steps):
        """Code that names its file is added to it, and the rest is run. A `console` block is for a person to type."""
        for language, code in steps:
            if named := FILE_NAME.match(code):
                self.append(named[1], code)
            elif language == "sh":
                for line in code.splitlines():
                    self.run(*shlex.split(line, comments=True))
            elif language != "console":
                self.shell({"python": code, "pycon": DOCTEST.format(code=code)}[language])

    def start_blog(self):
        """The site that a reader has before they meet the app."""
        self.run("django-admin", "startproject", "mysite", ".")
        self.follow(*blocks("tests/recipes/sites/blog.md"))
