"""Editors' rules: pin, boost or block an item or a tag."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommender.admin.items import ItemsInput, LabelledForm, find_key, title_of
from recommender.keys import existing
from recommender.models import Rule
from recommender.registry import get_recommender


class RuleForm(LabelledForm):
    key = forms.CharField(label=_("Item"), required=False, help_text=_("Name either an item or a tag."))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["key"].widget = ItemsInput(self.instance.label)

    def clean_key(self) -> str:
        given, recommender = self.cleaned_data["key"], self.recommender
        return find_key(recommender, given, [self.instance.key]) if given and recommender else str(given)

    def clean_tag(self) -> str:
        if self.cleaned_data["tag"] and self.recommender and not self.recommender.tag_fields:
            raise ValidationError(gettext("This model declares no tag_fields, so it has no tags."), code="tag")
        return str(self.cleaned_data["tag"])


class RuleAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = RuleForm
    fields = ["label", "action", "key", "tag", "strength", "starts", "ends", ("in_pages", "in_letters")]
    list_display = ["subject", "effect", "status", "starts", "ends", "in_pages", "in_letters"]
    list_filter = ["action", "label"]
    search_fields = ["key", "tag"]

    @admin.display(description=_("Item or tag"))
    def subject(self, rule: Rule) -> str:
        if rule.key:
            return title_of(rule.label, rule.key) or rule.key
        return gettext("Tag: %(tag)s") % {"tag": rule.tag}

    @admin.display(description=_("Action"), ordering="action")
    def effect(self, rule: Rule) -> str:
        names = {"pin": gettext("Pin"), "boost": gettext("Boost ×%(strength)d"), "block": gettext("Block")}
        return names[rule.action] % {"strength": rule.strength}

    @admin.display(description=_("Status"))
    def status(self, rule: Rule) -> str:
        if rule.ends and rule.ends <= timezone.now():
            return gettext("Ended")
        return gettext("Scheduled") if rule.starts and rule.starts > timezone.now() else gettext("In force")

    def save_model(self, request: HttpRequest, obj: Rule, form: Any, change: bool) -> None:
        from recommender.serving.news import tagged

        super().save_model(request, obj, form, change)
        recommender = get_recommender(obj.label)
        if not existing(recommender.get_queryset().all(), [obj.key] if obj.key else tagged(recommender, obj.tag)):
            messages.warning(request, gettext("This rule covers no published item now, so it changes no list yet."))
