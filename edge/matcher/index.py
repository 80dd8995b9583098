"""Short lists from FAISS: a scan of 32 bytes a person, with the distance tables in SIMD registers.

Every code is read, so nobody is missed for lying beyond a cell's edge or off a graph's path, and
a person is added or removed by writing one code.
"""

import faiss
import numpy as np
from numpy.typing import NDArray

from edge.matcher.metric import Embedded, Metric
from edge.matcher.table import Numbers
from edge.matcher.warping import WarpingMetric

_PARTS, _BITS = 64, 4  # of a code
_MOST_AXES = 4 * _PARTS
_CLUSTERING_ROUNDS = 10

Vectors = NDArray[np.float32]


class Index:
    """Ranks a table's rows by the plain distance between their principal components."""

    def __init__(self, sample: Embedded, metric: Metric | WarpingMetric) -> None:
        """Only the axes and the codebook are learnt from `sample`; it starts empty."""
        faiss.omp_set_num_threads(1)
        self._metric = metric
        blocks = metric.sketch(sample)
        # To first order, a sum of weighted log distances is a sum of relative distances.
        gains = np.concatenate(
            [
                np.full(block.shape[1], weight / (block.var(axis=0).sum() + 1e-12)) ** 0.5
                for weight, block in blocks
            ]
        )
        vectors = np.hstack([block for _, block in blocks])
        self._mean = vectors.mean(axis=0)
        axes = np.linalg.svd((vectors - self._mean) * gains, full_matrices=False)[2]
        self._axes = (_dealt(axes[:_MOST_AXES]) * gains).T.astype(np.float32)
        self._codes = faiss.IndexPQFastScan(self._axes.shape[1], _PARTS, _BITS)
        self._codes.pq.cp.niter = _CLUSTERING_ROUNDS
        self._codes.pq.cp.min_points_per_centroid = 1
        self._codes.train(self._project(sample))
        self._packer = self._codes.get_CodePacker()  # type: ignore[attr-defined]
        self._packer.thisown = True

    def write(self, rows: Numbers, embedded: Embedded) -> None:
        """Rows past the end must come last, and in order."""
        faiss.omp_set_num_threads(1)
        vectors = self._project(embedded)
        reused = int((rows < self._codes.ntotal).sum())
        for row, vector in zip(rows[:reused], vectors, strict=False):
            self._overwrite(int(row), self._codes.sa_encode(vector[None])[0])
        if reused < len(rows):
            self._codes.add(vectors[reused:])

    def wipe(self, row: int) -> None:
        self._overwrite(row, np.zeros(self._packer.code_size, np.uint8))

    def nearest(self, probe: Embedded, count: int, allowed: NDArray[np.uint8]) -> Numbers:
        """`allowed` has a bit for each row, the lowest bit first."""
        faiss.omp_set_num_threads(1)  # a setting of the calling thread
        selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
        only = faiss.SearchParameters()
        only.sel = selector
        rows = self._codes.search(self._project(probe), count, params=only)[1][0]
        return np.asarray(rows[rows >= 0])

    def _overwrite(self, row: int, code: NDArray[np.uint8]) -> None:
        packed = faiss.rev_swig_ptr(self._codes.codes.data(), self._codes.codes.size())
        block, offset = divmod(row, self._packer.nvec)
        self._packer.pack_1(code, offset, packed.reshape(-1, self._packer.block_size)[block:])

    def _project(self, embedded: Embedded) -> Vectors:
        vectors = np.concatenate([block for _, block in self._metric.sketch(embedded)], axis=1)
        return np.asarray((vectors - self._mean) @ self._axes, np.float32)


def _dealt(axes: NDArray[np.floating]) -> NDArray[np.float64]:
    """Deals the axes to and fro among the code's parts, so that no part has two strong ones."""
    hands = np.pad(axes, ((0, -len(axes) % _PARTS), (0, 0))).reshape(-1, _PARTS, axes.shape[1])
    hands[1::2] = hands[1::2, ::-1].copy()
    return np.asarray(hands.swapaxes(0, 1).reshape(-1, axes.shape[1]), np.float64)
