from django.utils import timezone

from recommender import Recommender, register
from tests.site.models import Article, Book, Video


@register(Video, Book)
class PostRecommender(Recommender):
    text_fields = ["title", "body"]
    date_field = "published"

    def get_queryset(self):
        return self.model.objects.filter(is_draft=False).exclude(published__gt=timezone.now())


@register(Article)
class ArticleRecommender(PostRecommender):
    tag_fields = ["tags__name"]
    filter_fields = ["section"]
