"""Error (1 - Dice) of the seeded methods under a robot user, averaged over its 11 steps.

The robot is `tools/robot_user.py`, beside the data folder. The slow peers see every nth case of
the 2D sets, and each ratio compares both methods on the same cases. The peers' scores do not
depend on this project, so they are kept in the cache file between runs.
"""

import argparse
import json
import runpy
from pathlib import Path

import numpy as np
from datasets import SEEDED_SETS, cases
from seeded_peers import PEERS

EVERY = {"GrowCut": 2, "scikit-image walker": 20}


def ours(case, **parameters):
    from napari_fuzzy import FuzzyRandomWalker, segment

    method = FuzzyRandomWalker(**parameters)
    where = {"spacing": case.spacing, "channel_axis": case.channel_axis}
    return lambda seeds: segment(case.image, method, seeds=seeds, **where).labels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("build/seeded_peers.json"))
    parser.add_argument("--peers-only", action="store_true", help="only fill the cache")
    parser.add_argument("--sets", nargs="+", default=SEEDED_SETS, choices=SEEDED_SETS)
    arguments = parser.parse_args()
    robot = runpy.run_path(arguments.data.parent / "tools" / "robot_user.py")["dice_per_click"]
    cache = json.loads(arguments.cache.read_text()) if arguments.cache.exists() else {}
    arguments.cache.parent.mkdir(exist_ok=True)

    def error(method, case):
        return 1 - float(np.mean(robot(method(case), case.truth, case.spacing)))

    for name in arguments.sets:
        found = cases(arguments.data, name)
        for peer, method in PEERS.items():
            known = cache.setdefault(f"{name}: {peer}", {})
            for case in found[:: EVERY.get(peer, 1) if found[0].truth.ndim == 2 else 1]:
                if case.name not in known:
                    known[case.name] = error(method, case)
                    arguments.cache.write_text(json.dumps(cache))
        if arguments.peers_only:
            continue
        mine = {case.name: error(ours, case) for case in found}
        scores = list(mine.values())
        plain = np.mean([error(lambda c: ours(c, rules=False), case) for case in found[::3]])
        print(
            f"{name}: {np.mean(scores):.3f} on {len(found)} cases (even {np.mean(scores[::2]):.3f},"
            f" odd {np.mean(scores[1::2]):.3f}); on every third, {np.mean(scores[::3]):.3f} with"
            f" the rules and {plain:.3f} without"
        )
        for peer in PEERS:
            theirs = cache[f"{name}: {peer}"]
            ratio = sum(mine[case] for case in theirs) / sum(theirs.values())
            print(
                f"  {peer}: {np.mean(list(theirs.values())):.3f} on {len(theirs)}; ours is {ratio:.2f} of it"
            )


if __name__ == "__main__":
    main()
