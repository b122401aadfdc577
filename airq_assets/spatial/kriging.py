"""Simple kriging among all stations at once, whichever of them have a value."""

from typing import Self

import numpy as np
from scipy.linalg import lapack

from airq_assets.spatial.kernel_sums import kernel_matrices


class KrigingSystem:
    """One inverse serves every pattern of absent stations, at a cost that follows the smaller of the two sets."""

    def __init__(self, covariance: np.ndarray) -> None:
        self._covariance = covariance
        self.precision = inverse(covariance)[0]

    @classmethod
    def of(cls, kernel: np.ndarray, xyz_km: np.ndarray, noises: np.ndarray | float) -> Self:
        covariance = kernel_matrices([kernel], xyz_km, xyz_km)[0]
        covariance[np.diag_indices(len(xyz_km))] += noises
        return cls(covariance)

    def complete(self, values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        """`values`, of shape (cases, fields, stations), kriged wherever `is_known` (cases, stations) is false."""
        result = np.where(is_known[:, None], values, 0.0)
        pulls = self._times_precision(result)
        for case, mask in enumerate(is_known):
            known, unknown = np.flatnonzero(mask), np.flatnonzero(~mask)
            if len(known) >= len(unknown) > 0:
                result[case][:, unknown] = -_solve(self.precision, unknown, pulls[case])
            elif len(unknown) > len(known) > 0:
                result[case][:, unknown] = (_solve(self._covariance, known, result[case]) @ self._covariance[known])[
                    :, unknown
                ]
        return result

    def weights(self, values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        """Dual weights: a place's estimate is their product with its covariances to the stations."""
        return self._times_precision(self.complete(values, is_known)) * is_known[:, None]

    def _times_precision(self, values: np.ndarray) -> np.ndarray:
        cases, fields, stations = values.shape
        return (values.reshape(cases * fields, stations) @ self.precision).reshape(values.shape)


def inverse(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse and the log-determinant of a positive definite matrix."""
    if not len(matrix):
        return matrix, 0.0
    factor, failure = lapack.dpotrf(matrix.T, lower=True)
    if failure:
        raise np.linalg.LinAlgError("A covariance matrix is not positive definite")
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    result = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    # Mirroring in strips spares a large network one more copy of the matrix.
    for start in range(0, len(result), 512):
        strip = slice(start, start + 512)
        result[start:, strip] += np.triu(result[strip, start:], 1).T
    return result, log_determinant


def _solve(matrix: np.ndarray, among: np.ndarray, fields: np.ndarray) -> np.ndarray:
    block = matrix.take(among[:, None] * len(matrix) + among)
    return lapack.dposv(block.T, fields[:, among].T, lower=True, overwrite_a=True)[1].T
