"""brain_tissue on BrainWeb beside ANTs, and on harder scans made from it. Dice is CSF, GM, WM."""

from functools import partial

import numpy as np
import peers
from datasets import brainweb, brainweb_truth, tissue_dice
from scipy import ndimage
from timing import arguments, error_area, peak_megabytes, warm

from napari_fuzzy import METHODS, BrainTissue, segment
from napari_fuzzy.samples import brain_mri


def report(name, result, truth):
    dice, inside = tissue_dice(result.labels, truth), result.mask & (truth > 0)
    area = error_area(result.hesitation[inside][::5], (result.labels != truth)[inside][::5])
    print(f"{name}: {dice.round(3)}, mean {dice.mean():.3f}, area under the ROC curve {area:.3f}")


def harder_scans(data, image, truth):
    """Each is a name, a scan, its truth, and arguments for `segment`."""
    mask, rng = truth > 0, np.random.default_rng(1)
    noise = ndimage.gaussian_filter(rng.normal(size=image.shape), 0.7)
    yield "smooth noise", image + noise * 7 / noise.std(), truth, {"mask": mask}
    thick, middle = image[..., :180].reshape(181, 217, 60, 3).mean(axis=-1), truth[..., 1:180:3]
    yield "3 mm slices", thick, middle, {"mask": middle > 0, "spacing": (1, 1, 3)}
    scores = (image - image[mask].mean()) / image[mask].std() * mask
    yield "z-scored, trailing axis", scores[..., None], truth[..., None], {}
    tight = (truth > 1) | (
        mask & (ndimage.distance_transform_edt(ndimage.binary_closing(mask, iterations=3)) > 42)
    )
    yield f"tight mask, {(truth[tight] == 1).mean():.1%} CSF", image * tight, truth * tight, {}
    ramp = np.linspace(-1, 1, 217)[:, None]
    yield "60% more bias", image * (1 + 0.3 * np.sin(2 * ramp)), truth, {"mask": mask}
    yield "whole head, 3 mm slices", thick, middle, {"spacing": (1, 1, 3)}
    yield (
        "whole head, 7% noise",
        np.hypot(image + rng.normal(0, 9, image.shape), rng.normal(0, 9, image.shape)),
        truth,
        {},
    )
    with np.load(data / "brainweb" / "slice_z95_t1_t2_pd.npz") as file:
        labels = np.where(file["labels"] == 8, 2, file["labels"] * (file["labels"] <= 3))
        for name in ("t1", "t2", "pd"):
            yield f"one {name} slice", file[name], labels, {"mask": labels > 0}
        together = np.stack([file[name] for name in ("t1", "t2", "pd")])
        yield "all three", together, labels, {"mask": labels > 0, "channel_axis": 0}
        yield "one t2 slice, whole head", file["t2"], labels, {}
    yield "MNI152 sample", *brain_mri()[:2], {}


def main():
    options = arguments(__doc__, "--no-peers", "--harder")
    truth, quiet = brainweb_truth(options.data), brainweb(options.data, 3)
    mask = truth > 0
    if options.harder:
        for name, image, labels, where in harder_scans(options.data, quiet, truth):
            report(name, segment(image, BrainTissue(), **where), labels)
        flat = segment(quiet, BrainTissue(), mask).extras["corrected image"]
        for title, image in (("3%", quiet), ("7%", brainweb(options.data, 7)), ("no bias", flat)):
            for name in ("fcm", "sifcm", "dct_lnlfcm", "brain_tissue"):
                runs = (
                    segment(image, METHODS[name](correct_bias=on), mask) for on in (False, True)
                )
                scores = [tissue_dice(result.labels, truth).mean() for result in runs]
                print(f"{name}, {title}, without and with bias correction: {np.round(scores, 3)}")
        return
    for noise, given in ((3, mask), (7, mask), (3, None)):
        image = brainweb(options.data, noise)
        result, seconds = warm(run := partial(segment, image, BrainTissue(), given))
        name = f"{noise}% noise" + ", whole head" * (given is None)
        report(f"{name}, {seconds:.2f} s, {peak_megabytes(run):.0f} MB", result, truth)
        if given is not None and not options.no_peers:
            labels, seconds, _ = peers.run(
                "ants_atropos", image=image, mask=mask, denoise=noise > 3
            )
            print(f"  ANTs: {tissue_dice(labels, truth).round(3)}, {seconds:.0f} s")


if __name__ == "__main__":
    main()
