"""From a document to its mentions, with no state."""

from collections.abc import Callable

from stream_er.documents.capitals import capitalised_spans
from stream_er.documents.document import MAX_MENTIONS, TOO_MANY_MENTIONS, Document, Span
from stream_er.documents.mentions import Mentions, mention_rows
from stream_er.errors import InputError

Finder = Callable[[str], list[Span]]


def with_spans(document: Document, finder: Finder | None = None) -> Document:
    """The document with its mentions found, by `finder` or else by their capitals."""
    if document.spans is not None or document.text is None:
        return document
    spans = (finder or capitalised_spans)(document.text)
    if len(spans) > MAX_MENTIONS:
        raise InputError(TOO_MANY_MENTIONS)
    return document._replace(spans=spans)


def extract(document: Document, finder: Finder | None = None) -> Mentions:
    if document.spans is not None or document.text is None:
        return Mentions(document, mention_rows(document))
    document = with_spans(document, finder)
    # Known names may yet change guessed spans, so their rows wait for the state.
    return Mentions(document, mention_rows(document)) if finder else Mentions(document, b"", True)
