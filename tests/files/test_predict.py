from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from recommender import shortcuts
from recommender.files.datasets import read_dataset
from recommender.files.format import Format
from recommender.serving import predictions
from recommender.strategies import Auto, ItemKNN, Trending, UserKNN
from recommender.strategies.parsing import parse_strategy
from tests.files.samples import run, write
from tests.site.models import Article, User

TABLE = [[4, 0, 5, 5, 0], [0, 0, 4, 5, 0], [4, 2, 4, 0, 0], [5, 5, 0, 0, 5]]
RATINGS = [(user, item, value) for user, row in enumerate(TABLE) for item, value in enumerate(row) if value]
TRAIN = "ID,user,movie,rating\n" + "".join(f"9,{user},{item},{value}\n" for user, item, value in RATINGS)


@pytest.fixture
def predict(tmp_path):
    """These tests have no database, so a query would fail them."""

    def predict(train, test, *words):
        return run("predict", "--train", write(tmp_path, train), "--test", write(tmp_path, test, "test.csv"), *words)

    return predict


def ratings(text):
    return [float(line.rpartition(",")[2]) for line in text.splitlines()[1:]]


def test_the_textbook_answer_in_the_test_files_order(predict):
    out, err = predict(
        TRAIN, "ID,user,movie\nz,3,3\n=a,1,0\nz,3,3\n", "--strategy", "UserKNN k=2 unrated=zero aggregate=mean"
    )
    assert (out, err) == ("id,rating\nz,2.5\n'=a,4\nz,2.5\n", "")


@pytest.mark.parametrize("strategy", ["Auto", "UserKNN", "ItemKNN normalize=baseline", "Content", "Newest"])
def test_unknown_users_and_items_get_a_baseline(predict, strategy):
    out, err = predict(TRAIN, "user,item\n0,1\nnew,1\n0,new\nnew,new\n", "--strategy", strategy)
    assert [line.split(",")[0] for line in out.splitlines()] == ["id", "1", "2", "3", "4"]
    assert all(2 <= rating <= 5 for rating in ratings(out))
    assert "3 of 4 rows" in err


@pytest.mark.parametrize(
    ("values", "expected"),
    [("1 4 5", "3"), ("1 2.5 5", "3"), ("0.5 2 5", "2.5"), ("10 20 50", "30"), ("3 3 3", "3"), ("no no yes", "-1")],
)
def test_rounding_to_the_files_step(predict, values, expected):
    train = "user,item,value\n" + "".join(f"1,{item},{value}\n" for item, value in enumerate(values.split()))
    assert predict(train, ",user,item\n7,1,new\n", "--round", "--no-header")[0] == f"7,{expected}\n"


def test_files_with_no_header(predict, tmp_path):
    train = "".join(f"{user}::{item}::{value}\n" for user, item, value in RATINGS)
    expected, _ = predict(TRAIN, "id,user,item\n5,1,0\n")
    assert predict(train, "id,user,item\n5,1,0\n", "--columns", "user,item,value")[0] == expected
    words = "--columns", "user,item,value", "--test-columns", "id,user,item", "--output", tmp_path / "out.csv"
    assert (predict(train, "5,1,0\n", *words)[0], (tmp_path / "out.csv").read_text()) == ("", expected)
    assert predict(TRAIN, "id,user,item\n")[0] == "id,rating\n"


def test_refusals(predict, tmp_path):
    for train, test, words, message in [
        (TRAIN, "id,user,item\n1,,2\n", [], r"test.csv: 1 bad row\n  line 2, column 'user'"),
        ("user,item\n", "user,item\n", [], "it has no rows"),
        (TRAIN, "user,item\n", ["site.Article"], "either a model"),
        (TRAIN, "user,item\n", ["--output", tmp_path / "test.csv"], "it is being read"),
    ]:
        with pytest.raises(CommandError, match=message):
            predict(train, test, *words)


def test_a_model_predicts_in_batches_what_it_predicts_singly(db, declare, load, tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "READERS_PER_BATCH", 2)
    declare(strategies={"auto": Auto(), "knn": UserKNN(k=3)})
    users = [User.objects.create(pk=pk, username=str(pk)) for pk in range(5)]
    articles = [Article.objects.create(pk=pk) for pk in range(6)]
    load(TRAIN)
    shortcuts.rebuild(Article)
    shortcuts.rate(users[4], articles[1], 1)
    pairs = [(user, article) for article in articles for user in reversed(users)]
    test = write(tmp_path, "user,item\n" + "".join(f"{user.pk},{item.pk}\n" for user, item in pairs) + "who,what\n")
    for name in ("auto", "knn", "trending"):
        *found, stranger = ratings(run("predict", "site.Article", "--test", test, "--strategy", name)[0])
        assert found == pytest.approx([shortcuts.predict(*pair, strategy=name) for pair in pairs], abs=1e-5)
        assert 1 <= stranger <= 5
    declare(strategies={"auto": Auto(), "later": ItemKNN()})
    for name, message in [("later", "Run recommender_rebuild"), ("UserKNN k=3", "Choose from: auto, later")]:
        with pytest.raises(CommandError, match=message):
            run("predict", "site.Article", "--test", test, "--strategy", name)


def test_a_dataset_shares_its_rows_with_the_test_file(tmp_path):
    train = write(tmp_path, "user,item,value,time\n10,b,-2,200\n9,a,3,100\n10,b,0,300\n")
    found = read_dataset(train, Format(), write(tmp_path, "user,item,value\n9,c,1\n11,a,2\n", "test.csv"))
    assert (found.users, found.items, found.data.scale, found.data.now) == (
        ["9", "10", "11"],
        list("abc"),
        (-2, 3),
        300,
    )
    assert (found.data.log.value.tolist(), found.test.reader.tolist(), found.test.item.tolist()) == (
        [3, 0],
        [0, 2],
        [2, 0],
    )


def test_strategies_from_text():
    assert parse_strategy("userknn k=5 similarity='jaccard' normalize=None shrink=2.5") == UserKNN(
        5, "jaccard", shrink=2.5
    )
    assert parse_strategy("recommender.strategies.Trending half_life=6h") == Trending(timedelta(hours=6))
    for text, message in [
        ("", "Start with one of Auto"),
        ("os.getcwd", "Start with one of"),
        ("no.such.Class", "No module"),
        ("UserKNN n=5", "Its settings are: k, similarity"),
        ("UserKNN k=0", "k must be a whole number"),
        ("UserKNN shrink=nan", "shrink must be"),
        ("UserKNN k='5", "No closing quotation"),
    ]:
        with pytest.raises(ValidationError, match=message):
            parse_strategy(text)
