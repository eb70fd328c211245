"""What this process has changed, so that its very next list shows it. Other processes find out by polling."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from django.apps import apps
from django.db.models import F, Model
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from recommender.building.activation import build_activated
from recommender.models import Catalogue, Rule
from recommender.registry import all_recommenders


@dataclass
class Changes:
    everything: bool = False
    saved: deque[str] = field(default_factory=lambda: deque(maxlen=500))


pending: defaultdict[str, Changes] = defaultdict(Changes)


@receiver(build_activated)
def announce(label: str, **_: Any) -> None:
    """Have the next list look at the database again."""
    pending[label].everything = True


def watch_saves(model: type[Model]) -> None:
    for sender in apps.get_models():
        if issubclass(sender, model._meta.concrete_model or model):
            post_save.connect(_item_saved, sender)


def _item_saved(sender: type[Model], instance: Model, created: bool, **_: Any) -> None:
    for recommender in all_recommenders():
        if issubclass(sender, recommender.model._meta.concrete_model or recommender.model):
            pk = recommender.model._meta.pk
            pending[recommender.label].saved.append(str(pk.to_python(getattr(instance, pk.attname))))
            pending[recommender.label].everything |= created


@receiver([post_save, post_delete], sender=Rule)
def _rule_changed(instance: Rule, raw: bool = False, **_: Any) -> None:
    if not raw:
        Catalogue.objects.get_or_create(label=instance.label)
        Catalogue.objects.filter(label=instance.label).update(rule_changes=F("rule_changes") + 1)
    announce(instance.label)
