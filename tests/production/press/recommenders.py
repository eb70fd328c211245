from django.utils import timezone

from press.models import Story
from recommender import Recommender, register
from recommender.strategies import Popular


@register(Story)
class Declared(Recommender):
    date_field = "published"
    strategies = {"popular": Popular()}

    def get_queryset(self):
        return self.model.objects.filter(published__lte=timezone.now())
