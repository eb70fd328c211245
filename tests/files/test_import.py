import csv
import io
import itertools
import sys
import uuid
from contextlib import nullcontext

import pytest
from django.core.management import CommandError
from django.db import OperationalError, connection

from recommender import clock, shortcuts
from recommender.files import storing, upserts
from recommender.models import Feedback, ItemKey, Like, ReaderKey
from tests.files.samples import run, stored, write
from tests.site.models import Article, Book, User, Video

pytestmark = pytest.mark.usefixtures("site")


def indexes():
    with connection.cursor() as cursor:
        return connection.introspection.get_constraints(cursor, Feedback._meta.db_table)


def test_every_kind_is_stored_once_hidden_items_too(load):
    text = "user,item,kind,value,time,note\n1,10,like,,100,\n1,11,dislike,,,\n2,12,rating,4,,\n3,10,read,,200,\n"
    for _ in range(2):
        said = load(text)
        assert stored() == [("1", "10", 1, 1, 100), ("1", "11", 1, -1, 0), ("2", "12", 2, 4, 0), ("3", "10", 3, 1, 200)]
    assert said == "Imported 1 like, 1 dislike, 1 rating, 1 read for site.article.\nColumns not used: 'note'.\n"


def test_a_bad_row_is_named_and_nothing_is_stored(load):
    with pytest.raises(CommandError) as refusal:
        load("user,item,Rate\n1,10,4\n2,11,99\nx,11,3\n3,11,2.5\n")
    first, *rows = str(refusal.value).splitlines()
    assert first.startswith("Nothing was stored.") and first.endswith("3 bad rows")
    assert rows[0].startswith("  line 3, column 'Rate': '99' is off the scale. A rating is a number from 1 to 5")
    assert rows[1] == "  line 4, column 'user': 'x' is not a valid key for site.User."
    assert not (stored() or ReaderKey.objects.exists())


def test_unknown_keys_are_counted_and_named(load):
    text = "user,item\n1,10\n8,10\n9,10\n9,11\n1,77\n"
    with pytest.raises(CommandError, match=r"2 unknown users in 3 rows, from line 3: '8', '9'\n.*1 unknown item in"):
        load(text)
    assert not stored()
    assert "Left out 1 unknown item in 1 row, from line 6: '77'" in load(text, "--skip-unknown", "-v0")
    assert len(stored()) == ReaderKey.objects.count() == 1
    with pytest.raises(CommandError, match="none of its rows can be stored"):
        load("user,item\n8,10\n", "--skip-unknown")


def test_a_dry_run_checks_and_stores_nothing(load):
    assert load("user,item\n1,10\n", "--dry-run").startswith("Would import 1 like")
    assert not (stored() or ItemKey.objects.exists())
    with pytest.raises(CommandError, match="unknown item"):
        load("user,item\n1,77\n", "--dry-run")


@pytest.mark.parametrize("kind", ["rating", "read"])
def test_repeats_follow_one_rule_within_a_file_and_across_imports(load, kind):
    header = "user,item,kind,value,time\n"
    for first, second in itertools.product([0, 100, 200], repeat=2):
        rows = [f"1,10,{kind},2,{first or ''}\n", f"1,10,{kind},5,{second or ''}\n"]
        if kind == "read":
            expected = 3, 1, min(filter(None, [first, second]), default=0)
        else:
            expected = 2, 2 if first > second else 5, max(first, second)
        for files in (rows, ["".join(rows)]):
            Feedback.objects.all().delete()
            for each in files:
                load(header + each)
            assert stored() == [("1", "10", *expected)]


def test_rejects_can_be_mended_and_imported(load, tmp_path):
    rejects = tmp_path / "bad.csv"
    said = load("user;item;rating\n1;10;4\n2;11;=9\n8;10;3\n3;10\n", "--rejects", rejects)
    assert "Wrote 3 bad rows" in said
    assert stored() == [("1", "10", 2, 4, 0)]
    header, *rows = csv.reader(rejects.read_text().splitlines())
    assert header == ["line", "reason", "user", "item", "rating"]
    assert rows[:2] == [
        ["3", "column 'rating': '=9' is not a number.", "2", "11", "'=9"],
        ["4", "column 'user': '8' is an unknown user.", "8", "10", "3"],
    ]
    load(rejects.read_text().replace(",'=9", ",2"), "--rejects", tmp_path / "again.csv")
    assert stored()[1:] == [("2", "11", 2, 2, 0)]
    with pytest.raises(CommandError, match="it is being read"):
        run("import", "site.Article", rejects, "--rejects", rejects)
    with pytest.raises(CommandError, match=r"Nothing was stored.*cannot be written"):
        load("user,item\n3,11\n", "--rejects", tmp_path / "no" / "folder.csv")
    assert len(stored()) == 2


