"""The largest input that is accepted, from anywhere."""

MAX_RECORD_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_FIELDS = 1000  # in one record
MAX_NAMES = 2 * MAX_FIELDS  # different fields in a file or a source
FEW_NAMES = 200
MAX_DOCUMENT_BYTES = 2 << 30  # of a file that is held in memory whole, unpacked
MAX_JSON_VALUE_BYTES = 64 << 20  # a smaller one costs only its own record

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
TOO_WIDE = f"the record has more fields than the limit of {MAX_FIELDS}"
TOO_MANY_NAMES = (
    f"its source has no room for its new field names. The limit is {MAX_NAMES}, "
    f"and past {MAX_FIELDS} a record may bring at most {FEW_NAMES}"
)


def has_room_for_names(known: int, new: int) -> bool:
    """Half is kept for ordinary records, so that a few very wide ones cannot shut them out."""
    return known + new <= (MAX_NAMES if new <= FEW_NAMES else MAX_FIELDS)
