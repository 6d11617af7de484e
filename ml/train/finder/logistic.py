"""Fits the hashed logistic models."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ml.text.finder.model import SLOT_BITS, UNIT


def matrix_of(slots: np.ndarray) -> sparse.csr_matrix:
    """A row for each example, from `slots` by feature and example."""
    features, examples = slots.shape
    starts = np.arange(0, slots.size + 1, features)
    return sparse.csr_matrix((np.ones(slots.size), slots.T.ravel(), starts), (examples, 1 << SLOT_BITS))


def fit(matrix: sparse.csr_matrix, labels: np.ndarray, weights: np.ndarray, *, c: float, least: int = 1) -> np.ndarray:
    """The weight of each slot. One that fewer than `least` examples use gets none, which keeps the file small."""
    matrix.sum_duplicates()
    used = np.flatnonzero(matrix.getnnz(axis=0) >= least)
    model = LogisticRegression(C=c, solver="liblinear", dual=True, fit_intercept=False, tol=0.05, random_state=0)
    model.fit(matrix[:, used], labels, weights)
    table = np.zeros(1 << SLOT_BITS, np.int16)
    table[used] = (model.coef_[0] * UNIT / 10).round() * 10
    return table
