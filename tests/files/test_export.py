import csv
import gzip
import io

import pytest
from django.core.management import CommandError

from recommender import shortcuts
from recommender.building import columns
from recommender.files.writing import whole_file
from recommender.models import Feedback, ItemKey, ReaderKey
from tests.files.samples import run, stored
from tests.site.models import Article, Book, User

pytestmark = pytest.mark.usefixtures("site")

ODD_KEYS = ["=1+1", "'=1+1", "'a", "-5", "-x", "+1", "@a", " b", "c ", "a,b", 'q"', "x\ny", "x\ry", "\t", "0", "00"]
ODD_KEYS += ["1.0", "1e+20", "a/b", "😀", "NULL", "a::b", "%s", "k" * 255]


def forget():
    ReaderKey.objects.all().delete()
    ItemKey.objects.all().delete()


def test_the_format(load, monkeypatch):
    monkeypatch.setattr(columns, "ROWS_PER_QUERY", 2)
    text = (
        "user,item,kind,value,time\n1,11,dislike,,\n2,12,rating,4,\n"
        "3,10,read,,2024-02-01T10:00:00Z\n1,10,like,,2024-02-01T10:00:00.250000Z\n"
    )
    load(text)
    shortcuts.like(User.objects.get(pk=1), Book.objects.create(pk="of another model"))
    assert run("export", "site.Article") == (text, "")
    assert run("export", "site.Video") == ("user,item,kind,value,time\n", "")


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_odd_keys_import_again_unchanged(declare, tmp_path, name):
    declare(Book, rating_scale=(-1, 1), rating_step=0.1)
    users = [User.objects.create(pk=pk, username=f"u{pk}") for pk in (0, -(2**63), 2**63 - 1)]
    for number, key in enumerate(ODD_KEYS):
        book, user = Book.objects.create(pk=key), users[number % 3]
        shortcuts.rate(user, book, (number % 21 - 10) / 10)
        shortcuts.dislike(user, book)
        shortcuts.record_read(user, book)
    before, (text, _) = stored(), run("export", "site.Book")
    run("export", "site.Book", "--output", tmp_path / name)
    forget()
    run("import", "site.Book", tmp_path / name)
    assert (stored(), run("export", "site.Book")[0]) == (before, text)
    items = {row["item"] for row in csv.DictReader(io.StringIO(text, newline=""))}
    assert {key for key in items if key.startswith(("=", "+", "-", "@", "\t"))} == {"-5"}
    assert (gzip.decompress if name.endswith(".gz") else bytes)((tmp_path / name).read_bytes()).decode() == text


def test_visitors_are_left_out_and_counted(declare, rf):
    declare(allow_anonymous=True)
    request = rf.get("/")
    request.session = {}
    shortcuts.like(request, Article.objects.get(pk=10))
    out, err = run("export", "site.Article")
    assert (Feedback.objects.count(), out) == (1, "user,item,kind,value,time\n")
    assert "Left out 1 row of visitors" in err


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
    with pytest.raises(CommandError, match="cannot be written"):
        run("export", "site.Article", "--output", tmp_path)
