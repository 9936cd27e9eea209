"""Methods in which the neighbours' memberships vote on a voxel's class."""

from dataclasses import dataclass

import numpy as np

from ..boxes import Reach
from ..generators import Generator, Sugeno, Yager
from ..method import parameter
from ..volume import Volume
from .base import Clustering, window_parameter
from .classic import FCM, IFCM, alpha_parameter, lambda_parameter
from .operators import spatial_vote, squared_distances, weighted_sums, with_hesitation
from .tile import Tile, reach_of


def _q_parameter(default: float) -> float:
    help = "The exponent q on the neighbours' vote: larger values smooth more."
    return parameter(default, "Smoothing", help, limits=(0, 8), main=True)


@dataclass(frozen=True, kw_only=True)
class SFCM(FCM):
    """Chuang's spatial FCM: u' is proportional to u^p h^q, where h sums u over a window."""

    name = "sfcm"
    title = "Spatial FCM"
    summary = "For noisy images: the neighbours vote on each voxel's class."

    q: float = _q_parameter(1.0)
    p: float = parameter(
        1.0, "Own weight", "The exponent p on the voxel's own membership.", limits=(0, 8)
    )
    window: int = window_parameter(
        "Window", "The neighbourhood's width in voxels. 0 picks 5 in 2D and 3 in 3D."
    )

    def reach(self, volume: Volume) -> Reach:
        return reach_of(volume, self.window, flat=5, solid=3)

    def forerunner(self) -> Clustering:
        return self.simpler(FCM)

    def ballots(self, membership: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a voxel says for itself, and what it tells its neighbours."""
        return membership, membership

    def membership(self, tile: Tile, state: np.ndarray) -> np.ndarray:
        own, told = self.ballots(super().membership(tile, state))
        return spatial_vote(tile, own, self.p, tile.window_sum(told, tile.halo), self.q)


@dataclass(frozen=True, kw_only=True)
class SIFCM(SFCM):
    """Paper B: spatial FCM on Sugeno's u* = u + pi, started from IFCM."""

    name = "sifcm"
    title = "Spatial intuitionistic FCM"
    summary = "A good first choice for noisy MRI and ultrasound."

    q: float = _q_parameter(2.0)
    sugeno_lambda: float = lambda_parameter(0.5)

    def generator(self) -> Generator:
        return Sugeno(self.sugeno_lambda)

    def forerunner(self) -> Clustering:
        return self.simpler(IFCM, negation="sugeno", sugeno_lambda=self.sugeno_lambda)

    def ballots(self, membership: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raised = with_hesitation(membership, self.generator())
        return raised, raised


@dataclass(frozen=True, kw_only=True)
class _CityblockFCM(FCM):
    def costs(self, tile: Tile, state: np.ndarray) -> np.ndarray:
        return squared_distances(tile, state, city_block=True)


@dataclass(frozen=True, kw_only=True)
class SIFCMCityblock(SFCM, _CityblockFCM):
    """Paper A's S-IFCM: city-block distances, Yager's u* for the voxel, plain u for the vote."""

    name = "sifcm_cityblock"
    title = "Spatial intuitionistic FCM, city-block"
    summary = "For noisy colour images: channels' differences add up instead of being squared."

    alpha: float = alpha_parameter(0.7)
    printed_centers: bool = parameter(
        False, "Centres as printed", "Weight the centres by u' as the paper prints it, not by u'^m."
    )

    def generator(self) -> Generator:
        return Yager(self.alpha)

    def forerunner(self) -> Clustering:
        return self.simpler(_CityblockFCM)

    def ballots(self, membership: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return with_hesitation(membership, self.generator()), membership

    def sums(self, tile: Tile, state: np.ndarray, membership: np.ndarray) -> np.ndarray:
        return weighted_sums(tile, membership, 1 if self.printed_centers else self.fuzziness)
