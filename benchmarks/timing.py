"""Shared by the benchmarks: their argument, clocks and memory."""

import argparse
import time
import tracemalloc
from pathlib import Path

from scipy import stats


def arguments(description: str, *switches: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    for switch in switches:
        parser.add_argument(switch, action="store_true")
    return parser.parse_args()


def once(work):
    """Its value and its seconds."""
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def warm(work, repeats: int = 3):
    """Its value, and the median seconds of `repeats` runs after one that loads the kernels."""
    value = work()
    return value, sorted(once(work)[1] for _ in range(repeats))[repeats // 2]


def error_area(hesitation, wrong) -> float:
    """The area under the ROC curve of hesitation as a sign of a wrong label."""
    test = stats.mannwhitneyu(hesitation[wrong], hesitation[~wrong])
    return test.statistic / wrong.sum() / (~wrong).sum()


def peak_megabytes(work) -> float:
    """Of what NumPy and numba allocate during the call, touched or not."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
