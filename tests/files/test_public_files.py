"""Published logs are read as they are, and give what their cleaned copies give."""

import pytest

from recommender.files.datasets import read_dataset
from recommender.files.format import Format
from tests.needs import SHARED_DATA, require

EVENTS = {"VIEW": "read"} | dict.fromkeys(["LIKE", "BOOKMARK", "FOLLOW", "COMMENT CREATED"], "like")


@pytest.mark.parametrize(
    ("name", "raw", "form"),
    [
        ("ml-100k", "u.data", Format("user,item,value,time")),
        ("deskdrop", "users_interactions.csv.gz", Format("user=personId,item=contentId", EVENTS)),
    ],
)
def test_raw_logs(name, raw, form):
    require((SHARED_DATA / name).exists(), f"needs the data set {name}")
    found = read_dataset(SHARED_DATA / name / "raw" / raw, form)
    clean = read_dataset(SHARED_DATA / name / "feedback.csv.gz", Format())
    assert (found.users, found.items) == (clean.users, clean.items)
    assert all((a == b).all() for a, b in zip(found.data.log.columns(), clean.data.log.columns(), strict=True))
