"""Harder forms of a dermoscopy case, standing in for collections with larger lesions."""

import numpy as np
from datasets import Case
from scipy import ndimage, special


def cropped(case: Case, margin: float) -> Case:
    """Cut to the lesion's box, plus `margin` of its size on each side."""
    box = ndimage.find_objects(case.truth.astype(np.uint8))[0]
    extra = [int(margin * (side.stop - side.start)) for side in box]
    box = tuple(slice(max(s.start - e, 0), s.stop + e) for s, e in zip(box, extra, strict=True))
    return Case(case.name, case.image[box], case.truth[box], case.spacing)


def vignetted(case: Case) -> Case:
    """With a lens's black corners, and light that fades towards them."""
    shape = np.array(case.truth.shape)[:, None, None]
    radius = np.hypot(*(np.indices(case.truth.shape) - shape / 2)) / np.hypot(*shape / 2)
    lit = special.expit((0.86 - radius) / 0.015)
    image = case.image * (0.04 + 0.96 * lit * (1 - 0.3 * radius**4))[..., None]
    return Case(case.name, image.astype(np.uint8), case.truth & (lit > 0.5), case.spacing)


VARIANTS = {
    "as given": lambda case: case,
    "cropped, dark corners": lambda case: vignetted(cropped(case, 0.3)),
    "cropped tight": lambda case: cropped(case, 0.05),
}
