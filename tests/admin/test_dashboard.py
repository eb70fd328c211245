import re
import subprocess
import sys
from datetime import timedelta

import pytest
import time_machine
from django.contrib.admin.models import LogEntry
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender import shortcuts
from recommender.building.activation import active_build
from recommender.building.leases import lease
from recommender.evaluation.runs import run_evaluation
from recommender.models import BuildChunk, Evaluation, Feedback
from recommender.registry import get_recommender, lookup
from tests.admin.pages import LABEL, dashboard, press, url, words
from tests.services import ROOT, site_environment
from tests.site.models import Article
from tests.site.planted import article, reader


def evaluate():
    return run_evaluation(get_recommender(LABEL))


def test_it_takes_its_own_permission_and_the_index_links_to_it(staff, client):
    assert client.get(url("dashboard")).url.startswith("/admin/login/")
    outsider, viewer = staff("view_like"), staff("view_dashboard")
    assert outsider.get(url("dashboard")).status_code == outsider.get(url("inspector")).status_code == 403
    assert url("dashboard") not in outsider.get("/admin/").text
    assert f'href="{url("dashboard")}"' in viewer.get("/admin/").text
    assert url("rebuild") not in viewer.get(url("dashboard")).text
    assert {viewer.post(url(name), {"model": LABEL}).status_code for name in ("rebuild", "evaluate", "activate")} == {
        403
    }


@pytest.mark.parametrize("name", ["rebuild", "evaluate", "activate"])
def test_a_button_needs_a_post_with_its_token_and_a_known_model(boss, name):
    assert boss.get(url(name), {"model": LABEL}).status_code == 405
    assert boss.post(url(name), {"model": "site.nothing"}).status_code == 404
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = boss.cookies
    assert strict.post(url(name), {"model": LABEL}).status_code == 403


def test_with_no_data_it_says_what_to_do(boss, monkeypatch):
    assert "Nothing has been measured yet" in dashboard(boss) and "recommender_import" in dashboard(boss)
    evaluate()
    assert "There is too little data" in dashboard(boss) and "NDCG" not in dashboard(boss)
    monkeypatch.setattr(lookup, "_recommenders", {})
    assert all("No model is registered" in words(boss.get(url(name))) for name in ("dashboard", "inspector"))


def test_it_opens_on_the_busiest_model_with_every_section(built, boss):
    for pk in range(60):
        shortcuts.rate(reader(pk), article(pk), 1 + pk % 5)
    evaluate()
    newer = shortcuts.rebuild(Article)
    run = evaluate()
    response = boss.get(url("dashboard"))
    text = words(response)
    assert "“auto” beats" in text and f"{run.report['strategies']['popular']['ndcg']['high']:.3f}" in text
    expected = ["RMSE", "New readers", "Similar readers", f"build {built.pk}", f"build {newer.pk}", "Sparsity"]
    expected += ["Feedback over time", "The long tail", "How often each rating", "Normalised", "serving", "Roll back"]
    errors = response.context["history"][1][1]
    assert errors.table[0][-1].endswith("popular, trending, newest")
    assert [each for each in expected if each not in text] == []
    assert not re.search(r"<style|\sstyle=|<script(?![^>]*\ssrc=\"/static/)|(src|href)=\"(https?:)?//", response.text)


def test_it_never_counts_the_feedback(built, boss):
    evaluate()
    dashboard(boss)
    with CaptureQueriesContext(connection) as queries:
        dashboard(boss)
    # Serving looks at the rows since the build, by their ids.
    assert all("f.id >" in query["sql"] for query in queries if Feedback._meta.db_table in query["sql"])
    assert len(queries) < 25


def test_numbers_are_localised_in_text_and_never_in_charts(built, boss, settings):
    evaluate()
    settings.LANGUAGE_CODE, settings.USE_THOUSAND_SEPARATOR = "de", True
    html = boss.get(url("dashboard")).text
    assert re.search(r"<strong>0,\d{3}</strong>", html)
    assert not re.search(r'\s(d|x|x1|x2|width|viewBox)="[^"]*,', html)


