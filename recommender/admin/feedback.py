"""The lists of likes, ratings and reads. No page counts, sorts or collects more than a few thousand rows."""

from datetime import datetime
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.contrib.auth import get_user_model
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommender.admin.lookups import KEY_MARK, find_items, find_users, titles_of
from recommender.admin.page import VIEW_DASHBOARD, VIEW_READER_HISTORY
from recommender.core.codes import Kind
from recommender.evaluation.wording import rating
from recommender.keys import by_key, key_of
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.registry import all_recommenders

MOST_ROWS, RECENT_IDS = 2000, 200_000


def action_of(kind: int, value: float) -> str:
    if kind == Kind.RATING:
        return gettext("rated %s") % rating(value)
    return gettext("read") if kind == Kind.READ else gettext("liked") if value > 0 else gettext("disliked")


class FeedbackList(ChangeList):
    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        """Only the rows that were stored last, which also bounds "select all"."""
        rows = super().get_queryset(request, exclude_parameters)
        ids, last = rows.values_list("pk", flat=True), Feedback.objects.last_id()
        some = list(ids.filter(pk__gt=last - RECENT_IDS).order_by("-pk")[:MOST_ROWS])
        if len(some) < MOST_ROWS and last > RECENT_IDS:
            # No index starts with the kind, but going through the items finds a rare kind without reading every row.
            # The sum keeps the database from walking the primary key instead.
            indexed = ids if self.query.strip() else ids.filter(item_key__in=ItemKey.objects.all())
            some = list(indexed.order_by((F("pk") + 0).desc())[:MOST_ROWS])
        return self.model.objects.filter(pk__in=some).order_by("-pk")  # type: ignore[attr-defined, no-any-return]

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        self.result_list = rows = self.result_list.prefetch_related("item_key", "reader_key")
        labels = {row.item_key.label for row in rows}
        titles = {each: titles_of(each, [r.item_key.key for r in rows if r.item_key.label == each]) for each in labels}
        user_keys = {row.reader_key.key for row in rows if not row.reader_key.is_visitor}
        users = by_key(get_user_model()._base_manager.all(), user_keys)
        inspector = reverse("admin:recommender_inspector", current_app=self.model_admin.admin_site.name)

        def link(text: Any, label: str, field: str, key: str) -> str:
            url, short = f"{inspector}?{urlencode({'model': label, field: KEY_MARK + key})}", Truncator(text).chars(90)
            return format_html('<a href="{}">{}</a>', url, short) if request.user.has_perm(VIEW_DASHBOARD) else short

        for row in rows:
            label, key, reader = row.item_key.label, row.item_key.key, row.reader_key
            user = None if reader.is_visitor else users.get(reader.key)
            row.shown_item = link(titles[label][key], label, "item", key)
            row.shown_reader = link(user, label, "reader", reader.key) if user else str(reader)


class FeedbackAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Rows can be seen and deleted. Whose they are takes the permission to see readers' histories."""

    list_display_links = None
    list_per_page = 50
    list_select_related = ()
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()
    fields = ["value"]
    search_fields = ["pk"]  # shows the box; `get_search_results` does the work
    search_help_text = _("The latest 2,000 rows are listed. Search by an item’s title or key, or by a username.")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return FeedbackList

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return ["item", *(["reader"] if request.user.has_perm(VIEW_READER_HISTORY) else []), "action", "time"]

    def lookup_allowed(self, lookup: str, value: Any, request: HttpRequest | None = None) -> bool:
        return False

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if not (text := search_term.strip()):
            return queryset, False
        items: list[int] = []
        for recommender in all_recommenders():
            keys = [recommender.key(item) for item in find_items(recommender, text)]
            items += ItemKey.objects.known_ids(keys, label=recommender.label).values()
        users = find_users(text) if request.user.has_perm(VIEW_READER_HISTORY) else []
        readers = ReaderKey.objects.known_ids([key_of(user, get_user_model()) for user in users], is_visitor=False)
        return queryset.filter(Q(item_key__in=items) | Q(reader_key__in=readers.values())), False

    @admin.display(description=_("item"))
    def item(self, row: Any) -> Any:
        return row.shown_item

    @admin.display(description=_("reader"))
    def reader(self, row: Any) -> Any:
        return row.shown_reader

    @admin.display(description=_("feedback"))
    def action(self, row: Feedback) -> str:
        return action_of(row.kind, row.value)

    @admin.display(description=_("time"))
    def time(self, row: Feedback) -> datetime | None:
        return row.time

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