def test_text_keys_are_exact(load):
    Book.objects.bulk_create(Book(pk=code) for code in ["abc", "007", "1.0"])
    with pytest.raises(CommandError, match="4 unknown items in 4 rows, from line 2: 'ABC', 'abc ', '7', '1'"):
        load("user,item\n1,ABC\n1,abc \n1,7\n1,1\n1,abc\n", model="site.Book")
    load("user,item\n1,abc\n1,007\n1,1.0\n", model="site.Book")
    assert [row[1] for row in stored()] == ["007", "1.0", "abc"]


def test_spellings_of_one_key_are_one_key(load):
    video = Video.objects.create(pk=uuid.UUID(int=0xABC))
    assert "Merged 2 repeats" in load(
        f"user,item\n1,{video.pk}\n01,{video.pk.hex.upper()}\n1.0, {video.pk}\n", model="site.Video"
    )
    assert Like.objects.for_item(video).count() == 1


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_bulk_import_is_whole_or_nothing_and_keeps_the_indexes(load, monkeypatch, is_interrupted):
    writer, before, written = upserts.BY_VENDOR[connection.vendor], indexes(), []
    real = writer.write

    def write_or_stop(self, log):
        if written and is_interrupted:
            raise KeyboardInterrupt
        written.append(real(self, log))

    monkeypatch.setattr(upserts, "BULK", 1)
    monkeypatch.setattr(writer, "rows_per_statement", 1)
    monkeypatch.setattr(writer, "write", write_or_stop)
    with pytest.raises(KeyboardInterrupt) if is_interrupted else nullcontext():
        load("user,item\n1,10\n2,11\n")
    assert (len(stored()), indexes()) == (0 if is_interrupted else 2, before)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("failures", [2, 3])
def test_a_transaction_that_the_database_ends_is_tried_three_times(load, monkeypatch, failures):
    writer, errors = upserts.BY_VENDOR[connection.vendor], [OperationalError("deadlock")] * failures
    real = writer.write

    def write_and_fail(self, log):
        real(self, log)
        if errors:
            raise errors.pop()

    monkeypatch.setattr(writer, "write", write_and_fail)
    with pytest.raises(OperationalError) if failures == 3 else nullcontext():
        load("user,item\n1,10\n")
    assert len(stored()) == 3 - failures


def test_a_reader_erased_during_the_import_leaves_nothing(load, monkeypatch):
    real = storing.progress_bar

    def erase_first(*words):
        shortcuts.erase_reader(User.objects.get(pk=1))
        return real(*words)

    monkeypatch.setattr(storing, "progress_bar", erase_first)
    load("user,item\n1,10\n2,11\n")
    assert Feedback.objects.count() == 1


def test_the_next_list_sees_the_import(load):
    assert shortcuts.recommend(None, Article, 1, strategy="trending")
    for item, users in [(10, [1]), (11, [2, 3])]:
        load("user,item,time\n" + "".join(f"{user},{item},{clock.now() - 60}\n" for user in users))
        assert shortcuts.recommend(None, Article, 1, strategy="trending")[0].item.pk == item


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_only_on_a_terminal(load, monkeypatch, is_terminal):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: is_terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    load("user,item\n1,10\n")
    assert ("Reading" in screen.getvalue(), "Storing" in screen.getvalue()) == (is_terminal, is_terminal)


def test_a_bad_mapping_of_kinds(tmp_path):
    with pytest.raises(CommandError, match="'VIEW=seen' is not NAME=KIND"):
        run("import", "site.Article", write(tmp_path, ""), "--kinds", "VIEW=seen")


def test_a_column_that_may_hold_the_meaning_is_pointed_out(site, load):
    assert "every row is a like" in load("user,item,opinion\n1,10,no\n", "--dry-run")
    assert "every row" not in load("user,item,value,note\n1,10,no,x\n", "--dry-run")
    with pytest.raises(CommandError, match=r"'0' is off the scale.*--columns like=NAME"):
        load("user,item,value\n1,10,1\n1,11,0\n")
    assert "1 like, 1 dislike" in load("user,item,value\n1,10,1\n1,11,0\n", "--columns", "like=value")
