"""A site with a planted answer: article `pk` and reader `pk` both belong to the topic `pk % 3`."""

import random
from datetime import timedelta

from django.utils import timezone

from recommender import shortcuts
from recommender.core.codes import Kind
from recommender.models import Feedback, ItemKey, ReaderKey
from tests.site.models import Article, User

SECTIONS = ["garden", "sailing", "music"]
WORDS = [
    ["compost", "seedling", "mulch", "pruning", "tomato", "trellis", "soil", "hedge", "bulb", "orchard"],
    ["keel", "mainsail", "anchor", "harbour", "rudder", "tide", "mast", "knot", "hull", "regatta"],
    ["violin", "chord", "sonata", "tempo", "choir", "melody", "cello", "rhythm", "opera", "octave"],
]


def plant(size=60, likes=8):
    """Create the articles and the readers, each of whom likes some of their topic. Nothing is built."""
    chance, old = random.Random(1), timezone.now() - timedelta(days=40)
    Article.objects.bulk_create(
        Article(
            pk=pk,
            title=f"{' '.join(chance.sample(WORDS[pk % 3], 2))} n{pk}n",
            body=" ".join(chance.sample(WORDS[pk % 3], 5)),
            section=SECTIONS[pk % 3],
            published=old,
        )
        for pk in range(size)
    )
    User.objects.bulk_create(User(pk=pk, username=f"reader{pk}", email=f"r{pk}@example.com") for pk in range(size))
    pairs = [(pk, liked) for pk in range(size) for liked in chance.sample(range(pk % 3, size, 3), likes)]
    store_likes(pairs, timezone.now().timestamp() - 3600)


def store_likes(pairs, timestamp=0.0):
    readers = ReaderKey.objects.ids((str(user) for user, _ in pairs), is_visitor=False)
    items = ItemKey.objects.ids((str(item) for _, item in pairs), label="site.article")
    Feedback.objects.bulk_create(
        Feedback(
            reader_key_id=readers[str(user)], item_key_id=items[str(item)], kind=Kind.LIKE, value=1, timestamp=timestamp
        )
        for user, item in pairs
    )


def article(pk):
    return Article.objects.get(pk=pk)


def reader(pk):
    return User.objects.get_or_create(pk=pk, defaults={"username": f"reader{pk}"})[0]


def pks(recommendations):
    return [entry.item.pk for entry in recommendations]


def listed(who, n=5, **options):
    return pks(shortcuts.recommend(who, Article, n, **options))
