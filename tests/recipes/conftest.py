import shlex
import sys

import pytest
from django.core.management import call_command
from django.template import engines

from recommender.registry import lookup
from tests.recipes.pages import blocks
from tests.site import models


@pytest.fixture
def follow(planted, monkeypatch, tmp_path):
    """Runs some blocks of a recipe on the test site, which stands in for `blog`, and returns the names they define."""
    monkeypatch.setitem(sys.modules, "blog.models", models)
    monkeypatch.chdir(tmp_path)

    def follow(recipe, chosen=slice(None)):
        names = {}
        for language, code in blocks(f"docs/recipes/{recipe}.md")[chosen]:
            if "@register" in code:
                # The page's declaration takes the place of the test site's for the same model.
                replaced = () if "get_user_model" in code else ("site.article", "site.video")
                others = {label: each for label, each in lookup._recommenders.items() if label not in replaced}
                monkeypatch.setattr(lookup, "_recommenders", others)
            if language == "python":
                exec(code, names)
            elif language == "django":
                names["template"] = engines["django"].from_string(code.replace("blog.", "site."))
            else:
                for line in code.replace("blog.", "site.").splitlines():
                    call_command(*shlex.split(line.removeprefix("python manage.py ")))
        call_command("check", fail_level="WARNING", tags=["recommender"])
        return names

    return follow
