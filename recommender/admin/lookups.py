"""Finding a reader or an item from what was typed. A site has too many of both for a menu."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import CharField, F, Model, Q, QuerySet, TextField
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommender.keys import MAX_KEY_LENGTH, by_key, parse_key
from recommender.models import Feedback
from recommender.registry import Recommender

# Links name a row as "#" and its key, which no other row's name or title can be mistaken for.
KEY_MARK = "#"
MOST_CHOICES, SUGGESTIONS = 10, 5


def with_key(model: type[Model], text: str) -> Any:
    try:
        return model._base_manager.filter(pk=parse_key(text, model)).first()
    except ValidationError:
        return None


def find_users(text: str) -> list[Any]:
    """By key, username or email address."""
    model = get_user_model()
    names = [model.USERNAME_FIELD, model.get_email_field_name()]
    return _find(model._base_manager.all(), text, _text_columns(model, names), "iexact")


def find_items(recommender: Recommender, text: str) -> list[Any]:
    """By key, or by words of the first text field, whether published or not."""
    model = recommender.model
    names = _text_columns(model, [*recommender.text_fields, "title", "name"])[:1]
    return _find(model._base_manager.all(), text, names, "icontains")


def _find(rows: QuerySet[Any], text: str, names: Sequence[str], lookup: str) -> list[Any]:
    if "\0" in text:
        return []
    if text.startswith(KEY_MARK) and (marked := with_key(rows.model, text[1:])):
        return [marked]
    keyed = with_key(rows.model, text)
    # A number is part of too many titles to be meant as one, but it may well be another user's whole name.
    if not names or (keyed and lookup == "icontains"):
        return [keyed] if keyed else []
    matches = rows.filter(reduce(or_, (Q((f"{name}__{lookup}", text)) for name in names)))
    return list(dict.fromkeys(filter(None, [keyed, *matches.order_by("-pk")[:MOST_CHOICES]])))


def _text_columns(model: type[Model], names: Sequence[str]) -> list[str]:
    columns = {field.name for field in model._meta.concrete_fields if isinstance(field, CharField | TextField)}
    return [name for name in names if name in columns]


def recent_users() -> list[tuple[str, str]]:
    """The mark and the name of a few users whose feedback was stored last."""
    latest = list(Feedback.objects.order_by("-pk").values_list("pk", flat=True)[:200])
    readers = Feedback.objects.filter(pk__in=latest).order_by("-pk")
    pairs = readers.values_list("reader_key__key", "reader_key__is_visitor")
    keys = list(dict.fromkeys(key for key, is_visitor in pairs if not is_visitor))[:SUGGESTIONS]
    return [(KEY_MARK + key, str(user)) for key, user in by_key(get_user_model()._base_manager.all(), keys).items()]


def newest_items(recommender: Recommender) -> list[tuple[str, str]]:
    items = recommender.get_queryset().order_by(F(recommender.date_field or "pk").desc(nulls_last=True))[:SUGGESTIONS]
    return [(KEY_MARK + recommender.key(item), recommender.get_title(item)) for item in items]


class InspectorForm(forms.Form):
    reader = forms.CharField(label=_("Reader"), help_text=_("Username, email address or key"))
    item = forms.CharField(label=_("Item on the page"), help_text=_("Part of its title, or its key"))
    missing = forms.CharField(label=_("Why not this item?"), help_text=_("Part of its title, or its key"))
    strategy = forms.ChoiceField(label=_("Strategy"))

    def __init__(self, recommender: Recommender, query: QueryDict, may_see_readers: bool) -> None:
        super().__init__(query, label_suffix="")
        self.recommender, self.query = recommender, query
        #: Where a text fits several rows: for each, the query that chooses it, and its name.
        self.choices: list[tuple[str, str]] = []
        strategies = [("", gettext("As served")), *((name, name) for name in recommender.all_strategies())]
        self.fields["strategy"].choices = strategies  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.required = False
        if not may_see_readers:
            del self.fields["reader"]

    def clean_reader(self) -> Any:
        return self._one("reader", find_users, str)

    def clean_item(self) -> Any:
        return self._one("item", lambda text: find_items(self.recommender, text), self.recommender.get_title)

    def clean_missing(self) -> Any:
        return self._one("missing", lambda text: find_items(self.recommender, text), self.recommender.get_title)

    def _one(self, field: str, find: Callable[[str], list[Any]], name: Callable[[Any], str]) -> Any:
        if not (text := self.cleaned_data[field]):
            return None
        found = find(text) if len(text) <= MAX_KEY_LENGTH + len(KEY_MARK) else []
        if len(found) == 1:
            return found[0]
        for each in found:
            query = self.query.copy()
            query[field] = f"{KEY_MARK}{each.pk}"
            self.choices.append((query.urlencode(), f"{name(each)} ({query[field]})"))
        raise ValidationError(gettext("Several match. Choose one below.") if found else gettext("Nothing matches."))
