"""What one tag asks for. It travels signed in the page, so a browser can ask only for what a template asked for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from django.core import signing
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.html import conditional_escape

from recommender.registry import NotRegistered, Recommender, get_recommender
from recommender.web.guards import MAX_IDS

SALT = "recommender.widget"
LISTS = ("recommendations", "similar_items")
KINDS = (*LISTS, "like_buttons", "rating_stars", "track_read")


@dataclass(frozen=True)
class Widget:
    kind: str
    language: str
    labels: list[str]
    #: The label and key of the item that is liked, rated or read, or that a list is about.
    item: list[str] | None = None
    template: str | None = None
    #: For a list: `n`, `placement`, `strategy`, `heading`, `filters`, and `exclude` as keys by label.
    options: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def recommenders(self) -> list[Recommender]:
        return [get_recommender(label) for label in self.labels]

    @property
    def key(self) -> str:
        assert self.item is not None
        return self.item[1]

    @cached_property
    def signed(self) -> str:
        fields = [self.kind, self.language, self.labels, self.item, self.template, self.options]
        return signing.Signer(salt=SALT).sign_object(fields)

    @classmethod
    def from_signed(cls, signed: object) -> Self | None:
        """`None` if it is forged, or from a page that has outlived the site's key or its model."""
        if not (isinstance(signed, str) and signed.isascii()):
            return None
        try:
            widget = cls(*signing.Signer(salt=SALT).unsign_object(signed))
            return widget if widget.recommenders else None
        except signing.BadSignature, NotRegistered:
            return None

    @classmethod
    def of_item(cls, kind: str, language: str, item: object, *, template: str | None = None) -> Self:
        named = _label_and_key(item)
        return cls(kind, language, named[:1], named, template)

    @classmethod
    def of_list(cls, kind: str, language: str, subject: Any, given: dict[str, Any]) -> Self:
        from recommender.serving.lists import item_keys, valid_length

        given = dict(given)
        near, exclude, n, template = (given.pop(name, None) for name in ("near", "exclude", "n", "template"))
        item: list[str] | None
        if kind == "similar_items":
            if near is not None:
                raise ValidationError("similar_items takes no near.")
            item = _label_and_key(subject)
            recommenders, placement = [get_recommender(item[0])], "similar"
        else:
            recommenders, item = _recommenders(subject), _label_and_key(near) if near else None
            placement = "near" if item else "recommendations"
        texts = {name: str(text) for name in ("placement", "strategy") if (text := given.pop(name, None))}
        if heading := given.pop("heading", None):
            texts["heading"] = conditional_escape(heading)  # signing would lose the mark of a safe string
        options: dict[str, Any] = {"n": 10 if n is None else valid_length(_whole(n)), "placement": placement, **texts}
        if exclude is not None:
            options["exclude"] = {each.label: item_keys(each, exclude) for each in recommenders}
        if unknown := given.keys() - {name for each in recommenders for name in each.filter_fields}:
            raise ValidationError(f"{min(unknown)!r} is neither an argument of {kind} nor among the filter_fields.")
        if given:
            options["filters"] = {name: _plain(value) for name, value in given.items()}
        return cls(kind, language, [each.label for each in recommenders], item, template, options)

    @property
    def excludes_too_many(self) -> bool:
        return sum(map(len, self.options.get("exclude", {}).values())) > MAX_IDS


def _label_and_key(item: object) -> list[str]:
    if not isinstance(item, Model):
        raise ValidationError(f"The tag needs an item, not {item!r:.80}.")
    recommender = get_recommender(item)
    return [recommender.label, recommender.key(item)]


def _recommenders(subject: Any) -> list[Recommender]:
    if isinstance(subject, str):
        subject = [label.strip() for label in subject.split(",")]
    several = isinstance(subject, list | tuple) and subject
    return list(dict.fromkeys(map(get_recommender, subject if several else [subject])))


def _whole(n: object) -> object:
    return int(n) if isinstance(n, str) and n.isdecimal() else n


def _plain(value: object) -> object:
    """A filter's value in a form that JSON holds and the ORM reads back."""
    if isinstance(value, Model):
        value = value.pk
    return value if value is None or isinstance(value, int | float) else str(value)
