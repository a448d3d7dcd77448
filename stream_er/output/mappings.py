"""Proposed labels as a table that a user can correct and hand back."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from stream_er.ingest import formulas
from stream_er.output.destination import Destination
from stream_er.output.tabular import write_batches
from stream_er.schema.lsd.matcher import Guess, Proposal

# An XML attribute's name, such as @id, calls no function and must read back as it is.
_HARMLESS = rf"{formulas.HARMLESS}|^@[\w.-]+$"


def write_mapping(target: Destination, proposals: Sequence[Proposal]) -> int:
    """Returns how many cells were escaped."""
    learners = list(dict.fromkeys(name for proposal in proposals for name in proposal.learners))
    names = ["source", "field", "label", "confidence", "runners_up", *learners]
    schema = pa.schema({n: pa.float64() if n == "confidence" else pa.string() for n in names})
    rows = [
        {
            "source": proposal.source,
            "field": proposal.field,
            "label": proposal.label,
            "confidence": proposal.confidence and round(proposal.confidence, 3),
            "runners_up": _describe(proposal.runners_up),
            **{name: _describe([guess]) for name, guess in proposal.learners.items()},
        }
        for proposal in proposals
    ]
    return write_batches(target, schema, [pa.RecordBatch.from_pylist(rows, schema)], _HARMLESS)


def _describe(guesses: Iterable[Guess]) -> str:
    return "; ".join(f"{label or '(none)'} {score:.2f}" for label, score in guesses if score)
