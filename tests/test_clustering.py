"""Faults that other clustering tools have shown, and what the design promises."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scenes import dice, plateaus
from scipy import ndimage

from napari_fuzzy import (
    DCTLNLFCM,
    FCM,
    IFCM,
    METHODS,
    SIFCM,
    TIFCM,
    Cancelled,
    InputError,
    segment,
    segment_frames,
    suggest_classes,
)
from napari_fuzzy.clustering.features import Features
from napari_fuzzy.clustering.noise import noise_level
from napari_fuzzy.clustering.triangles import histogram_triangles
from napari_fuzzy.samples import phantom
from napari_fuzzy.volume import Volume


def test_classes_run_from_dark_to_bright_on_every_run():
    image, truth = plateaus((200, 20, 100))
    for _ in range(5):
        assert np.array_equal(segment(image, FCM()).labels, np.array([0, 3, 1, 2])[truth])


def test_the_thread_count_changes_nothing_and_the_core_needs_no_gui():
    code = (
        "import sys, zlib, napari_fuzzy as nf; from napari_fuzzy.samples import phantom;"
        "print(zlib.crc32(nf.segment(phantom()[0], nf.SIFCM()).membership));"
        "list(nf.METHODS.values()); assert not {'napari', 'qtpy'} & set(sys.modules)"
    )
    sums = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"NUMBA_NUM_THREADS": n}
        )
        for n in "13"
    }
    assert len(sums) == 1


@pytest.mark.parametrize("name", ["kmeans", "fcm", "sifcm", "tifcm", "enfcm", "dct_lnlfcm"])
@pytest.mark.parametrize("scattered", [True, False])
def test_a_few_extreme_voxels_do_not_move_the_classes(name, scattered):
    image, truth = plateaus(shape=(100, 120))
    image.flat[slice(7, None, 1001) if scattered else slice(500, 512)] = 50 * image.max()
    result = segment(image, METHODS[name]())
    np.testing.assert_allclose(result.centers, [20, 100, 200], atol=2)
    assert (result.labels == truth).mean() > 0.99


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("side", [100, 1000])
def test_a_tiny_bright_object_on_a_plain_background_is_a_class(noise, side):
    image = 10 + np.random.default_rng(0).normal(0, noise, (side, side))
    found = np.zeros(image.shape, bool)
    found[50 : 54 + side // 40, 50:54] = True
    if noise and side == 1000:
        found[50:80, 50:80] = True
    assert np.array_equal(segment(image + 200 * found, FCM(classes=2)).labels == 2, found)


@pytest.mark.parametrize("name", ["sfcm", "sifcm", "sifcm_cityblock", "flicm"])
def test_the_spatial_methods_hold_a_small_object_in_noise(name):
    disc = np.hypot(*(np.indices((96, 96)) - 48)) <= 4
    image = 100 + 100 * disc + np.random.default_rng(0).normal(0, 10, disc.shape)
    assert dice(segment(image, METHODS[name](classes=2)).labels == 2, disc) > 0.9


def test_a_small_class_beside_two_broad_ones_is_found():
    image, _ = plateaus((50, 100), (200, 200), noise=5)
    image[90:110, 140:160] += 70
    np.testing.assert_allclose(segment(image, FCM()).centers, [50, 100, 170], atol=2)


@pytest.mark.parametrize("shape", [(160, 150), (24, 40, 42)])
def test_salt_takes_no_class_from_the_tissues_but_a_thin_line_does(shape):
    image, truth = plateaus((20, 45, 60), shape)
    salted = np.where(np.random.default_rng(1).random(shape) < 0.025, 100, image)
    assert (segment(salted, SIFCM()).labels == truth).mean() > 0.95
    image[..., 5::40] = 100
    assert np.array_equal(segment(image, FCM()).labels == 3, image == 100)


@pytest.mark.parametrize("channels", [1, 3])
def test_many_well_separated_clusters_get_distinct_centres(channels):
    rng = np.random.default_rng(1)
    centers = np.column_stack([np.arange(12) * 10.0, rng.uniform(0, 100, (12, 2))])[:, :channels]
    image = np.repeat(centers, 10, axis=0)[None] + rng.normal(0, 0.5, (40, 120, channels))
    found = segment(image, FCM(classes=12), channel_axis=-1).centers
    np.testing.assert_allclose(found[found[:, 0].argsort()], centers, atol=0.5)


def test_a_fuzzifier_near_one_is_finite_and_one_or_less_is_refused():
    image, truth = plateaus()
    result = segment(image, FCM(fuzziness=1.0001))
    assert np.isfinite(result.membership).all() and np.array_equal(result.labels, truth)
    for fuzziness in (1, 0.8, float("nan")):
        with pytest.raises(InputError, match="fuzziness must be between"):
            FCM(fuzziness=fuzziness)


def test_voxels_on_a_centre_are_certain_and_too_few_values_get_a_message():
    image, truth = plateaus((0, 100), noise=0)
    result = segment(image, FCM(classes=2))
    assert np.array_equal(result.labels, truth) and result.hesitation.max() < 1e-5
    with pytest.raises(InputError, match="only 2 distinct values"):
        segment(image, FCM(classes=3))
    with pytest.raises(InputError, match="one value throughout"):
        segment(image * 0, FCM())


@pytest.mark.parametrize("filler", [0, -1000])
def test_padding_is_left_out_but_not_an_enclosed_voxel_of_its_value(filler):
    image, truth = plateaus()
    image[30, 10] = filler
    padded = np.pad(image, 9, constant_values=filler)
    result = segment(padded, FCM())
    assert np.array_equal(result.labels, np.pad(truth, 9)) and "padding" in result.notes[0]
    assert segment(padded, FCM(), mask=np.ones(padded.shape)).mask.all()


def test_noise_clipped_at_zero_is_not_padding():
    assert segment(plateaus((0, 100, 200), noise=9)[0].clip(0).round(), FCM()).mask.all()


def test_the_neighbours_vote_beats_plain_fcm_on_noise():
    image, truth = phantom((24, 48, 48), noise=0.16)
    right = {
        n: (segment(image, METHODS[n]()).labels == truth).mean()
        for n in ("fcm", "sifcm", "dct_lnlfcm")
    }
    assert right["fcm"] + 0.08 < min(right["sifcm"], right["dct_lnlfcm"])


def test_hesitation_is_yagers_held_at_its_peak_and_scaled():
    result = segment(phantom((40, 40), noise=0.2)[0], FCM(classes=5))
    u = np.maximum(result.membership.max(axis=0).astype(float), 2 ** (-1 / 0.85))
    pi = 1 - u - (1 - u**0.85) ** (1 / 0.85)
    np.testing.assert_allclose(result.hesitation, pi / (1 - 2 * 2 ** (-1 / 0.85)), atol=1e-3)
    total = result.membership + result.class_hesitation() + result.non_membership()
    np.testing.assert_allclose(total, 1, atol=1e-5)


def test_collapsed_classes_and_an_early_stop_are_reported():
    image, _ = plateaus(noise=20)
    notes = " ".join(segment(image, IFCM(alpha=0.2)).notes)
    assert "alpha" in notes and "merged" in notes
    stopped = segment(image, FCM(max_iterations=2))
    assert (stopped.iterations, stopped.converged) == (2, False) and "moving" in stopped.notes[0]


@pytest.mark.parametrize("shape", [(200, 200), (30, 60, 60)])
def test_bias_correction_finds_a_field_and_leaves_a_flat_scan_alone(shape):
    image, truth = phantom(shape, noise=0.03)
    gain = 1 + 0.33 * np.linspace(-1, 1, shape[-1]) * np.ones(shape)
    plain, corrected = (segment(image * gain, FCM(correct_bias=on)) for on in (False, True))
    assert (plain.labels == truth).mean() < 0.97 < 0.99 < (corrected.labels == truth).mean()
    np.testing.assert_allclose(corrected.extras["bias field"], gain, atol=0.05)
    np.testing.assert_allclose(corrected.extras["corrected image"], image, atol=0.08)
    flat = segment(image, SIFCM(correct_bias=True))
    assert np.array_equal(flat.labels, segment(image, SIFCM()).labels)


@pytest.mark.parametrize("blur", [0, 0.6])
def test_the_noise_level_is_measured_white_or_smooth(blur):
    clean, _ = phantom((40, 60, 60), noise=0)
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=clean.shape), blur)
    volume = Volume.of(clean + 0.05 * noise / noise.std())
    assert noise_level(Features.of(volume)) * volume.levels.span == pytest.approx(0.05, rel=0.25)


def test_the_rician_lift_of_dark_tissue_is_undone():
    clean, _ = plateaus((30, 100, 200), (120, 120), noise=0)
    real, imaginary = np.random.default_rng(0).normal(0, 15, (2, 120, 120))
    lifted, undone = (
        segment(np.hypot(clean + real, imaginary), DCTLNLFCM(rician=on)) for on in (False, True)
    )
    assert lifted.centers[0] > 33 and undone.centers[0] == pytest.approx(30, abs=1.5)


@pytest.mark.parametrize("scale", [(1, np.uint8), (200, np.uint16), (1 / 255, np.float32)])
@pytest.mark.parametrize("peaks", [(120,), (60, 180), (40, 120, 220), (20, 60, 100, 140, 180, 230)])
def test_three_triangles_cover_any_histogram(peaks, scale):
    values = (plateaus(peaks, (90, 120), noise=5)[0].clip(0, 255).round() * scale[0]).astype(
        scale[1]
    )
    triangles = histogram_triangles(values.ravel().astype(float), 3)
    assert len(triangles) == 3 and all(t.left < t.peak < t.right for t in triangles)
    assert (sum(t.membership(values) for t in triangles) > 0).mean() > 0.99
    if len(peaks) == 3:
        np.testing.assert_allclose([t.peak / scale[0] for t in triangles], peaks, atol=3)
    assert np.unique(segment(values, TIFCM()).labels).tolist() == [1, 2, 3]


@pytest.mark.parametrize("shape", [(128, 128), (40, 64, 64)])
@pytest.mark.parametrize("classes", [2, 3, 4, 5, 6])
def test_the_number_of_classes_is_suggested(shape, classes):
    for seed in range(3):
        image, _ = phantom(shape, classes, noise=0.2 * 0.8 / (classes - 1), seed=seed)
        assert suggest_classes(image).classes == classes


def test_frames_and_slices_kept_apart_are_not_smoothed_together():
    image, _truth = plateaus(noise=25)
    stack = np.stack([image, image[:, ::-1], image])
    for result in (segment_frames(stack, SIFCM()), segment(stack, SIFCM(), spacing=(np.inf, 1, 1))):
        assert (result.labels[1] == segment(image, SIFCM()).labels[:, ::-1]).mean() > 0.999
        assert result.membership.shape == (3, *stack.shape)


def test_progress_rises_to_one_and_can_cancel():
    image, fractions = phantom()[0], []
    segment(image, SIFCM(), progress=lambda fraction, stage: fractions.append(fraction))
    assert fractions == sorted(fractions) and fractions[-1] == 1 and len(set(fractions)) > 5

    def stop(fraction, stage):
        if fraction > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        segment(image, SIFCM(), progress=stop)


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.ones((9, 9, 3)), {}, "could be colour"),
        (np.ones((5, 5, 5, 5)), {}, "2 or 3 spatial axes"),
        (np.ones((0, 9)), {}, "empty"),
        (np.ones((9, 9), complex), {}, "complex"),
        (np.full((9, 9), np.nan), {}, "NaN"),
        (np.eye(9), {"mask": np.zeros((9, 9))}, "mask is empty"),
        (np.eye(9), {"mask": np.ones((9, 8))}, "mask has shape"),
        (np.eye(9), {"spacing": (1, 0)}, "positive number"),
        (np.eye(9), {"seeds": np.eye(9)}, "takes no seeds"),
        (np.eye(9), {"channel_axis": 4}, "channel_axis"),
        (np.broadcast_to(np.uint8(0), (10**4,) * 3), {}, "GB of memory"),
    ],
)
def test_bad_input_names_its_cause(image, options, message):
    with pytest.raises(InputError, match=message):
        segment(image, FCM(), **options)
