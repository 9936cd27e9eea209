"""Brain tissue and skin lesion, on images whose truth is known."""

import numpy as np
import pytest
from scenes import dice, head, tissue_dice
from scipy import ndimage

from napari_fuzzy import FCM, BrainTissue, InputError, SkinLesion, segment
from napari_fuzzy.measures.outline import outline_measures
from napari_fuzzy.measures.volumes import Scale
from napari_fuzzy.samples import brain_mri, drawn_lesion


def test_the_sample_mri_beats_plain_fcm_and_hesitates_where_it_errs():
    image, truth, _ = brain_mri()
    result = segment(image, BrainTissue())
    assert np.array_equal(result.mask, truth > 0)
    assert (tissue_dice(result.labels, truth)[1:] > 0.88).all()
    assert (
        tissue_dice(result.labels, truth).mean()
        > tissue_dice(segment(image, FCM()).labels, truth).mean() + 0.04
    )
    wrong = result.labels != truth
    assert result.hesitation[wrong].mean() > 2 * result.hesitation[~wrong & result.mask].mean()


@pytest.mark.parametrize(
    ("contrast", "values"), [("t1", (40, 95, 130)), ("t2", (200, 100, 70)), ("pd", (150, 130, 100))]
)
def test_tissues_are_named_by_the_contrast_stated_or_seen(contrast, values):
    image, truth = head(values=values, scalp=False)
    for stated in (contrast, "auto"):
        assert tissue_dice(segment(image, BrainTissue(contrast=stated)).labels, truth).min() > 0.95
    wrong = segment(image, BrainTissue(contrast="t2" if contrast == "t1" else "t1"))
    assert "Check the contrast" in wrong.notes[-1]


def test_two_noisy_contrasts_do_better_together():
    (t1, truth), (t2, _) = head(40, noise=22, scalp=False), head(40, (2000, 1000, 700), 0, False)
    t2 = t2 + np.random.default_rng(1).normal(0, 150, t2.shape)
    alone = segment(t1, BrainTissue(), mask=truth).labels
    together = segment(np.stack([t1, t2]), BrainTissue(), mask=truth, channel_axis=0).labels
    assert tissue_dice(together, truth).mean() > tissue_dice(alone, truth).mean()


@pytest.mark.parametrize("air", ["noisy", "zeroed"])
def test_the_scalp_is_never_quietly_white_matter(air):
    image, truth = head(96)
    if air == "zeroed":
        image *= ndimage.binary_fill_holes(image > 60)
    result = segment(image, BrainTissue())
    assert tissue_dice(result.labels, truth)[1:].min() > 0.95
    assert np.array_equal(result.extras["brain mask"], result.mask)
    assert "scalp" in segment(image, BrainTissue(), mask=np.ones(image.shape)).notes[0]


def test_noise_round_a_stripped_brain_is_not_csf():
    image, truth = head(scalp=False)
    result = segment(
        np.abs(image + np.random.default_rng(1).normal(0, 3, image.shape)), BrainTissue()
    )
    assert tissue_dice(result.labels, truth).min() > 0.9 and "No skull" in result.notes[0]


def test_a_tight_mask_does_not_split_the_grey_matter():
    image, truth = head(scalp=False)
    image[truth == 2] += 14 * np.sin(np.indices(truth.shape)[0] / 1.5)[truth == 2]
    mask = ndimage.binary_fill_holes(truth > 1)
    assert (truth[mask] == 1).mean() < 0.02
    assert tissue_dice(segment(image, BrainTissue(), mask=mask).labels, truth * mask).min() > 0.95


def test_z_scores_thick_slices_and_bias():
    image, truth = (a[::3] for a in head(scalp=False))
    image = image * np.linspace(0.75, 1.25, image.shape[1])[:, None]
    scores = np.where(truth > 0, (image - image[truth > 0].mean()) / image[truth > 0].std(), 0)
    result = segment(scores[..., None], BrainTissue(), spacing=(3, 1, 1, 1))
    assert tissue_dice(result.labels[..., 0], truth).min() > 0.95


@pytest.mark.parametrize("size", [0.07, 0.25, 0.45])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_lesion_among_hair_and_dark_corners_is_one_filled_outline(size, seed):
    image, truth = drawn_lesion(size=size, seed=seed)
    result = segment(image, SkinLesion(), channel_axis=-1)
    lesion = result.labels == 1
    assert dice(lesion, truth) > (0.8 if size < 0.1 else 0.9) and result.labels.min() == 1
    assert ndimage.label(lesion)[1] == 1 and np.array_equal(
        ndimage.binary_fill_holes(lesion), lesion
    )
    border = ndimage.binary_dilation(lesion) & ~lesion
    assert result.hesitation[border].min() > 0.5 > result.hesitation.mean()


@pytest.mark.parametrize("frame", [0, 255])
def test_a_frame_ink_and_a_marker_are_not_the_lesion(frame):
    image, truth = drawn_lesion(size=0.12)
    y, x = np.indices(truth.shape)
    image[np.hypot(y - 256, x - 760) < 170] = (30, 110, 200)
    image[np.hypot(y - 200, x - 240) < 35] = (95, 45, 150)
    image = np.pad(image, [(30, 30), (30, 30), (0, 0)], constant_values=frame)
    assert dice(segment(image, SkinLesion(), channel_axis=-1).labels == 1, np.pad(truth, 30)) > 0.85


@pytest.mark.parametrize("seed", [0, 1])
def test_plain_skin_has_no_lesion_and_a_volume_is_refused(seed):
    result = segment(drawn_lesion(size=-1, seed=seed)[0], SkinLesion(), channel_axis=-1)
    assert (result.labels == 2).all() and "No lesion" in result.notes[0]
    with pytest.raises(InputError, match="one 2D photograph"):
        segment(np.ones((20, 20, 20)), SkinLesion())


@pytest.mark.parametrize("radius", [30, 600])
def test_outline_measures_of_known_shapes(radius):
    y, x = np.indices((3 * radius,) * 2) - 1.5 * radius
    disc, scale = np.hypot(y, x) < radius, Scale.of([5 / radius] * 2, "mm")
    expected = [np.pi * 25, 10, 0, 1]
    np.testing.assert_allclose(
        list(outline_measures(disc, scale).values()), expected, rtol=0.03, atol=0.02
    )
    bitten = outline_measures(disc & ((x < 0) | (y < 0)) & (y > -0.6 * radius), scale)
    assert bitten["Asymmetry"] > 0.1 and bitten["Border irregularity"] > 1.3


def test_csf_keeps_its_centre_in_coarse_voxels():
    image, truth = (a[::2, ::2, ::2] for a in brain_mri()[:2])
    assert tissue_dice(segment(image, BrainTissue()).labels, truth).min() > 0.7


def test_a_skull_that_blur_has_bridged_is_still_found():
    image, truth = head(80)
    z, y, x = np.indices(image.shape) - 39.5
    image[(np.hypot(y, x) < 3) & (abs(z) > 24) & (abs(z) < 37)] = 100
    result = segment(image, BrainTissue())
    assert "Found the brain" in result.notes[0] and tissue_dice(result.labels, truth)[2] > 0.9
