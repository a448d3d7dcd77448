"""Check that a second worker changes no result, with one shard and with four.

python scripts/kafka_layouts.py [--changes 100000] [--seed 1]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from faults import F1_TOLERANCE
from rig.changes import make_changes
from rig.processes import Broker
from rig.trial import Trial


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--changes", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    changes = make_changes(options.changes, options.seed)
    f1 = {}
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder, "kafka")) as broker:
        for shards, workers in [(1, 1), (1, 2), (4, 1), (4, 2)]:
            with Trial(broker, Path(folder, f"s{shards}w{workers}"), changes, shards) as trial:
                for _ in range(workers):
                    trial.add_worker()
                trial.wait_until_settled()
                result = trial.finish()
            f1[shards, workers] = result.f1
            print(
                f"{shards} shard(s), {workers} worker(s): pairwise F1 {result.f1:.4f}, "
                f"messages by worker {result.messages_by_worker}",
                flush=True,
            )
    return int(any(abs(f1[shards, 1] - f1[shards, 2]) > F1_TOLERANCE for shards in (1, 4)))


if __name__ == "__main__":
    sys.exit(main())
