"""On the first run ever, other processes compile the largest kernels while this does the rest."""

import gc
import subprocess
import sys

import numpy as np

from stream_er.config import Settings
from stream_er.match.encode import STEP
from stream_er.match.plan import Plan
from stream_er.match.working_set import WorkingSet
from stream_er.model.constraints import NO_CONSTRAINTS
from stream_er.model.score import score_pair_address
from stream_er.operators.learner import Learner
from stream_er.records import ROW
from stream_er.runtime.interpreter import on_one_stack
from stream_er.runtime.threads import Threads, usable_cores
from stream_er.sampler.schedule import Sampler
from stream_er.state.store import Store

_SHARES = "comparing", "sampling", "encoding"


def compile_aside() -> None:
    """They share nothing but the cache on disk, so nothing minds if one of them fails."""
    quiet = subprocess.DEVNULL
    for share in _SHARES if usable_cores() > 1 else ():
        command = [sys.executable, "-P", "-m", __name__, share]
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)


def _compile(share: str) -> None:
    settings, store, threads = Settings(), Store(None), Threads(1)
    held, learner = WorkingSet(Plan(settings), threads), Learner(store, settings)
    model = learner.model([], 0, False, NO_CONSTRAINTS)
    if share == "comparing":
        score_pair_address(held.corpus, model)
    elif share == "sampling":
        Sampler(store, settings, threads).compile(held, model)
    else:
        held.encode_query(0, np.zeros(0, STEP), ROW, np.zeros(1, np.int32))
    store.close()


if __name__ == "__main__":
    gc.disable()  # the compiler makes many objects, and the process is short-lived
    on_one_stack(lambda: _compile(sys.argv[1]))