def test_rolling_back(built, boss):
    shortcuts.rebuild(Article)
    assert f"Build {built.pk} now serves" in words(press(boss, "activate", build=built.pk))
    assert active_build(LABEL) == built
    assert LogEntry.objects.get().object_repr == LABEL
    for other in "x", 10**30, shortcuts.rebuild("site.book").pk:
        assert "no longer stored" in words(press(boss, "activate", build=other))
    assert active_build(LABEL) == built


def test_a_rejected_build_says_why_and_can_be_forced(built, boss):
    Feedback.objects.all().delete()
    rejected = shortcuts.rebuild(Article)
    assert f"Build {rejected.pk} failed its checks, and does not serve. Most of the feedback is" in dashboard(boss)
    assert "Activate anyway" not in words(press(boss, "activate", build=rejected.pk))
    assert active_build(LABEL) == rejected


def test_it_names_a_stale_build_and_a_corrupt_one(built, staff, settings, tmp_path):
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        settings.RECOMMENDER = {"CACHE_DIR": tmp_path / "one"}
        viewer = staff("view_dashboard")
        assert "The active build is stale" in dashboard(viewer)
    shortcuts.rebuild(Article)
    BuildChunk.objects.update(data=b"junk")
    settings.RECOMMENDER = {"CACHE_DIR": tmp_path / "other"}
    assert "The active build cannot be loaded" in dashboard(viewer)


def test_it_opens_and_names_the_cause_when_the_sites_queryset_is_broken(built, boss, declare):
    declare(get_queryset=lambda self: Article.objects.extra(where=["no_such_column = 1"]))
    assert "no_such_column" in dashboard(boss)


def test_start_up_imports_no_numpy_and_the_pages_no_numba(transactional_db, built, boss):
    evaluate()
    script = f"""
import sys, django
django.setup()
from django.core.checks import run_checks
assert not run_checks()
assert "recommender.admin" in sys.modules and not {{"numpy", "recommender.rest.lists"}} & set(sys.modules)
from django.test import Client
client = Client()
client.cookies["sessionid"] = {boss.session.session_key!r}
for page in "dashboard/", "inspector/?item=1", "inspector/?reader=1&missing=0", "like/":
    assert client.get("/admin/recommender/" + page).status_code == 200
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], env=site_environment(), cwd=ROOT, check=True)


def test_an_unfinished_evaluation_is_a_fault_only_once_its_lease_is_gone(planted, boss):
    evaluate()
    Evaluation.objects.create(label=LABEL, started=timezone.now(), error=Evaluation.UNFINISHED)
    with lease(f"evaluation of {LABEL}"):
        response = boss.get(url("dashboard"), {"model": LABEL})
        assert "Evaluating…" in words(response) and "did not finish" not in words(response)
        assert response["Refresh"].endswith(f"?model={LABEL}")
    response = boss.get(url("dashboard"), {"model": LABEL})
    assert "did not finish" in words(response) and "“auto” beats" in words(response) and "Refresh" not in response


def test_a_failed_evaluation_counts_as_an_error(built, boss):
    assert "No error" in dashboard(boss)
    Evaluation.objects.create(label=LABEL, started=timezone.now(), error="MemoryError")
    assert "No error" not in dashboard(boss)


def test_a_trial_of_other_settings_does_not_pass_for_the_sites_verdict(planted, boss):
    call_command("recommender_evaluate", LABEL, strategy=["ItemKNN k=5"], verbosity=0)
    assert "lists come from “auto”, not from “ItemKNN k=5”" in dashboard(boss)
    evaluate()
    assert "“auto” makes this site’s lists" in dashboard(boss) and "not from" not in dashboard(boss)


@pytest.mark.urls("tests.admin.urls")
def test_a_site_of_ones_own_keeps_its_links_to_itself(built, boss):
    for path in "", "recommender/dashboard/", "recommender/inspector/?reader=reader1", "recommender/like/":
        html = boss.get(f"/desk/{path}").text
        assert '"/desk/recommender/inspector/' in html and '"/admin/' not in html
    response = boss.post("/desk/recommender/dashboard/activate/", {"model": LABEL, "build": built.pk})
    assert response.url.startswith("/desk/recommender/dashboard/")
