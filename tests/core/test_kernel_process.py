"""The kernel in a process: imports, the compile cache, forks, threads and memory."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import recommender.core
from recommender.core import neighbours

PRELUDE = """
import os, sys
import numpy as np
from scipy import sparse
from recommender.core.kernel import neighbours, top_product
"""
REPORT_CACHE = """
found = neighbours(sparse.csr_array(np.ones((3, 2))), 1)
from recommender.core.kernel.sums import _fill
print(found.indices, "loaded" if _fill.stats.cache_hits else "compiled")
"""


def run(code, folder=Path(recommender.__file__).parents[1], **options):
    command = [sys.executable, "-c", PRELUDE + code]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A copy of the kernel that has never been compiled."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    kernel = tmp_path / "recommender/core/kernel"
    shutil.copytree(Path(recommender.core.__file__).parent, kernel.parent, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "recommender/__init__.py").touch()
    return kernel


def test_empty_input_imports_neither_numba_nor_django():
    code = """
for shape in [(0, 0), (0, 3), (3, 0), (3, 4)]:
    empty = sparse.csr_array(shape)
    for found in neighbours(empty, 5), top_product(empty, empty.T, 5):
        assert (found.shape, found.nnz, found.dtype) == ((shape[0], shape[0]), 0, np.float32)
assert neighbours(sparse.eye_array(3), 5, rows=range(1, 1)).shape == (0, 3)
print([name for name in ("numba", "django") if name in sys.modules])
"""
    assert run(code) == "[]"


def test_the_next_process_loads_the_code_until_a_helper_changes(install, tmp_path):
    assert run(REPORT_CACHE, tmp_path) == "[1 0 0] compiled"
    assert run(REPORT_CACHE, tmp_path) == "[1 0 0] loaded"
    selection = install / "selection.py"
    selection.write_text(selection.read_text() + "# A new release.\n")
    assert run(REPORT_CACHE, tmp_path) == "[1 0 0] compiled"


def test_an_install_where_nothing_can_be_written(install, tmp_path, monkeypatch):
    # A file in the place of each cache folder stops root too, which permissions would not.
    blocked = install / "__pycache__"
    blocked.touch()
    monkeypatch.setenv("HOME", str(blocked))
    monkeypatch.setenv("XDG_CACHE_HOME", str(blocked))
    assert run(REPORT_CACHE, tmp_path) == "[1 0 0] compiled"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
def test_a_forked_child_uses_threads_after_its_parent_did():
    code = """
import signal
matrix = sparse.random_array((3000, 200), density=0.05, rng=0).astype(bool)
before = neighbours(matrix, 5, threads=2)
if os.fork() == 0:
    signal.alarm(60)
    os._exit((neighbours(matrix, 5, threads=2) != before).nnz > 0)
print(os.wait()[1])
"""
    assert run(code) == "0"


def test_calls_at_the_same_time_share_nothing():
    matrices = [sparse.random_array((2000, 200), density=0.05, rng=seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda matrix: neighbours(matrix, 5, threads=2), matrices))
    for matrix, found in zip(matrices, together, strict=True):
        assert (found != neighbours(matrix, 5, threads=1)).nnz == 0


@pytest.mark.parametrize("similarity", ["cosine", "pearson"])
def test_memory_follows_rows_times_k_when_every_pair_is_similar(similarity):
    rows, k = 4000, 10
    matrix = sparse.csr_array(np.random.default_rng(0).random((rows, 2)) + np.array([1, 2]))
    neighbours(matrix[:5], k, similarity=similarity)  # Compiling is not what is measured.
    tracemalloc.start()
    try:
        found = neighbours(matrix, k, similarity=similarity, threads=2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found.nnz == rows * k
    assert peak < 50 * rows * k  # One float32 for each pair would be 32 times this.
