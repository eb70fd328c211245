"""Past the databases' own limits."""

from dataclasses import dataclass

import numpy as np
import pytest
from django.apps import apps
from django.db import connection
from django.db.models import Func, IntegerField, Sum

from recommender import Source, shortcuts
from recommender.building import storage
from recommender.core.codes import Kind
from recommender.feedback.counts import tallies
from recommender.models import BuildChunk, Feedback, ItemKey, ReaderKey
from recommender.models.base import insert_new
from recommender.strategies import Newest, Popular
from tests.site.models import Article, Bookmark, User
from tests.site.planted import listed, reader

# SQLite's default. PostgreSQL takes 65,535 when it binds them itself, and MariaDB's driver sends none.
MOST_PARAMETERS = 32_766
SIZE = MOST_PARAMETERS + 100


@pytest.fixture
def few_parameters(db):
    """Distributions raise SQLite's limit, so every database is held to it here."""

    def refuse_more(execute, sql, parameters, many, context):
        assert connection.vendor == "mysql" or many or len(parameters or ()) <= MOST_PARAMETERS, sql[:200]
        return execute(sql, parameters, many, context)

    with connection.execute_wrapper(refuse_more):
        yield


def like_everything(user):
    me = ReaderKey.objects.ids([str(user.pk)], is_visitor=False)[str(user.pk)]
    items = ItemKey.objects.ids(map(str, range(5, SIZE)), label="site.article").values()
    columns = "reader_key_id", "item_key_id", "kind", "value", "timestamp"
    insert_new(Feedback, columns, [(me, item, Kind.LIKE.value, 1.0, 1000.0) for item in items])
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # as autovacuum would have


def test_a_history_or_a_list_of_keys_of_any_length(few_parameters, declare):
    declared = declare(strategies={"popular": Popular()}, text_fields=[], tag_fields=[], story_field="story")
    Article.objects.bulk_create((Article(pk=pk, story=f"s{pk}") for pk in range(SIZE)), batch_size=2000)
    like_everything(reader(0))
    shortcuts.rebuild(Article)

    assert sorted(listed(reader(0), 10)) == list(range(5))
    assert sorted(listed(None, 10, exclude=range(3, SIZE))) == [0, 1, 2]
    assert len(listed(None, within=Article.objects.order_by("pk")[: SIZE - 1])) == 5
    assert sum(each.likes for each in tallies(declared, map(str, range(SIZE))).values()) == SIZE - 5
    assert len(shortcuts.export_reader(reader(0))["likes"]) == SIZE - 5
    shortcuts.erase_reader(reader(0))
    assert not Feedback.objects.exists()


def test_a_batch_of_any_size(few_parameters, planted, declare):
    bookmarks = Source(Bookmark.objects.all(), user="owner", item="article")
    declare(strategies={"popular": Popular()}, sources=[bookmarks])
    shortcuts.rebuild(Article)
    lists = shortcuts.recommend_many([User(pk=pk) for pk in range(SIZE)], Article, 1)
    assert sum(len(found) for _, found in lists) == SIZE


@dataclass(frozen=True)
class Bulky(Newest):
    def fit(self, data, previous):
        # Each zero byte is escaped to two on its way to MariaDB, whose packet holds 16 MB.
        return {"zeros": np.zeros(20_000_000, np.uint8), "noise": np.random.default_rng(0).random(1000)}


def test_a_build_larger_than_a_packet(planted, declare, settings, tmp_path):
    declare(strategies={"bulky": Bulky()})
    build = shortcuts.rebuild(Article)
    settings.RECOMMENDER = {"CACHE_DIR": tmp_path}  # another host
    arrays = storage.load(build)
    for name, array in Bulky().fit(None, {}).items():
        assert np.array_equal(arrays[f"strategies/bulky/{name}"], array)


def test_the_database_stores_a_build_as_it_is(built):
    size = "pg_column_size" if connection.vendor == "postgresql" else "length"
    assert BuildChunk.objects.aggregate(size=Sum(Func("data", function=size), output_field=IntegerField())) == {
        "size": built.size
    }


def test_tables_indexes_and_constraints_have_distinct_names_that_fit():
    """PostgreSQL keeps them all in one namespace, and cuts a name at 63 bytes."""
    tables = [model._meta for model in apps.get_app_config("recommender").get_models() if not model._meta.proxy]
    names = [meta.db_table for meta in tables]
    names += [each.name for meta in tables for each in (*meta.indexes, *meta.constraints)]
    assert sorted(names) == sorted(set(names)) and max(map(len, names)) <= 63


def test_keys_that_look_like_array_syntax_are_stored_as_text(db):
    keys = ["NULL", "{a,b}", 'say "hi"', "back\\slash", " padded ", "it's", "100%s", "x" * 255]
    insert_new(ItemKey, ["key", "label"], [(key, "site.book") for key in keys])
    assert sorted(ItemKey.objects.values_list("key", flat=True)) == sorted(keys)
