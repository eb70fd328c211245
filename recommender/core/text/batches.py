"""Documents as shards: batches of a fixed size, so that a result does not depend on who computes it."""

import json
from collections.abc import Iterable, Iterator
from itertools import batched

import numpy as np

from recommender.core.arrays import Arrays
from recommender.core.data import Document

SHARD_DOCUMENTS = 2000


def as_shards(documents: Iterable[Document]) -> Iterator[Arrays]:
    for batch in batched(documents, SHARD_DOCUMENTS, strict=False):
        text = json.dumps(batch, ensure_ascii=False)
        yield {"documents": np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)}


def documents_of(shard: Arrays) -> list[Document]:
    text = shard["documents"].tobytes().decode(errors="surrogatepass")
    return [Document(tuple(fields), tuple(tags)) for fields, tags in json.loads(text)]
