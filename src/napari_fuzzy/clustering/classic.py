"""The methods that judge each voxel by its own value: k-means, FCM and intuitionistic FCM."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..generators import Generator, Sugeno, Yager
from ..method import parameter
from .base import Clustering
from .leaps import Leap, no_leap
from .operators import (
    fuzzy_partition,
    hard_partition,
    squared_distances,
    weighted_sums,
    with_hesitation,
)
from .tile import Tile

Simpler = TypeVar("Simpler", bound=Clustering)


def alpha_parameter(default: float) -> float:
    help = "Yager's generator: 1 adds no hesitation; below 0.7, classes tend to merge."
    return parameter(default, "Alpha", help, limits=(0.1, 1.0))


def lambda_parameter(default: float) -> float:
    return parameter(default, "Lambda", "Sugeno's generator: 0 adds no hesitation.", limits=(0, 20))


@dataclass(frozen=True, kw_only=True)
class KMeans(Clustering):
    """Lloyd's algorithm: each voxel joins its nearest centre, and each centre is a mean."""

    name = "kmeans"
    title = "K-means"
    summary = "Crisp classes by intensity alone, as a baseline for the fuzzy methods."

    def leaps(self) -> Leap:
        return no_leap  # crisp steps are too jagged to extrapolate

    def membership(self, tile: Tile, state: np.ndarray) -> np.ndarray:
        return hard_partition(tile, self.costs(tile, state))

    def sums(self, tile: Tile, state: np.ndarray, membership: np.ndarray) -> np.ndarray:
        return weighted_sums(tile, membership, 1)


@dataclass(frozen=True, kw_only=True)
class FCM(Clustering):
    """Fuzzy c-means: minimises sum u^m |x - v|^2, with memberships that sum to 1."""

    name = "fcm"
    title = "Fuzzy c-means"
    summary = "Soft classes by intensity alone, for clean images."

    fuzziness: float = parameter(
        2.0,
        "Fuzziness",
        "The exponent m: near 1 is crisp, and larger values blend the classes.",
        limits=(1.00001, 10.0),
        main=True,
    )

    def membership(self, tile: Tile, state: np.ndarray) -> np.ndarray:
        return fuzzy_partition(tile, self.costs(tile, state), self.fuzziness)

    def sums(self, tile: Tile, state: np.ndarray, membership: np.ndarray) -> np.ndarray:
        return weighted_sums(tile, membership, self.fuzziness)

    def cautions(self) -> tuple[str, ...]:
        generator = self.generator()
        if isinstance(generator, Yager) and generator.alpha < 0.7:
            return ("An alpha below 0.7 pulls small classes towards large ones.",)
        return ()

    def simpler(self, kind: type[Simpler], **changes: Any) -> Simpler:
        """Another method with the parameters that it shares with this one."""
        shared = {name: getattr(self, name) for name in FCM.parameters()}
        return kind(**shared | changes)


@dataclass(frozen=True, kw_only=True)
class IFCM(FCM):
    """Chaira's intuitionistic FCM: centres are weighted by u* = u + pi.

    The result holds u, from which `Result.class_hesitation` gives the paper's pi.
    """

    name = "ifcm"
    title = "Intuitionistic FCM"
    summary = "Fuzzy c-means in which doubtful voxels have more say in the centres."

    negation: str = parameter(
        "yager",
        "Generator",
        "How non-membership follows from membership.",
        choices=("yager", "sugeno"),
        main=True,
    )
    alpha: float = alpha_parameter(0.85)
    sugeno_lambda: float = lambda_parameter(2.0)

    def generator(self) -> Generator:
        return Yager(self.alpha) if self.negation == "yager" else Sugeno(self.sugeno_lambda)

    def sums(self, tile: Tile, state: np.ndarray, membership: np.ndarray) -> np.ndarray:
        return super().sums(tile, state, with_hesitation(membership, self.generator()))


@dataclass(frozen=True, kw_only=True)
class IFCMSigma(IFCM):
    """IFCM with D = |x - v|^2 / sigma, where sigma is the class's spread (our reconstruction).

    The state's last column holds sigma squared.
    """

    name = "ifcm_sigma"
    title = "Intuitionistic FCM, sigma"
    summary = "For classes of unequal spread: a broad class reaches further."

    def forerunner(self) -> Clustering:
        return self.simpler(FCM)

    def first_state(self, centers: np.ndarray) -> np.ndarray:
        return np.column_stack([centers, np.ones(len(centers))])

    def costs(self, tile: Tile, state: np.ndarray) -> np.ndarray:
        costs = squared_distances(tile, state[:, :-1])
        costs /= np.sqrt(np.maximum(state[:, -1:], 1e-12), dtype=np.float32)
        return costs

    def sums(self, tile: Tile, state: np.ndarray, membership: np.ndarray) -> np.ndarray:
        distances = squared_distances(tile, state[:, :-1])
        spreads = [
            weighted_sums(tile, u[None], self.fuzziness, d[None])
            for u, d in zip(membership, distances, strict=True)
        ]
        return np.dstack([super().sums(tile, state, membership), np.hstack(spreads)])
