"""Skin lesions on ISIC 2017. Parameters were tuned on the even cases."""

import numpy as np
from datasets import cases
from PIL import Image
from skimage.filters import threshold_otsu
from skin_variants import VARIANTS
from timing import arguments, warm

from napari_fuzzy import TIFCM, SkinLesion, segment
from napari_fuzzy.measures.overlap import binary_overlap


def otsu(image):
    grey = image @ [0.299, 0.587, 0.114]
    return grey < threshold_otsu(grey)


METHODS = {
    "Otsu": otsu,
    "tifcm": lambda image: segment(image, TIFCM(), channel_axis=-1).labels == 1,
    "skin_lesion": lambda image: segment(image, SkinLesion(), channel_axis=-1).labels == 1,
}


def main():
    found = cases(arguments(__doc__).data, "isic2017")
    runs = [(name, "as given") for name in ("Otsu", "tifcm")]
    for name, variant in runs + [("skin_lesion", variant) for variant in VARIANTS]:
        changed = map(VARIANTS[variant], found)
        scores = [binary_overlap(METHODS[name](case.image), case.truth) for case in changed]
        jaccard = [score["jaccard"] for score in scores]
        means = ", ".join(f"{key} {np.mean([s[key] for s in scores]):.3f}" for key in scores[0])
        print(
            f"{name}, {variant}: {means}; Jaccard even {np.mean(jaccard[::2]):.3f},"
            f" odd {np.mean(jaccard[1::2]):.3f}; missed in {sum(s['precision'] == 0 for s in scores)}"
        )
    for size in ((768, 576), (6000, 4000)):
        image = np.asarray(Image.fromarray(found[1].image).resize(size))
        print(f"{size}: {warm(lambda image=image: METHODS['skin_lesion'](image))[1]:.3f} s")


if __name__ == "__main__":
    main()
