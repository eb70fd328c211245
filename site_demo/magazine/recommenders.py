from django.contrib.auth.models import User
from django.db.models import QuerySet

from recommender import Reader, Recommender, register
from site_demo.magazine.models import Article


@register(Article)
class ArticleRecommender(Recommender):
    text_fields = ["title", "summary", "body"]
    tag_fields = ["tags__name"]
    date_field = "published"
    filter_fields = ["section"]
    traffic = {"auto": 80, "newest": 20}

    def get_queryset(self) -> QuerySet[Article]:
        return Article.published_now()

    def get_subscribers(self) -> QuerySet[User]:
        return User.objects.exclude(email="")

    def get_discoverable_users(self, reader: Reader) -> QuerySet[User]:
        return User.objects.filter(is_staff=False)
