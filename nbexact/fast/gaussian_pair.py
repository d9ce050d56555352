"""Compare two Gaussian classes that are nearly alike, as they are when smoothing swamps the data.

Their gap is Σ (q · x² + l · x + c + ½ ln(1 + t)) + ln(1 + p). The classes are subtracted exactly,
before anything is rounded, so the error is small beside the gap's own terms, however tiny they are.
"""

from fractions import Fraction

import numpy as np

from nbexact.fast.elementary import LOG_ERROR, log
from nbexact.fast.gaussian_long import Ratios
from nbexact.fast.pairs import ROUNDOFF, Array, Pair, bit_lengths, doubles

_UNDERFLOW = 2.0**-1000


class Gap:
    """The first class's log score less the second's, times a power of two that suits doubles."""

    def __init__(self, prior_ratio: Fraction, means: Ratios, variances: Ratios) -> None:
        (m, other_m), (n, other_n) = means
        (v, other_v), (d, other_d) = variances
        own, other, both = d * other_v, other_d * v, v * other_v  # 1/σ² is own/both or other/both.
        mean, other_mean, unit = m * other_n, other_m * n, n * other_n
        above = np.append(own, prior_ratio.numerator)
        below = np.append(other, prior_ratio.denominator)
        ratios = [
            (other - own, 2 * both),
            (own * mean - other * other_mean, both * unit),
            (other * other_mean**2 - own * mean**2, 2 * both * unit**2),
            (above - below, below),
        ]
        sizes = np.hstack([(bit_lengths(a) - bit_lengths(b))[a != 0] for a, b in ratios])
        scale = max(0, -int(sizes.max())) if len(sizes) else 0
        self._squares, self._slopes, constants, logs = (doubles(a, b, scale) for a, b in ratios)

        # ln(1 + t) is t to within u of itself if |t| < 2^-54. Otherwise the scale is at most 56.
        is_large = abs(above - below) << 54 >= below
        with np.errstate(all="ignore"):
            unscaled = log(Pair.of_ratio(above[is_large], below[is_large])).high
        logs[is_large] = np.ldexp(unscaled, scale)
        logs[:-1] /= 2
        self._constant = constants.sum() + logs.sum()
        self._size = abs(constants).sum() + abs(logs).sum()
        self._error = np.ldexp(2 * LOG_ERROR * is_large.sum(), scale) + _UNDERFLOW

    def signs(self, rows: Array) -> Array:
        """Return each row's sign, or 0 if the bound does not decide it."""
        x = rows.astype(float)
        with np.errstate(all="ignore"):
            squares = x * x
            gaps = squares @ self._squares + x @ self._slopes + self._constant
            sizes = (squares + _UNDERFLOW) @ (abs(self._squares) + _UNDERFLOW)
            sizes += abs(x) @ (abs(self._slopes) + _UNDERFLOW) + self._size
            errors = (x.shape[1] + 12) * ROUNDOFF * sizes + self._error
            return (gaps > errors).astype(int) - (gaps < -errors)
