"""The pages that need a project of their own."""

import re
from pathlib import Path

import pytest

from tests.recipes.pages import Block, Project, blocks
from tests.services import ROOT

STAR_RATINGS = """
from django.contrib.auth.models import Group, User
from star_ratings.models import Rating, UserRating
from blog.models import Article

ada, bob = User.objects.create(username="ada"), User.objects.create(username="bob")
bread, pizza, trains, draft = Article.objects.order_by("pk")
Rating.objects.rate(bread, 5, ada)
Rating.objects.rate(bread, 2, bob)
Rating.objects.rate(draft, 3, bob)
Rating.objects.rate(Group.objects.create(pk=pizza.pk, name="not an article"), 1, ada)
UserRating.objects.create(rating=Rating.objects.for_instance(trains), score=4, ip="127.0.0.1")
draft.delete()
"""
READ_IN_PLACE = """
>>> from django.contrib.auth.models import User
>>> from blog.models import Article
>>> from recommender.shortcuts import recommend
>>> print(*(f"{entry.item}: {entry.reason.code}" for entry in recommend(User.objects.get(pk=1), Article)[:1]))
Pizza at home: rated
>>> len(recommend(User.objects.get(pk=1), Article))
2
"""
MOVED = """
>>> from django.template.loader import render_to_string
>>> from star_ratings.models import UserRating
>>> from blog.models import Article
>>> from recommender.models import Rating
>>> sorted((row.user.username, row.item.title, row.value) for row in Rating.objects.all())
[('ada', 'Sourdough bread', 5.0), ('bob', 'Sourdough bread', 2.0)]
>>> abs(Rating.objects.get(value=5).time - UserRating.objects.get(score=5).modified).total_seconds() < 0.001
True
>>> "<b>3.5</b> from 2 ratings" in render_to_string("blog/stars.html", {"article": Article.objects.get(pk=1)})
True
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_the_tutorial(project):
    project.follow(*blocks("docs/tutorial.md"))
    paths = re.findall(r"<http://localhost:8000(/.*?)>", (ROOT / "docs/tutorial.md").read_text("utf-8"))
    pages = project.get(*paths)
    assert pages.count('class="recommender-title"') == 3
    assert pages.count('"model":"blog.article"') == 3


def test_wagtail(project):
    project.follow(*blocks("tests/recipes/sites/wagtail.md"), *blocks("docs/recipes/wagtail.md"))
    project.append("checks.py", (Path(__file__).parent / "sites" / "wagtail_checks.py").read_text("utf-8"))
    assert "Found 9 test(s)" in project.manage("test", "checks", "--keepdb")


def test_moving_from_star_ratings(project):
    project.start_blog()
    project.append("mysite/settings.py", 'INSTALLED_APPS += ["star_ratings"]\n')
    project.follow(*(block for block in blocks("README.md") if block.code.startswith("# mysite/")))
    project.manage("migrate")
    project.shell(STAR_RATINGS)
    source, *move = blocks("docs/recipes/star-ratings.md")
    project.follow(source, Block("pycon", READ_IN_PLACE), *move, Block("pycon", MOVED))
