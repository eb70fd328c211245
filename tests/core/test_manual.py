"""The reference names everything public, and the examples in the guides run on the test site."""

import dataclasses
import inspect
import re
import shlex
import sys
from types import SimpleNamespace

import jinja2
import pytest
from celery import Task
from django.contrib.admin import AdminSite
from django.contrib.auth.models import Group
from django.core.management import BaseCommand, call_command, get_commands, load_command_class
from django.dispatch import Signal
from django.template import engines

import recommender
from recommender import Recommender, conf, newsletter, shortcuts, signals, strategies, tasks, testing
from recommender.models import Dashboard
from recommender.registry import unregister
from recommender.serving.results import TEXTS
from recommender.strategies.parsing import CLASSES
from tests.recipes.pages import blocks
from tests.services import ROOT
from tests.site import models
from tests.site.planted import article, listed, reader

REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")
COMMANDS = [name for name, app in get_commands().items() if app == "recommender"]
# These pages, and the recipes, have tests of their own.
ELSEWHERE = {"tutorial.md", "custom.md", "figures.md"}
GUIDES = sorted(
    str(page.relative_to(ROOT))
    for page in [*ROOT.glob("docs/*.md"), *ROOT.glob("docs/methods/*.md")]
    if page.name not in ELSEWHERE and re.search("^```(python|django|sh)$", page.read_text("utf-8"), re.MULTILINE)
)
RATINGS = [f"{user},{item},{1 + user * item % 5}" for user in range(20) for item in range(20) if (user + item) % 3]
FILES = {
    "likes.csv": "user,item\n1,2",
    "train.csv": "\n".join(["user,item,rating", *RATINGS]),
    "ratings.csv": "\n".join(["user,item,rating", *RATINGS]),
    "test.csv": "id,user,item\n1,1,2",
    "u.data": "1\t2\t3\t881250949",
    "users_interactions.csv": "timestamp,eventType,contentId,personId\n1465413032,COMMENT CREATED,2,1",
}


def words_of_code(text):
    return set(re.findall(r"[-\w]+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def defined_in(module, test):
    return [name for name, each in vars(module).items() if test(each) and not name.startswith("_")]


def public_names():
    members = inspect.getsource(Recommender).partition("# The rest is for the app's own use")[0]
    checks = "".join(path.read_text("utf-8") for path in ROOT.glob("recommender/checks/*.py"))
    return {
        "exports": [*recommender.__all__, *newsletter.__all__, *testing.__all__],
        "members": re.findall(r"^    (?:def )?([a-z]\w+)[:(]", members, re.MULTILINE),
        "strategies": defined_in(strategies, inspect.isclass),
        "strategy settings": [field.name for each in CLASSES.values() for field in dataclasses.fields(each)],
        "shortcuts": [name for name in vars(shortcuts) if f"a{name}" in vars(shortcuts)],
        "reasons": TEXTS,
        "settings": conf.OPTION_TYPES,
        "signals": defined_in(signals, lambda each: isinstance(each, Signal)),
        "tasks": defined_in(tasks, lambda each: isinstance(each, Task)),
        "checks": re.findall(r"\b[EW]0\d\d\b", checks),
    }


@pytest.mark.parametrize("group", public_names())
def test_the_reference_has_every_name(group):
    names = set(public_names()[group])
    assert names
    assert names - words_of_code(REFERENCE) == set()


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_exactly_the_options_of_each_command(name):
    def options(command):
        return set(command.create_parser("manage.py", name)._option_string_actions)

    [row] = re.findall(rf"^\| `{name} .*", REFERENCE, re.MULTILINE)
    if name in {"recommender_import", "recommender_evaluate", "recommender_predict"}:
        row += re.search("^The three that read files.*", REFERENCE, re.MULTILINE)[0]
    documented = {word for word in words_of_code(row) if word.startswith("-")}
    assert documented == options(load_command_class("recommender", name)) - options(BaseCommand())


@pytest.mark.parametrize("page", GUIDES)
def test_the_examples_run(page, planted, declare, settings, rf, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "blog.models", models)
    monkeypatch.setattr(models.User, "profile", SimpleNamespace(language="en"), raising=False)
    monkeypatch.chdir(tmp_path)
    call_command("recommender_rebuild")
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    request = rf.get("/")
    request.user = reader(0)
    request.user.groups.add(Group.objects.create(name="Newsletter"))
    settings.DEBUG = True  # or a tag with a mistake in it would only be left empty
    context = {"request": request, "article": article(1), "opts": Dashboard._meta}
    names = {"Recommender": Recommender, "User": models.User, "my_site": AdminSite(), "DATABASES": {"default": {}}}
    names |= context

    def run_python(code):
        if "@register" in code:
            unregister(models.Article)
        exec(code, names)
        settings.RECOMMENDER = names.get("RECOMMENDER", {})
        scheduled = [entry["task"] for entry in names.get("CELERY_BEAT_SCHEDULE", {}).values()]
        assert {*scheduled, *names.get("CELERY_TASK_ROUTES", ())} <= set(tasks.rebuild.app.tasks)
        if declared := names.pop("ArticleRecommender", None):
            members = {name: each for name, each in vars(declared).items() if not name.startswith("_")}
            declaration = declare(**members)
            shortcuts.rebuild(models.Article)
            assert all(len(listed(request.user, strategy=name)) == 5 for name in declaration.strategies)
        call_command("check", fail_level="WARNING", tags=["recommender"])

    for language, code in blocks(page):
        on_the_test_site = re.sub(r"blog\.Article|films\.Film", "site.Article", code)
        if language == "python":
            run_python(code)
        elif language == "django":
            engines["django"].from_string(on_the_test_site).render(context, request)
        elif language == "jinja":
            environment = jinja2.Environment(extensions=["recommender.jinja.RecommenderExtension"], autoescape=True)
            environment.from_string(on_the_test_site).render(context)
        elif language == "sh":
            for line in on_the_test_site.replace("\\\n", "").splitlines():
                call_command(*shlex.split(line.removeprefix("python manage.py "), comments=True))
