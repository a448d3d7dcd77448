"""An XML parser that fetches nothing, and expands entities only within a bound."""

import re
from xml.parsers import expat

from stream_er.errors import InputError
from stream_er.ingest.files import InputFile

MAX_ENTITY_CHARACTERS = 256  # room for the namespace shorthands of ontologies

_REFERENCE = re.compile(r"&([^#;&\s]+);")
_PREDEFINED = ("amp", "lt", "gt", "quot", "apos")


def create_parser(file: InputFile) -> expat.XMLParserType:
    """With no `--encoding`, the document's own declaration holds. Otherwise, feed it UTF-8."""
    parser = expat.ParserCreate("utf-8" if file.options.encoding else None, " ")
    parser.buffer_text = True
    parser.specified_attributes = True  # a default in the DTD would be copied into every element
    sizes = dict.fromkeys(_PREDEFINED, 1)

    def refuse(name: str, why: str) -> None:
        raise InputError(f"{file}, line {parser.CurrentLineNumber}: the XML entity {name!r} {why}")

    def declared(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or is_parameter:
            return refuse(name, "refers to other files or declarations, which are never read")
        inner = (sizes.get(used, MAX_ENTITY_CHARACTERS) for used in _REFERENCE.findall(value))
        sizes[name] = len(value) + sum(inner)
        if sizes[name] > MAX_ENTITY_CHARACTERS:
            refuse(name, f"expands past the limit of {MAX_ENTITY_CHARACTERS} characters")
        return None

    parser.EntityDeclHandler = declared
    parser.SkippedEntityHandler = lambda name, _: refuse(name, "is not declared in this file")
    return parser


def feed(file: InputFile, parser: expat.XMLParserType, data: bytes, is_last: bool) -> None:
    try:
        parser.Parse(data, is_last)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        if "invalid token" in cause:
            cause += ". Look for a bare & or <, or name the text's encoding with --encoding"
        raise InputError(f"{file}, line {error.lineno}: not valid XML: {cause}") from None
    except (LookupError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{file}: {error}. Name the text's encoding with --encoding") from None
