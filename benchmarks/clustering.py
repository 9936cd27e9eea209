"""Clustering on BrainWeb: speed beside the peers, accuracy, memory, and the baselines."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
import peers
from datasets import brainweb, brainweb_truth, tissue_dice
from timing import arguments, once, peak_megabytes, warm

from napari_fuzzy import DCTLNLFCM, FCM, METHODS, SIFCM, segment

SPATIAL = ("sfcm", "sifcm", "sifcm_cityblock")


def against_peers(data, truth, with_peers):
    mask, (quiet, noisy) = truth > 0, (brainweb(data, noise) for noise in (3, 7))
    for name in ("fcm", *SPATIAL, "lnlfcm", "dct_lnlfcm"):
        result, seconds = warm(partial(segment, noisy, METHODS[name](), mask))
        scores = [
            tissue_dice(r.labels, truth).mean()
            for r in (segment(quiet, METHODS[name](), mask), result)
        ]
        print(
            f"{name}: {seconds:.3f} s, centres {result.centers.round(2)}, Dice at 3%, 7% {np.round(scores, 3)}"
        )
    whole = partial(segment, quiet, DCTLNLFCM(), np.ones_like(mask))
    print(f"dct_lnlfcm, whole head: {warm(whole)[1]:.2f} s, {peak_megabytes(whole):.0f} MB")
    if with_peers:
        print(f"scikit-image non-local means: {peers.run('non_local_means', image=quiet)[1]:.1f} s")
        for name in ("scikit_fuzzy", "fuzzy_c_means"):
            centers, seconds, _ = peers.run(name, values=noisy[mask])
            print(f"{name}: {seconds:.1f} s, centres {centers.round(2)}")
        labels, seconds, _ = peers.run("ants_fuzzy", image=noisy, mask=mask)
        print(
            f"ANTs spatial FCM: {seconds:.0f} s, Dice at 7% {tissue_dice(labels, truth).mean():.3f}"
        )


def cliffs(image, mask):
    variations = {
        "as it is": (image, SIFCM()),
        "2 classes": (image, SIFCM(classes=2)),
        "8 classes": (image, SIFCM(classes=8)),
        "m = 1.7": (image, SIFCM(fuzziness=1.7)),
        "window 7": (image, SIFCM(window=7)),
        "uint8": (image.astype(np.uint8), SIFCM()),
        "float64": (image.astype(float), SIFCM()),
        "Fortran order": (np.asfortranarray(image), SIFCM()),
        "6 channels": (np.stack([image * k for k in range(1, 7)], axis=-1), SIFCM()),
        "fcm": (image, FCM()),
    }
    for name, (given, method) in variations.items():
        run = partial(segment, given, method, mask, channel_axis=-1 if given.ndim == 4 else None)
        result, seconds = warm(run, 1)
        size = sum(
            a.nbytes for a in (result.labels, result.membership, result.hesitation, result.mask)
        )
        print(
            f"{name}: {seconds:.2f} s, peak memory {peak_megabytes(run) * 1e6 / size:.2f} of the result"
        )


def baselines(scan, brain):
    """On a cube from the scan's middle. Both sides stop at the same change in the centres."""
    oracles = runpy.run_path(Path(__file__).parents[1] / "tests" / "oracles.py")
    start = np.quantile(scan[brain], [[0.05], [0.4], [0.85]])
    windows = ((3, 3, 3), (3, 3, 3), (7, 7, 7))
    for name in (
        "fcm_s mean",
        "fcm_s median",
        "fcm_s nonlocal",
        "enfcm",
        "fgfcm",
        "flicm",
        "kwflicm",
        "nlfcm",
    ):
        half = 32 if "nonlocal" in name else 64  # that oracle stores 343 weights a voxel
        box = tuple(slice(n // 2 - half, n // 2 + half) for n in scan.shape)
        image, mask = scan[box], brain[box]
        kind, *variant = name.split()
        method = METHODS[kind](**dict(zip(["neighbours"], variant, strict=False)))

        def oracle(name=name, image=image, mask=mask):
            step = oracles["baseline"](name, image[None].astype(float), mask, *windows, 9.5)
            return oracles["fixed_point"](step, start, 1e-5 * np.ptp(image))

        ours, theirs = warm(partial(segment, image, method, mask))[1], once(oracle)[1]
        print(f"{name}: {ours:.3f} s, NumPy {theirs:.1f} s, {theirs / ours:.0f}x")


def main():
    options = arguments(__doc__, "--no-peers")
    truth, image = brainweb_truth(options.data), brainweb(options.data, 7)
    against_peers(options.data, truth, not options.no_peers)
    cliffs(image, truth > 0)
    baselines(image, truth > 0)


if __name__ == "__main__":
    main()
