"""A 1024^3 zarr volume through the command, and the command's start-up."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import psutil
import zarr
from datasets import BRAINWEB, brainweb
from timing import arguments, once, warm

from napari_fuzzy import METHODS, SIFCM, segment, segment_in_blocks

SIDE = 1024


def command(*words):
    """Its peak resident megabytes."""
    process = psutil.Popen(
        [sys.executable, "-m", "napari_fuzzy", *map(str, words)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    peak = 0
    while True:
        try:
            assert process.wait(0.01) == 0
            return peak / 1e6
        except psutil.TimeoutExpired:
            peak = max(peak, process.memory_info().rss)


def main():
    options = arguments(__doc__, "--small")
    head, side = (brainweb(options.data, 3) * 100).astype(np.uint16), SIDE // (1 + options.small)
    with tempfile.TemporaryDirectory() as name:
        folder, scan = Path(name), options.data / "brainweb" / f"{BRAINWEB[3]}.nii.gz"
        for words in (
            ["--help"],
            ["segment", "fcm", "--help"],
            ["segment", "fcm", scan, "-o", folder, "--overwrite"],
        ):
            print(
                f"napari-fuzzy {' '.join(map(str, words[:3]))[:20]}: {warm(partial(command, *words))[1]:.2f} s"
            )

        large = zarr.create_array(
            folder / "large.zarr", shape=(side,) * 3, chunks=(128,) * 3, dtype="u2"
        )
        for z in range(0, side, 128):
            large[z : z + 128] = head[
                np.ix_(np.arange(z, z + 128) % 181, *(np.arange(side) % n for n in (217, 181)))
            ]
        part = large[:256, :512, :512]
        in_memory = warm(partial(segment, part, SIFCM()), 1)[1] / part.size
        megabytes, seconds = once(
            partial(command, "segment", "sifcm", folder / "large.zarr", "-o", folder)
        )
        print(
            f"{side}^3: {seconds:.0f} s, {megabytes:.0f} MB, {seconds / side**3 * 1e9:.0f} ns a voxel"
            f" against {in_memory * 1e9:.0f} ns in memory"
        )
    for name, image in (
        ("sifcm", part),
        ("sifcm", brainweb(options.data, 7)),
        ("dct_lnlfcm", brainweb(options.data, 7)),
    ):
        lazy = segment_in_blocks(
            da.from_array(image, 64, name=False), METHODS[name]()
        ).labels.compute()
        same = (lazy == segment(image, METHODS[name]()).labels).mean()
        print(
            f"{name} on {image.size / 1e6:.0f} M voxels: {100 * same:.3f}% of labels as in memory"
        )


if __name__ == "__main__":
    main()
