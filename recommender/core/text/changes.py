"""Finds the documents that changed since the last fit, so that a rebuild analyses and encodes only those."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b

import numpy as np

from recommender.core.arrays import Arrays, Ints, locate
from recommender.core.data import Corpus, Document


class Changes:
    """Tells a corpus's changed documents from those of the last fit, wherever their rows have moved."""

    def __init__(self, previous: Arrays, salt: object) -> None:
        self._salt = salt
        before = previous.get("digests", np.empty(0, np.int64))
        self._order = before.argsort()
        self._before = before[self._order]
        self.digests: Ints = before[:0]
        #: Each document's row in the last fit's results followed by those of the changed documents.
        self.rows: Ints = before[:0]

    def scan(self, corpus: Corpus) -> Iterator[Document]:
        """The changed documents. `digests` and `rows` are set when it ends."""
        digests, rows, next_row = [self.digests], [self.rows], len(self._before)
        for documents in corpus.chunks():
            digests.append(_digests(documents, self._salt))
            found = locate(self._before, digests[-1])
            changed = np.flatnonzero(found < 0)
            found[found >= 0] = self._order[found[found >= 0]]
            found[changed] = np.arange(next_row, next_row + len(changed))
            next_row += len(changed)
            rows.append(found)
            yield from (documents[at] for at in changed.tolist())
        self.digests, self.rows = np.concatenate(digests), np.concatenate(rows)


def _digests(documents: Sequence[Document], salt: object) -> Ints:
    """A number for each document, which changes with it or with `salt`."""
    salted = blake2b(repr(salt).encode(), digest_size=8)

    def digest(document: Document) -> bytes:
        hasher = salted.copy()
        text = "\0".join([str(len(document.fields)), *document.fields, *sorted(document.tags)])
        hasher.update(text.encode(errors="surrogatepass"))
        return hasher.digest()

    return np.frombuffer(b"".join(map(digest, documents)), np.int64)
