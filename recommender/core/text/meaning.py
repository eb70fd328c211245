"""Likeness by sentence embeddings and keywords together. The vectors come from the rebuild: no model runs here."""

from typing import TYPE_CHECKING

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, Ragged, best_first, spans
from recommender.core.data import Corpus, Dataset, Scene
from recommender.core.shards import Step, Work, spread
from recommender.core.text.batches import as_shards, documents_of
from recommender.core.text.changes import Changes
from recommender.core.text.counts import plain
from recommender.core.text.keywords import Keywords
from recommender.core.text.matcher import unit

if TYPE_CHECKING:
    from recommender.core.text.encoder import Encoder

SHARE = 0.5  # of the embeddings in a likeness; the keywords have the rest
PEAK = 127  # a vector is stored as bytes, with its largest entry at this size

# Items are grouped around centres, and a search reads only the closest groups.
GROUP_SIZE, MAX_GROUPS = 64, 2048
SEARCHED = 1000
SAMPLE, ROUNDS = 30_000, 4  # for placing the centres
BLOCK = 4096


def fit_meaning(data: Dataset, previous: Arrays, encoder: str, keywords: Arrays) -> Arrays:
    analyses, key = data.corpus.analyses, ("meaning", encoder)
    if key not in analyses:
        digests, vectors = _encode_changes(data.corpus, previous, encoder)
        arrays = {"digests": digests, "vectors": vectors, **_grouped(vectors), "lift": np.ones(1)}
        arrays["lift"] = _lift(arrays, Keywords(keywords, data.scene()), data.scene())
        analyses[key] = arrays
    fitted: Arrays = analyses[key]
    return fitted


class Meaning:
    """A fresh item has no vector until the next rebuild, so its keywords stand in, lifted to the same level."""

    def __init__(self, arrays: Arrays, keywords: Keywords, scene: Scene) -> None:
        arrays = plain(arrays)
        self._keywords, self._n_built = keywords, scene.n_built
        self._vectors, self._scales, self._centres = arrays["vectors"], arrays["scales"], arrays["centres"]
        self._groups, self._lift = Ragged(arrays["starts"], arrays["members"]), float(arrays["lift"][0])

    def score(self, items: Ints, weights: Floats, candidates: Ints) -> Floats:
        return weights @ self.cosines(items, candidates)

    def cosines(self, items: Ints, others: Ints) -> Floats:
        by_words = self._keywords.cosines(items, others)
        by_meaning = np.maximum(self._embedded(items) @ self._embedded(others).T, 0)
        built = (items < self._n_built)[:, None] & (others < self._n_built)
        return np.where(built, SHARE * by_meaning + (1 - SHARE) * by_words, np.minimum(self._lift * by_words, 1))

    def matches(self, items: Ints, weights: Floats, n: int) -> tuple[Ints, Floats]:
        """The best by each measure, in turn."""
        wanted = (weights @ self._embedded(items)).astype(np.float32)
        groups = np.argsort(-(self._centres @ wanted))[:SEARCHED]
        starts = self._groups.starts[groups]
        # Whole groups until there are enough items, and then a part of one.
        ends = np.minimum((self._groups.starts[groups + 1] - starts).cumsum(), max(SEARCHED, min(n, 8 * SEARCHED)))
        members = self._groups.values[spans(starts, np.diff(ends, prepend=0))]
        closeness = (self._vectors[members].astype(np.float32) @ wanted) * self._scales[members]
        lists = self._keywords.matches(items, weights, n)[0], members[best_first(closeness, n)]
        places = np.concatenate([np.arange(len(found)) for found in lists])
        in_turn = np.concatenate(lists)[places.argsort(kind="stable")]
        found = in_turn[np.sort(np.unique(in_turn, return_index=True)[1])][:n]
        return found, 1 / np.arange(1, len(found) + 1)

    def _embedded(self, items: Ints) -> Floats:
        """Unit vectors, and zeros for fresh items."""
        scales = self._scales.take(items, mode="clip") * (items < self._n_built)
        vectors: Floats = self._vectors.take(items, axis=0, mode="clip") * scales[:, None]
        return vectors


def _encode_changes(corpus: Corpus, previous: Arrays, name: str) -> tuple[Ints, Ints]:
    from recommender.core.text.encoder import Encoder

    encoder = Encoder(name)
    fingerprint = encoder.fingerprint()
    changes = Changes(previous, fingerprint)
    work = Work(_step_of(encoder), "encoding", {"name": np.array(name), "fingerprint": np.array(fingerprint)})
    blocks = [result["vectors"] for result in spread(work, as_shards(changes.scan(corpus)))]
    unchanged = len(previous.get("digests", ()))
    if (changes.rows < unchanged).any():
        return changes.digests, np.concatenate([previous["vectors"], *blocks])[changes.rows]
    return changes.digests, np.concatenate(blocks)  # the last model's vectors may be of another width


def step_from(shared: Arrays) -> Step:
    from recommender.core.text.encoder import Encoder, EncoderError

    encoder = Encoder(str(shared["name"]))
    if encoder.fingerprint() != str(shared["fingerprint"]):
        raise EncoderError(f"Content: this host's copy of the encoder {shared['name']} differs from the rebuild's.")
    return _step_of(encoder)


def _step_of(encoder: Encoder) -> Step:
    return lambda shard: {"vectors": _as_bytes(encoder.encode(documents_of(shard)))}


def _as_bytes(vectors: Floats) -> Ints:
    peaks = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
    rounded: Ints = np.rint(vectors * (PEAK / peaks)).astype(np.int8)
    return rounded


def _grouped(vectors: Ints) -> Arrays:
    """Spherical k-means, with the centres placed on a sample so that the cost is linear."""
    random = np.random.default_rng(0)
    sample = unit(vectors[random.permutation(len(vectors))[:SAMPLE]].astype(np.float32))
    centres = sample[: min(len(vectors) // GROUP_SIZE + 1, MAX_GROUPS)]

    def nearest(rows: Floats | Ints) -> Ints:
        blocks = (rows[at : at + BLOCK].astype(np.float32) for at in range(0, len(rows), BLOCK))
        return np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])

    for _ in range(ROUNDS):
        sums = np.zeros_like(centres)
        np.add.at(sums, nearest(sample), sample)
        centres = unit(sums)
    groups = Ragged.group(nearest(vectors), np.arange(len(vectors), dtype=np.int32), len(centres))
    lengths = np.sqrt(np.einsum("iv,iv->i", vectors, vectors, dtype=np.float32))
    return {"centres": centres, "starts": groups.starts, "members": groups.values, "scales": 1 / np.maximum(lengths, 1)}


def _lift(arrays: Arrays, keywords: Keywords, scene: Scene) -> Floats:
    """How much higher the full likeness is than the keywords' own, between items that are close in keywords."""
    meaning, full, by_words = Meaning(arrays, keywords, scene), 0.0, 0.0
    for item in np.arange(0, scene.n_built, scene.n_built // 200 + 1)[:, None]:
        close = np.setdiff1d(keywords.matches(item, np.ones(1), 6)[0], item)
        full += float(meaning.cosines(item, close).sum())
        by_words += float(keywords.cosines(item, close).sum())
    return np.array([full / by_words if by_words else 1])
