"""What every reader of dates must agree on. Kernels import it, so it has only constants."""

CENTURY_PIVOT = 35  # a two-digit year up to this is in the 2000s
