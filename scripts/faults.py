"""Run a stream through workers that keep failing, and check that no fault shows in the result.

    python scripts/faults.py [--changes 200000] [--faults 48] [--shards 1] [--brokers 3] [--seed 1]

The seed fixes the changes and the order of the faults. Their timing is the machine's.
"""

import argparse
import logging
import random
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from confluent_kafka import KafkaException
from rig.changes import make_changes
from rig.processes import Broker, Brokers, WorkerProcess, until
from rig.trapped_worker import AFTER_ALL, STEPS, trap_file
from rig.trial import Trial

from stream_er.resolver import warm_up

F1_TOLERANCE = 0.005


class Faults:
    """Each fault sends a portion of the changes, so that it strikes a worker at work."""

    def __init__(
        self, trial: Trial, brokers: list[Broker], rng: random.Random, portion: int
    ) -> None:
        self._brokers = brokers
        self._trial = trial
        self._rng = rng
        self._send = partial(trial.send, portion)

    def kinds(self) -> dict[str, Callable[[], None]]:
        replicated = {
            "kill -9 of a broker inside a commit": self.kill_broker,
            "kill -9 of the owner and the changelog's leader": self.kill_owner_and_leader,
        }
        return {
            **(replicated if len(self._brokers) >= 3 else {}),
            **{
                f"kill -9 at {step.strip('_').replace('_', ' ')}": partial(self.kill_at, step)
                for step in (*STEPS, AFTER_ALL)
            },
            "kill -9 at random": self.kill_at_random,
            "kill -9, and a standby takes over": self.kill_for_good,
            "the owner pauses inside a commit": self.pause,
            "a broker restarts": self.restart_broker,
            "the owner's disk is wiped": self.wipe,
            "the owner's disk is damaged": self.damage,
            "a worker joins": self.join,
            "the owner leaves": self.leave,
        }

    def kill_at(self, step: str) -> None:
        owner = self._trap(step, "SIGKILL")
        assert owner.process.wait() == -signal.SIGKILL
        owner.start()

    def kill_at_random(self) -> None:
        self._kill_while_working().start()

    def kill_for_good(self) -> None:
        self._trial.workers.remove(self._kill_while_working())
        self._trial.add_worker()

    def pause(self) -> None:
        owner = self._trap(self._rng.choice(STEPS), "SIGSTOP")
        self._trial.stream.wait_until_resolved()  # which only a successor can bring about
        owner.process.send_signal(signal.SIGCONT)

    def restart_broker(self) -> None:
        owner = self._trap(self._rng.choice(STEPS), "SIGSTOP")
        broker = self._rng.choice(self._brokers)
        broker.stop()
        owner.process.send_signal(signal.SIGCONT)
        self._bring_back(broker)

    def kill_broker(self) -> None:
        owner = self._trap(self._rng.choice(STEPS), "SIGSTOP")
        broker = self._rng.choice(self._brokers)
        broker.kill()
        owner.process.send_signal(signal.SIGCONT)
        self._trial.stream.wait_until_resolved()
        self._bring_back(broker)

    def kill_owner_and_leader(self) -> None:
        stream = self._trial.stream
        leader = self._brokers[self._partitions(stream.topics.changelog)[0].leader - 1]
        self._trial.workers.remove(self._kill_while_working())
        leader.kill()
        self._trial.wait_until_settled()  # with that broker still away
        stream.wait_until_resolved()
        self._bring_back(leader)
        self._trial.add_worker()

    def wipe(self) -> None:
        owner = self._kill_while_working()
        shutil.rmtree(owner.state)
        owner.start()

    def damage(self) -> None:
        owner = self._kill_while_working()
        files = sorted(file for end in ("sst", "log") for file in owner.state.rglob(f"*.{end}"))
        with (largest := max(files, key=lambda file: file.stat().st_size)).open("r+b") as file:
            file.seek(self._rng.randrange(largest.stat().st_size))
            file.write(b"harm")
        owner.start()

    def join(self) -> None:
        self._trial.add_worker()
        self._send()

    def leave(self) -> None:
        owner = self._owner()
        self._send()
        assert owner.stop() == 0
        self._trial.workers.remove(owner)
        if len(self._trial.workers) < 2:
            self._trial.add_worker()

    def _bring_back(self, broker: Broker) -> None:
        """And wait for its copies, since a second loss before that is more than Kafka survives."""

        def in_sync() -> bool:
            with suppress(KafkaException):
                return all(len(one.isrs) == len(one.replicas) for one in self._partitions())
            return False

        broker.start()
        until(in_sync, "the broker to catch up")

    def _partitions(self, topic: str | None = None) -> list[Any]:
        topics = self._trial.stream.cluster.admin.list_topics(topic, 5).topics
        return [partition for one in topics.values() for partition in one.partitions.values()]

    def _owner(self) -> WorkerProcess:
        return self._rng.choice(
            until(lambda: [w for w in self._trial.workers if w.owned()], "owner")
        )

    def _kill_while_working(self) -> WorkerProcess:
        owner = self._owner()
        self._send()
        time.sleep(self._rng.uniform(0, 0.2))
        owner.kill()
        return owner

    def _trap(self, step: str, signal_name: str) -> WorkerProcess:
        owner = self._owner()
        trap = trap_file(owner.state)
        trap.write_text(f"{step} {signal_name}")
        self._send()
        until(lambda: not trap.exists(), f"a commit to reach {step}")
        return owner


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    defaults = {"changes": 200_000, "faults": 48, "shards": 1, "brokers": 3, "seed": 1}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options, worker_arguments = parser.parse_known_args()
    logging.getLogger("librdkafka").disabled = True  # it would report each broker restart
    changes = make_changes(options.changes, options.seed)
    rng = random.Random(options.seed)
    portion = options.changes // (options.faults + 1)
    folder = Path(tempfile.mkdtemp(prefix="stream-er-faults-"))
    print(f"Logs are in {folder}, which stays if a check fails.", flush=True)

    warm_up()  # so that no worker spends the trial's patience compiling
    with Brokers(folder / "kafka", options.brokers) as broker:
        with Trial(broker, folder / "calm", changes, options.shards, worker_arguments) as trial:
            trial.add_worker()
            for _ in range(options.faults):
                trial.send(portion)
                trial.stream.wait_until_resolved()
            calm = trial.finish()
        with Trial(broker, folder / "rough", changes, options.shards, worker_arguments) as trial:
            trial.add_worker()
            trial.add_worker()
            kinds = Faults(trial, broker.nodes, rng, portion).kinds()
            deck: list[str] = []
            for number in range(1, options.faults + 1):
                trial.wait_until_settled()
                deck = deck or rng.sample(list(kinds), len(kinds))
                print(f"{number:3}. {deck[-1]}", flush=True)
                kinds[deck.pop()]()
            trial.wait_until_settled()
            rough = trial.finish()

    print(f"{options.changes:,} changes and {options.faults} faults: nothing lost or doubled.")
    print(f"Pairwise F1 {rough.f1:.4f}, and {calm.f1:.4f} undisturbed.")
    shutil.rmtree(folder)
    return int(abs(rough.f1 - calm.f1) > F1_TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
