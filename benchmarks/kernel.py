"""Top-100 cosine neighbours of items, timed beside three compiled libraries.

    python -m benchmarks.kernel [--threads N] [--ratings] [FOLDER ...]

A folder holds train.csv.gz or feedback.csv.gz, with the columns user, item and value. Without folders,
the data is synthetic. Needs the `bench` extra.
"""

import argparse
import statistics
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import similaripy
from implicit.nearest_neighbours import all_pairs_knn
from scipy import sparse
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from benchmarks.timing import peak_megabytes, race, skewed_feedback
from recommender.core import neighbours

K = 100
SHAPES = {"dense": (6_000, 3_000, 800_000), "sparse": (30_000, 40_000, 1_000_000)}


def synthetic() -> Iterator[tuple[str, sparse.csr_matrix]]:
    for name, (readers, items, size) in SHAPES.items():
        reader, item = skewed_feedback(readers, items, size)
        yield name, sparse.csr_matrix((np.ones(size, np.float32), (item, reader)))


def with_random_ratings(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    rated = matrix.copy()
    rated.data[:] = np.random.default_rng(0).uniform(1, 5, matrix.nnz)
    return rated


def read(folder: Path) -> tuple[str, sparse.csr_matrix]:
    train = folder / "train.csv.gz"
    rows = pd.read_csv(train if train.exists() else folder / "feedback.csv.gz").drop_duplicates(["user", "item"])
    at = tuple(rows[column].factorize()[0].astype(np.int32) for column in ("item", "user"))
    return folder.name, sparse.csr_matrix((rows["value"].fillna(1).to_numpy(np.float32), at))


def largest_error(matrix: sparse.csr_matrix, threads: int) -> float:
    """Against float64 arithmetic, on a sample of rows."""
    sample, unit = np.random.default_rng(0).choice(matrix.shape[0], 100), normalize(matrix.astype(np.float64))
    truth = (unit[sample] @ unit.T).toarray()
    truth[np.arange(len(sample)), sample] = 0
    found = neighbours(matrix, K, threads=threads)[sample].toarray()
    missed = np.sort(found)[:, -K:] - np.sort(truth.clip(0))[:, -K:]
    return float(max(np.abs(missed).max(), np.abs(found - truth)[found > 0].max(initial=0)))


def compare(name: str, matrix: sparse.csr_matrix, threads: int) -> float:
    """Print a row of the table, and return the lead over the fastest peer."""

    def ours() -> object:
        return neighbours(matrix, K, threads=threads)

    def with_sparse_dot_topn() -> object:
        unit = normalize(matrix)
        return sp_matmul_topn(unit, unit.T.tocsr(), top_n=K + 1, n_threads=threads)

    # The peers count a row among its own neighbours, so they are asked for one more.
    peers = {
        "similaripy": lambda: similaripy.cosine(matrix, k=K + 1, num_threads=threads, verbose=False),
        "sparse_dot_topn": with_sparse_dot_topn,
        "implicit": lambda: all_pairs_knn(normalize(matrix).T.tocsr().astype(float), K + 1, threads, False),
    }
    took = race({"ours": ours, **peers})
    lead = min(took[peer] for peer in peers) / took["ours"]
    times = " | ".join(f"{time * 1000:.0f}" for time in took.values())
    print(
        f"| {name} | {matrix.shape[0]:,} | {matrix.nnz:,} | {times} | {lead:.1f}x "
        f"| {peak_megabytes(ours):.0f} | {largest_error(matrix, threads):.0e} |"
    )
    return lead


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--ratings", action="store_true", help="replace the values with random reals from 1 to 5")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # The peers warn about formats and BLAS threads.
    print("| Data | Items | Entries | Ours, ms | similaripy | sparse_dot_topn | implicit | Lead | Peak MB | Error |")
    print("| --- |" + " ---: |" * 9)
    data = map(read, options.folders) if options.folders else synthetic()
    leads = [
        compare(name, with_random_ratings(matrix) if options.ratings else matrix, options.threads)
        for name, matrix in data
    ]
    print(
        f"\nLead over the fastest peer: geometric mean {statistics.geometric_mean(leads):.1f}x, least {min(leads):.1f}x"
    )


if __name__ == "__main__":
    main()
