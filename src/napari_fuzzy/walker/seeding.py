"""Seeds, checked against the mask: their classes, and the voxels that they can reach."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..flood import reachable
from ..measures.volumes import class_means
from ..memory import require_memory
from ..progress import Progress
from ..result import Result
from ..volume import Points, Volume
from .solver import Solution

_NO_SEEDS = "There are no seeds. Add one in the object, and one of another class outside it."


@dataclass(frozen=True, eq=False)
class Seeding:
    volume: Volume
    values: np.ndarray  # the classes' numbers, rising
    flat: np.ndarray  # each seeded voxel's flat index
    rows: np.ndarray  # and the position of its class in `values`
    notes: tuple[str, ...]

    @classmethod
    def of(cls, volume: Volume) -> "Seeding":
        if (seeds := volume.seeds) is None:
            raise InputError(_NO_SEEDS)
        marked = np.flatnonzero(seeds.ravel() != 0)
        flat = marked[volume.mask.ravel()[marked]]
        values, rows = np.unique(seeds.ravel()[flat], return_inverse=True)
        ignored = len(marked) - len(flat)
        notes = (f"Ignored {ignored:,} seeded voxels outside the mask.",) if ignored else ()
        if len(values) < 2:
            one = "All seeds are of one class. Add a seed of another class, outside the object."
            raise InputError(" ".join([one if len(values) else _NO_SEEDS, *notes]))
        require_memory(
            24 * (len(values) - 2) * seeds.size,
            f"Walking with {len(values):,} classes",
            "Use fewer classes, or crop the image.",
        )
        return cls(volume, values, flat, rows, notes)

    @cached_property
    def points(self) -> Points:
        return np.unravel_index(self.flat, self.volume.mask.shape)

    def reach(self, row: int | None = None) -> np.ndarray:
        """The part of the mask that is joined to one class's seeds, or to any."""
        mask = self.volume.mask
        if self.volume.is_whole:
            return mask.copy()
        return reachable(mask, self.flat if row is None else self.flat[self.rows == row])

    def contested(self) -> "Seeding":
        """Without the seeds of islands that one class has to itself, if every class keeps some."""
        if self.volume.is_whole:
            return self
        rivals = sum(self.reach(row).ravel()[self.flat] * 1 for row in range(len(self.values)))
        kept = np.asarray(rivals) > 1
        if len(np.unique(self.rows[kept])) < len(self.values):
            return self
        return replace(self, flat=self.flat[kept], rows=self.rows[kept])

    def impose(self, probabilities: np.ndarray) -> None:
        rows = probabilities.reshape(len(self.values), -1)
        rows[:, self.flat] = 0
        rows[self.rows, self.flat] = 1

    def result(self, solution: Solution, mask: np.ndarray, progress: Progress) -> Result:
        notes = list(self.notes)
        if lost := self.volume.voxel_count - np.count_nonzero(mask):
            notes.append(f"No seed reaches {lost:,} voxels of the mask, so they have no label.")
        if not solution.converged:
            notes.append(f"The walk had not settled after {solution.iterations} iterations.")
        result = Result.from_membership(
            solution.probabilities,
            mask,
            self.values.tolist(),
            progress=progress,
            centers=np.zeros(0),
            iterations=solution.iterations,
            converged=solution.converged,
            notes=tuple(notes),
        )
        return replace(result, centers=class_means(self.volume, result.labels, self.values))
