"""Running dask graphs under our progress and cancelling."""

from typing import Any

from .parallel import THREADS
from .progress import Progress


def compute(collections: Any, progress: Progress) -> Any:
    """On local threads, also inside a cluster's worker, where the blocks are read."""
    import dask

    def after_task(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        left = sum(len(state[stage]) for stage in ("ready", "waiting", "running"))
        progress(len(state["finished"]) / (len(state["finished"]) + left))

    callbacks = [(None, None, None, after_task, None)]
    # Each block's tiles already use every core; a few blocks at once hide the reading.
    workers = min(THREADS, 4)
    return dask.compute(collections, scheduler="threads", num_workers=workers, callbacks=callbacks)[
        0
    ]
