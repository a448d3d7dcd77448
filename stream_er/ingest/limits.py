"""The largest record that is accepted, from any input."""

MAX_RECORD_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_FIELDS = 1000

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
TOO_WIDE = f"the record has more fields than the limit of {MAX_FIELDS}"
TOO_MANY_NAMES = f"the record would take its file past the limit of {MAX_FIELDS} different fields"
