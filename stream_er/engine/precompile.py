"""On the first run ever, a second process compiles the sampler while the first does the rest."""

import subprocess
import sys

from stream_er.config import Settings
from stream_er.match.plan import Plan
from stream_er.match.working_set import WorkingSet
from stream_er.model.constraints import NO_CONSTRAINTS
from stream_er.operators.learner import Learner
from stream_er.runtime.threads import Threads
from stream_er.sampler.schedule import Sampler
from stream_er.state.store import Store


def compile_aside() -> None:
    """The cache on disk is all that the two share, so nothing waits for it or minds its failure."""
    command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)


def _compile_sampler() -> None:
    settings, store, threads = Settings(), Store(None), Threads()
    held, learner = WorkingSet(Plan(settings), threads), Learner(store, settings)
    model = learner.model([], 0, False, NO_CONSTRAINTS)
    Sampler(store, settings, threads).compile(held, model)
    store.close()


if __name__ == "__main__":
    _compile_sampler()
