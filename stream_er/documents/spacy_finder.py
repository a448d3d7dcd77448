"""Finds mentions with a spaCy model, which is an optional extra."""

from stream_er.documents.document import MAX_MENTION_LENGTH, Span
from stream_er.documents.extraction import Finder
from stream_er.errors import InputError

_AMOUNTS = frozenset(("DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL"))
_UNUSED = ("tagger", "parser", "lemmatizer", "attribute_ruler", "morphologizer")
_PIECE_LENGTH = 100_000  # spaCy needs about 10 kB of memory for each character that it holds


def spacy_finder(model: str) -> Finder:
    """`model` is the name of an installed package, or a folder."""
    try:
        import spacy
    except ImportError:
        raise InputError("--spacy-model needs spaCy: pip install 'spacy>=3.8,<4'") from None
    try:
        language = spacy.load(model, exclude=_UNUSED)
    except Exception as error:  # a package that is no model can raise anything
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"cannot load the spaCy model {model!r}. Install it, or name its folder: {cause}"
        ) from None
    if not any("doc.ents" in language.get_pipe_meta(n).assigns for n in language.pipe_names):
        raise InputError(f"the spaCy model {model!r} does not recognise named entities")

    def find(text: str) -> list[Span]:
        spans, start = [], 0
        while start < len(text):
            end = _piece_end(text, start)
            spans += [
                (start + entity.start_char, start + entity.end_char)
                for entity in language(text[start:end]).ents
                if entity.label_ not in _AMOUNTS
                and len(entity.text) <= MAX_MENTION_LENGTH
                and entity.text.strip()
            ]
            start = end
        return spans

    return find


def _piece_end(text: str, start: int) -> int:
    limit = start + _PIECE_LENGTH
    if limit >= len(text):
        return len(text)
    return text.rfind("\n", start, limit) + 1 or text.rfind(". ", start, limit) + 1 or limit
