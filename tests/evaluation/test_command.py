import json
from dataclasses import dataclass
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from recommender import tasks
from recommender.building.leases import lease
from recommender.core.codes import Kind
from recommender.evaluation import runs
from recommender.models import Evaluation
from recommender.strategies import Auto, Newest
from tests.evaluation.logs import opinions, value
from tests.site.planted import reader


def run(*words):
    out = StringIO()
    call_command("recommender_evaluate", *map(str, words), stdout=out)
    return out.getvalue()


def written(path, log):
    rows = zip(log.reader, log.item, log.value, strict=True)
    path.write_text("user,item,rating\n" + "".join(f"{user},{item},{rating:g}\n" for user, item, rating in rows))
    return path


@dataclass(frozen=True)
class Broken(Newest):
    def fit(self, data, previous):
        raise RuntimeError("out of cheese")


def test_it_prints_what_it_stores(built):
    report = json.loads(run("site.Article", "--json"))
    stored = Evaluation.objects.get()
    assert (report.pop("model"), stored.build, stored.error) == ("site.article", built, "")
    assert stored.report == report and list(stored.report["strategies"]) == ["auto", "popular", "trending", "newest"]
    assert report["verdict"]["outcome"] == "better" and stored.portrait["feedback"] == 480


def test_the_table_for_every_model(planted):
    text = " ".join(run().split())
    assert "site.article “auto” beats" in text and "site.book There is too little data" in text
    assert all(name in text for name in ("NDCG", "Recall", "Precision", "Hit rate", "MRR", "Coverage", "Novelty"))


def test_the_live_build_is_never_passed_on(built, declare):
    class Watched(Auto):
        def fit(self, data, previous):
            given.append(dict(previous))
            return super().fit(data, previous)

    given = []
    declare(strategies={"auto": Watched()})
    run("site.Article")
    assert given == [{}]


def test_files_need_no_database(tmp_path):
    log = opinions(Kind.RATING).log
    train, test = written(tmp_path / "a.csv", log[::2]), written(tmp_path / "b.csv", log[1::2])
    names = ["UserKNN k=10 aggregate=mean", "UserKNN k=10"]
    report = json.loads(run("--train", train, "--test", test, "--strategy", names[0], "--strategy", names[1], "--json"))
    assert list(report["strategies"]) == [*names, "popular", "trending", "newest"]
    assert (report["protocol"], report["predictions"]) == ("test file", len(log[1::2]))
    assert value(report, names[1], "rmse") < value(report, "popular", "rmse")
    folded = json.loads(run("--train", train, "--folds", 3, "--strategy", "popular", "--json"))
    assert (folded["protocol"], folded["predictions"]) == ("folds", len(log[::2]))


def test_a_test_file_against_the_site(planted, tmp_path):
    reader(1000)
    path = tmp_path / "test.csv"
    path.write_text("user,item\n1000,1\n" + "".join(f"{pk},{(pk + 1) % 60}\n" for pk in range(60)))
    assert json.loads(run("site.Article", "--test", path, "--json"))["cases"] == 61
    path.write_text("user,item\n1,777\n")
    with pytest.raises(CommandError, match="not published, such as '777'"):
        run("site.Article", "--test", path)
    path.write_text("user,item,rating\n1,2,5\n1,3,10\n")
    with pytest.raises(CommandError, match="1 of its ratings are not from 1 to 5, such as 10"):
        run("site.Article", "--test", path)


def test_with_no_figure_it_prints_no_table(db):
    text = run("site.Article")
    assert "There is too little data" in text and "NDCG" not in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("site.Nothing", "not registered"),
        ("site.Article --train x.csv", "not both"),
        ("--train nowhere.csv", "nowhere.csv"),
        ("--test x.csv", "--test needs a model"),
        ("site.Article --n 0", "--n must be from 1 to 100"),
        ("site.Article --folds 1", "--folds must be"),
        ("site.Article --days nan", "--days must be"),
        ("site.Article --folds 3 --days 1", "only for a replay"),
        ("site.Article --split replay", "needs feedback with times"),
        ("site.Article --strategy Magic", "Magic"),
    ],
)
def test_bad_input_is_named_and_leaves_no_trace(db, words, message):
    with pytest.raises(CommandError, match=message):
        run(*words.split())
    assert not Evaluation.objects.exists()


def test_a_failure_is_stored_until_the_next_run_and_spares_the_other_models(planted, declare):
    declare(strategies={"broken": Broken()})
    with pytest.raises(CommandError, match="out of cheese"):
        run()
    errors = dict(Evaluation.objects.values_list("label", "error"))
    assert errors == {"site.article": "RuntimeError: out of cheese", "site.book": "", "site.video": ""}
    run("site.Article", "--strategy", "newest")
    assert not Evaluation.objects.exclude(error="").exists()


def test_a_second_run_steps_aside(planted):
    with lease("evaluation of site.article"):
        assert "stepped aside" in run("site.Article")
        assert tasks.evaluate("site.Article") == {"site.article": "Stepped aside for another evaluation."}
    assert not Evaluation.objects.exists()


def test_the_task_gives_the_verdict_and_old_runs_go(planted, monkeypatch):
    monkeypatch.setattr(runs, "KEPT_EVALUATIONS", 2)
    for _ in range(3):
        assert tasks.evaluate("site.Article")["site.article"].startswith("“auto” beats")
    assert Evaluation.objects.count() == 2
