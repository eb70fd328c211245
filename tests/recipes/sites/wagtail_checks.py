"""Runs inside the Wagtail site, as its own tests."""

from django.contrib.auth.models import User
from django.db import connection
from django.test import TestCase, override_settings
from django.test.utils import CaptureQueriesContext
from django.utils import translation
from home.models import ArticlePage, HomePage, ReviewPage
from wagtail.models import Locale, Page, PageViewRestriction

from recommender.building.items import read_documents
from recommender.models import Like
from recommender.querysets import with_feedback
from recommender.registry import get_recommender
from recommender.serving.changes import announce
from recommender.shortcuts import like, rebuild, recommend, similar


def publish(page):
    HomePage.objects.get(locale__language_code="en").add_child(instance=page)
    page.save_revision().publish()
    return Page.objects.get(pk=page.pk).specific


def article(title, quoted, tags=()):
    page = ArticlePage(title=title, body=[("paragraph", "<p>Read on.</p>"), ("quote", {"words": quoted})])
    page.tags.add(*tags)
    return publish(page)


def translate(page, title):
    copy = page.copy_for_translation(Locale.objects.get_or_create(language_code="fr")[0], copy_parents=True)
    copy.title = title
    copy.save_revision().publish()
    return copy


def titles(entries):
    return [entry.item.title for entry in entries]


@override_settings(DEBUG=True)  # a mistake in a tag then raises
class Recipe(TestCase):
    @classmethod
    def setUpTestData(cls):
        cls.bread = article("Bread", "sourdough flour yeast")
        cls.pizza = article("Pizza", "sourdough flour tomato")
        cls.saturn = article("Saturn", "telescope rings", tags=["sky"])
        cls.swifts = article("Swifts", "wings migration", tags=["sky"])
        cls.review = publish(ReviewPage(title="Lenses", verdict="<p>A fine <b>telescope</b> for rings</p>"))
        cls.pain, cls.saturne = translate(cls.bread, "Pain"), translate(cls.saturn, "Saturne")
        cls.ada = User.objects.create(username="ada")

    def setUp(self):
        translation.activate("en")
        announce("wagtailcore.page")

    def test_lists_hold_specific_pages_of_the_chosen_types(self):
        found = {entry.item.title: type(entry.item) for entry in recommend(None, Page)}
        self.assertEqual(
            found, dict.fromkeys(["Bread", "Pizza", "Saturn", "Swifts"], ArticlePage) | {"Lenses": ReviewPage}
        )

    def test_nested_blocks_rich_text_and_tags_relate_pages(self):
        for _ in "before a rebuild", "after it":
            self.assertEqual(titles(similar(self.bread, 1)), ["Pizza"])
            self.assertEqual(titles(similar(self.review, 1)), ["Saturn"])
            self.assertEqual(titles(similar(self.swifts, 1)), ["Saturn"])
            self.assertEqual(rebuild(Page).problem, "")

    def test_the_text_holds_no_json_and_costs_no_query_for_each_page(self):
        def read(*pages):
            with CaptureQueriesContext(connection) as queries:
                return read_documents(get_recommender(Page), [str(page.pk) for page in pages]), len(queries)

        [document], few = read(self.bread)
        self.assertEqual(document.fields, ("Bread", "Read on.\nsourdough flour yeast"))
        self.assertEqual(read(self.bread, self.pizza, self.saturn, self.swifts)[1], few)

    def test_unpublished_private_and_alias_pages_go_at_once(self):
        like(self.ada, self.pizza)
        rebuild(Page)
        self.saturn.unpublish()
        PageViewRestriction.objects.create(page=self.pizza, restriction_type="password", password="secret")
        self.swifts.create_alias(update_slug="swifts-again")
        found = recommend(self.ada, Page)
        self.assertCountEqual(titles(found), ["Bread", "Swifts", "Lenses"])
        self.assertNotIn("Pizza", " ".join(str(entry.reason) for entry in found))
        self.assertEqual(self.client.get(f"/recommender/wagtailcore.page/{self.pizza.pk}/feedback/").status_code, 404)

    def test_translations_are_one_story(self):
        with translation.override("fr"):
            self.assertCountEqual(titles(recommend(self.ada, Page)), ["Pain", "Saturne"])
            like(self.ada, self.bread)
            self.assertEqual(titles(recommend(self.ada, Page)), ["Saturne"])

    def test_the_page_has_a_list_in_its_locale(self):
        self.client.force_login(self.ada)
        self.assertContains(self.client.get("/en/bread/"), 'href="/en/pizza/"')
        french = self.client.get("/fr/bread/")
        self.assertContains(french, 'href="/fr/saturn/"')
        self.assertNotContains(french, "Pizza")

    def test_rest_names_and_likes_pages(self):
        self.client.force_login(self.ada)
        base = f"/recommender/wagtailcore.page/{self.bread.pk}"
        self.assertEqual(self.client.get(f"{base}/similar/?n=1").json()["results"][0]["url"], "/en/pizza/")
        self.assertEqual(self.client.put(f"{base}/like/", {"value": True}, "application/json").json()["likes"], 1)
        self.assertEqual(with_feedback(ArticlePage.objects.all()).order_by("-like_count")[0], self.bread)

    def test_a_new_page_can_be_previewed(self):
        draft = ArticlePage(title="Draft", slug="draft", body=[], locale=self.bread.locale)
        self.assertContains(draft.make_preview_request(), "Draft")

    def test_deleting_a_page_deletes_its_likes(self):
        like(self.ada, self.pizza)
        self.pizza.delete()
        self.assertFalse(Like.objects.exists())
