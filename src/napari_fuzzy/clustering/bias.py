"""Smooth shading, estimated by alternating with the class centres (after Li et al. 2014).

The model is x = gain * centre. It is fitted to the means of flat windows, since noise and partial
volumes would leak into the field, and its degree rises only while that tightens the classes.
"""

import numpy as np

from ..boxes import Box
from ..parallel import parallel_map, slabs
from ..progress import SILENT, Progress
from ..volume import Volume
from .features import Features
from .iteration import iterate
from .nearest import nearest_center, recentred
from .polynomial import GAIN_LIMITS, PolynomialBasis, PolynomialField
from .start import spread_centers
from .windows import Windows

_WINDOWS = 1 << 14
_HIGHEST_DEGREE = 4
_WORTHWHILE = 0.965  # a higher degree must shrink the classes' scatter by this factor
_WINDOWS_PER_TERM = 30
_STIFFNESS = 3e-3  # against the higher terms, which would follow the anatomy
_RESTRAINT = 2e-3  # keeps the gain near 1 where there is no signal to fit


def class_bias(features: Features, classes: int, progress: Progress) -> PolynomialField | None:
    """None if there is no shading worth removing. The gain's mean in the mask is 1."""
    windows = Windows.of(features, _WINDOWS)
    if len(windows) < _WINDOWS_PER_TERM * classes:
        return None
    centers = spread_centers(windows.means(), classes)
    volume = features.volume
    means, purity = windows.means().astype(float), windows.purity()
    # Zero is no signal, unless values have been shifted below it, as z-scores are.
    black = np.minimum(-volume.levels.low / volume.levels.span, means.min(axis=1))[:, None]
    signal, gains, best, least = means - black, np.ones_like(means), None, np.inf
    for degree in range(_HIGHEST_DEGREE + 1):
        progress(degree / _HIGHEST_DEGREE)
        basis = PolynomialBasis.over(volume, degree)
        terms = basis.at(windows.points)
        if degree and len(windows) < _WINDOWS_PER_TERM * terms.shape[1]:
            break
        fit = _Alternation(terms, basis.terms.sum(axis=0), signal, black, purity, centers)
        gains = iterate(fit.step, gains, lambda a, b: abs(a - b).mean(), 2e-4, 25, SILENT).state
        centers = fit.centers
        if fit.scatter < _WORTHWHILE * least:
            least = fit.scatter
            field = (fit.coefficients.astype(np.float32), black[:, 0].astype(np.float32))
            best = PolynomialField(basis, *field) if degree else None
    return best


class _Alternation:
    """One step: centres from the corrected values, then the gain by weighted least squares."""

    def __init__(
        self,
        terms: np.ndarray,
        orders: np.ndarray,
        signal: np.ndarray,
        black: np.ndarray,
        purity: np.ndarray,
        centers: np.ndarray,
    ) -> None:
        self._terms, self._signal, self._black = terms.astype(float), signal, black
        self._orders = orders
        self._purity, self.centers = purity, centers
        self.coefficients, self.scatter = np.zeros((len(signal), terms.shape[1])), np.inf

    def step(self, gains: np.ndarray) -> np.ndarray:
        corrected = self._signal / gains + self._black
        self.centers = recentred(corrected, self._purity, self.centers)
        owner = nearest_center(corrected, self.centers)
        expected = self.centers[owner].T - self._black
        misses = np.linalg.norm(self._signal - gains * expected, axis=0)
        self.scatter = float(np.average(misses, weights=self._purity))
        # Tight classes say more about the gain than broad ones. Strays keep their full
        # say: they are what stops a uniform region, such as the cerebellum, from changing class.
        mass = np.bincount(owner, self._purity) + 1e-12
        width = (np.bincount(owner, self._purity * misses) / mass)[owner] + self.scatter / 2 + 1e-6
        trust = self._purity / width**2
        for channel, (signal, level) in enumerate(zip(self._signal, expected, strict=True)):
            restraint = _RESTRAINT * np.mean(trust * level**2) + 1e-12
            normal = (self._terms.T * (trust * level**2 + restraint)) @ self._terms
            normal += np.diag(_STIFFNESS * np.sum(trust * level**2) * self._orders**3)
            wanted = self._terms.T @ (trust * level * signal + restraint)
            coefficients = np.linalg.lstsq(normal, wanted, rcond=1e-9)[0]
            self.coefficients[channel] = coefficients / (self._terms @ coefficients).mean()
        return (self.coefficients @ self._terms.T).clip(*GAIN_LIMITS)


def bias_images(volume: Volume, bias: PolynomialField | None) -> dict[str, np.ndarray]:
    """The gain and the corrected image, in the image's units and 0 outside the mask."""
    field, corrected = np.zeros((2, *volume.data.shape), np.float32)
    black = np.zeros(volume.channels) if bias is None else volume.levels.unscaled(bias.black)

    def work(rows: Box) -> None:
        box = (*rows, slice(None))
        inside = volume.mask[box]
        for channel, zero in enumerate(black.astype(np.float32) if inside.any() else ()):
            gain = np.float32(1) if bias is None else bias.gain(channel, box)
            signal = np.where(inside, volume.data[channel][box], 0).astype(np.float32)
            field[channel][box] = gain * inside
            corrected[channel][box] = ((signal - zero) / gain + zero) * inside

    parallel_map(work, slabs(volume.mask.shape))
    images = {"bias field": field, "corrected image": corrected}
    return {name: image if volume.channels > 1 else image[0] for name, image in images.items()}
