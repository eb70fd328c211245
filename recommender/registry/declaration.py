from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from recommender.keys import key_of
from recommender.registry.reader import Reader
from recommender.registry.source import Source
from recommender.strategies import BASELINES, Auto, Strategy

if TYPE_CHECKING:
    from rest_framework.serializers import BaseSerializer


class Recommender:
    """Describes one model to recommend. Only `get_queryset` is required."""

    text_fields: Sequence[str] = ()
    tag_fields: Sequence[str] = ()
    filter_fields: Sequence[str] = ()
    date_field: str | None = None
    story_field: str | None = None
    rating_scale: tuple[float, float] = (1, 5)
    rating_step: float = 1
    strategies: Mapping[str, Strategy] = {"auto": Auto()}
    traffic: Mapping[str, float] | None = None
    sources: Sequence[Source] = ()
    allow_anonymous: bool = False
    serializer_class: type[BaseSerializer[Any]] | None = None
    permission_classes: Sequence[Any] | None = None

    def __init__(self, model: type[Model]) -> None:
        self.model = model
        self.label = model._meta.label_lower

    def get_queryset(self) -> QuerySet[Any]:
        """What is published. It is asked at every request."""
        raise NotImplementedError(f"{type(self).__name__} must define get_queryset().")

    def restrict(self, queryset: QuerySet[Any], reader: Reader) -> QuerySet[Any]:
        """What one reader may see."""
        return queryset

    def filter_candidates(self, queryset: QuerySet[Any], reader: Reader) -> QuerySet[Any]:
        """What is worth listing for one reader. The rest can still be liked."""
        return queryset

    def get_title(self, item: Any) -> str:
        return str(item)

    def get_url(self, item: Any, request: HttpRequest | None) -> str:
        return str(item.get_absolute_url()) if hasattr(item, "get_absolute_url") else ""

    def get_text(self, item: Any) -> str:
        """The text that describes an item. It may hold HTML."""
        row = self.model._base_manager.filter(pk=self.key(item))
        return "\n".join(str(text) for name in self.text_fields for text in row.values_list(name, flat=True) if text)

    def may_track(self, request: HttpRequest) -> bool:
        """Whether reads, impressions and clicks may be recorded."""
        return True

    def get_subscribers(self) -> Iterable[Any]:
        """The users who agreed to the newsletter."""
        return get_user_model()._default_manager.none()

    def get_language(self, user: Any) -> str:
        return settings.LANGUAGE_CODE

    def get_discoverable_users(self, reader: Reader) -> QuerySet[Any]:
        """The users that the REST list of similar users may name."""
        return get_user_model()._default_manager.none()

    # The rest is for the app's own use.

    def key(self, item: Model) -> str:
        return key_of(item, self.model)

    def visible_to(self, reader: Reader) -> QuerySet[Any]:
        return self.restrict(self.get_queryset().all(), reader)

    def all_strategies(self) -> dict[str, Strategy]:
        """The declared strategies, of which the first serves by default, and then the baselines."""
        return {**self.strategies, **{name: each for name, each in BASELINES.items() if name not in self.strategies}}

    def overrides(self, method: str) -> bool:
        return getattr(getattr(self, method), "__func__", None) is not getattr(Recommender, method)
