"""Sentence embeddings, on a real model."""

import sys
from importlib.util import find_spec

import numpy as np
import pytest

from recommender.core.shards import remake, spreading
from recommender.core.text import batches, meaning
from recommender.strategies import Content
from tests.core.texts import like, listed, scene, site
from tests.needs import require

require(find_spec("onnxruntime"), "needs the embeddings extra")

from huggingface_hub import hf_hub_download  # noqa: E402

from recommender.core.text.encoder import Encoder, EncoderError  # noqa: E402

MODEL = "Xenova/all-MiniLM-L6-v2"
# Each pair has a subject in common, and no word.
TEXTS = [
    "How to train a puppy",
    "Teaching your young dog obedience",
    "Stock markets fell sharply",
    "Shares plunge on Wall Street",
    "Baking sourdough at home",
    "An easy bread recipe",
    "",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "onnx").mkdir()
    for file in ("onnx/model.onnx", "tokenizer.json"):
        try:
            (folder / file).symlink_to(hf_hub_download(MODEL, file))
        except OSError as error:
            require(False, f"needs {MODEL}: {error}")
    return folder


@pytest.fixture(scope="module")
def arrays(folder):
    return Content(encoder=MODEL).fit(site(TEXTS), {})


@pytest.fixture
def encoded(monkeypatch):
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, docs: seen.extend(docs) or encode(self, docs))
    return seen


def test_items_match_by_meaning_without_a_shared_word(arrays):
    data = site(TEXTS, [like(0, 2)])
    scorer = Content(encoder=MODEL).scorer(arrays, data.scene())
    assert [listed(scorer.similar(item, 1)) for item in range(7)] == [[1], [0], [3], [2], [5], [4], []]
    ranking = scorer.rank(data.histories(np.array([0])), 1)
    assert (listed(ranking), ranking.because[0, 0]) == ([3], 2)
    assert all(np.isfinite(array).all() for array in arrays.values())


def test_a_rebuild_encodes_only_what_changed(arrays, folder, encoded):
    again = Content(encoder=folder).fit(site(["Kittens", *TEXTS[::-1]]), arrays)
    assert [document.fields for document in encoded] == [("Kittens",)]
    assert (again["meaning/vectors"][:0:-1] == arrays["meaning/vectors"]).all()


def test_another_model_encodes_everything_again(arrays, folder, encoded, monkeypatch):
    monkeypatch.setattr(Encoder, "fingerprint", lambda self: "another")
    narrower = {**arrays, "meaning/vectors": arrays["meaning/vectors"][:, :10]}
    assert (Content(encoder=folder).fit(site(TEXTS), narrower)["meaning/vectors"] == arrays["meaning/vectors"]).all()
    assert len(encoded) == len(TEXTS)


def test_a_worker_makes_the_same_vectors_or_refuses(folder, monkeypatch):
    monkeypatch.setattr(batches, "SHARD_DOCUMENTS", 3)
    content, shared = Content(encoder=folder), {}

    def runner(work, shards):
        shared[work.kind] = work.shared
        return map(remake(work.kind, work.shared), shards)

    with spreading(runner):
        vectors = content.fit(site(TEXTS), {})["meaning/vectors"]
    assert vectors.tobytes() == content.fit(site(TEXTS), {})["meaning/vectors"].tobytes()
    with pytest.raises(EncoderError, match="differs from the rebuild's"):
        remake("encoding", {**shared["encoding"], "fingerprint": np.array("another")})


def test_a_fresh_item_is_ranked_on_its_keywords_without_the_model(arrays, encoded):
    scorer = Content(encoder=MODEL).scorer(arrays, scene(site(TEXTS), ["Train your puppy"]))
    assert listed(scorer.similar(0, 2)) == [7, 1]
    assert listed(scorer.similar(7, 5)) == [0]
    assert not encoded


def test_a_search_of_the_closest_groups_finds_the_closest_items(monkeypatch):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(40, 32)).repeat(50, axis=0) + 0.3 * random.normal(size=(2000, 32))
    monkeypatch.setattr(meaning, "SEARCHED", 200)
    monkeypatch.setattr(meaning, "_encode_changes", lambda *_: (np.arange(2000), meaning._as_bytes(vectors)))
    data, content = site([f"word{number}" for number in range(2000)]), Content(encoder="planted")
    scorer = content.scorer(content.fit(data, {}), data.scene())
    for item in range(0, 2000, 97):
        assert [other // 50 for other in listed(scorer.similar(item, 10))] == [item // 50] * 10


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(EncoderError, match=r"onnx/model\.onnx from the encoder"):
        Content(encoder=tmp_path).fit(site(TEXTS), {})


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, Encoder.__module__)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ImportError, match=r"django-recommender\[embeddings\]"):
        Content(encoder=MODEL).fit(site(TEXTS), {})
