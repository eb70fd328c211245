"""How an editor names the site's items in a form: by key or title, with the newest titles as suggestions."""

from collections.abc import Container, Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import CharField
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommender.admin.lookups import find_items, newest_items, with_key
from recommender.registry import NotRegistered, Recommender, all_recommenders, get_recommender

SUGGESTIONS = 200
TITLE_CHARACTERS = 100


def find_key(recommender: Recommender, given: str, stored: Container[str]) -> str:
    """Of any row of the model, since an editor may prepare for an item that is not published yet."""
    # The key of an item that was deleted since must not be taken for part of another's title.
    return given if given in stored else recommender.key(only_match(find_items(recommender, given), given))


def only_match(found: Sequence[Any], given: str) -> Any:
    if len(found) == 1:
        return found[0]
    if found:
        raise ValidationError(gettext("“%(text).80s” has several matches. Give the key.") % {"text": given}, "several")
    raise ValidationError(gettext("“%(text).80s” has no match.") % {"text": given}, "unknown")


def short_title(recommender: Recommender, item: Any) -> str:
    return Truncator(recommender.get_title(item)).chars(TITLE_CHARACTERS)


def title_of(label: str, key: str) -> str:
    """Empty if there is no such item."""
    try:
        recommender = get_recommender(label)
    except NotRegistered:
        return ""
    item = with_key(recommender.model, key)
    return "" if item is None else short_title(recommender, item)


class ItemsInput(forms.Widget):
    """A box for each chosen item, and some empty ones."""

    template_name = "admin/recommender/items_input.html"

    def __init__(self, label: str, spare_boxes: int | None = None) -> None:
        """Without `spare_boxes` it holds one item. Without a label it suggests the items of every model."""
        super().__init__()
        self.label, self.spare_boxes = label, spare_boxes

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data.get(name) if self.spare_boxes is None else [key for key in data.getlist(name) if key.strip()]

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        keys = [value or ""] if self.spare_boxes is None else [*(value or ()), *[""] * self.spare_boxes]
        return super().get_context(name, None, attrs) | {
            "boxes": [(key, key and title_of(self.label, key)) for key in keys],
            "suggestions": self._suggestions(),
        }

    def _suggestions(self) -> list[tuple[str, str]]:
        recommenders = [each for each in all_recommenders() if self.label in ("", each.label)]
        found = []
        for each in recommenders:
            kind = f" ({each.model._meta.verbose_name})" if len(recommenders) > 1 else ""
            found += [(each.key(item), short_title(each, item) + kind) for item in newest_items(each, SUGGESTIONS)]
        return found


def _model_choices() -> list[tuple[str, Any]]:
    choices: list[tuple[str, Any]] = [
        (each.label, capfirst(each.model._meta.verbose_name_plural or "")) for each in all_recommenders()
    ]
    # The field adds the blank choice, in the words of the site's version of Django.
    return list(CharField(choices=choices).get_choices(include_blank=len(choices) > 1)) if choices else []


class LabelledForm(forms.ModelForm):  # type: ignore[type-arg]
    """For a row that belongs to one registered model, which is chosen once."""

    label = forms.ChoiceField(label=_("Model"), choices=_model_choices)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["label"].disabled = self.instance.pk is not None

    @property
    def recommender(self) -> Recommender | None:
        """`None` if the choice is not valid, which that field reports."""
        return get_recommender(self.cleaned_data["label"]) if "label" in self.cleaned_data else None
