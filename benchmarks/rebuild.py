"""An `ItemKNN` rebuild from the database, beside `values_list` and implicit's cosine model.

python -m benchmarks.rebuild FILE [--database postgresql]

The file holds likes, in the integer columns `user` and `item`.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from django.core.management import call_command
from django.db import connection
from django.db.models import QuerySet

from benchmarks.site import scratch_site
from benchmarks.timing import race


def plain_neighbours(rows: QuerySet, k: int) -> None:
    """What a site would write in place of `ItemKNN`. It stores nothing."""
    from implicit.nearest_neighbours import CosineRecommender
    from scipy import sparse

    pairs = np.array(rows.values_list("reader_key", "item_key"))
    places = tuple(np.unique(column, return_inverse=True)[1] for column in pairs.T)
    with warnings.catch_warnings(action="ignore"):
        CosineRecommender(K=k).fit(sparse.csr_matrix((np.ones(len(pairs)), places)), show_progress=False)


def main() -> None:
    import pandas as pd

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--database", default="sqlite", choices=["sqlite", "postgresql", "mariadb"])
    options = parser.parse_args()
    with scratch_site(options.database):
        from recommender import shortcuts
        from recommender.models import Feedback
        from recommender.registry import get_recommender
        from recommender.strategies import ItemKNN
        from tests.site.models import Article, User

        likes = pd.read_csv(options.file)
        User.objects.bulk_create(User(pk=pk, username=str(pk)) for pk in likes["user"].unique().tolist())
        Article.objects.bulk_create(Article(pk=pk) for pk in likes["item"].unique().tolist())
        call_command("recommender_import", "site.article", options.file)
        if connection.vendor == "postgresql":
            connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would, within a minute
        get_recommender(Article).strategies = {"items": ItemKNN()}
        plain = partial(plain_neighbours, Feedback.objects.all(), ItemKNN().k)
        took = race({"ours": partial(shortcuts.rebuild, Article), "plain": plain}, rounds=9)
    print(f"{took['ours']:.2f} s against {took['plain']:.2f} s: {took['plain'] / took['ours']:.2f} times as fast")


if __name__ == "__main__":
    main()
